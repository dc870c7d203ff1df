//! Gives the cells of a table's body their rows, from their heights and the rules between them.

use super::{
    body::is_value,
    grid::{Frame, Stack, overlap},
};

/// From where to where something reaches, down the sheet.
type Height = (f32, f32);

/// Cells that overlap in height share a row, and one that overlaps several rows spans them.
pub(super) fn assign(frame: Frame<'_>, stacks: &mut [Stack<'_>]) {
    let heights = heights(frame, stacks);

    // The fewest horizontal lines that pass through every cell.
    let mut by_bottom = heights.clone();
    by_bottom.sort_by(|a, b| a.1.total_cmp(&b.1));
    let mut rows: Vec<f32> = Vec::new();
    for (top, bottom) in by_bottom {
        if rows.last().is_none_or(|&row| row < top) {
            rows.push(bottom);
        }
    }
    for (stack, (top, bottom)) in stacks.iter_mut().zip(heights) {
        let first = rows.partition_point(|&row| row < top);
        stack.rows = first..rows.partition_point(|&row| row <= bottom).max(first + 1);
    }
    (0..2).for_each(|column| spread_centred_labels(stacks, column, rows.len()));
}

/// How far each cell reaches, which may be farther than its text.
fn heights(frame: Frame<'_>, stacks: &[Stack<'_>]) -> Vec<Height> {
    let of_text = |stack: &Stack<'_>| {
        let (first, last) = (&stack.pieces[0].run, &stack.last().run);
        (first.baseline - 0.7 * first.size, last.baseline)
    };
    let texts: Vec<Height> = stacks.iter().map(of_text).collect();
    let bands: Vec<_> = stacks.iter().map(|stack| band(frame, stack)).collect();
    let fills_band = |index: usize| {
        let (stack, (top, bottom)) = (&stacks[index], bands[index]?);
        let inside = || (0..stacks.len()).filter(|&other| (top..bottom).contains(&texts[other].1));
        if inside().any(|other| other != index && overlap(&stacks[other].columns, &stack.columns)) {
            return None;
        }
        // Alone between its rules, a cell fills the space if all cells there are alone, if shorter
        // rules part the cells beside it, or if it is a label centred there.
        let mut columns: Vec<_> = inside().map(|other| stacks[other].columns.start).collect();
        columns.sort_unstable();
        let is_one_row = columns.windows(2).all(|pair| pair[0] != pair[1])
            && stack.last().run.size * 3.2 > bottom - top;
        let is_beside_rules = inside()
            .any(|other| bands[other].is_some_and(|(from, to)| to - from < bottom - top - 4.0));
        let rect = stack.rect();
        let is_centred = (rect.top.midpoint(rect.bottom) - top.midpoint(bottom)).abs()
            < 0.4 * stack.last().run.size;
        (is_one_row && is_centred || is_beside_rules || (is_centred && is_label(stack)))
            .then_some((top + 1.0, bottom - 1.0))
    };
    // A cell set midway between two rows, with nothing else in its column there, belongs to both.
    let straddles = |index: usize| {
        let (stack, (top, bottom)) = (&stacks[index], texts[index]);
        let size = stack.last().run.size;
        let is_data = |&other: &usize| {
            !is_label(&stacks[other]) && !overlap(&stacks[other].columns, &stack.columns)
        };
        let others = || (0..stacks.len()).filter(is_data).map(|other| texts[other]);
        let is_level = |other: Height| {
            let offsets =
                [other.0 - top, other.1 - bottom, other.0.midpoint(other.1) - top.midpoint(bottom)];
            offsets.iter().any(|offset| offset.abs() < 0.25 * size)
        };
        if others().any(is_level) {
            return None;
        }
        let middle = top.midpoint(bottom);
        let above = others()
            .filter(|other| other.1 < middle + 0.1 * size)
            .map(|other| other.1)
            .reduce(f32::max)?;
        let below = others()
            .filter(|other| other.0 > middle - 0.1 * size)
            .max_by(|a, b| b.0.total_cmp(&a.0))?;
        let is_midway =
            (above.midpoint(below.0) - middle).abs() < 0.25 * size && below.0 - above < 1.5 * size;
        is_midway.then_some((top.min(above - 0.1), bottom.max(below.1)))
    };
    (0..stacks.len())
        .map(|index| fills_band(index).or_else(|| straddles(index)).unwrap_or(texts[index]))
        .collect()
}

fn is_label(stack: &Stack<'_>) -> bool {
    stack.columns.start == 0 || (stack.columns.start == 1 && !is_value(stack.last().text.as_str()))
}

/// The heights of the rules just above and below a cell.
fn band(frame: Frame<'_>, stack: &Stack<'_>) -> Option<Height> {
    let (rect, size, rules) = (stack.rect(), stack.last().run.size, &frame.sheet.rules);
    let above = rules
        .between(frame.rect.top - 2.0 * size, rect.top + 0.2 * size)
        .rfind(|rule| rule.covers(rect.centre()))?;
    let below = rules
        .between(rect.bottom, frame.rect.bottom + 3.0 * size)
        .find(|rule| rule.covers(rect.centre()))?;
    Some((above.at, below.at))
}

/// Labels centred on groups of rows span them, if such groups fill the column exactly.
fn spread_centred_labels(stacks: &mut [Stack<'_>], column: usize, row_count: usize) {
    let mut labels: Vec<_> =
        stacks.iter_mut().filter(|stack| stack.columns.contains(&column)).collect();
    let (mut groups, mut start) = (Vec::new(), 0);
    for label in &labels {
        let Some(reach) = label.rows.start.checked_sub(start).filter(|_| is_label(label)) else {
            return;
        };
        groups.push(start..label.rows.end + reach);
        start = label.rows.end + reach;
    }
    // A first label level with the first row shows that labels stand at the tops of their groups.
    if start == row_count && groups.len() > 1 && labels[0].rows.start > 0 {
        labels.iter_mut().zip(groups).for_each(|(label, rows)| label.rows = rows);
    }
}
