//! A document indexed for looking up a language model's claims.

use std::ops::Range;

use pk_documents::{Cell, Document, Table, Text};
use pk_schemas::{Evidence, Number, Position};

use super::site::Site;
use crate::wording::{Folded, numbers, sentences};

/// A value such as 1 is printed everywhere. The place that the model names is tried first.
const MOST_SITES: usize = 100;

pub(super) fn paragraph_id(index: usize) -> String {
    format!("P{}", index + 1)
}

pub(super) fn row_id(table: usize, row: usize) -> String {
    format!("T{}.R{}", table + 1, row + 1)
}

pub(super) struct Paper<'a> {
    document: &'a Document,
    passages: Vec<Passage<'a>>,
}

/// A sentence or a cell.
struct Passage<'a> {
    /// The paragraph or row as the prompt labels it.
    id: String,
    source: Source<'a>,
    /// With scripts written out, as the model saw it.
    text: String,
    folded: Folded,
    numbers: Vec<(Number, Range<usize>)>,
}

enum Source<'a> {
    /// A paragraph's index, and the sentence's bytes in its plain text.
    Sentence(usize, Range<usize>),
    /// A table's index, and the cell.
    Cell(usize, &'a Cell),
}

impl<'a> Paper<'a> {
    pub fn new(document: &'a Document) -> Self {
        let mut passages = Vec::new();
        let mut add = |id, source, text: &str| {
            let (folded, numbers) = (Folded::new(&text.replace("_{", "")), numbers(text));
            passages.push(Passage { id, source, text: text.to_owned(), folded, numbers });
        };
        for (index, paragraph) in document.paragraphs.iter().enumerate() {
            let (plain, scripted) = (paragraph.text.as_str(), paragraph.text.with_scripts());
            let mut end = 0;
            for range in sentences(&scripted) {
                let start = plain.len() - plain[end..].trim_start().len();
                end = start + plain_length(&scripted[range.clone()], &plain[start..]);
                add(paragraph_id(index), Source::Sentence(index, start..end), &scripted[range]);
            }
        }
        for (index, table) in document.tables.iter().enumerate() {
            for cell in table.cells() {
                add(
                    row_id(index, cell.rows.start),
                    Source::Cell(index, cell),
                    &cell.text.with_scripts(),
                );
            }
        }
        Self { document, passages }
    }

    /// Each place where `value` is printed, those in the passage `place` first.
    pub fn sites(&self, value: f64, place: &str) -> impl Iterator<Item = Site> {
        let place = place.trim_matches(['[', ']', ' ']).to_uppercase();
        let (named, others): (Vec<_>, Vec<_>) = self.passages.iter().partition(|p| p.id == place);
        let occurrences = named.into_iter().chain(others).flat_map(move |passage| {
            let same =
                (0..passage.numbers.len()).filter(move |&at| passage.numbers[at].0.value == value);
            same.map(move |at| (passage, at))
        });
        occurrences.take(MOST_SITES).map(|(passage, at)| self.site(passage, at))
    }

    /// The first sentence or cell with one of these cues, preferring the abstract and results.
    pub fn stating(&self, cues: &[&str]) -> Option<Evidence> {
        let stating = self.passages.iter().filter(|passage| passage.folded.has_any(cues));
        let mut all = stating.take(MOST_SITES).map(|passage| self.evidence(passage, 0..0));
        let first = all.next()?;
        let is_result = |e: &Evidence| Folded::new(&e.place).has_any(&["abstract", "result"]);
        Some(if is_result(&first) { first } else { all.find(is_result).unwrap_or(first) })
    }

    /// `phrase`, if it is a short one that the paper really holds.
    pub fn quoting(&self, phrase: &str) -> Option<String> {
        let phrase = phrase.split_whitespace().collect::<Vec<_>>().join(" ");
        let captions = self.document.tables.iter().map(|table| table.caption.as_str());
        let mut headings = captions.chain(self.document.title.as_deref());
        let is_name = phrase.len() <= 60
            && phrase.contains(char::is_alphabetic)
            && !phrase.contains(char::is_control);
        let is_held = is_name
            && (headings.any(|text| Folded::new(text).has_phrase(&phrase))
                || self.passages.iter().any(|passage| passage.folded.has_phrase(&phrase)));
        is_held.then_some(phrase)
    }

    fn site(&self, passage: &Passage<'_>, at: usize) -> Site {
        let (number, range) = passage.numbers[at].clone();
        let evidence = self.evidence(passage, range.clone());
        match &passage.source {
            Source::Sentence(index, bytes) => {
                let doubts = self.document.paragraphs[*index].text.doubts().iter();
                let mut doubts = doubts.filter(|doubt| bytes.contains(&doubt.range.start));
                let doubt = doubts.next().map(|doubt| doubt.kind);
                Site { doubt, ..Site::in_sentence(&passage.text, number, range, evidence) }
            }
            Source::Cell(index, cell) => {
                let table = &self.document.tables[*index];
                let mut doubts = table.row(cell.rows.start).flat_map(|cell| cell.text.doubts());
                let doubt = doubts.next().map(|doubt| doubt.kind).or(table.doubt);
                Site { doubt, ..Site::in_cell(table, cell, number, range, evidence) }
            }
        }
    }

    /// The evidence for the bytes `value` of a passage.
    fn evidence(&self, passage: &Passage<'_>, value: Range<usize>) -> Evidence {
        match &passage.source {
            Source::Sentence(index, bytes) => {
                let paragraph = &self.document.paragraphs[*index];
                let quote = &paragraph.text.as_str()[bytes.clone()];
                let offset = |at: usize| bytes.start + plain_length(&passage.text[..at], quote);
                let (start, end) = (offset(value.start), offset(value.end));
                let section = self.document.section_of(paragraph).path.first();
                Evidence {
                    position: Some(Position::Text { paragraph: *index, start, end }),
                    page: paragraph.place.page(),
                    ..Evidence::new(quote, section.map_or("the text", String::as_str))
                }
            }
            Source::Cell(index, cell) => cell_evidence(*index, &self.document.tables[*index], cell),
        }
    }
}

fn cell_evidence(index: usize, table: &Table, cell: &Cell) -> Evidence {
    let (row, column) = (cell.rows.start, cell.columns.start);
    let label = table.cell(row, 0).filter(|_| column > 0);
    let quote: Vec<&str> = label.into_iter().chain([cell]).map(|cell| cell.text.as_str()).collect();
    let group = table.row_groups().into_iter().find(|group| group.rows.contains(&row));
    Evidence {
        quote: quote.join(" | "),
        place: table.name(index),
        column_heads: table.column_heads(column).map(|head| head.text.to_string()).collect(),
        row_group: group.map(|group| group.heading.text.to_string()),
        caption: (!table.caption.is_empty()).then(|| table.caption.to_string()),
        footnotes: table.footnotes.iter().map(Text::to_string).collect(),
        position: Some(Position::Cell { table: index, row, column }),
        page: cell.place.page().or(table.place.page()),
    }
}

/// How many bytes at the start of `plain` the text `scripted` stands for. It is the same text
/// with `^{`, `_{` and `}` added.
fn plain_length(scripted: &str, plain: &str) -> usize {
    plain.len() - scripted.chars().fold(plain, |rest, c| rest.strip_prefix(c).unwrap_or(rest)).len()
}
