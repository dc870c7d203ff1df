//! The body of a table: which of its lines are wrapped parts of one cell.

use super::grid::{Frame, Piece, Stack, overlap};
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
        if body.is_centred_heading(index) {
            lowest.fill(None);
            stacks.push(Stack::new(&line[0], 0..frame.columns.count()));
            continue;
        }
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
    super::rows::assign(frame, &mut stacks);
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
        || (line.glyphs.len() > 1 && ",;-‐–−/±×·=+<>".contains(line.last_char()))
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
        let has_value = lines.iter().map(|line| line.iter().any(is_data)).collect();
        let mut margins = vec![f32::MIN; frame.columns.count()];
        for piece in lines.iter().flatten().filter(|piece| piece.columns.len() == 1) {
            margins[piece.columns.start] = margins[piece.columns.start].max(piece.run.right);
        }
        let mut body = Self { frame, lines, has_value, pitch: 0.0, is_ruled: false, margins };

        // Lines that clearly start a row show how rows are spaced.
        let (mut steps, mut ruled) = (Vec::new(), 0);
        for index in (1..lines.len()).filter(|&index| body.clearly_starts_row(index)) {
            let pairs =
                || lines[index].iter().filter_map(|lower| Some((body.over(index, lower)?, lower)));
            steps.extend(
                pairs()
                    .map(|(upper, lower)| lower.run.baseline - upper.run.baseline)
                    .reduce(f32::min),
            );
            ruled +=
                usize::from(pairs().any(|(upper, lower)| frame.is_ruled_between(upper, lower)));
        }
        body.is_ruled = ruled > 0 && 3 * ruled >= 2 * steps.len();
        body.pitch = quantile(steps, 0.25).unwrap_or(0.0);
        body
    }

    fn clearly_starts_row(&self, index: usize) -> bool {
        let line = &self.lines[index];
        let is_capitalised = !matches!(line[0].run.first_char(), 'a'..='z' | '(' | '[');
        self.new_values(index) >= 2
            || (line.len() > 1 && is_capitalised && self.has_new_label(index))
    }

    /// Whether a line is words alone in the middle of the table, which head the rows below.
    fn is_centred_heading(&self, index: usize) -> bool {
        let [piece] = &self.lines[index][..] else { return false };
        let is_apart = self.over(index, piece).is_none_or(|upper| {
            let step = piece.run.baseline - upper.run.baseline;
            is_value(upper.text.as_str())
                && !is_cut_short(&upper.run)
                && step > self.pitch - 0.1 * piece.run.size
        });
        let is_words = piece.run.first_char().is_alphabetic() && piece.run.glyphs.len() > 3;
        let is_centred =
            (piece.run.rect().centre() - self.frame.rect.centre()).abs() < 0.5 * piece.run.size;
        piece.columns.start > 0 && is_words && is_centred && is_apart
    }

    /// The nearest piece above `lower`, which is on line `index`.
    fn over(&self, index: usize, lower: &Piece) -> Option<&'a Piece> {
        self.lines[..index]
            .iter()
            .rev()
            .take(12)
            .flatten()
            .find(|upper| overlap(&upper.columns, &lower.columns))
    }

    /// How many values of a line are not the rest of those above them.
    fn new_values(&self, index: usize) -> usize {
        let is_new = |lower: &&Piece| {
            let text = lower.text.as_str();
            lower.columns.start > 0
                && self
                    .over(index, lower)
                    .map_or(is_value(text), |upper| is_new_value(&upper.run, text))
        };
        self.lines[index].iter().filter(is_new).count()
    }

    fn has_new_label(&self, index: usize) -> bool {
        let label = &self.lines[index][0];
        label.columns.start == 0
            && self.over(index, label).is_none_or(|upper| !self.reads_on(upper, label))
    }

    /// Whether `lower`, on line `below`, goes on with the cell whose last line is `above`.
    fn wraps(&self, cell: &Stack<'_>, above: usize, lower: &Piece, below: usize) -> bool {
        let upper = cell.last();
        let (step, size) =
            (lower.run.baseline - upper.run.baseline, lower.run.size.max(upper.run.size));
        let is_under_span =
            upper.columns.start != lower.columns.start && self.lines[below].len() > 1;
        if step > 2.4 * size || is_under_span || self.frame.is_ruled_between(upper, lower) {
            return false;
        }
        let has_new_values = self.has_value[above] && self.new_values(below) > 0;
        if has_new_values && self.has_new_label(below) {
            return false;
        }
        let is_tight = step < (self.pitch - 0.1 * size).min(WIDEST_LEADING * size);
        // Rules may part all rows but a heading from the first row under it.
        let is_under_heading = self.lines[above].len() == 1
            && self.has_value[below]
            && step > self.pitch - 0.1
            && self.has_new_label(below);
        if is_tight || (self.is_ruled && !is_under_heading) {
            return true;
        }
        if has_new_values {
            return false;
        }
        self.wraps_if_centred(cell, above, lower, below).unwrap_or_else(|| {
            let is_row = self.lines[below].len() > 1 && self.has_new_label(below);
            let is_near = step < 1.25 * WIDEST_LEADING * size;
            !is_row
                && is_near
                && (self.reads_on(upper, lower) || self.overflows(cell, above, lower, below))
        })
    }

    /// Where cells are centred on their row, its values stand at the middle of each, which tells
    /// where each ends. `None` if nothing here is set that way.
    fn wraps_if_centred(
        &self,
        cell: &Stack<'_>,
        above: usize,
        lower: &Piece,
        below: usize,
    ) -> Option<bool> {
        let (top, bottom, next) =
            (cell.pieces[0].run.baseline, cell.last().run.baseline, lower.run.baseline);
        let size = lower.run.size.max(cell.last().run.size);
        let has_values_at = |height: f32| {
            let near = above.saturating_sub(8)..self.lines.len().min(below + 2);
            near.filter(|&index| self.has_value[index]).map(|index| &self.lines[index]).any(
                |line| {
                    let is_elsewhere =
                        |piece: &Piece| piece.columns.start > 0 && piece.columns != lower.columns;
                    (line[0].run.baseline - height).abs() < 0.2 * size
                        && line.iter().any(is_elsewhere)
                },
            )
        };
        let is_whole =
            cell.pieces.len() > 1 && has_values_at(top.midpoint(bottom)) && !has_values_at(top);
        let straddles_values =
            next - bottom < 2.0 * size && below > above + 1 && has_values_at(bottom.midpoint(next));
        let starts_next_cell = has_values_at(bottom) && has_values_at(next + 0.6 * size);
        (is_whole || straddles_values || starts_next_cell).then_some(straddles_values && !is_whole)
    }

    /// Whether the wording alone shows that `lower` is the rest of `upper`.
    fn reads_on(&self, upper: &Piece, lower: &Piece) -> bool {
        let first_word = lower.text.as_str().split([' ', ',']).next().unwrap_or_default();
        let is_symbol =
            lower.text.marks().first().is_some_and(|mark| mark.range.start < first_word.len());
        let is_plain_word = first_word.len() > 1
            && !is_symbol
            && first_word.chars().all(|c| c.is_ascii_lowercase() || "-/)".contains(c));
        is_cut_short(&upper.run)
            || lower.text.as_str().starts_with(['(', '[', '±'])
            || (is_plain_word && self.is_full(upper, lower))
    }

    /// Whether `lower` is there for want of room in the line above, where rows are set solid.
    fn overflows(&self, cell: &Stack<'_>, above: usize, lower: &Piece, below: usize) -> bool {
        let (upper, size) = (cell.last(), lower.run.size);
        // Scripts push lines apart.
        let slack = if lower.text.marks().is_empty() { 0.0 } else { 0.3 };
        let may_be = lower.run.baseline - upper.run.baseline < (WIDEST_LEADING + slack) * size
            && self.is_full(upper, lower)
            && (upper.run.face() == lower.run.face() || !lower.run.face().is_bold)
            && self.new_values(below) == 0;
        if lower.columns.start > 0 {
            // Not if it is one of a row of heads within the body.
            let count = self.lines[below].len();
            return may_be
                && count <= self.lines[above].len().max(2)
                && ((count == 1 && lower.run.glyphs.len() < 6) || !upper.is_figure());
        }
        // A capitalised label is rather the heading of a group, unless it hangs, or is a symbol
        // that ends a long label.
        let is_centred = (lower.run.rect().centre() - upper.run.rect().centre()).abs() < 1.0;
        let is_hanging = lower.run.left > cell.pieces[0].run.left + 0.4 * size && !is_centred;
        let has_word = lower
            .text
            .as_str()
            .split([' ', ','])
            .any(|word| word.len() > 3 && word.chars().skip(1).all(char::is_lowercase));
        let is_label_open =
            upper.text.as_str().contains(' ') && !")]".contains(upper.run.last_char());
        let is_capitalised = lower.run.first_char().is_uppercase();
        may_be
            && (is_hanging
                || lower.run.first_char().is_lowercase()
                || (is_label_open && !(has_word && is_capitalised)))
    }

    fn is_full(&self, upper: &Piece, lower: &Piece) -> bool {
        !upper.run.had_room_for(&lower.run, self.margins[lower.columns.start])
    }
}
