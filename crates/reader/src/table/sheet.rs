//! Brings every layout to one: a parameter on each row, and a group or statistic in each column.

use std::{collections::HashSet, rc::Rc};

use pk_documents::{Cell, Table};
use pk_schemas::Unit;

use super::NAMING_COLUMNS;
use crate::{
    figure::Figure,
    legible::{legible, loosened},
    measure::Measure,
    terms::{HEADS, Head, MEASURES},
};

/// A longer cell is a remark, and neither a label nor a value.
pub(super) const LONGEST_CELL: usize = 300;
/// No table has more rows of heads, or more columns of labels.
const MOST_HEADS: usize = 6;

/// A cell that has text, or one line of a cell that holds several rows.
pub(super) struct Spot<'a> {
    pub cell: &'a Cell,
    /// As the paper prints it.
    pub printed: String,
    /// With exponents and subscripts marked, and no footnote marks.
    pub text: String,
    pub figure: Option<Figure>,
    /// The first measure that it names.
    measure: Option<Measure>,
}

/// A merged cell is the same spot at each of its positions.
pub(super) type Line<'a> = Vec<Option<Rc<Spot<'a>>>>;

pub(super) struct Sheet<'a> {
    /// The heads above the labels, such as "Parameter, mean (SD)".
    pub corner: String,
    /// The heads of each column of numbers, outermost first.
    pub heads: Vec<Vec<Rc<Spot<'a>>>>,
    pub rows: Vec<Row<'a>>,
}

pub(super) struct Row<'a> {
    /// The cells that say what the row is: name, description, unit.
    pub stub: Vec<Rc<Spot<'a>>>,
    /// One for each column of numbers.
    pub cells: Line<'a>,
}

/// One sheet, or one for each block of a table whose parameters are column heads.
pub(super) fn sheets(table: &Table) -> Vec<Sheet<'_>> {
    let lines = lines(table);
    let head_count = count_heads(table, &lines);
    let (heads, body) = lines.split_at(head_count);
    let across = heads.iter().map(|line| measures_in(line.iter().flatten())).max().unwrap_or(0);
    let down = measures_in(body.iter().flat_map(|line| line.iter().take(NAMING_COLUMNS).flatten()));
    if across > down { turned(&lines) } else { vec![upright(heads, body)] }
}

/// How many different measures some spots name.
fn measures_in<'a: 'b, 'b>(spots: impl Iterator<Item = &'b Rc<Spot<'a>>>) -> usize {
    spots.filter_map(|spot| spot.measure).collect::<HashSet<_>>().len()
}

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

    fn is_words(&self) -> bool {
        self.figure.is_none() && !self.is_blank()
    }

    fn is_unit(&self) -> bool {
        self.text.trim_matches(['(', ')', '[', ']']).parse::<Unit>().is_ok()
    }
}

/// The value that a cell starts with. `5FU`, `95% CI` and `1st volume` are words.
fn figure_in(text: &str) -> Option<Figure> {
    let value =
        text.split_once('=').filter(|(left, _)| crate::equation::thetas(left).next().is_some());
    let value = value
        .map_or(text, |(_, right)| right)
        .trim_start_matches([' ', '<', '>', '≤', '≥', '~', '≈', '(', '[', '*']);
    let figure = Figure::at(text, text.len() - value.len())?;
    let rest = text[figure.end..].trim_start_matches([' ', '-']);
    let word = &rest[..rest.find(|c: char| !c.is_alphabetic()).unwrap_or(rest.len())];
    let is_remark = || HEADS.find(word).has_any(&[Head::Fixed, Head::Cv, Head::StandardDeviation]);
    (word.chars().count() <= 1 || is_remark()).then_some(figure)
}

/// The grid, with a row whose cells hold several lines of values made into several rows.
fn lines(table: &Table) -> Vec<Line<'_>> {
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

fn names_in(line: &[Option<Rc<Spot<'_>>>]) -> usize {
    distinct(line).filter(|spot| spot.measure.is_some()).count()
}

fn has_figures(line: &Line<'_>) -> bool {
    line.iter().flatten().any(|spot| spot.figure.is_some())
}

/// The marked head rows, and any that follow them unmarked.
fn count_heads(table: &Table, lines: &[Line<'_>]) -> usize {
    // Some files mark their first row as a head whatever it holds.
    let is_data = |line: &Line<'_>| names_in(&line[..1]) > 0 && has_figures(line);
    let marked = lines.iter().take(table.header_rows).take_while(|line| !is_data(line)).count();
    let is_head = |line: &&Line<'_>| {
        let beyond_first = distinct(line).filter(|spot| spot.cell.columns.start > 0);
        !has_figures(line)
            && beyond_first.filter(|spot| spot.is_words()).count() > 0
            && (names_in(&line[..1]) == 0 || names_in(line) > 1)
    };
    marked + lines[marked..].iter().take(MOST_HEADS).take_while(is_head).count()
}

fn column<'a>(lines: &[Line<'a>], at: usize) -> Vec<Rc<Spot<'a>>> {
    let line: Line<'a> = lines.iter().map(|line| line[at].clone()).collect();
    distinct(&line).cloned().collect()
}

fn upright<'a>(heads: &[Line<'a>], body: &[Line<'a>]) -> Sheet<'a> {
    let width = body.first().map_or(0, Vec::len);
    let mut is_leading = true;
    let is_stub = |&at: &usize| {
        let own = column(body, at)
            .into_iter()
            .filter(|spot| spot.cell.columns.start == at && !spot.is_blank());
        let own: Vec<_> = own.collect();
        let share = |test: fn(&Spot<'a>) -> bool| {
            2 * own.iter().filter(|spot| test(spot)).count() > own.len()
        };
        let words = HEADS.find(&joined(&column(heads, at)));
        let is_wordy = share(|spot| spot.is_words() || spot.is_unit());
        is_leading &= at == 0
            || (at < MOST_HEADS && (is_wordy || own.is_empty()) && !words.has(Head::Source));
        is_leading
            || share(Spot::is_unit)
            || (is_wordy && words.has_any(&[Head::Unit, Head::Description]))
    };
    let (stubs, values): (Vec<usize>, Vec<usize>) = (0..width).partition(is_stub);
    let row = |line: &Line<'a>| {
        let stub: Line<'a> = stubs.iter().map(|&at| line[at].clone()).collect();
        let mut stub: Vec<_> = distinct(&stub).cloned().collect();
        // A heading may span the columns of numbers, or be centred over them.
        if stub.is_empty() && distinct(line).count() == 1 && !has_figures(line) {
            stub.extend(distinct(line).cloned());
        }
        let is_own = |spot: &Rc<Spot<'a>>| !stub.iter().any(|label| Rc::ptr_eq(label, spot));
        Row { cells: values.iter().map(|&at| line[at].clone().filter(is_own)).collect(), stub }
    };
    Sheet {
        corner: stubs.first().map(|&at| joined(&column(heads, at))).unwrap_or_default(),
        heads: values.iter().map(|&at| column(heads, at)).collect(),
        rows: body.iter().map(row).collect(),
    }
}

/// The sheets of a table with parameters across the top. New heads further down start another.
fn turned<'a>(lines: &[Line<'a>]) -> Vec<Sheet<'a>> {
    let mut sheets = Vec::new();
    let mut rest = lines;
    while let Some(named) =
        rest.iter().position(|line| names_in(line) > 1 || (sheets.is_empty() && names_in(line) > 0))
    {
        let is_head = |line: &&Line<'a>| !has_figures(line) && distinct(line).count() > 1;
        let body_start =
            named + 1 + rest[named + 1..].iter().take(MOST_HEADS).take_while(is_head).count();
        let is_next_head = |line: &Line<'a>| names_in(line) > 1 && !has_figures(line);
        let length = rest[body_start..].iter().take_while(|line| !is_next_head(line)).count();
        let length =
            rest[body_start..][..length].iter().rposition(has_figures).map_or(0, |last| last + 1);
        let heads = &rest[named.saturating_sub(MOST_HEADS)..body_start];
        sheets.push(turned_block(heads, &rest[body_start..][..length]));
        rest = &rest[body_start + length..];
    }
    sheets
}

fn turned_block<'a>(heads: &[Line<'a>], body: &[Line<'a>]) -> Sheet<'a> {
    // A head across the whole table is a title, and would be in every label.
    let (titles, heads): (Vec<_>, Vec<_>) =
        heads.iter().cloned().partition(|line| distinct(line).count() == 1 && names_in(line) == 0);
    let width = heads.first().map_or(0, Vec::len);
    let is_named = |&at: &usize| column(&heads, at).iter().any(|spot| spot.measure.is_some());
    let first_named = (0..width).find(is_named).unwrap_or(width);
    let is_count = |&at: &usize| HEADS.find(&joined(&column(&heads, at))).has(Head::Count);
    let stubs: Vec<usize> =
        (0..first_named.min(MOST_HEADS)).filter(|at| *at == 0 || !is_count(at)).collect();

    let mut heading: Vec<_> = titles.iter().flat_map(|line| distinct(line).cloned()).collect();
    let (mut group_heads, mut groups) = (Vec::new(), Vec::new());
    for line in body {
        if has_figures(line) {
            let stub: Line<'a> = stubs.iter().map(|&at| line[at].clone()).collect();
            group_heads.push(heading.iter().chain(distinct(&stub)).cloned().collect());
            groups.push(line);
        } else {
            heading = distinct(line).take(1).cloned().collect();
        }
    }
    let row = |at| Row {
        stub: column(&heads, at),
        cells: groups.iter().map(|line| line[at].clone()).collect(),
    };
    let mut rows: Vec<Row<'a>> = (first_named..width).map(row).collect();
    rows.dedup_by(|a, b| are_same(&a.stub, &b.stub));
    Sheet { corner: String::new(), heads: group_heads, rows }
}

/// Whether two lists are of the very same cells, as the heads under one merged cell are.
pub(super) fn are_same(first: &[Rc<Spot<'_>>], second: &[Rc<Spot<'_>>]) -> bool {
    !first.is_empty()
        && first
            .iter()
            .map(Rc::as_ptr)
            .map(|p| p.addr())
            .eq(second.iter().map(Rc::as_ptr).map(|p| p.addr()))
}

pub(super) fn joined(spots: &[Rc<Spot<'_>>]) -> String {
    spots.iter().map(|spot| spot.text.as_str()).collect::<Vec<_>>().join(" | ")
}
