//! The plain list of a document's estimates, with no model made of them.

use std::ops::Range;

use pk_documents::{Document, Place};
use pk_schemas::Position;
use serde::Serialize;

use crate::{
    entry::{Entry, Role},
    measure::Measure,
    paper::Paper,
    prose, table,
};

/// A value that a document gives for a PK or PD parameter. Every string is as written.
///
/// Spans are half-open and count code points: from the file's start in plain text, and otherwise
/// from the start of the paragraph or cell. In a table, the parameter's span is within its label.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Estimate {
    /// The parameter's name.
    pub parameter: String,
    /// Where the name is.
    pub parameter_span: [usize; 2],
    /// The value, or a range such as `3 to 5`.
    pub value: String,
    /// Where the value is.
    pub value_span: [usize; 2],
    /// Its unit.
    pub unit: Option<String>,
    /// Its deviation or interval.
    pub deviation: Option<String>,
    /// The section or table.
    #[serde(rename = "where")]
    pub place: String,
    /// The heads above it, in a table.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub column_heads: Vec<String>,
    /// The paragraph or cell.
    pub position: Option<Position>,
    /// The page of a PDF, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<u32>,
}

/// Every estimate in a document: those in its prose, then those in its tables.
pub fn estimates(document: &Document) -> Vec<Estimate> {
    let paper = Paper::new(document);
    let mut estimates = Vec::new();
    for passage in paper.passages() {
        let mut counter = CodePoints::new(passage.text(), passage.paragraph.place);
        for statement in prose::statements(&passage.paragraph.text, Measure::is_estimate) {
            counter.advance(statement.sentence.start);
            let spans =
                [&statement.mention.span, &statement.figure.span].map(|span| counter.span(span));
            estimates.push(Estimate::new(Entry::stated(passage, &statement), spans));
        }
    }
    let entries =
        table::series(&paper, Measure::is_estimate).into_iter().flat_map(|series| series.entries);
    for entry in
        entries.filter(|entry| entry.role == Role::Typical && entry.name.measure.is_estimate())
    {
        // Without a unit, a letter such as F or Q in a table is seldom a PK parameter.
        if entry.printed.unit.is_some() || entry.label.chars().count() > 1 {
            let spans = spans_in_table(document, &entry);
            estimates.push(Estimate::new(entry, spans));
        }
    }
    estimates
}

impl Estimate {
    fn new(entry: Entry, [parameter_span, value_span]: [[usize; 2]; 2]) -> Self {
        let (value, deviation) = entry.written;
        Self {
            parameter: entry.label,
            parameter_span,
            value,
            value_span,
            unit: entry.printed.unit,
            deviation,
            place: entry.evidence.place,
            column_heads: entry.evidence.column_heads,
            position: entry.evidence.position,
            page: entry.evidence.page,
        }
    }
}

fn spans_in_table(document: &Document, entry: &Entry) -> [[usize; 2]; 2] {
    let Some(Position::Cell { table, row, column }) = entry.evidence.position else {
        return [[0, 0]; 2];
    };
    let table = &document.tables[table];
    let span_in = |cell: &pk_documents::Cell, words: &str| {
        let start = cell.text.as_str().find(words)?;
        Some(CodePoints::new(cell.text.as_str(), cell.place).span(&(start..start + words.len())))
    };
    let name = entry.label.split(" | ").next().unwrap_or_default();
    let label =
        table.row(row).chain(table.column_heads(column)).find_map(|cell| span_in(cell, name));
    let cell = table.cell(row, column);
    let value = cell.and_then(|cell| {
        span_in(cell, &entry.written.0).or_else(|| span_in(cell, cell.text.as_str()))
    });
    [label.unwrap_or([0, name.chars().count()]), value.unwrap_or_default()]
}

/// Turns spans of bytes into spans of code points, without counting from the start each time.
struct CodePoints<'a> {
    text: &'a str,
    byte: usize,
    count: usize,
}

impl<'a> CodePoints<'a> {
    fn new(text: &'a str, place: Place) -> Self {
        Self { text, byte: 0, count: if let Place::Offset(offset) = place { offset } else { 0 } }
    }

    fn at(&self, byte: usize) -> usize {
        self.count + self.text[self.byte..byte].chars().count()
    }

    fn advance(&mut self, byte: usize) {
        (self.count, self.byte) = (self.at(byte), byte);
    }

    fn span(&self, span: &Range<usize>) -> [usize; 2] {
        [self.at(span.start), self.at(span.end)]
    }
}
