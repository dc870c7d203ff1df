//! Collects headings, paragraphs and tables, in reading order, into a [`Document`].

use crate::{
    Document, Error, Format, Paragraph, ParagraphKind, Place, Section, Table, Text,
    conventions::{self, Part},
    table,
};

/// A heading is repeated in the path of each section below it, so a runaway one is cut.
const HEADING_CHARS: usize = 200;

/// Sections nested deeper than this count as part of the one around them.
const PATH_HEADINGS: usize = 6;

/// How many of the first paragraphs may hold the paper's own DOI; later ones cite other papers.
const FRONT_PARAGRAPHS: usize = 8;

struct Heading {
    level: usize,
    title: String,
    part: Option<Part>,
}

/// A document in the making.
pub(crate) struct Outline {
    pub document: Document,
    headings: Vec<Heading>,
    /// Whether the headings have changed since the last section was made.
    moved: bool,
    has_main_text: bool,
    table_positions: usize,
}

impl Outline {
    pub fn new(format: Format) -> Self {
        let document = Document {
            format,
            title: None,
            doi: None,
            article_type: None,
            sections: vec![Section::default()],
            paragraphs: Vec::new(),
            tables: Vec::new(),
            doubts: Vec::new(),
        };
        Self {
            document,
            headings: Vec::new(),
            moved: false,
            has_main_text: false,
            table_positions: 0,
        }
    }

    /// Opens a section, closing those at its level or deeper.
    pub fn heading(&mut self, level: usize, title: &str) {
        let mut part = conventions::part_named(title);
        // A "Summary" at the end of a paper is its conclusion.
        if part == Some(Part::Abstract)
            && self.has_main_text
            && !title.eq_ignore_ascii_case("abstract")
        {
            part = None;
        }
        self.open(level, title, part);
    }

    /// Opens a section whose part the markup states.
    pub fn open(&mut self, level: usize, title: &str, part: Option<Part>) {
        self.close(level);
        self.has_main_text |= part == Some(Part::Main) && !self.is_in(Part::Abstract);
        let title = title.trim_end_matches([':', '.']).chars().take(HEADING_CHARS).collect();
        self.headings.push(Heading { level, title, part });
    }

    /// Closes the sections at `level` or deeper.
    pub fn close(&mut self, level: usize) {
        self.headings.retain(|heading| heading.level < level);
        self.moved = true;
    }

    pub fn is_in(&self, part: Part) -> bool {
        self.headings.iter().any(|heading| heading.part == Some(part))
    }

    pub fn paragraph(&mut self, text: Text, kind: ParagraphKind, place: Place) {
        self.printed_paragraph(text, kind, place, Vec::new());
    }

    pub fn printed_paragraph(
        &mut self,
        text: Text,
        kind: ParagraphKind,
        place: Place,
        lines: Vec<(usize, Place)>,
    ) {
        if !text.is_empty() && !self.is_in(Part::References) {
            let section = self.section();
            self.document.paragraphs.push(Paragraph { text, kind, section, place, lines });
        }
    }

    /// Adds a table, even among the references: manuscripts put their tables last.
    pub fn table(&mut self, mut table: Table) -> Result<(), Error> {
        self.table_positions += table.positions();
        table::limit_positions(self.table_positions)?;
        table.section = if self.is_in(Part::References) { 0 } else { self.section() };
        self.document.tables.push(table);
        Ok(())
    }

    pub fn finish(mut self) -> Document {
        let Document { doi, paragraphs, sections, .. } = &mut self.document;
        if doi.is_none() {
            let is_front = |paragraph: &&Paragraph| {
                let path = &sections[paragraph.section].path;
                path.iter().all(|heading| conventions::part_named(heading).is_none())
            };
            let mut front = paragraphs.iter().take(FRONT_PARAGRAPHS).take_while(is_front);
            *doi = front.find_map(|paragraph| conventions::find_doi(paragraph.text.as_str()));
        }
        self.document
    }

    fn section(&mut self) -> usize {
        if std::mem::take(&mut self.moved) {
            let titles = self.headings.iter().map(|heading| &heading.title);
            let path =
                titles.filter(|title| !title.is_empty()).take(PATH_HEADINGS).cloned().collect();
            let section = Section { path, is_abstract: self.is_in(Part::Abstract) };
            if self.document.sections.last() != Some(&section) {
                self.document.sections.push(section);
            }
        }
        self.document.sections.len() - 1
    }
}
