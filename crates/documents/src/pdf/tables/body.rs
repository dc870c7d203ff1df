//! The body of a table: which lines are wrapped parts of one cell, and which cells share a row.

use super::grid::{Frame, Piece, Stack};
use crate::pdf::{quantile, runs::Run};

/// Lines of one cell are never farther apart than this many ems, unless rules box them in.
const WIDEST_LEADING: f32 = 1.5;

/// Words that a label does not end with.
const CONNECTIVES: [&str; 13] =
    ["of", "on", "in", "for", "and", "or", "to", "the", "with", "from", "at", "by", "between"];

pub(super) fn stacks<'a>(frame: Frame<'_>, lines: &'a [Vec<Piece>]) -> Vec<Stack<'a>> {
    let body = Body::new(frame, lines);
    let mut stacks: Vec<Stack<'a>> = Vec::new();
    // For each column, its lowest cell so far: the index of the stack, and of its last line.
    let mut lowest: Vec<Option<(usize, usize)>> = vec![None; frame.columns.count()];
    for (index, line) in lines.iter().enumerate() {
        for piece in line {
            let above = lowest[piece.columns.start]
                .filter(|&(stack, upper)| body.wraps(&stacks[stack], upper, piece, index));
            let stack = above.map_or(stacks.len(), |(stack, _)| stack);
            match stacks.get_mut(stack) {
                Some(stack) => stack.pieces.push(piece),
                None => stacks.push(Stack::new(
                    piece,
                    frame.boxed_columns(piece).unwrap_or(piece.columns.clone()),
                )),
            }
            lowest[piece.columns.clone()].fill(Some((stack, index)));
        }
    }
    body.assign_rows(&mut stacks);
    stacks
}

/// Whether a cell starts with a number, as `3.2 FIX` does and `5-FU` does not, or stands for one.
pub(super) fn is_value(text: &str) -> bool {
    let first = text
        .trim_start_matches(|c: char| !c.is_alphanumeric())
        .split(' ')
        .next()
        .unwrap_or_default();
    crate::conventions::is_figure(first)
        || matches!(text, "-" | "–" | "—" | "−" | "/" | "NA" | "NE" | "ND" | "N/A")
}

/// Whether `lower` is a value of its own, and not the interval or the rest of the one above it.
pub(super) fn is_new_value(upper: &Run, lower: &str) -> bool {
    is_value(lower) && !lower.starts_with(['(', '[', '±']) && !is_cut_short(upper)
}

/// Whether a line cannot be the end of its cell.
fn is_cut_short(line: &Run) -> bool {
    let count =
        |brackets: &str| line.glyphs.iter().filter(|glyph| brackets.contains(glyph.char)).count();
    let text = line.text();
    let last_word = text.as_str().rsplit_once(' ').map_or("", |(_, word)| word);
    count("([") > count(")]")
        || (line.glyphs.len() > 1 && ",;-‐–/±×=+".contains(line.last_char()))
        || CONNECTIVES.contains(&last_word)
}

struct Body<'a> {
    frame: Frame<'a>,
    lines: &'a [Vec<Piece>],
    /// For each line, whether it has a value outside the first column.
    has_value: Vec<bool>,
    /// The usual distance from one row's last line to the next row's first.
    pitch: f32,
    /// Whether rules part nearly all rows.
    is_ruled: bool,
    /// For each column, how far its text reaches to the right.
    margins: Vec<f32>,
}

impl<'a> Body<'a> {
    fn new(frame: Frame<'a>, lines: &'a [Vec<Piece>]) -> Self {
        let is_data = |piece: &Piece| piece.columns.start > 0 && is_value(piece.text.as_str());
        let has_value: Vec<_> = lines.iter().map(|line| line.iter().any(is_data)).collect();
        let has_values = has_value.iter().filter(|&&has| has).count() > 1;

        // A label that starts with a capital, beside values, nearly always starts a row.
        let labelled: Vec<_> =
            (0..lines.len()).filter(|&index| lines[index][0].columns.start == 0).collect();
        let starts_row = |index: usize| {
            let has_cells = if has_values { has_value[index] } else { lines[index].len() > 1 };
            has_cells && !matches!(lines[index][0].run.first_char(), 'a'..='z' | '(' | '[')
        };
        let row_starts: Vec<_> = labelled
            .windows(2)
            .filter(|pair| starts_row(pair[1]))
            .map(|pair| (&lines[pair[0]][0], &lines[pair[1]][0]))
            .collect();
        let steps = row_starts.iter().map(|(upper, lower)| lower.run.baseline - upper.run.baseline);
        let ruled =
            row_starts.iter().filter(|(upper, lower)| frame.is_ruled_between(upper, lower)).count();

        let mut margins = vec![f32::MIN; frame.columns.count()];
        for piece in lines.iter().flatten().filter(|piece| piece.columns.len() == 1) {
            margins[piece.columns.start] = margins[piece.columns.start].max(piece.run.right);
        }
        let pitch = quantile(steps.collect(), 0.2).unwrap_or(0.0);
        Self {
            frame,
            lines,
            has_value,
            pitch,
            is_ruled: ruled > 0 && 4 * ruled >= 3 * row_starts.len(),
            margins,
        }
    }

    /// Whether `lower`, on line `below`, goes on with the cell whose last line is `above`.
    fn wraps(&self, cell: &Stack<'_>, above: usize, lower: &Piece, below: usize) -> bool {
        let upper = cell.last();
        let (step, size) =
            (lower.run.baseline - upper.run.baseline, lower.run.size.max(upper.run.size));
        let widest = if self.is_ruled { 2.4 } else { WIDEST_LEADING };
        if step > widest * size
            || self.frame.is_ruled_between(upper, lower)
            || upper.columns.start != lower.columns.start
                && lower.columns.len() == 1
                && self.has_value[below]
        {
            return false;
        }
        let is_tight = self.is_ruled || step < self.pitch - 0.1 * size;
        if self.starts_row(above, below, is_tight) {
            return false;
        }
        if is_tight || self.reads_on(upper, lower) {
            return true;
        }
        if lower.columns.start > 0 && is_value(lower.text.as_str()) {
            return !is_new_value(&upper.run, lower.text.as_str());
        }
        // Values set midway between two lines are centred on a cell that has both.
        let is_straddled =
            (above + 1..below).any(|between| self.has_value[between]) && !self.has_value[above];
        let is_full = !upper.run.had_room_for(&lower.run, self.margins[lower.columns.start]);
        let is_hanging = lower.run.left > cell.pieces[0].run.left + 0.4 * size
            && (lower.run.rect().centre() - upper.run.rect().centre()).abs() > 1.0;
        let is_acronym = !lower.run.glyphs.iter().take(3).any(|glyph| glyph.char.is_lowercase());
        let is_same_style = upper.run.face() == lower.run.face();
        is_straddled
            || (is_full
                && is_same_style
                && !self.has_value[below]
                && (is_hanging || is_acronym || lower.columns.start > 0))
    }

    /// Whether line `below` is a row of its own: it has new values under values, and a new label.
    fn starts_row(&self, above: usize, below: usize, is_tight: bool) -> bool {
        let over = |lower: &Piece| {
            let upper = self.lines[above..below]
                .iter()
                .rev()
                .flatten()
                .find(|upper| upper.shares_column(&lower.columns));
            upper.or_else(|| {
                self.lines[above.saturating_sub(3)..above]
                    .iter()
                    .rev()
                    .flatten()
                    .find(|upper| upper.shares_column(&lower.columns))
            })
        };
        let line = &self.lines[below];
        let is_fresh = |lower: &Piece| {
            lower.columns.start > 0
                && is_value(lower.text.as_str())
                && over(lower).is_none_or(|upper| is_new_value(&upper.run, lower.text.as_str()))
        };
        let label = line.first().filter(|label| label.columns.start == 0);
        let is_new_label =
            label.is_some_and(|label| over(label).is_none_or(|upper| !self.reads_on(upper, label)));
        match (self.has_value[above], is_tight) {
            (true, true) => is_new_label && line.iter().any(is_fresh),
            (true, false) => {
                line.iter().any(is_fresh)
                    || (is_new_label
                        && self.has_value[below]
                        && !label.is_some_and(|label| "([".contains(label.run.first_char())))
            }
            (false, true) => false,
            (false, false) => is_new_label && self.has_value[below],
        }
    }

    /// Whether the wording alone shows that `lower` is the rest of `upper`.
    fn reads_on(&self, upper: &Piece, lower: &Piece) -> bool {
        let first_word = lower.text.as_str().split([' ', ',']).next().unwrap_or_default();
        let is_plain_word = first_word.len() > 1
            && first_word.chars().all(|c| c.is_ascii_lowercase() || "-/)".contains(c))
            && lower.text.marks().first().is_none_or(|mark| mark.range.start >= first_word.len());
        let is_full = !upper.run.had_room_for(&lower.run, self.margins[lower.columns.start]);
        is_cut_short(&upper.run)
            || lower.text.as_str().starts_with(['(', '['])
            || (is_plain_word && is_full)
    }

    /// Cells that overlap in height share a row, and one that overlaps several rows spans them.
    fn assign_rows(&self, stacks: &mut [Stack<'_>]) {
        let height = |stack: &Stack<'_>| {
            let (first, last) = (&stack.pieces[0].run, &stack.last().run);
            (first.baseline - 0.7 * first.size, last.baseline)
        };
        let mut heights: Vec<_> = stacks.iter().map(height).collect();
        let bands: Vec<_> = stacks.iter().map(|stack| self.band(stack)).collect();
        for (index, stack) in stacks.iter().enumerate() {
            let Some((top, bottom)) = bands[index] else { continue };
            let inside = || {
                stacks
                    .iter()
                    .zip(&bands)
                    .filter(|(other, _)| (top..bottom).contains(&other.last().run.baseline))
            };
            if inside().filter(|(other, _)| other.last().shares_column(&stack.columns)).count() > 1
            {
                continue;
            }
            // Alone between its rules, a cell fills the space if it is centred there, or if
            // shorter rules part the cells beside it.
            let rect = stack.rect();
            let is_centred = (rect.top.midpoint(rect.bottom) - top.midpoint(bottom)).abs()
                < 0.4 * stack.last().run.size;
            let is_beside_rules = inside()
                .any(|(_, band)| band.is_some_and(|(from, to)| to - from < bottom - top - 4.0));
            let is_label = stack.columns.end < self.margins.len()
                && !is_value(stack.last().text.as_str())
                && stack.columns.start < 2;
            if self.is_ruled && inside().count() <= self.margins.len()
                || is_beside_rules
                || (is_centred && is_label)
            {
                heights[index] = (top + 1.0, bottom - 1.0);
            }
        }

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
            let half_line = 0.45 * stack.last().run.size;
            // A cell set midway between two rows belongs to both.
            let reach = if stack.columns.start == 0 { bottom + 1.3 * half_line } else { bottom };
            stack.rows = first..rows.partition_point(|&row| row <= reach).max(first + 1);
        }
    }

    /// The heights of the rules just above and below a cell.
    fn band(&self, stack: &Stack<'_>) -> Option<(f32, f32)> {
        let (rect, table, size) = (stack.rect(), self.frame.rect, stack.last().run.size);
        let rules = &self.frame.sheet.rules;
        let above = rules
            .between(table.top - 2.0 * size, rect.top + 0.2 * size)
            .rfind(|rule| rule.covers(rect.centre()))?;
        let below = rules
            .between(rect.bottom, table.bottom + 3.0 * size)
            .find(|rule| rule.covers(rect.centre()))?;
        Some((above.at, below.at))
    }
}
