//! Turns the lines of a table into cells with rows and columns.

use std::ops::Range;

use super::{body, columns::Columns, head, line::Line};
use crate::{
    Cell, DoubtKind, Rect, Text, conventions,
    pdf::{
        runs::Run,
        sheet::{Rule, Sheet},
        wrapping::Vocabulary,
    },
};

/// What one line has in one cell.
pub(super) struct Piece {
    pub run: Run,
    pub text: Text,
    pub columns: Range<usize>,
}

impl Piece {
    /// Whether it is figures without words, outside the first column.
    pub fn is_figure(&self) -> bool {
        self.columns.start > 0 && conventions::is_figure(self.text.as_str())
    }
}

pub(super) fn overlap(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start < b.end && b.start < a.end
}

/// The pieces of one cell, from the top down. Never empty.
pub(super) struct Stack<'a> {
    pub pieces: Vec<&'a Piece>,
    pub rows: Range<usize>,
    pub columns: Range<usize>,
}

impl<'a> Stack<'a> {
    pub fn new(piece: &'a Piece, columns: Range<usize>) -> Self {
        Self { pieces: vec![piece], rows: 0..1, columns }
    }

    pub fn last(&self) -> &'a Piece {
        self.pieces[self.pieces.len() - 1]
    }

    pub fn rect(&self) -> Rect {
        self.pieces.iter().map(|piece| piece.run.rect()).fold(self.last().run.rect(), Rect::union)
    }
}

/// A table on its sheet, with its columns known.
#[derive(Clone, Copy)]
pub(super) struct Frame<'a> {
    pub sheet: &'a Sheet,
    pub rect: Rect,
    pub columns: &'a Columns,
}

/// Rows of cells as [`Table::from_rows`](crate::Table) takes them.
pub(super) struct Grid {
    pub head: Vec<Vec<Cell>>,
    pub body: Vec<Vec<Cell>>,
}

impl Frame<'_> {
    /// `head_lines` says how many lines the head has, where that is known.
    pub fn grid(self, lines: &[Line], head_lines: Option<usize>, vocabulary: &Vocabulary) -> Grid {
        let lines: Vec<_> = lines.iter().map(|line| self.pieces(line)).collect();
        let (head, body) =
            lines.split_at(head_lines.unwrap_or_else(|| head::line_count(self, &lines)));
        Grid {
            head: self.rows(head::stacks(self, head), vocabulary),
            body: self.rows(body::stacks(self, body), vocabulary),
        }
    }

    /// Whether a rule passes between two pieces, one above the other.
    pub fn is_ruled_between(self, upper: &Piece, lower: &Piece) -> bool {
        // An underline is closer to its text than a rule is.
        let top = upper.run.baseline + 0.17 * upper.run.size;
        self.sheet.rules.separate(
            top,
            lower.run.baseline - 0.5 * lower.run.size,
            lower.run.rect().centre(),
        )
    }

    /// The columns between the vertical rules on either side of a piece, in a table drawn as a grid.
    pub fn boxed_columns(self, piece: &Piece) -> Option<Range<usize>> {
        let (run, dividers) = (&piece.run, &self.sheet.dividers);
        let is_divided = |column: usize| {
            let (before, after) = (
                self.columns.edges(&(column - 1..column)),
                self.columns.edges(&(column..column + 1)),
            );
            dividers
                .between(before.1 - 4.0, after.0 + 4.0)
                .any(|rule| rule.from < self.rect.bottom && rule.to > self.rect.top)
        };
        if !(1..self.columns.count()).all(is_divided) {
            return None;
        }
        let passes = |rule: &&Rule| rule.covers(run.baseline - 0.3 * run.size);
        let left = dividers
            .between(self.rect.left, run.left + 1.0)
            .rfind(passes)
            .map_or(self.rect.left, |rule| rule.at);
        let right = dividers
            .between(run.right - 1.0, self.rect.right)
            .find(passes)
            .map_or(self.rect.right, |rule| rule.at);
        Some(self.columns.under(left, right))
    }

    fn pieces(self, line: &Line) -> Vec<Piece> {
        let mut runs: Vec<(Run, Range<usize>)> = Vec::new();
        for run in line.phrases.iter().flat_map(|phrase| self.columns.cut(phrase)) {
            let mut columns = self.columns.under(run.left, run.right);
            match runs.last_mut() {
                // A long label may reach a little way into the next column.
                Some((last, taken))
                    if columns.start < taken.end
                        && taken.start < columns.start
                        && last.gap_to(&run) > 0.6 =>
                {
                    taken.end = columns.start;
                    runs.push((run, columns));
                }
                Some((last, taken))
                    if columns.start < taken.end
                        && columns.end > taken.end
                        && last.gap_to(&run) > 0.6 =>
                {
                    columns.start = taken.end;
                    runs.push((run, columns));
                }
                Some((last, taken)) if columns.start < taken.end => {
                    last.extend(&run.glyphs);
                    taken.end = taken.end.max(columns.end);
                }
                _ => runs.push((run, columns)),
            }
        }
        runs.into_iter().map(|(run, columns)| Piece { text: run.text(), run, columns }).collect()
    }

    /// Lays stacks on a grid. One that would cover another's start is cut short.
    fn rows(self, mut stacks: Vec<Stack<'_>>, vocabulary: &Vocabulary) -> Vec<Vec<Cell>> {
        stacks.sort_by_key(|stack| (stack.rows.start, stack.columns.start));
        stacks.dedup_by(|later, earlier| {
            let is_same = (later.rows.start, later.columns.start)
                == (earlier.rows.start, earlier.columns.start);
            if is_same {
                earlier.pieces.append(&mut later.pieces);
            }
            is_same
        });
        let row_count = stacks.iter().map(|stack| stack.rows.end).max().unwrap_or(0);
        let mut is_taken = vec![vec![false; self.columns.count()]; row_count];
        stacks.iter().for_each(|stack| is_taken[stack.rows.start][stack.columns.start] = true);

        let mut rows = vec![Vec::new(); row_count];
        let margin = stacks
            .iter()
            .filter(|stack| stack.columns.start == 0)
            .map(|stack| stack.rect().left)
            .fold(f32::MAX, f32::min);
        for mut stack in stacks {
            let (row, column) = (stack.rows.start, stack.columns.start);
            stack.columns.end = (column + 1..stack.columns.end)
                .find(|&next| is_taken[row][next])
                .unwrap_or(stack.columns.end);
            let is_blocked = |&next: &usize| is_taken[next][stack.columns.clone()].contains(&true);
            stack.rows.end = (row + 1..stack.rows.end).find(is_blocked).unwrap_or(stack.rows.end);
            is_taken[stack.rows.clone()]
                .iter_mut()
                .for_each(|row| row[stack.columns.clone()].fill(true));
            rows[row].push(self.cell(&stack, margin, vocabulary));
        }
        for (cells, is_taken) in rows.iter_mut().zip(is_taken) {
            let free = (0..is_taken.len()).filter(|&column| !is_taken[column]);
            cells
                .extend(free.map(|column| Cell { columns: column..column + 1, ..Cell::default() }));
            cells.sort_by_key(|cell| cell.columns.start);
        }
        rows
    }

    fn cell(self, stack: &Stack<'_>, margin: f32, vocabulary: &Vocabulary) -> Cell {
        // A number under another is a second value, where words only wrap.
        let is_break = |upper: &Run, lower: &Run| {
            stack.columns.start > 0
                && body::is_value(upper.text().as_str())
                && body::is_new_value(upper, lower.text().as_str())
        };
        let mut text = vocabulary.join(stack.pieces.iter().map(|piece| &piece.run), is_break);
        if stack.pieces.iter().any(|piece| piece.columns.start > 0 && holds_two_cells(piece)) {
            text.doubt_whole(DoubtKind::UnclearLayout);
        }
        let first = &stack.pieces[0].run;
        let is_centred = (stack.rect().centre() - {
            let (left, right) = self.columns.edges(&stack.columns);
            left.midpoint(right)
        })
        .abs()
            < 1.5;
        Cell {
            text,
            rows: stack.rows.clone(),
            columns: stack.columns.clone(),
            indented: stack.columns.start == 0
                && first.left > margin + 0.4 * first.size
                && !is_centred,
            place: self.sheet.place(stack.rect()),
        }
    }
}

/// Whether two numbers stand far apart in one piece, so that a gutter may have been missed.
fn holds_two_cells(piece: &Piece) -> bool {
    piece.run.glyphs.windows(2).any(|pair| {
        pair.iter().all(|glyph| glyph.char.is_ascii_digit())
            && pair[1].left - pair[0].right > 0.45 * piece.run.size
    })
}
