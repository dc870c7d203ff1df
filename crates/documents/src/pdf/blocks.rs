//! Phrases joined into lines, lines into blocks, and blocks put in reading order.

use super::runs::{self, Run};
use crate::Rect;

/// Only a chart has more scraps of text than this side by side.
const MOST_OPEN_BLOCKS: usize = 60;

/// Lines of one size, set one under another.
pub(super) struct Block {
    pub lines: Vec<Run>,
    pub rect: Rect,
}

/// Something that takes up room on a page.
pub(super) enum Item {
    Block(Block),
    /// A table's box, and its index among the paper's tables.
    Table(Rect, usize),
}

impl Item {
    fn rect(&self) -> Rect {
        match self {
            Self::Block(block) => block.rect,
            Self::Table(rect, _) => *rect,
        }
    }
}

/// Joins the phrases of each line, but never across the gutter between two columns.
pub(super) fn lines(phrases: Vec<Run>) -> Vec<Run> {
    let is_long = |phrase: &&Run| phrase.right - phrase.left > 9.0 * phrase.size;
    let long: Vec<_> = phrases
        .iter()
        .filter(is_long)
        .map(|phrase| (phrase.baseline, phrase.left, phrase.right))
        .collect();
    runs::chain(phrases, |line, next| {
        let is_gutter = || {
            let reach = 12.0 * next.size;
            let near = &long[long.partition_point(|&(y, ..)| y < next.baseline - reach)..];
            let near = near.iter().take_while(|(y, ..)| *y < next.baseline + reach).take(200);
            let others = near.filter(|(y, ..)| (y - next.baseline).abs() > 0.5 * next.size);
            let ends_or_starts = |(_, left, right): &&(f32, f32, f32)| {
                (line.right < *left && *left < next.left + 1.0)
                    || (line.right - 0.5 < *right && *right < next.left - 0.8 * next.size)
            };
            let is_crossed = |(y, left, right): &(f32, f32, f32)| {
                (y - next.baseline).abs() < 2.6 * next.size
                    && *left < line.right
                    && next.left < *right
            };
            others.clone().filter(ends_or_starts).count() >= 2
                && (line.gap_to(next) > 1.2 || !others.clone().any(is_crossed))
        };
        (-0.5..2.5).contains(&line.gap_to(next)) && !is_gutter()
    })
}

/// Stacks lines, given from the top down. `leading` is the body text's line spacing in ems.
pub(super) fn stack(lines: Vec<Run>, leading: f32) -> Vec<Block> {
    let mut blocks: Vec<Block> = Vec::new();
    for line in lines {
        let last_line = |block: &Block| block.lines[block.lines.len() - 1].rect();
        let recent = blocks.len().saturating_sub(MOST_OPEN_BLOCKS);
        let above = blocks[recent..]
            .iter_mut()
            .filter(|block| last_line(block).shared_width(line.rect()) > -line.size)
            .max_by(|a, b| last_line(a).bottom.total_cmp(&last_line(b).bottom));
        match above {
            Some(block) if block.takes(&line, leading) => {
                block.rect = block.rect.union(line.rect());
                block.lines.push(line);
            }
            _ => blocks.push(Block { rect: line.rect(), lines: vec![line] }),
        }
    }
    blocks
}

impl Block {
    fn takes(&self, line: &Run, leading: f32) -> bool {
        let last = &self.lines[self.lines.len() - 1];
        let step = (line.baseline - last.baseline) / line.size;
        // A line that starts far to the right heads the next column, and one far wider than a
        // settled block runs under it.
        let is_shifted =
            line.left > self.rect.left + 0.45 * self.rect.width() && line.glyphs.len() > 30;
        let overhangs = self.lines.len() > 2 && line.rect().width() > 1.6 * self.rect.width();
        line.has_size(last.size)
            && (0.5..leading.max(1.25) + 0.3).contains(&step)
            && !overhangs
            && !is_shifted
    }
}

/// Orders items as a person reads them: down each column, and below what spans the columns.
pub(super) fn reading_order(items: Vec<Item>) -> Vec<Item> {
    let mut ordered = Vec::new();
    cut(items, 0, &mut ordered);
    ordered
}

fn cut(mut items: Vec<Item>, depth: usize, ordered: &mut Vec<Item>) {
    items.sort_by(|a, b| a.rect().top.total_cmp(&b.rect().top));
    if items.len() < 2 || items.len() > 500 || depth > 12 {
        return ordered.append(&mut items);
    }
    let rects: Vec<_> = items.iter().map(Item::rect).collect();
    let (first, second) = match gutter(&rects) {
        Some(x) => items.into_iter().partition(|item| item.rect().left < x),
        None => {
            // Sections are the longest runs, from the top, that can be cut into columns.
            let mut rest = &rects[..];
            while !rest.is_empty() {
                let count = section_len(rest).min(rects.len() - 1);
                cut(items.drain(..count).collect(), depth + 1, ordered);
                rest = &rest[count..];
            }
            return;
        }
    };
    cut(first, depth + 1, ordered);
    cut(second, depth + 1, ordered);
}

/// How many of the boxes, ordered by their tops, come before one that spans their columns.
fn section_len(rects: &[Rect]) -> usize {
    let is_beside_next =
        |count: usize| rects[..count].iter().any(|rect| rect.bottom > rects[count].top);
    let Some(start) = (2..=rects.len().min(3))
        .find(|&count| is_beside_next(count - 1) && gutter(&rects[..count]).is_some())
    else {
        return 1;
    };
    (start..=rects.len()).take_while(|&count| gutter(&rects[..count]).is_some()).last().unwrap_or(1)
}

/// The leftmost vertical line that has boxes on both sides and passes through none.
fn gutter(rects: &[Rect]) -> Option<f32> {
    let mut spans: Vec<_> = rects.iter().map(|rect| (rect.left, rect.right)).collect();
    spans.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut reach = spans.first()?.1;
    for (left, right) in spans {
        if left > reach {
            return Some(left);
        }
        reach = reach.max(right);
    }
    None
}
