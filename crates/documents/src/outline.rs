//! Collects headings, paragraphs and tables, in reading order, into a [`Document`].

use crate::{
    Document, Error, Format, Paragraph, ParagraphKind, Place, Section, Table, Text,
    conventions::{self, Part},
    error::at_most,
    limits,
};

/// The level of a heading that any other heading ends.
pub(crate) const DEEPEST: usize = usize::MAX;

/// A heading is repeated in the path of each section below it, so a runaway one is cut.
const HEADING_CHARS: usize = 300;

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
        if !text.is_empty() && !self.is_in(Part::References) {
            let section = self.section();
            self.document.paragraphs.push(Paragraph { text, kind, section, place });
        }
    }

    /// Adds a table, even among the references: manuscripts put their tables last.
    pub fn table(&mut self, mut table: Table) -> Result<(), Error> {
        self.table_positions += table.positions();
        at_most(self.table_positions, limits::TABLE_POSITIONS, "table cells")?;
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
            let path = titles.filter(|title| !title.is_empty()).cloned().collect();
            let section = Section { path, is_abstract: self.is_in(Part::Abstract) };
            if self.document.sections.last() != Some(&section) {
                self.document.sections.push(section);
            }
        }
        self.document.sections.len() - 1
    }
}

/// What a format without nested structure is made of.
pub(crate) enum Block {
    Heading(usize, Text),
    Paragraph(Text, Place),
    Formula(Text),
    Table(Table),
}

impl Block {
    fn text(&self) -> Option<&Text> {
        match self {
            Self::Heading(_, text) | Self::Paragraph(text, _) => Some(text),
            Self::Formula(_) | Self::Table(_) => None,
        }
    }

    fn table_label(&self) -> Option<(String, Text)> {
        let text = self.text()?;
        let label = conventions::table_label(text.as_str())?;
        Some((label.name, text.tail(label.caption_start)))
    }
}

impl Outline {
    /// Adds a flat run of blocks, in which only their order ties captions and notes to tables.
    pub fn blocks(&mut self, blocks: Vec<Block>) -> Result<(), Error> {
        let mut blocks = std::collections::VecDeque::from(blocks);
        let mut caption = None;
        while let Some(block) = blocks.pop_front() {
            let table_at = |at: usize| matches!(blocks.get(at), Some(Block::Table(_)));
            match (block.table_label(), block) {
                (Some(found), _) if table_at(0) => caption = Some(found),
                // The label and the caption's words may be two blocks.
                (Some((label, words)), _)
                    if words.is_empty()
                        && table_at(1)
                        && !matches!(blocks[0], Block::Formula(_)) =>
                {
                    let words = blocks.pop_front().and_then(|next| next.text().cloned());
                    caption = Some((label, words.unwrap_or_default()));
                }
                (_, Block::Table(mut table)) => {
                    if let Some((label, words)) = caption.take() {
                        table.label = Some(label);
                        if !words.is_empty() {
                            table.caption = words;
                        }
                    }
                    take_trailing_words(&mut table, &mut blocks);
                    self.table(table)?;
                }
                (label, Block::Heading(level, text)) => {
                    let is_float =
                        label.is_some() || conventions::figure_label(text.as_str()).is_some();
                    self.heading(if is_float { DEEPEST } else { level }, text.as_str());
                }
                (_, Block::Paragraph(text, place)) => {
                    let kind = match conventions::figure_label(text.as_str()) {
                        Some(_) => ParagraphKind::FigureCaption,
                        None => ParagraphKind::Prose,
                    };
                    self.paragraph(text, kind, place);
                }
                (_, Block::Formula(text)) => {
                    self.paragraph(text, ParagraphKind::Formula, Place::Flow)
                }
            }
        }
        Ok(())
    }
}

/// Moves the notes that follow a table into it, and its caption if that comes after it.
fn take_trailing_words(table: &mut Table, blocks: &mut std::collections::VecDeque<Block>) {
    while let Some(block @ Block::Paragraph(text, _)) = blocks.front() {
        match block.table_label() {
            Some((label, words)) => {
                let heads_next_table = matches!(blocks.get(1), Some(Block::Table(_)));
                let is_ours = match &table.label {
                    Some(ours) => *ours == label,
                    None => !heads_next_table || table.caption.is_empty(),
                };
                if !is_ours || !table.caption.is_empty() {
                    return;
                }
                (table.label, table.caption) = (Some(label), words);
            }
            None if conventions::opens_footnote(text) => table.footnotes.push(text.clone()),
            None => return,
        }
        blocks.pop_front();
    }
}
