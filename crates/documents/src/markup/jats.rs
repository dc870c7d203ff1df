//! JATS XML, the format of PubMed Central and most publishers' archives.

use super::{
    grid,
    inline::{self, Inline},
    tree::Node,
    xml,
};
use crate::{
    Document, DoubtKind, Error, Format, ParagraphKind, Place, Table, Text,
    conventions::{self, Part},
    error::at_most,
    limits,
    outline::Outline,
};

/// What is never read: references, peer reviews, and metadata that holds no findings.
const SKIPPED: [&str; 6] =
    ["ref", "sub-article", "response", "contrib-group", "custom-meta-group", "journal-meta"];

pub(crate) fn parse(source: &str) -> Result<Document, Error> {
    let mut tree = xml::parse(Format::Jats, source, &SKIPPED)?;
    let articles: Vec<_> = tree.root().descendants("article").collect();
    let is_jats =
        |article: &Node<'_>| article.child("front").or_else(|| article.child("body")).is_some();
    let article = match articles[..] {
        [article] if is_jats(&article) => article,
        [] | [_] => return Err(Error::Unsupported("XML without a JATS <article>")),
        _ => return Err(Error::SeveralArticles(articles.len())),
    };

    let mut walker = Walker { outline: Outline::new(Format::Jats), paragraph: Inline::default() };
    walker.outline.document.article_type = article.attribute("article-type").map(str::to_owned);
    for part in article.elements() {
        match part.name() {
            "front" => walker.front(part)?,
            "body" | "back" | "floats-group" | "floats-wrap" => walker.contents(part, 1)?,
            _ => {}
        }
    }
    Ok(walker.outline.finish())
}

struct Walker {
    outline: Outline,
    /// The paragraph being written, which a table or list within it may interrupt.
    paragraph: Inline,
}

impl Walker {
    fn front(&mut self, front: Node<'_>) -> Result<(), Error> {
        let Some(meta) = front.child("article-meta") else { return Ok(()) };
        let title = meta.child("title-group").and_then(|group| group.child("article-title"));
        let is_doi =
            |id: &Node<'_>| id.name() == "article-id" && id.attribute("pub-id-type") == Some("doi");
        let doi = meta.elements().find(is_doi).map(inline::line);
        self.outline.document.title = title.map(|title| inline::line(title).to_string());
        self.outline.document.doi = doi.and_then(|doi| conventions::find_doi(doi.as_str()));

        for summary in meta.elements().filter(|node| node.name() == "abstract") {
            self.outline.open(1, "Abstract", Some(Part::Abstract));
            self.contents(summary, 2)?;
            self.outline.close(1);
        }
        Ok(())
    }

    /// Walks what an element holds. A section found there has heading level `level`.
    fn contents(&mut self, parent: Node<'_>, level: usize) -> Result<(), Error> {
        self.end_paragraph();
        for node in parent.children() {
            match node.name() {
                "title" | "label" | "sec-meta" => {}
                "sec" | "app" | "ack" | "glossary" | "notes" | "boxed-text" => {
                    self.end_paragraph();
                    let title = node.child("title").map(inline::line).unwrap_or_default();
                    self.outline.open(level, title.as_str(), None);
                    self.contents(node, level + 1)?;
                    self.outline.close(level);
                }
                "p"
                | "list"
                | "list-item"
                | "def-list"
                | "disp-quote"
                | "app-group"
                | "fn-group"
                | "fig-group"
                | "table-wrap-group"
                | "statement"
                | "supplementary-material"
                | "media"
                | "caption"
                | "ref-list"
                | "fn" => self.contents(node, level)?,
                "def-item" => self.display(inline::line(node), ParagraphKind::Prose),
                "disp-formula" => self.display(formula(node), ParagraphKind::Formula),
                "fig" => self.outline.paragraph(
                    inline::line(node),
                    ParagraphKind::FigureCaption,
                    Place::Flow,
                ),
                "table-wrap" | "array" | "table" => self.tables(node)?,
                _ => self.paragraph.node(node),
            }
        }
        self.end_paragraph();
        Ok(())
    }

    fn display(&mut self, text: Text, kind: ParagraphKind) {
        self.end_paragraph();
        self.outline.paragraph(text, kind, Place::Flow);
    }

    fn end_paragraph(&mut self) {
        self.outline.paragraph(self.paragraph.take(), ParagraphKind::Prose, Place::Flow);
    }

    /// Adds each grid of a `<table-wrap>`, all under its label, caption and notes.
    fn tables(&mut self, wrap: Node<'_>) -> Result<(), Error> {
        let holder = wrap.child("alternatives").unwrap_or(wrap);
        let mut grids: Vec<_> = holder.elements().filter(|node| node.name() == "table").collect();
        if wrap.name() != "table-wrap" && grids.is_empty() {
            grids.push(wrap);
        }
        // Each part repeats the caption and notes.
        at_most(grids.len(), limits::TABLE_PARTS, "parts in one table")?;
        let mut tables = grids.into_iter().map(grid::table).collect::<Result<Vec<_>, _>>()?;
        if tables.is_empty() {
            tables.push(Table::default());
        }

        let label = wrap.child("label").map(inline::line).filter(|label| !label.is_empty());
        let label = label.map(|label| match conventions::table_label(label.as_str()) {
            Some(known) => known.name,
            None => label.to_string(),
        });
        let caption = wrap.child("caption").map(inline::line).unwrap_or_default();
        let mut notes = Vec::new();
        wrap.elements()
            .filter(|node| node.name() == "table-wrap-foot")
            .for_each(|foot| footnotes(foot, &mut notes));
        for mut table in tables {
            (table.label, table.caption) = (label.clone(), caption.clone());
            table.footnotes.extend_from_slice(&notes);
            table.doubt = (table.row_count() == 0).then_some(DoubtKind::ImageOnly);
            self.outline.table(table)?;
        }
        Ok(())
    }
}

/// A displayed formula without its number, which would read as one of its figures.
fn formula(node: Node<'_>) -> Text {
    let mut text = Inline::default();
    node.children().filter(|child| child.name() != "label").for_each(|child| text.node(child));
    text.take()
}

fn footnotes(foot: Node<'_>, notes: &mut Vec<Text>) {
    for node in foot.elements() {
        if node.name() == "fn-group" {
            footnotes(node, notes);
            continue;
        }
        let mut note = Inline::default();
        for child in node.children() {
            let start = note.text.len();
            note.node(child);
            if child.name() == "label" {
                note.text.mark(crate::MarkKind::Footnote, start);
            }
        }
        notes.extend(Some(note.take()).filter(|note| !note.is_empty()));
    }
}
