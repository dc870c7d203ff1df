//! The paper's side of the review screen: its text as the readers saw it, and a PDF's own pages.

use std::sync::Arc;

use anyhow::Context;
use askama::Template;
use axum::extract::{Path, Query};
use axum::http::header;
use axum::response::IntoResponse;
use hayro::hayro_syntax::Pdf;
use hayro::vello_cpu::color::palette::css::WHITE;
use hayro::{PixmapSettings, RenderCache, RenderSettings};
use pk_documents::{Cell, Document, Format, MarkKind, Paragraph, Place, Table, Text};
use pk_runtime::Digest;
use pk_runtime::StoredFile;
use serde::Deserialize;

use super::{Rendered, render};
use crate::app::{App, Shared};
use crate::problem::{Problem, Result};

/// The pixels along a page's longer side, whatever its size.
const PAGE_PIXELS: f32 = 2200.0;

#[derive(Deserialize)]
pub(super) struct Named {
    name: String,
}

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
    let bytes = read(&app, &name, sha256).await?;
    let shown = app.work(move || {
        let document = Document::parse(&name, &bytes).map_err(Problem::refused)?;
        let pdf = (document.format == Format::Pdf).then(|| Pdf::new(bytes.to_vec()).ok()).flatten();
        let pages =
            pdf.iter().flat_map(|pdf| pdf.pages().iter()).map(|page| page.render_dimensions());
        render(Paper { sha256, document, pages: pages.collect() })
    });
    shown.await?
}

pub(super) async fn picture(
    app: Shared,
    Path((sha256, number)): Path<(Digest, usize)>,
) -> Result<impl IntoResponse> {
    let bytes = read(&app, "the paper", sha256).await?;
    // A panic on a damaged page comes back as an error too.
    let png = app.work(move || draw(&bytes, number)).await.flatten().map_err(Problem::refused)?;
    Ok((
        [(header::CONTENT_TYPE, "image/png"), (header::CACHE_CONTROL, "private, max-age=3600")],
        png,
    ))
}

async fn read(app: &App, name: &str, sha256: Digest) -> Result<Arc<[u8]>> {
    StoredFile { file: name.to_owned(), sha256 }.read(&*app.store).await.map_err(Problem::missing)
}

fn draw(bytes: &[u8], number: usize) -> anyhow::Result<Vec<u8>> {
    let pdf = Pdf::new(bytes.to_vec()).ok().context("the file is not a readable PDF")?;
    let page = number.checked_sub(1).and_then(|index| pdf.pages().get(index));
    let page = page.with_context(|| format!("the PDF has no page {number}"))?;
    let (width, height) = page.render_dimensions();
    let scale = PAGE_PIXELS / width.max(height);
    let size = PixmapSettings { x_scale: scale, y_scale: scale, bg_color: WHITE };
    let (cache, settings) = (RenderCache::new(), RenderSettings::default());
    Ok(hayro::render(page, &cache, &Default::default(), &settings, &size).into_png()?)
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
