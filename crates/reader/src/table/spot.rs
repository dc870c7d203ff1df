//! The cells of a table, each read once, and laid on a grid with one value in each position.

use std::rc::Rc;

use pk_documents::{Cell, Table};
use pk_schemas::Unit;

use crate::{
    equation::thetas,
    figure::Figure,
    legible::{legible, loosened},
    measure::Measure,
    terms::{HEADS, Head, MEASURES},
};

/// A longer cell is a remark, and neither a label nor a value.
pub(super) const LONGEST_CELL: usize = 300;

/// The words that may follow a value in its cell.
const REMARKS: [Head; 5] =
    [Head::Fixed, Head::Cv, Head::StandardDeviation, Head::BetweenSubject, Head::BetweenOccasion];

/// A cell that has text, or one line of a cell that holds several rows.
pub(super) struct Spot<'a> {
    pub cell: &'a Cell,
    /// As the paper prints it.
    pub printed: String,
    /// With exponents and subscripts marked, and no footnote marks.
    pub text: String,
    pub figure: Option<Figure>,
    /// The first measure that it names.
    pub measure: Option<Measure>,
}

/// A merged cell is the same spot at each of its positions.
pub(super) type Line<'a> = Vec<Option<Rc<Spot<'a>>>>;

impl<'a> Spot<'a> {
    fn new(cell: &'a Cell, printed: &str, text: &str) -> Option<Rc<Self>> {
        let text = text.replace('\n', " ").trim().to_owned();
        if text.is_empty() || text.len() > LONGEST_CELL {
            return None;
        }
        let figure = figure_in(&text);
        let names = figure.is_none().then(|| MEASURES.find(&loosened(&text)));
        let measure = names.and_then(|names| names.terms().find(|term| term.is_estimate()));
        Some(Rc::new(Self { cell, printed: printed.replace('\n', " "), text, figure, measure }))
    }

    /// Whether it says "no value here".
    pub fn is_blank(&self) -> bool {
        let letters: String = self.text.chars().filter(|c| c.is_alphanumeric()).take(4).collect();
        ["", "NA", "ND", "NE", "NC", "NR", "NS"].contains(&letters.to_uppercase().as_str())
    }

    /// Whether it is a value of some kind, even one such as `2-fold higher`.
    pub fn starts_with_a_number(&self) -> bool {
        self.figure.is_some()
            || (self.text.starts_with(|c: char| c.is_ascii_digit()) && !self.text.contains('%'))
    }

    pub fn is_words(&self) -> bool {
        self.figure.is_none() && !self.is_blank()
    }

    pub fn is_unit(&self) -> bool {
        let bare = self.text.trim_matches(['(', ')', '[', ']']);
        bare.parse::<Unit>().is_ok() || self.text.parse::<Unit>().is_ok()
    }
}

/// The value that a cell starts with. `5FU`, `95% CI` and `1st volume` are words.
pub(crate) fn figure_in(text: &str) -> Option<Figure> {
    // "θ1 = 3.2", "BSV: 24%".
    let is_prefix = |left: &str| {
        thetas(left).next().is_some()
            || (left.len() < 5
                && HEADS.find(left).has_any(&[Head::BetweenSubject, Head::BetweenOccasion]))
    };
    let value = text.split_once(['=', ':']).filter(|(left, _)| is_prefix(left));
    // "Fixed at 4.5".
    let fixed = HEADS.match_at(text, 0).filter(|word| word.term == Head::Fixed);
    let value = value
        .map_or(&text[fixed.map_or(0, |word| word.span.end)..], |(_, right)| right)
        .trim_start_matches([' ', '<', '>', '≤', '≥', '~', '≈', '(', '[', '*']);
    let figure = Figure::at(text, text.len() - value.len())?;
    let rest = text[figure.end..].trim_start_matches([' ', '-']);
    let word = &rest[..rest.find(|c: char| !c.is_alphabetic()).unwrap_or(rest.len())];
    // Letters that mark which groups differ: `5.5ab`.
    let are_marks = word.len() <= 3
        && word.bytes().is_sorted_by(|a, b| a < b)
        && word.bytes().all(|letter| (b'a'..=b'f').contains(&letter));
    let is_remark = || HEADS.find(word).has_any(&REMARKS);
    (word.chars().count() <= 1 || are_marks || is_remark()).then_some(figure)
}

/// The grid, with a row whose cells hold several lines of values made into several rows.
pub(super) fn lines(table: &Table) -> Vec<Line<'_>> {
    let mut lines: Vec<Line<'_>> = Vec::new();
    for row in 0..table.row_count() {
        let texts: Vec<_> = table.row(row).map(|cell| (cell, legible(&cell.text))).collect();
        let depth = if row < table.header_rows { 1 } else { stacked_values(&texts) };
        for level in 0..depth {
            let mut line = vec![None; table.column_count()];
            for (cell, text) in &texts {
                let above = lines.last().filter(|_| cell.rows.start < row);
                let spot = match above {
                    Some(above) => above[cell.columns.start].clone(),
                    None if depth == 1 => Spot::new(cell, cell.text.as_str(), text),
                    None => Spot::new(
                        cell,
                        layer(cell.text.as_str(), level, depth),
                        layer(text, level, depth),
                    ),
                };
                line[cell.columns.clone()].fill(spot);
            }
            lines.push(line);
        }
    }
    lines
}

/// How many values each cell of a row holds, one below another, with a label for each.
fn stacked_values(cells: &[(&Cell, String)]) -> usize {
    let Some(((_, label), rest)) = cells.split_first().filter(|(first, _)| first.1.contains('\n'))
    else {
        return 1;
    };
    let is_value = |line: &str| !line.starts_with(['(', '[']) && figure_in(line).is_some();
    let values = rest.iter().map(|(_, text)| text.lines().filter(|line| is_value(line)).count());
    let depth = values.max().unwrap_or(1);
    let labels = label.lines().filter(|line| !line.starts_with(['(', '['])).count();
    if depth > 1 && labels >= depth && label.len() < 20 * LONGEST_CELL { depth } else { 1 }
}

/// One of `depth` layers of a cell. Lines to spare belong to the first, as a wrapped label's do.
fn layer(text: &str, level: usize, depth: usize) -> &str {
    let spare = text.lines().count().saturating_sub(depth);
    match level {
        0 => &text[..text.match_indices('\n').nth(spare).map_or(text.len(), |(at, _)| at)],
        _ => text.lines().nth(spare + level).unwrap_or_default(),
    }
}

/// Each spot of a line once.
pub(super) fn distinct<'a, 'b>(
    line: &'b [Option<Rc<Spot<'a>>>],
) -> impl Iterator<Item = &'b Rc<Spot<'a>>> {
    let runs = line.chunk_by(|a, b| matches!((a, b), (Some(a), Some(b)) if Rc::ptr_eq(a, b)));
    runs.filter_map(|run| run[0].as_ref())
}

/// Whether two lists are of the very same cells, as the heads under one merged cell are.
pub(super) fn are_same<'a>(first: &[Rc<Spot<'a>>], second: &[Rc<Spot<'a>>]) -> bool {
    !first.is_empty() && first.iter().map(Rc::as_ptr).eq(second.iter().map(Rc::as_ptr))
}

pub(super) fn joined(spots: &[Rc<Spot<'_>>]) -> String {
    spots.iter().map(|spot| spot.text.as_str()).collect::<Vec<_>>().join(" | ")
}
