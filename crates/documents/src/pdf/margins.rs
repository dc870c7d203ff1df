//! Removes running heads, footers and page numbers: what many pages repeat near an edge.

use std::collections::HashMap;

use super::{runs::Run, sheet::Sheet};
use crate::{Rect, conventions};

/// The share of a page's height, at the top and at the bottom, that may hold them.
const MARGIN: f32 = 0.13;

pub(super) fn remove(sheets: &mut [Sheet], page_count: usize) {
    // Left and right pages may differ, and the first page differs from both.
    let enough = (page_count * 3).div_ceil(10).max(2);
    let rows: Vec<_> = sheets.iter().map(marginal_rows).collect();
    let mut heights = HashMap::<&str, Vec<f32>>::new();
    for (wording, area) in rows.iter().flatten() {
        heights.entry(wording).or_default().push(area.top);
    }
    heights.values_mut().for_each(|heights| heights.sort_by(f32::total_cmp));

    for (sheet, rows) in sheets.iter_mut().zip(&rows) {
        for (wording, area) in rows {
            let below = |limit: f32| heights[wording.as_str()].partition_point(|&top| top < limit);
            if below(area.top + 2.0) - below(area.top - 2.0) >= enough {
                sheet.clear(*area);
            }
        }
    }
}

/// The three outermost rows at each edge, as their letters and their boxes.
fn marginal_rows(sheet: &Sheet) -> Vec<(String, Rect)> {
    let Rect { top, bottom, .. } = sheet.bounds;
    let depth = MARGIN * (bottom - top);
    let rows =
        |from, to| sheet.phrases_between(from, to).chunk_by(|a, b| b.baseline - a.baseline < 2.0);
    let outermost =
        rows(top, top + depth).take(3).chain(rows(bottom - depth, bottom).rev().take(3));
    let describe = |row: &[Run]| {
        let is_caption =
            row.iter().any(|run| conventions::table_label(run.text().as_str()).is_some());
        let mut letters: Vec<_> =
            row.iter().flat_map(|run| &run.glyphs).map(|glyph| glyph.char).collect();
        letters.retain(|c| !c.is_ascii_digit());
        // Sorted, since facing pages mirror each other.
        letters.sort_unstable();
        let area = row.iter().map(Run::rect).reduce(Rect::union)?;
        // More parts than left, centre and right make a row of a table.
        let is_table_row = row.len() > 4 || (letters.is_empty() && row.len() > 1);
        (!is_caption && !is_table_row).then(|| (letters.into_iter().collect(), area))
    };
    outermost.filter_map(describe).collect()
}
