//! The paper's side of the review screen: its text as the readers saw it, and a PDF's own pages.

use askama::Template;
use axum::extract::{Path, Query};
use axum::http::header;
use axum::response::IntoResponse;
use pk_documents::{Cell, Document, Format, MarkKind, Paragraph, Place, Table, Text};
use pk_runtime::Digest;

use super::{Rendered, render};
use crate::api::Named;
use crate::app::Shared;
use crate::drawing;
use crate::problem::{Problem, Result};

#[derive(Template)]
#[template(path = "paper.html")]
struct Paper {
    sha256: Digest,
    document: Document,
    /// The width and height of each page of a PDF, in points.
    pages: Vec<(f32, f32)>,
}

/// A section with something in it. The indexes are those that evidence gives.
struct Part<'a> {
    heading: Option<&'a String>,
    paragraphs: Vec<(usize, &'a Paragraph)>,
    tables: Vec<(usize, &'a Table)>,
}

pub(super) async fn text(
    app: Shared,
    Path(sha256): Path<Digest>,
    Query(Named { name }): Query<Named>,
) -> Rendered {
    let bytes = app.file(&name, sha256).await?;
    let shown = app.work(move || {
        let document = Document::parse(&name, &bytes).map_err(Problem::refused)?;
        let pages = (document.format == Format::Pdf).then(|| drawing::page_sizes(&bytes));
        render(Paper { sha256, document, pages: pages.unwrap_or_default() })
    });
    shown.await?
}

pub(super) async fn picture(
    app: Shared,
    Path((sha256, number)): Path<(Digest, usize)>,
) -> Result<impl IntoResponse> {
    let bytes = app.file("the paper", sha256).await?;
    let png = app.work(move || drawing::page(&bytes, number)).await?.map_err(Problem::refused)?;
    Ok((
        [(header::CONTENT_TYPE, "image/png"), (header::CACHE_CONTROL, "private, max-age=3600")],
        png,
    ))
}

impl Paper {
    fn parts(&self) -> Vec<Part<'_>> {
        let Document { sections, paragraphs, tables, .. } = &self.document;
        let mut parts: Vec<_> = sections
            .iter()
            .map(|section| Part {
                heading: section.path.last(),
                paragraphs: vec![],
                tables: vec![],
            })
            .collect();
        for (index, paragraph) in paragraphs.iter().enumerate() {
            parts[paragraph.section].paragraphs.push((index, paragraph));
        }
        for (index, table) in tables.iter().enumerate() {
            parts[table.section].tables.push((index, table));
        }
        parts
    }
}

/// The cells that start in a row, from left to right, with nothing where the grid has a gap.
fn cells_from(table: &Table, row: usize) -> Vec<Option<&Cell>> {
    let starts_here = |column, cell: &Cell| (cell.rows.start, cell.columns.start) == (row, column);
    let cells = (0..table.column_count()).map(|column| (column, table.cell(row, column)));
    let cells = cells.filter(|(column, cell)| cell.is_none_or(|cell| starts_here(*column, cell)));
    cells.map(|(_, cell)| cell).collect()
}

/// A text in pieces, each with the element that sets it: `sub`, `sup` or none. Joined, they are the
/// text exactly, so that the offsets of evidence hold in the browser.
fn pieces(text: &Text) -> Vec<(&'static str, &str)> {
    let (whole, mut pieces, mut done) = (text.as_str(), Vec::new(), 0);
    for mark in text.marks() {
        let element = match mark.kind {
            MarkKind::Subscript => "sub",
            MarkKind::Superscript => "sup",
            MarkKind::Citation | MarkKind::Footnote => continue,
        };
        if mark.range.start >= done {
            pieces.extend([
                ("", &whole[done..mark.range.start]),
                (element, &whole[mark.range.clone()]),
            ]);
            done = mark.range.end;
        }
    }
    pieces.push(("", &whole[done..]));
    pieces
}

/// `page left top right bottom` for a place in a PDF, and otherwise nothing.
fn page_box(place: &Place) -> String {
    match place {
        Place::Page { number, rect } => {
            format!("{number} {} {} {} {}", rect.left, rect.top, rect.right, rect.bottom)
        }
        Place::Flow | Place::Offset(_) => String::new(),
    }
}

/// `offset page left top right bottom` for each printed line of a paragraph, with commas between.
fn line_boxes(paragraph: &Paragraph) -> String {
    let lines = paragraph.lines.iter().map(|(start, place)| format!("{start} {}", page_box(place)));
    lines.collect::<Vec<_>>().join(",")
}
