//! The head of a table: how many lines it has, and which heads span which columns.

use std::ops::Range;

use super::grid::{Frame, Piece, Stack, overlap};

/// No head has more lines than this.
const MOST_LINES: usize = 14;

/// How many of the first lines are the head.
pub(super) fn line_count(frame: Frame<'_>, lines: &[Vec<Piece>]) -> usize {
    let has_figure = |line: &Vec<Piece>| line.iter().any(Piece::is_figure);
    // Doses and days may head columns, but a table that opens with decimals has no head.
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
        rows_of_figures.count() <= 1 && !has_data(&lines[0])
    };
    let Some(mut end) = ruled.next().filter(is_head) else {
        let first_figures =
            lines.iter().position(has_figure).filter(|&index| index <= 5).unwrap_or(1);
        let is_headed = lines[..first_figures.min(lines.len())]
            .iter()
            .rposition(|line| line.iter().any(|piece| piece.columns.start > 0));
        return is_headed.map_or(0, |last| last + 1);
    };

    // Where every row is ruled, a band under wider heads or with no label belongs to the head too.
    let mut start = 0;
    let starts = |band: &[Vec<Piece>]| {
        let has_start =
            |&column: &usize| band.iter().flatten().any(|piece| piece.columns.start == column);
        (1..frame.columns.count()).filter(has_start).count()
    };
    for next in ruled {
        let band = &lines[end..next];
        let has_label = band.iter().any(|line| line[0].columns.start == 0);
        let is_finer = starts(band) > starts(&lines[start..end]);
        let is_head = match band.iter().any(has_figure) {
            true => is_finer && !has_label,
            false => is_finer || !has_label,
        };
        if !is_head || starts(band) < 2 {
            break;
        }
        (start, end) = (end, next);
    }
    end
}

/// The cells of a head, each reaching down to the next one under it or to the body.
pub(super) fn stacks<'a>(frame: Frame<'_>, lines: &'a [Vec<Piece>]) -> Vec<Stack<'a>> {
    let mut stacks = unwrap(frame, lines);
    for index in 0..stacks.len() {
        let boxed = frame.boxed_columns(stacks[index].last());
        let columns =
            boxed.unwrap_or_else(|| Head { frame, all: &stacks, own: &stacks[index] }.span());
        stacks[index].columns = columns;
    }
    for index in 0..stacks.len() {
        let above =
            stacks[..index].iter().filter(|above| overlap(&above.columns, &stacks[index].columns));
        stacks[index].rows.start = above.map(|above| above.rows.start + 1).max().unwrap_or(0);
    }
    let row_count = stacks.iter().map(|stack| stack.rows.start + 1).max().unwrap_or(0);
    stacks.iter_mut().for_each(|stack| stack.rows.end = row_count);
    stacks
}

/// Stacks the lines of each wrapped head: those that stand one to one, with no rule between.
fn unwrap<'a>(frame: Frame<'_>, lines: &'a [Vec<Piece>]) -> Vec<Stack<'a>> {
    let mut stacks: Vec<Stack<'a>> = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        for piece in line {
            let wraps = |above: &&mut Stack<'a>| {
                let upper = above.last();
                let upper_line = lines[..index]
                    .iter()
                    .rfind(|line| line.iter().any(|other| std::ptr::eq(other, upper)));
                line.iter().filter(|lower| overlap(&lower.columns, &above.columns)).count() == 1
                    && !frame.is_ruled_between(upper, piece)
                    && upper_line.is_some_and(|upper_line| {
                        upper_line
                            .iter()
                            .filter(|other| overlap(&other.columns, &piece.columns))
                            .count()
                            <= 1
                            && (frame.boxed_columns(piece).is_some()
                                || !are_subheads(upper_line, upper, line, piece))
                    })
            };
            let above = stacks.iter_mut().filter(|above| overlap(&above.columns, &piece.columns));
            match above
                .max_by(|a, b| a.last().run.baseline.total_cmp(&b.last().run.baseline))
                .filter(wraps)
            {
                Some(above) => {
                    above.pieces.push(piece);
                    above.columns = above.columns.start.min(piece.columns.start)
                        ..above.columns.end.max(piece.columns.end);
                }
                None => stacks.push(Stack::new(piece, piece.columns.clone())),
            }
        }
    }
    stacks
}

/// Without a rule, whether `lower` is a subhead and not the wrapped end of `upper`: its line
/// fills a neighbouring column that the upper line leaves empty, and does not read on.
fn are_subheads(upper_line: &[Piece], upper: &Piece, lower_line: &[Piece], lower: &Piece) -> bool {
    let is_uncovered_neighbour = |other: &Piece| {
        let is_neighbour =
            other.columns.start == lower.columns.end || other.columns.end == lower.columns.start;
        is_neighbour
            && other.columns.start > 0
            && !upper_line.iter().any(|upper| overlap(&upper.columns, &other.columns))
    };
    let first = lower.run.first_char();
    let reads_on = (first.is_lowercase() && lower.run.glyphs.len() > 2) || "([".contains(first);
    let repeats = lower_line.iter().filter(|other| other.text == lower.text).count() > 1;
    let is_top_aligned = upper_line[0].columns.start == 0;
    let is_spaced = lower.run.baseline - upper.run.baseline > 1.55 * lower.run.size;
    lower.columns.start > 0
        && lower_line.iter().any(is_uncovered_neighbour)
        && (is_spaced || (!reads_on && (repeats || is_top_aligned)))
}

/// One head, among all of a table's.
struct Head<'a> {
    frame: Frame<'a>,
    all: &'a [Stack<'a>],
    own: &'a Stack<'a>,
}

impl Head<'_> {
    /// The columns that the head stands over.
    fn span(&self) -> Range<usize> {
        let (own, rect) = (self.own.columns.clone(), self.own.rect());
        let underline = self.underline();
        let is_over_others = self.below().any(|lower| overlap(&lower.columns, &own));
        if own == (0..1) || !(is_over_others || underline.is_some()) {
            return own;
        }
        // A head spreads over columns that have heads lower down, and none beside it.
        let is_open = |column: &usize| {
            let is_in = |other: &Stack<'_>| other.columns.contains(column);
            let is_beside = |other: &&Stack<'_>| {
                other.rect().top < rect.bottom - 2.0 && rect.top + 2.0 < other.rect().bottom
            };
            *column > 0
                && underline
                    .as_ref()
                    .map_or_else(|| self.below().any(is_in), |ruled| ruled.contains(column))
                && !self.all.iter().filter(is_beside).any(is_in)
        };
        let start = (0..own.start).rev().take_while(is_open).last().unwrap_or(own.start);
        let end = (own.end..self.frame.columns.count())
            .take_while(is_open)
            .last()
            .map_or(own.end, |last| last + 1);
        if underline.is_some_and(|ruled| start <= ruled.start.max(1) && ruled.end <= end) {
            return start..end;
        }

        let is_flush = |lower: &Stack<'_>| {
            lower.columns.start == own.start && (lower.rect().left - rect.left).abs() < 1.0
        };
        if self.below().any(is_flush) {
            return own.start..end;
        }
        let is_centred = |span: &Range<usize>| {
            let (left, right) = self.frame.columns.edges(span);
            (left.midpoint(right) - rect.centre()).abs()
                < (0.04 * (right - left)).max(self.own.last().run.size)
        };
        let spans =
            (start..=own.start).flat_map(|start| (own.end..=end).map(move |end| start..end));
        spans.filter(is_centred).max_by_key(Range::len).unwrap_or(own)
    }

    /// The heads that start below this one's end.
    fn below(&self) -> impl Iterator<Item = &Stack<'_>> {
        let bottom = self.own.rect().bottom;
        self.all.iter().filter(move |lower| lower.rect().top > bottom - 2.0)
    }

    /// The columns of a rule between this head and lower ones, as journals mark a spanning head.
    fn underline(&self) -> Option<Range<usize>> {
        let run = &self.own.last().run;
        let lowest =
            self.below().map(|lower| lower.last().run.baseline).fold(run.baseline, f32::max);
        let mut rules = self.frame.sheet.rules.between(run.baseline + 0.17 * run.size, lowest);
        let rule = rules.find(|rule| rule.covers(run.rect().centre()))?;
        let is_nearer = |lower: &Stack<'_>| {
            lower.last().run.baseline < rule.at && overlap(&lower.columns, &self.own.columns)
        };
        (!self.below().any(is_nearer))
            .then(|| self.frame.columns.under(rule.from + 3.0, rule.to - 3.0))
    }
}
