//! Tables: each column of estimates becomes a series of entries.

mod caveat;
mod cell;
mod column;
mod errors;
mod label;
mod levels;
mod notes;
mod row;
mod scale;
mod section;
mod sheet;
mod shorthand;
mod spot;
mod unit;

use std::cell::LazyCell;

use pk_documents::{Table, Text};

pub(crate) use self::spot::figure_in;
use self::{
    cell::Reader,
    column::{Content, columns},
};
use crate::{
    entry::{Entry, Role},
    equation::thetas,
    legible::{legible, loosened},
    measure::Measure,
    paper::Paper,
    terms::{HEADS, Head, MEASURES},
};

/// Names are in the first rows or the first columns.
const NAMING_ROWS: usize = 6;
const NAMING_COLUMNS: usize = 3;

/// Each label is looked up in the notes, so only this many bytes of them are read.
const LONGEST_NOTES: usize = 8000;

/// One column of estimates, with the variability and precision from the columns beside it.
pub(crate) struct Series {
    /// The table's index in the document.
    pub table: usize,
    pub heads: Vec<String>,
    pub entries: Vec<Entry>,
}

impl Series {
    pub fn is_resampled(&self) -> bool {
        HEADS.find(&self.heads.join(" | ")).has(Head::Resampled)
    }

    pub fn has_typical_values(&self) -> bool {
        self.entries.iter().any(|entry| entry.role == Role::Typical)
    }
}

/// The series of every table that names a `wanted` measure.
pub(crate) fn series(paper: &Paper<'_>, wanted: impl Fn(Measure) -> bool) -> Vec<Series> {
    let formulas = LazyCell::new(|| {
        let with_thetas =
            paper.own_passages().filter(|passage| passage.text().contains(['θ', 'Θ']));
        let with_equations = with_thetas.filter(|passage| passage.text().contains('='));
        joined_notes(with_equations.map(|passage| &passage.paragraph.text), "\n")
    });
    let all = &paper.document.tables;
    let (mut series, mut latest) = (Vec::<Series>::new(), 0..0);
    for (index, table) in all.iter().enumerate() {
        let goes_on = index > 0 && !latest.is_empty() && is_continued(&all[index - 1], table);
        let found = match goes_on || names_any(table, &wanted) {
            true => read(index, table, || &formulas),
            false => Vec::new(),
        };
        let earlier = &mut series[latest.clone()];
        if goes_on && earlier.iter().map(|it| &it.heads).eq(found.iter().map(|it| &it.heads)) {
            earlier
                .iter_mut()
                .zip(found)
                .for_each(|(start, rest)| start.entries.extend(rest.entries));
        } else {
            latest = series.len()..series.len() + found.len();
            series.extend(found);
        }
    }
    series
}

/// Whether `next` holds more rows of the same table, as after a break between pages.
fn is_continued(table: &Table, next: &Table) -> bool {
    next.label.is_some() && next.label == table.label
}

fn joined_notes<'a>(texts: impl Iterator<Item = &'a Text>, separator: &str) -> String {
    let mut notes = texts.map(legible).collect::<Vec<_>>().join(separator);
    notes.truncate(notes.floor_char_boundary(LONGEST_NOTES));
    notes
}

/// A quick test that spares most tables any further work.
fn names_any(table: &Table, wanted: impl Fn(Measure) -> bool) -> bool {
    table.cells().iter().any(|cell| {
        let text = cell.text.as_str();
        let may_name = cell.rows.start < NAMING_ROWS || cell.columns.start < NAMING_COLUMNS;
        let is_unit_of_flow =
            || ["L/h", "l/h", "L/d", "L/min"].iter().any(|unit| text.contains(unit));
        may_name
            && text.len() <= spot::LONGEST_CELL
            && text.contains(char::is_alphabetic)
            && (MEASURES.find(&loosened(&legible(&cell.text))).terms().any(&wanted)
                || is_unit_of_flow()
                || shorthand::logarithm_of(text.split(' ').next().unwrap_or_default()).is_some()
                || thetas(text).next().is_some())
    })
}

fn read<'a>(index: usize, table: &Table, formulas: impl Fn() -> &'a str) -> Vec<Series> {
    let notes = joined_notes(table.footnotes.iter().chain([&table.caption]), "; ");
    let mut series = Vec::new();
    for sheet in &sheet::sheets(table) {
        let (columns, meanings) = (columns(sheet), row::meanings(sheet, &notes, &formulas));
        let reader = Reader::new(index, table, sheet, &columns, &notes);
        for (at, column) in columns.iter().enumerate() {
            if column.content == Content::Estimates {
                let entries =
                    meanings.iter().flat_map(|meaning| reader.entries(meaning, at)).collect();
                series.push(Series { table: index, heads: reader.heads(at), entries });
            }
        }
    }
    add_noted_errors(&mut series, table, index);
    series
}

/// A footnote's residual error is of the table's one fit, unless its rows give that too.
fn add_noted_errors(series: &mut [Series], table: &Table, index: usize) {
    let mut fits = series.iter_mut().filter(|series| !series.is_resampled());
    if let (Some(fit), None) = (fits.next(), fits.next())
        && !fit.entries.iter().any(|entry| matches!(entry.role, Role::Residual(..)))
    {
        fit.entries.extend(errors::in_footnotes(table, &table.name(index)));
    }
}
