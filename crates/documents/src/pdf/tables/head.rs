//! The head of a table: how many lines it has, and which heads span which columns.

use std::ops::Range;

use super::grid::{Frame, Piece, Stack};

/// No head has more lines than this.
const MOST_LINES: usize = 14;

/// How many of the first lines are the head.
pub(super) fn line_count(frame: Frame<'_>, lines: &[Vec<Piece>]) -> usize {
    let has_figure = |line: &Vec<Piece>| line.iter().any(Piece::is_figure);
    // Doses and days may head columns, but numbers with decimals are data.
    let has_data = |line: &Vec<Piece>| {
        line[0].columns.start == 0
            && line.iter().any(|piece| piece.is_figure() && piece.text.as_str().contains('.'))
    };
    let is_ruled_above = |&index: &usize| {
        let rules = frame
            .sheet
            .rules
            .between(lines[index - 1][0].run.baseline, lines[index][0].run.baseline);
        let (left, right) = frame.columns.edges(&(0..frame.columns.count()));
        let text = crate::Rect { left, right, ..frame.rect };
        rules.into_iter().any(|rule| rule.rect().shared_width(text) > text.width() - 6.0)
    };
    let mut ruled = (1..lines.len().min(MOST_LINES + 1)).filter(is_ruled_above);

    let is_head = |&end: &usize| {
        let rows_of_figures =
            lines[..end].iter().filter(|line| line[0].columns.start == 0 && has_figure(line));
        rows_of_figures.count() <= 1 && !lines[..end].iter().any(has_data)
    };
    let Some(mut end) = ruled.next().filter(is_head) else {
        let first_figures =
            lines.iter().position(has_figure).filter(|&index| index <= 5).unwrap_or(1);
        let is_headed = lines[..first_figures.min(lines.len())]
            .iter()
            .rposition(|line| line.iter().any(|piece| piece.columns.start > 0));
        return is_headed.map_or(0, |last| last + 1);
    };

    // Where every row is ruled, a band of words under wider heads belongs to the head too.
    let mut start = 0;
    let starts = |band: &[Vec<Piece>]| {
        let has_start =
            |&column: &usize| band.iter().flatten().any(|piece| piece.columns.start == column);
        (1..frame.columns.count()).filter(has_start).count()
    };
    for next in ruled {
        let band = &lines[end..next];
        if band.iter().any(has_figure)
            || starts(band) < 2
            || starts(band) <= starts(&lines[start..end])
        {
            break;
        }
        (start, end) = (end, next);
    }
    end
}

/// The cells of a head. Pieces with the same columns, one under another, are one wrapped cell.
pub(super) fn stacks<'a>(frame: Frame<'_>, lines: &'a [Vec<Piece>]) -> Vec<Stack<'a>> {
    let mut stacks: Vec<Stack<'a>> = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        let mut free_from = 0;
        for (position, piece) in line.iter().enumerate() {
            let free_to =
                line.get(position + 1).map_or(frame.columns.count(), |next| next.columns.start);
            let head = Head { frame, lines, index, piece };
            let columns = frame
                .boxed_columns(piece)
                .unwrap_or_else(|| head.span(free_from.min(piece.columns.start)..free_to));
            free_from = columns.end;

            let overlaps = |stack: &Stack<'_>| {
                stack.columns.start < columns.end && columns.start < stack.columns.end
            };
            let row = stacks
                .iter()
                .filter(|stack| overlaps(stack))
                .map(|stack| stack.rows.end)
                .max()
                .unwrap_or(0);
            match stacks.iter_mut().rfind(|stack| overlaps(stack)) {
                Some(above)
                    if above.columns == columns && !frame.is_ruled_between(above.last(), piece) =>
                {
                    above.pieces.push(piece)
                }
                _ => stacks.push(Stack { rows: row..row + 1, ..Stack::new(piece, columns) }),
            }
        }
    }
    // Each head reaches down to the next one under it, or to the body.
    let row_count = stacks.iter().map(|stack| stack.rows.end).max().unwrap_or(0);
    stacks.iter_mut().for_each(|stack| stack.rows.end = row_count);
    stacks
}

/// One piece of a head, among the rest.
struct Head<'a> {
    frame: Frame<'a>,
    lines: &'a [Vec<Piece>],
    index: usize,
    piece: &'a Piece,
}

impl Head<'_> {
    /// The columns that the piece stands over, within those that its line leaves `free`.
    fn span(&self, mut free: Range<usize>) -> Range<usize> {
        let own = self.piece.columns.clone();
        if self.below().all(|lower| lower.columns.end == 1) || own == (0..1) {
            return own;
        }
        let underline = self.underline();
        if let Some(ruled) = &underline {
            let others = self.lines[self.index].iter().filter(|other| other.shares_column(ruled));
            if others.count() == 1 {
                return ruled.clone();
            }
            free = free.start.max(ruled.start)..free.end.min(ruled.end);
        }
        // A head can spread only over columns that have heads of their own lower down.
        let is_open = |column: &usize| {
            let is_in = |other: &Piece| other.columns.contains(column);
            let is_beside = |other: &&Piece| {
                (other.run.baseline - self.piece.run.baseline).abs() < 0.8 * other.run.size
            };
            *column > 0
                && self.below().any(is_in)
                && !self.lines.iter().flatten().filter(is_beside).any(is_in)
        };
        let start = (free.start..own.start).rev().take_while(is_open).last().unwrap_or(own.start);
        let end = (own.end..free.end).take_while(is_open).last().map_or(own.end, |last| last + 1);
        if own.len() == 1 && underline.is_none() && !self.is_over_subheads() {
            return own;
        }

        let (columns, run) = (self.frame.columns, &self.piece.run);
        let off_centre = |span: &Range<usize>| {
            let (left, right) = columns.edges(span);
            (left.midpoint(right) - run.rect().centre()).abs() / (right - left).max(1.0)
        };
        let first_below = self.below().filter(|lower| lower.columns.start == own.start);
        if first_below.into_iter().any(|lower| (lower.run.left - run.left).abs() < 1.0) {
            return own.start..end;
        }
        let spans =
            (start..=own.start).flat_map(|start| (own.end..=end).map(move |end| start..end));
        let centred = spans.filter(|span| off_centre(span) < 0.09).max_by_key(Range::len);
        centred.unwrap_or(own)
    }

    /// The pieces of the head that are clearly lower than this one.
    fn below(&self) -> impl Iterator<Item = &Piece> {
        let limit = self.piece.run.baseline + 0.8 * self.piece.run.size;
        self.lines[self.index + 1..]
            .iter()
            .flatten()
            .filter(move |lower| lower.run.baseline > limit)
    }

    /// The columns of a short rule under the piece, which is how journals mark a spanning head.
    fn underline(&self) -> Option<Range<usize>> {
        let run = &self.piece.run;
        let lowest = self.below().map(|lower| lower.run.baseline).fold(run.baseline, f32::max);
        let mut rules = self.frame.sheet.rules.between(run.baseline + 0.17 * run.size, lowest);
        let rule = rules.find(|rule| rule.covers(run.rect().centre()))?;
        let ruled = self.frame.columns.under(rule.from + 3.0, rule.to - 3.0);
        // A rule under a row of subheads is theirs, and not this head's.
        let between = self
            .below()
            .filter(|lower| lower.run.baseline < rule.at && lower.shares_column(&ruled));
        let mut baselines: Vec<_> = between.map(|lower| lower.run.baseline).collect();
        let count = baselines.len();
        baselines.dedup_by(|a, b| (*a - *b).abs() < 1.0);
        let is_own =
            ruled.start <= self.piece.columns.start && self.piece.columns.end <= ruled.end + 1;
        (is_own && baselines.len() == count)
            .then(|| ruled.start.max(self.piece.columns.start.min(1))..ruled.end)
    }

    /// Without a rule, whether the next line holds subheads and not the wrapped ends of this
    /// line's heads: it repeats itself, or it fills columns that this line leaves empty.
    fn is_over_subheads(&self) -> bool {
        let line = &self.lines[self.index];
        let Some(first) = self.below().find(|lower| lower.shares_column(&self.piece.columns))
        else {
            return false;
        };
        let next: Vec<_> = self
            .below()
            .filter(|lower| (lower.run.baseline - first.run.baseline).abs() < 1.0)
            .collect();
        let is_uncovered = |lower: &&&Piece| {
            lower.columns.start > 0 && !line.iter().any(|upper| upper.shares_column(&lower.columns))
        };
        let is_wrapped_end = first.run.first_char().is_lowercase() && first.run.glyphs.len() > 2
            || "([".contains(first.run.first_char());
        let repeats = next.iter().filter(|lower| lower.text == first.text).count() > 1;
        let is_top_aligned = line[0].columns.start == 0;
        let is_spaced = first.run.baseline - self.piece.run.baseline > 1.5 * first.run.size;
        next.iter().any(|lower| is_uncovered(&lower))
            && (is_spaced || !is_wrapped_end && (repeats || is_top_aligned))
    }
}
