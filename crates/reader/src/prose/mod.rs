//! Estimates in running text: names and values are found apart, then linked.

mod link;
mod mention;
mod reference;
mod sentence;
mod spread;
mod value;

use std::ops::Range;

use pk_documents::Text;

use self::reference::without_references;
pub(crate) use self::{
    mention::Mention,
    reference::cites,
    sentence::{sentence_around, sentences},
    spread::spreads,
    value::number_word,
};
use crate::{
    figure::Figure,
    measure::Measure,
    terms::{CUES, MEASURES},
};

/// A value that a sentence gives for a measure. Spans are bytes of the paragraph.
#[derive(Debug, Clone)]
pub(crate) struct Statement {
    pub mention: Mention,
    pub figure: Figure,
    pub sentence: Range<usize>,
}

impl Statement {
    /// Takes spans that count from the start of the sentence.
    fn new(mention: &Mention, figure: Figure, sentence: &Range<usize>) -> Self {
        let start = sentence.start;
        Self {
            mention: mention.moved(start),
            figure: figure.moved(start),
            sentence: sentence.clone(),
        }
    }
}

/// The statements of a paragraph, in the sentences that name a `wanted` measure.
pub(crate) fn statements(text: &Text, wanted: impl Fn(Measure) -> bool) -> Vec<Statement> {
    let text = without_references(text);
    let mut statements = Vec::new();
    for sentence in sentences(&text) {
        let words = &text[sentence.clone()];
        if !value::may_hold_one(words) {
            continue;
        }
        let names = MEASURES.find(words);
        if !names.terms().any(&wanted) {
            continue;
        }
        let cues = CUES.find(words);
        let mentions = mention::mentions(words, &names);
        let values = value::values(words, &mentions, &cues);
        for (mention, figure) in link::link(words, &mentions, values, &cues) {
            statements.push(Statement::new(mention, figure, &sentence));
        }
    }
    statements.retain(|statement| statement.mention.name.measure.is_estimate());
    statements
}
