//! The one type that every format becomes.

use std::path::Path;

use crate::{
    DoubtKind, Error, Format, Table, Text,
    conventions::{self, Part},
    markup, plain,
};

/// A paper, without its reference list.
#[derive(Debug, Clone, PartialEq)]
pub struct Document {
    /// The format that it was read from.
    pub format: Format,
    /// The paper's title.
    pub title: Option<String>,
    /// The paper's own DOI, such as `10.1000/xyz123`.
    pub doi: Option<String>,
    /// The kind of paper, such as `research-article` or `review-article`, where JATS states it.
    pub article_type: Option<String>,
    /// Sections in reading order. The first has no heading, and holds what precedes any.
    pub sections: Vec<Section>,
    /// Paragraphs in reading order.
    pub paragraphs: Vec<Paragraph>,
    /// Tables in reading order.
    pub tables: Vec<Table>,
    /// Doubts about whole pages, such as one that is only an image. Others are on their [`Text`].
    pub doubts: Vec<(Place, DoubtKind)>,
}

/// A run of paragraphs and tables under one heading.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Section {
    /// The headings above it, outermost first, ending with its own.
    pub path: Vec<String>,
    /// Whether it is the abstract or a part of it.
    pub is_abstract: bool,
}

/// A paragraph, list item, figure caption or displayed formula.
#[derive(Debug, Clone, PartialEq)]
pub struct Paragraph {
    /// What it says.
    pub text: Text,
    /// What it is.
    pub kind: ParagraphKind,
    /// Its section, as an index into [`Document::sections`].
    pub section: usize,
    /// Where it starts.
    pub place: Place,
    /// In a PDF, each printed line: the byte of `text` at which it starts, and its box.
    pub lines: Vec<(usize, Place)>,
}

/// What a [`Paragraph`] is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ParagraphKind {
    /// Running text or a list item.
    Prose,
    /// The caption of a figure.
    FigureCaption,
    /// A formula on a line of its own.
    Formula,
}

/// Where something is in its file.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Place {
    /// In markup, where the section or the table's row and column say where.
    #[default]
    Flow,
    /// In plain text: code points from the file's start, not counting a byte-order mark.
    /// The text that follows matches the file code point for code point.
    Offset(usize),
    /// In a PDF.
    Page {
        /// The page, from 1.
        number: u32,
        /// The box around it on that page.
        rect: Rect,
    },
}

/// A box in points, from the top left corner of the page as it is displayed.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Rect {
    /// The left edge.
    pub left: f32,
    /// The top edge.
    pub top: f32,
    /// The right edge.
    pub right: f32,
    /// The bottom edge.
    pub bottom: f32,
}

impl Document {
    /// Reads a paper from the bytes of its file. The name only helps to tell the format.
    ///
    /// # Errors
    /// Those of [`Format::detect`], and a file that is damaged, encrypted, scanned or past one of
    /// the [`limits`](crate::limits).
    pub fn parse(file_name: impl AsRef<Path>, bytes: &[u8]) -> Result<Self, Error> {
        let format = Format::detect(&file_name, bytes)?;
        let document = match format {
            Format::Jats => markup::jats::parse(&format.decode(bytes)?),
            Format::Markdown => markup::markdown::parse(&format.decode(bytes)?),
            Format::Text => plain::parse(&format.decode(bytes)?),
            #[cfg(feature = "html")]
            Format::Html => markup::html::parse(&format.decode(bytes)?),
            #[cfg(feature = "pdf")]
            Format::Pdf => crate::pdf::parse(bytes),
            #[cfg(feature = "word")]
            Format::Word => markup::word::parse(bytes),
            #[cfg(not(all(feature = "html", feature = "pdf", feature = "word")))]
            _ => unreachable!("`Format::detect` refuses what this build cannot read"),
        }?;
        let was_to_be_a_pdf = Format::from_extension(file_name) == Some(Format::Pdf);
        if format == Format::Html && was_to_be_a_pdf && !document.has_main_text() {
            return Err(Error::NotThePaper);
        }
        let is_empty = document.paragraphs.is_empty() && document.tables.is_empty();
        if is_empty && document.title.is_none() { Err(Error::Empty) } else { Ok(document) }
    }

    /// Whether it has a table, or text under a heading such as "Methods".
    pub(crate) fn has_main_text(&self) -> bool {
        let is_main = |section: &Section| {
            let mut parts = section.path.iter().map(|heading| conventions::part_named(heading));
            !section.is_abstract && parts.any(|part| part == Some(Part::Main))
        };
        !self.tables.is_empty() || self.sections.iter().any(is_main)
    }

    /// The section that a paragraph is in.
    pub fn section_of(&self, paragraph: &Paragraph) -> &Section {
        &self.sections[paragraph.section]
    }
}

impl Place {
    /// The page, for a place in a PDF.
    pub fn page(&self) -> Option<u32> {
        match self {
            Self::Page { number, .. } => Some(*number),
            _ => None,
        }
    }
}
