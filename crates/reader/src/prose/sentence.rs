//! Where sentences end.

use std::ops::Range;

/// A point after one of these does not end a sentence.
const ABBREVIATIONS: [&str; 18] = [
    "vs", "al", "e.g", "i.e", "i.v", "p.o", "s.c", "i.m", "i.p", "fig", "figs", "eq", "no", "ca",
    "approx", "ref", "cf", "resp",
];

/// A longer sentence is cut, so that the work of linking its names and values stays bounded.
const LONGEST_SENTENCE: usize = 2000;

/// The sentences of a paragraph, as spans of bytes.
pub(crate) fn sentences(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    std::iter::from_fn(move || {
        start = text.len() - text[start..].trim_start().len();
        let limit = text.floor_char_boundary(start + LONGEST_SENTENCE);
        let mut points = text[start..limit].match_indices('.').map(|(at, _)| start + at);
        let end = points.find(|&point| is_full_stop(text, point)).map_or_else(
            // Cut between words, so as not to cut a number.
            || {
                text[start..limit]
                    .rfind(' ')
                    .filter(|_| limit < text.len())
                    .map_or(limit, |at| start + at)
            },
            |point| point + 1,
        );
        (end > start).then(|| std::mem::replace(&mut start, end)..end)
    })
}

/// The sentence that holds byte `at`.
pub(crate) fn sentence_around(text: &str, at: usize) -> Range<usize> {
    let from = text.floor_char_boundary(at.saturating_sub(LONGEST_SENTENCE));
    let found = sentences(&text[from..]).find(|sentence| from + sentence.end > at);
    found.map_or(at..at, |sentence| from + sentence.start..from + sentence.end)
}

fn is_full_stop(text: &str, point: usize) -> bool {
    let after = &text[point + 1..];
    // A raised citation may follow the point: `…in adults.12,13 The…`.
    let is_decimal = text[..point].ends_with(|c: char| c.is_ascii_digit());
    let after =
        after.trim_start_matches(|c: char| !is_decimal && matches!(c, '0'..='9' | ',' | '–'));
    let next = after.trim_start();
    if next.len() == after.len() || !next.starts_with(char::is_uppercase) {
        return false;
    }
    let word = text[..point].rsplit([' ', '(']).next().unwrap_or_default();
    !ABBREVIATIONS.iter().any(|abbreviation| word.eq_ignore_ascii_case(abbreviation))
}
