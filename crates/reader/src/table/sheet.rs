//! Brings every layout to one: a parameter on each row, and a group or statistic in each column.

use std::{collections::HashSet, rc::Rc};

use pk_documents::Table;

use super::{
    NAMING_COLUMNS,
    spot::{Line, Spot, are_same, distinct, joined, lines},
};
use crate::terms::{HEADS, Head};

/// No table has more rows of heads, or more columns of labels.
const MOST_HEADS: usize = 6;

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

impl<'a> Row<'a> {
    pub fn spots(&self) -> impl Iterator<Item = &Rc<Spot<'a>>> {
        self.cells.iter().flatten()
    }
}

/// One sheet, or one for each block of a table whose parameters are column heads.
pub(super) fn sheets(table: &Table) -> Vec<Sheet<'_>> {
    let lines = lines(table);
    let head_count = count_heads(table, &lines);
    let (heads, body) = lines.split_at(head_count);
    let across = heads.iter().map(|line| measures_in(line.iter().flatten())).max().unwrap_or(0);
    let down = measures_in(body.iter().flat_map(|line| line.iter().take(NAMING_COLUMNS).flatten()));
    if across > down {
        return turned(&lines);
    }
    match second_panel(body) {
        Some(split) => vec![upright(&stacked(heads, split)[..heads.len()], &stacked(body, split))],
        None => vec![upright(heads, body)],
    }
}

/// Where the right half starts, in a table that saves space with `name | value | name | value`.
fn second_panel(body: &[Line<'_>]) -> Option<usize> {
    let width = body.first()?.len();
    let split = width.div_ceil(2);
    let measure = |line: &Line<'_>, at: usize| line.get(at)?.as_ref()?.measure;
    let has_two_rows = |line: &&Line<'_>| {
        let has_value =
            |part: &[Option<Rc<Spot<'_>>>]| part.iter().flatten().any(|spot| spot.figure.is_some());
        let (left, right) = (measure(line, 0), measure(line, split));
        let is_description = left.zip(right).is_some_and(|(left, right)| left.is_akin(right));
        right.is_some() && !is_description && has_value(&line[..split]) && has_value(&line[split..])
    };
    (body.iter().filter(has_two_rows).count() > 1).then_some(split)
}

/// The left parts of the lines, then their right parts.
fn stacked<'a>(lines: &[Line<'a>], split: usize) -> Vec<Line<'a>> {
    let part = |from: usize| {
        lines.iter().map(move |line| {
            (from..from + split).map(|at| line.get(at).cloned().flatten()).collect()
        })
    };
    part(0).chain(part(split)).collect()
}

/// How many different measures some spots name.
fn measures_in<'a: 'b, 'b>(spots: impl Iterator<Item = &'b Rc<Spot<'a>>>) -> usize {
    spots.filter_map(|spot| spot.measure).collect::<HashSet<_>>().len()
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
        let mut beyond_first = distinct(line).filter(|spot| spot.cell.columns.start > 0);
        !has_figures(line)
            && beyond_first.any(|spot| spot.is_words())
            && (names_in(&line[..1]) == 0 || names_in(line) > 1)
    };
    marked + lines[marked..].iter().take(MOST_HEADS).take_while(is_head).count()
}

fn column<'a>(lines: &[Line<'a>], at: usize) -> Vec<Rc<Spot<'a>>> {
    let line: Line<'a> = lines.iter().map(|line| line[at].clone()).collect();
    distinct(&line).cloned().collect()
}

/// The sheet of a table with its parameters down the side.
fn upright<'a>(heads: &[Line<'a>], body: &[Line<'a>]) -> Sheet<'a> {
    let width = body.first().map_or(0, Vec::len);
    // Labels fill the leading columns of words. A unit or a description may also come later.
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
    let (mut group_heads, mut groups, mut latest_first) = (Vec::new(), Vec::new(), None);
    for line in body {
        if has_figures(line) {
            let mut stub: Line<'a> = stubs.iter().map(|&at| line[at].clone()).collect();
            // A dose is often printed once, for its rows "n", "Mean" and "SD".
            if let [first, _, ..] = &mut stub[..] {
                latest_first = first.take().or(latest_first);
                first.clone_from(&latest_first);
            }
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
