//! The running text of a PDF: its title, abstract, sections and paragraphs.

use super::{
    blocks::{self, Item},
    fonts::Face,
    paragraphs::{self, BodyStyle, Passage},
    sheet::Sheet,
    tables::Placed,
    wrapping::Vocabulary,
};
use crate::{
    Error, ParagraphKind, Table, Text,
    conventions::{self, Part},
    outline::Outline,
};

/// How many captions, footnotes and labels may interrupt a paragraph.
const LONGEST_INTERRUPTION: usize = 150;

/// The abstract is on one of the first pages.
const FRONT_PAGES: u32 = 3;

/// A passage, or the index of a table.
enum Entry {
    Passage(Passage),
    Table(usize),
}

/// The passages and tables of a paper in reading order.
#[derive(Default)]
pub(super) struct Flow {
    entries: Vec<Entry>,
}

impl Flow {
    /// Adds what is left on a sheet once its tables, given by their boxes, are taken out.
    pub fn add(&mut self, sheet: &mut Sheet, tables: &[Placed], body: BodyStyle) {
        let phrases = if sheet.is_main { std::mem::take(&mut sheet.phrases) } else { Vec::new() };
        let mut blocks = blocks::stack(blocks::lines(phrases), body.leading);
        // Line numbers and the ticks of axes say nothing, and would confuse the order.
        blocks.retain(|block| {
            block.lines.iter().flat_map(|line| &line.glyphs).any(|glyph| glyph.char.is_alphabetic())
        });
        let tables = tables.iter().map(|&(rect, index)| Item::Table(rect, index));
        for item in
            blocks::reading_order(blocks.into_iter().map(Item::Block).chain(tables).collect())
        {
            match item {
                Item::Table(_, index) => self.entries.push(Entry::Table(index)),
                Item::Block(block) => {
                    let mut passages = paragraphs::split(block, sheet, body).into_iter();
                    passages.next().into_iter().for_each(|first| self.resume(first));
                    self.entries.extend(passages.map(Entry::Passage));
                }
            }
        }
    }

    /// Adds the first passage of a block to the paragraph that it continues, if there is one.
    fn resume(&mut self, passage: Passage) {
        let mut recent = self.entries.iter_mut().rev().take(LONGEST_INTERRUPTION).filter_map(
            |entry| match entry {
                Entry::Passage(earlier) => Some(earlier),
                Entry::Table(_) => None,
            },
        );
        let is_lowercase = passage.first().first_char().is_lowercase();
        let earlier = recent.find(|earlier| match earlier.is_heading {
            true => !is_lowercase,
            false => earlier.first().has_size(passage.first().size) && !earlier.is_figure_caption,
        });
        let is_prose = |passage: &Passage| !passage.is_heading && !passage.is_figure_caption;
        match earlier {
            Some(earlier)
                if is_prose(earlier) && is_prose(&passage) && earlier.runs_into(&passage) =>
            {
                earlier.absorb(passage)
            }
            _ => self.entries.push(Entry::Passage(passage)),
        }
    }

    pub fn write(
        mut self,
        tables: Vec<Table>,
        vocabulary: &Vocabulary,
        body: BodyStyle,
        outline: &mut Outline,
    ) -> Result<(), Error> {
        outline.document.title =
            self.take_title(body).map(|mut title| title.join(vocabulary).to_string());

        let mut tables: Vec<_> = tables.into_iter().map(Some).collect();
        let texts = self.entries.iter_mut().filter_map(|entry| match entry {
            Entry::Passage(passage) => Some(passage.join(vocabulary)),
            Entry::Table(_) => None,
        });
        let texts: Vec<_> = texts.collect();
        let mut sections = Sections::new(self.passages().zip(&texts), body);
        let mut texts = texts.into_iter().enumerate();
        for entry in &self.entries {
            match entry {
                Entry::Table(index) => {
                    tables[*index].take().map_or(Ok(()), |table| outline.table(table))?
                }
                Entry::Passage(passage) => {
                    texts
                        .next()
                        .into_iter()
                        .for_each(|(index, text)| sections.add(index, passage, text, outline));
                }
            }
        }
        Ok(())
    }

    fn passages(&self) -> impl Iterator<Item = &Passage> + Clone {
        self.entries.iter().filter_map(Entry::passage)
    }

    /// The largest text on the first page that is longer than a journal's name usually is.
    fn take_title(&mut self, body: BodyStyle) -> Option<Passage> {
        let first_page = self.passages().next()?.place.page();
        let rank = |entry: &Entry| {
            let passage = entry.passage().filter(|passage| passage.place.page() == first_page)?;
            let size = passage.first().size;
            let is_title = size > 1.1 * body.size && (12..400).contains(&passage.len());
            is_title.then(|| (size * 10.0) as usize * passage.len().min(50))
        };
        let ranked = self
            .entries
            .iter()
            .enumerate()
            .filter_map(|(index, entry)| Some((index, rank(entry)?)));
        match self.entries.remove(ranked.rev().max_by_key(|&(_, rank)| rank)?.0) {
            Entry::Passage(title) => Some(title),
            Entry::Table(_) => None,
        }
    }
}

impl Entry {
    fn passage(&self) -> Option<&Passage> {
        match self {
            Self::Passage(passage) => Some(passage),
            Self::Table(_) => None,
        }
    }
}

/// Gives headings their levels, and finds where the abstract starts and ends.
struct Sections {
    /// The size and face of the main headings, such as "Discussion".
    main_style: Option<(f32, Face)>,
    main_is_capitals: bool,
    /// The index of the passage that starts the abstract.
    abstract_start: Option<usize>,
    /// The size of the abstract's text, once it is known.
    abstract_size: Option<f32>,
    /// Whether the abstract is a single paragraph, found without a heading.
    is_bare: bool,
    /// The index before which "References" is a word on a cover page, and no heading.
    earliest_references: usize,
}

impl Sections {
    fn new<'a>(
        passages: impl Iterator<Item = (&'a Passage, &'a Text)> + Clone,
        body: BodyStyle,
    ) -> Self {
        let is_main = |(passage, text): &(&Passage, &Text)| {
            passage.is_heading && conventions::part_named(text.as_str()) == Some(Part::Main)
        };
        let largest = passages.clone().filter(is_main).map(|(passage, _)| passage.first()).reduce(
            |best, line| {
                if line.size > 0.98 * best.size
                    && paragraphs::heading_depth(line).is_none_or(|depth| depth == 1)
                {
                    line
                } else {
                    best
                }
            },
        );
        let front = || {
            passages.clone().take_while(|(passage, _)| passage.place.page() <= Some(FRONT_PAGES))
        };
        let named = front().position(|(_, text)| abstract_label_len(text.as_str()).is_some());
        let first_long = || {
            let mut before_main = front().take_while(|entry| !is_main(entry));
            before_main.position(|(passage, text)| {
                passage.first().size > 0.8 * body.size && is_abstract_like(passage, text)
            })
        };
        Self {
            main_style: largest.map(|line| (line.size, line.face())),
            main_is_capitals: largest
                .is_some_and(|line| !line.glyphs.iter().any(|glyph| glyph.char.is_lowercase())),
            abstract_start: named.or_else(first_long),
            abstract_size: None,
            is_bare: named.is_none(),
            earliest_references: passages.clone().count() / 5,
        }
    }

    fn add(&mut self, index: usize, passage: &Passage, mut text: Text, outline: &mut Outline) {
        let mut lines = passage.line_places.clone();
        if self.abstract_start == Some(index) {
            outline.open(1, "Abstract", Some(Part::Abstract));
            let label = abstract_label_len(text.as_str()).unwrap_or(0);
            text = text.tail(label);
            lines.iter_mut().for_each(|(start, _)| *start = start.saturating_sub(label));
        } else if outline.is_in(Part::Abstract) && self.ends_abstract(passage, &text) {
            outline.close(1);
        }

        if text.is_empty() {
            return;
        }
        if passage.is_heading && outline.is_in(Part::Abstract) {
            outline.open(2, text.as_str(), None);
        } else if passage.is_heading {
            let level = self.level(passage, &text);
            // Authors' names and the like precede the abstract, and are set as headings are.
            let is_too_early = self.abstract_start.is_some_and(|start| index < start)
                || (index < self.earliest_references
                    && conventions::part_named(text.as_str()) == Some(Part::References));
            if !is_too_early {
                outline.heading(level, text.as_str());
            }
        } else {
            if outline.is_in(Part::Abstract) && passage.lines.len() > 1 {
                self.abstract_size.get_or_insert(passage.first().size);
            }
            let kind = if passage.is_figure_caption {
                ParagraphKind::FigureCaption
            } else {
                ParagraphKind::Prose
            };
            outline.printed_paragraph(text, kind, passage.place, lines);
        }
    }

    fn ends_abstract(&self, passage: &Passage, text: &Text) -> bool {
        let opening: String =
            text.as_str().chars().filter(|c| *c != ' ').take(24).collect::<String>().to_lowercase();
        let is_labelled_part =
            text.as_str().split_once(':').is_some_and(|(label, _)| label.len() < 30);
        if passage.place.page() > Some(FRONT_PAGES) || opening.starts_with("keywords") {
            true
        } else if passage.is_heading {
            // "Methods" may head a part of the abstract, but then not as the main headings are set.
            let is_opening = self.abstract_size.is_some()
                && ["introduction", "background"].iter().any(|name| opening.ends_with(name));
            is_opening
                || self.is_bare
                || self.has_main_style(passage)
                || paragraphs::heading_depth(passage.first()).is_some()
        } else {
            let changes_size =
                self.abstract_size.is_some_and(|size| passage.first().size > 1.05 * size);
            (self.is_bare && !is_labelled_part) || (changes_size && passage.lines.len() > 2)
        }
    }

    fn has_main_style(&self, heading: &Passage) -> bool {
        self.main_style.is_some_and(|(size, face)| {
            heading.first().has_size(size) && heading.first().face() == face
        })
    }

    fn level(&self, heading: &Passage, text: &Text) -> usize {
        let line = heading.first();
        let is_capitals = !text.as_str().contains(char::is_lowercase);
        match (paragraphs::heading_depth(line), conventions::part_named(text.as_str())) {
            (Some(depth), _) => depth,
            (_, Some(_)) => 1,
            _ if self.has_main_style(heading) && (is_capitals || !self.main_is_capitals) => 1,
            _ if line.face().is_italic => 3,
            _ => 2,
        }
    }
}

/// The length of the "Abstract" that opens a text, as a heading or run into its first line.
fn abstract_label_len(text: &str) -> Option<usize> {
    if conventions::part_named(text) == Some(Part::Abstract) {
        return Some(text.len());
    }
    let (word, rest) = text.split_once([' ', ':', '.', '—'])?;
    let rest = rest.trim_start();
    let is_label = conventions::part_named(word) == Some(Part::Abstract)
        && !rest.starts_with(char::is_lowercase);
    is_label.then(|| text.len() - rest.len())
}

/// A long paragraph of sentences, where a list of authors or addresses is mostly capitalised.
fn is_abstract_like(passage: &Passage, text: &Text) -> bool {
    let words = || text.as_str().split(' ');
    let lowercase = words().filter(|word| word.starts_with(char::is_lowercase)).count();
    let is_notice = ["Creative Commons", "©"].iter().any(|notice| text.as_str().contains(notice));
    passage.len() > 200 && 3 * lowercase > 2 * words().count() && !is_notice
}
