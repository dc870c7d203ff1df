//! Invented papers in each format, read through the public API.

mod files;
mod fuzz;
#[cfg(feature = "html")]
mod html;
mod jats;
mod markdown;
#[cfg(feature = "pdf")]
mod pdf_files;
#[cfg(feature = "pdf")]
mod pdf_prose;
#[cfg(feature = "pdf")]
mod pdf_tables;
mod plain;
#[cfg(feature = "pdf")]
mod typeset;
#[cfg(feature = "word")]
mod word;

use pk_documents::{Document, Table};

fn parse(name: &str, content: impl AsRef<[u8]>) -> Document {
    Document::parse(name, content.as_ref()).unwrap()
}

/// The message with which a file is refused.
fn refusal(name: &str, content: impl AsRef<[u8]>) -> String {
    Document::parse(name, content.as_ref()).unwrap_err().to_string()
}

fn paragraphs(document: &Document) -> Vec<String> {
    document.paragraphs.iter().map(|paragraph| paragraph.text.with_scripts()).collect()
}

/// Each paragraph's headings, joined with `>`.
fn paths(document: &Document) -> Vec<String> {
    document
        .paragraphs
        .iter()
        .map(|paragraph| document.section_of(paragraph).path.join(" > "))
        .collect()
}

/// Each row as `a|b|c`, with a merged cell at each of its positions.
fn rows(table: &Table) -> Vec<String> {
    let row = |row| {
        let text = |column| {
            table.cell(row, column).map(|cell| cell.text.with_scripts()).unwrap_or_default()
        };
        (0..table.column_count()).map(text).collect::<Vec<_>>().join("|")
    };
    (0..table.row_count()).map(row).collect()
}

fn notes(table: &Table) -> Vec<String> {
    table.footnotes.iter().map(pk_documents::Text::with_scripts).collect()
}
