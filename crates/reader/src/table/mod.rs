//! Tables: each column of estimates becomes a series of entries.

mod cell;
mod column;
mod label;
mod row;
mod sheet;

use pk_documents::{ParagraphKind, Table};

use self::{
    cell::Reader,
    column::{Content, columns},
};
use crate::{
    entry::Entry,
    legible::{legible, loosened},
    measure::Measure,
    paper::Paper,
    terms::MEASURES,
};

/// Names are in the first rows or the first columns.
const NAMING_ROWS: usize = 6;
const NAMING_COLUMNS: usize = 3;

/// One column of estimates, with the variability and precision from the columns beside it.
pub(crate) struct Series {
    /// The table's index in the document.
    pub table: usize,
    pub heads: Vec<String>,

    pub entries: Vec<Entry>,
}

/// The series of every table that names a `wanted` measure.
pub(crate) fn series(paper: &Paper<'_>, wanted: impl Fn(Measure) -> bool) -> Vec<Series> {
    let tables = paper.document.tables.iter().enumerate();
    let promising = tables.filter(|(_, table)| names_any(table, &wanted));
    promising.flat_map(|(index, table)| read(paper, index, table)).collect()
}

/// A quick test that spares most tables any further work.
fn names_any(table: &Table, wanted: impl Fn(Measure) -> bool) -> bool {
    table.cells().iter().any(|cell| {
        let text = cell.text.as_str();
        let may_name = cell.rows.start < NAMING_ROWS || cell.columns.start < NAMING_COLUMNS;
        let is_unit_of_flow =
            || ["L/h", "l/h", "L/d", "L/min"].iter().any(|unit| text.contains(unit));
        may_name
            && text.len() <= sheet::LONGEST_CELL
            && text.contains(char::is_alphabetic)
            && (MEASURES.find(&loosened(&legible(&cell.text))).terms().any(&wanted)
                || is_unit_of_flow())
    })
}

fn read(paper: &Paper<'_>, index: usize, table: &Table) -> Vec<Series> {
    let notes: Vec<_> = table.footnotes.iter().chain([&table.caption]).map(legible).collect();
    let notes = notes.join("; ");
    let formulas = || {
        let formulas = paper.own_passages().filter(|passage| {
            passage.paragraph.kind == ParagraphKind::Formula || passage.text().contains('θ')
        });
        formulas.map(|passage| legible(&passage.paragraph.text)).collect::<Vec<_>>().join("\n")
    };
    let mut series = Vec::new();
    for sheet in &sheet::sheets(table) {
        let (columns, meanings) = (columns(sheet), row::meanings(sheet, &notes, formulas));
        let reader = Reader::new(index, table, sheet, &columns, &notes);
        for (at, column) in columns.iter().enumerate() {
            if column.content == Content::Estimates {
                let entries =
                    meanings.iter().flat_map(|meaning| reader.entries(meaning, at)).collect();
                series.push(Series { table: index, heads: reader.heads(at), entries });
            }
        }
    }
    series
}

/// The table as a person would name it.
pub(crate) fn place(table: &Table, index: usize) -> String {
    table.label.clone().unwrap_or_else(|| format!("unlabelled table {}", index + 1))
}
