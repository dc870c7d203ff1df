//! A document, with the part of the paper that each paragraph is in.

use std::{cell::OnceCell, ops::Range};

use pk_documents::{Document, DoubtKind, Format, Paragraph, Text};
use pk_schemas::{Evidence, Position};

use crate::{
    prose::sentence_around,
    terms::{PARTS, Part, TOPICS, Topic},
    vocabulary::{Match, Matches},
};

pub(crate) struct Paper<'a> {
    pub document: &'a Document,
    /// The part of each section.
    parts: Vec<Part>,
    /// The topics of each paragraph. Most papers have no model, and need few of them.
    topics: Vec<OnceCell<Matches<Topic>>>,
    pub title_topics: Matches<Topic>,
}

/// A paragraph of a [`Paper`].
#[derive(Clone, Copy)]
pub(crate) struct Passage<'a> {
    paper: &'a Paper<'a>,
    pub index: usize,
    pub paragraph: &'a Paragraph,
    pub part: Part,
}

/// How many paragraphs stand in for an abstract that has no heading.
const OPENING_PARAGRAPHS: usize = 12;

/// A report of a study may go without methods and results only if it has fewer paragraphs.
const LONGEST_LETTER: usize = 30;

impl<'a> Paper<'a> {
    pub fn new(document: &'a Document) -> Self {
        let mut latest = Part::Unknown;
        let parts = document.sections.iter().map(|section| {
            let named = section.path.iter().find_map(|heading| PARTS.find(heading).terms().next());
            // A PDF may not show which headings are subheadings, so methods and results run on.
            let runs_on = matches!(latest, Part::Methods | Part::Results | Part::Discussion);
            latest = match named {
                _ if section.is_abstract => Part::Abstract,
                Some(part) => part,
                None if runs_on && !section.path.is_empty() => latest,
                None => Part::Unknown,
            };
            latest
        });
        Self {
            document,
            parts: parts.collect(),
            topics: vec![OnceCell::new(); document.paragraphs.len()],
            title_topics: TOPICS.find(document.title.as_deref().unwrap_or_default()),
        }
    }

    pub fn has_part(&self, part: Part) -> bool {
        self.parts.contains(&part)
    }

    pub fn passage(&self, index: usize) -> Passage<'_> {
        let paragraph = &self.document.paragraphs[index];
        Passage { paper: self, index, paragraph, part: self.parts[paragraph.section] }
    }

    pub fn passages(&self) -> impl Iterator<Item = Passage<'_>> {
        (0..self.document.paragraphs.len()).map(|index| self.passage(index))
    }

    /// The passages in which authors speak of their own study, more than of others'.
    pub fn own_passages(&self) -> impl Iterator<Item = Passage<'_>> {
        let is_own = |part| !matches!(part, Part::Introduction | Part::Discussion | Part::Back);
        self.passages().filter(move |passage| is_own(passage.part))
    }

    /// The abstract, or the opening of a paper that marks none.
    pub fn summary(&self) -> impl Iterator<Item = Passage<'_>> {
        let is_marked = self.has_part(Part::Abstract);
        self.own_passages().filter(move |passage| match is_marked {
            true => passage.part == Part::Abstract,
            false => passage.index < OPENING_PARAGRAPHS,
        })
    }

    /// Whether the title or the abstract touches on a topic.
    pub fn is_about(&self, topic: Topic) -> bool {
        self.title_topics.has(topic) || self.summary().any(|passage| passage.topics().has(topic))
    }

    /// Whether the paper's account of its own study touches on a topic.
    pub fn mentions(&self, topic: Topic) -> bool {
        self.title_topics.has(topic)
            || self.own_passages().any(|passage| passage.topics().has(topic))
    }

    /// Whether it surveys other studies: it says so, or it is long and has no methods or results.
    pub fn is_review(&self) -> bool {
        // The headings of a PDF or a text file may have gone unrecognised.
        let lacks_results = !self.has_part(Part::Methods)
            && !self.has_part(Part::Results)
            && !matches!(self.document.format, Format::Pdf | Format::Text);
        let is_long =
            self.document.paragraphs.len() > LONGEST_LETTER && self.has_part(Part::Introduction);
        let kind = self.document.article_type.as_deref().unwrap_or_default();
        TOPICS.find(kind).has(Topic::Review)
            || self.title_topics.has(Topic::Review)
            || self.is_about(Topic::CallsItselfReview)
            || (lacks_results && (self.is_about(Topic::Review) || is_long))
    }
}

impl<'a> Passage<'a> {
    pub fn text(&self) -> &'a str {
        self.paragraph.text.as_str()
    }

    pub fn topics(&self) -> &'a Matches<Topic> {
        self.paper.topics[self.index].get_or_init(|| TOPICS.find(self.text()))
    }

    /// The topics of the sentence that holds `span`.
    pub fn sentence_topics(
        &self,
        span: &Range<usize>,
    ) -> impl Iterator<Item = &'a Match<Topic>> + use<'a> {
        let (sentence, topics) = (sentence_around(self.text(), span.start), self.topics());
        let first = topics.partition_point(|topic| topic.span.start < sentence.start);
        topics[first..].iter().take_while(move |topic| topic.span.start < sentence.end)
    }

    /// The place as a person would name it.
    pub fn place(&self) -> String {
        let section = self.paper.document.section_of(self.paragraph);
        match &section.path[..] {
            _ if section.is_abstract => "Abstract".to_owned(),
            [.., outer, inner] if self.paper.document.title.as_ref() != Some(outer) => {
                format!("{outer}, {inner}")
            }
            [.., only] => only.clone(),
            [] => format!("paragraph {}", self.index + 1),
        }
    }

    /// The sentence that holds `span`, as evidence for it.
    pub fn evidence(&self, span: &Range<usize>) -> Evidence {
        let position = Position::Text { paragraph: self.index, start: span.start, end: span.end };
        Evidence {
            position: Some(position),
            page: self.paragraph.place.page(),
            ..Evidence::new(&self.text()[sentence_around(self.text(), span.start)], self.place())
        }
    }
}

/// A doubt about the characters in or next to `span`. A lost minus sign stands just before it.
pub(crate) fn doubt_at(text: &Text, span: &Range<usize>) -> Option<DoubtKind> {
    let touches = |range: &Range<usize>| range.start <= span.end + 1 && span.start <= range.end;
    text.doubts().iter().find(|doubt| touches(&doubt.range)).map(|doubt| doubt.kind)
}
