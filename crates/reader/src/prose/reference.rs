//! Citations and footnote marks in running text.

use std::{borrow::Cow, ops::Range};

use pk_documents::{Mark, MarkKind, Text};

use crate::legible::is_exponent;

/// The text with spaces for its citations and footnote marks, which would pass for digits.
pub(super) fn without_references(text: &Text) -> Cow<'_, str> {
    let mut plain = Cow::Borrowed(text.as_str());
    for mark in text.marks().iter().filter(|mark| is_reference(text, mark)) {
        plain.to_mut().replace_range(mark.range.clone(), &" ".repeat(mark.range.len()));
    }
    plain
}

fn is_reference(text: &Text, mark: &Mark) -> bool {
    let (before, marked) = (&text.as_str()[..mark.range.start], &text.as_str()[mark.range.clone()]);
    match mark.kind {
        MarkKind::Citation | MarkKind::Footnote => true,
        MarkKind::Superscript => !is_exponent(before, marked),
        MarkKind::Subscript => false,
    }
}

/// Whether a sentence cites another work. Only JATS and some web pages tag their citations.
pub(crate) fn cites(text: &Text, sentence: &Range<usize>) -> bool {
    let (marks, words) = (text.marks(), &text.as_str()[sentence.clone()]);
    let first = marks.partition_point(|mark| mark.range.start < sentence.start);
    let mut own_marks = marks[first..].iter().take_while(|mark| mark.range.start <= sentence.end);
    // A raised number within the sentence may be an isotope's, so only one at its end counts.
    let closes_it = |mark: &Mark| {
        let is_number = text.as_str()[mark.range.clone()].starts_with(|c: char| c.is_ascii_digit());
        is_number && mark.range.end + 1 >= sentence.end && is_reference(text, mark)
    };
    own_marks.any(|mark| mark.kind == MarkKind::Citation || closes_it(mark))
        || words.match_indices(['(', '[']).any(|(at, _)| is_citation(&words[..at], &words[at..]))
}

/// Whether a bracket is `[12]`, `(3, 4)` or `(Okoro, 2011)`, and not the deviation in `41 (12)`.
fn is_citation(before: &str, bracket: &str) -> bool {
    let Some((inside, after)) = bracket[1..].split_once([')', ']']) else { return false };
    let are_numbers = inside.split([',', '–', '-']).all(|part| part.trim().parse::<u8>().is_ok());
    let follows_number = before.trim_end().ends_with(|c: char| c.is_ascii_digit());
    let year = inside.rsplit_once(' ').and_then(|(_, year)| year.parse::<u16>().ok());
    let is_author_and_year = inside.starts_with(char::is_uppercase)
        && year.is_some_and(|year| (1900..2100).contains(&year))
        && !inside.contains('=');
    is_author_and_year
        || (are_numbers && !follows_number && (bracket.starts_with('[') || after == "."))
}
