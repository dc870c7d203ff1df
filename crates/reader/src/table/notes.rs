//! What a table's footnotes say about its labels and its values.

use pk_documents::{MarkKind, Table, Text};
use pk_schemas::Scale;

use super::{scale::scales_in, section::residual_kind};
use crate::{
    equation::thetas,
    terms::{QUALIFIERS, Qualifier},
    vocabulary::Match,
};

const SYMBOLS: [char; 5] = ['*', '†', '‡', '§', '#'];
/// The most bytes of one definition, or of the note under one mark.
const LONGEST_CLAUSE: usize = 120;
const MOST_MARKS: usize = 40;

/// The words that follow a symbol in a list of abbreviations.
pub(super) fn definition<'a>(notes: &'a str, symbol: &str) -> Option<&'a str> {
    let is_word = symbol.len() > 3 && symbol.chars().skip(1).all(char::is_lowercase);
    if symbol.is_empty() || is_word {
        return None;
    }
    notes.match_indices(symbol).find_map(|(at, _)| {
        let rest = notes[at + symbol.len()..].trim_start_matches('_');
        let words = rest.trim_start_matches([' ', ',', ':', '=', '—', '–']);
        let stands_alone = !notes[..at].ends_with(|c: char| c.is_alphanumeric() || c == '_')
            && words.len() < rest.len();
        // "σ1, residual variability, proportional; σ2, …" goes on past its second comma.
        let goes_on = symbol.starts_with(['σ', 'ε']) && rest.starts_with(',');
        let words = words[..words.floor_char_boundary(LONGEST_CLAUSE)]
            .split(|c: char| c == ';' || if goes_on { !c.is_ascii() } else { c == ',' })
            .next()?
            .split(". ")
            .next()?;
        // "V2 and V3 are the central and peripheral volumes" defines neither by itself.
        let is_shared = words.starts_with("and ") || notes[..at].ends_with("and ");
        let is_equation = rest.trim_start().starts_with('=') && thetas(words).next().is_some();
        (stands_alone
            && !is_shared
            && !is_equation
            && !notes[..at].trim_end().ends_with(['=', '×', '^']))
        .then_some(words)
    })
}

pub(super) fn clauses(notes: &str) -> impl Iterator<Item = &str> {
    notes.split(';').flat_map(|clause| clause.split(". "))
}

/// The scale that the notes give to between-subject variability.
pub(super) fn scale_of_variability(notes: &str) -> Option<Scale> {
    let clauses = clauses(notes)
        .filter(|clause| !spells_out_a_scale(clause))
        .map(|clause| QUALIFIERS.find(clause));
    clauses
        .filter(|words| words.has(Qualifier::BetweenSubject))
        .find_map(|words| scales_in(&words).next())
}

/// Whether a clause is a list of abbreviations, which has "SD, standard deviation" among others.
fn spells_out_a_scale(clause: &str) -> bool {
    let is_spelt_out = |pair: &[Match<Qualifier>]| {
        matches!(pair[0].term, Qualifier::StandardDeviation | Qualifier::Cv)
            && pair[0].term == pair[1].term
            && matches!(clause[pair[0].span.end..pair[1].span.start].trim(), "," | ":" | "=")
    };
    !clause.contains(" as ") && QUALIFIERS.find(clause).windows(2).any(is_spelt_out)
}

/// The scale in "residual errors are given as variances". A list of symbols gives none.
pub(super) fn scale_of_error(notes: &str) -> Option<Scale> {
    clauses(notes).find_map(|clause| {
        let (subject, scale) = clause.split_once(" as ")?;
        let subject = subject.to_lowercase();
        let is_of_all = subject.contains("residual")
            && residual_kind(&QUALIFIERS.find(&subject)).is_none()
            && !scale.contains(['=', '(', ',']);
        let words = QUALIFIERS.find(scale);
        let mut scales = scales_in(&words).filter(|_| is_of_all && !scale.contains(" and "));
        scales.next().filter(|_| scales.next().is_none())
    })
}

/// The marks of the notes whose first sentence passes a test.
pub(super) fn marks_of_notes(table: &Table, test: impl Fn(&str) -> bool) -> Vec<&str> {
    let mut passed = Vec::new();
    for note in table.footnotes.iter().take(MOST_MARKS) {
        let (text, marks) = (note.as_str(), marks(note));
        for (at, &(start, mark)) in marks.iter().enumerate() {
            let end = marks.get(at + 1).map_or(text.len(), |(next, _)| *next);
            let words = &text[start..end.min(text.floor_char_boundary(start + LONGEST_CLAUSE))];
            let sentence = words.get(mark.len()..).unwrap_or_default().split(". ").next();
            passed.extend(test(sentence.unwrap_or_default()).then_some(mark));
        }
    }
    passed
}

/// The footnote marks in a text, each with its first byte: raised letters, and symbols.
pub(super) fn marks(text: &Text) -> Vec<(usize, &str)> {
    let raised = text
        .marks()
        .iter()
        .filter(|mark| matches!(mark.kind, MarkKind::Superscript | MarkKind::Footnote));
    let raised = raised.map(|mark| (mark.range.start, &text.as_str()[mark.range.clone()]));
    let letters =
        raised.filter(|(_, mark)| mark.len() == 1 && mark.starts_with(char::is_alphabetic));
    let mut marks: Vec<_> =
        letters.chain(text.as_str().match_indices(SYMBOLS)).take(MOST_MARKS).collect();
    marks.sort_unstable();
    marks.dedup();
    marks
}
