//! Just enough reading of English to check what a language model claims.
//!
//! It is kept apart from the built-in reader's vocabulary, so that one blind spot cannot affect
//! both readings.

mod subject;

use std::ops::Range;

use pk_schemas::Number;

pub(crate) use subject::{Subject, subjects_in};

/// The sentences of `text`. A full stop ends one only before a capital letter.
pub(crate) fn sentences(text: &str) -> Vec<Range<usize>> {
    let mut starts = vec![0];
    for (at, _) in text.match_indices(['.', '!', '?']) {
        let next = text[at + 1..].trim_start();
        let start = text.len() - next.len();
        if start > at + 1 && next.starts_with(char::is_uppercase) {
            starts.push(start);
        }
    }
    let ends = starts.iter().skip(1).copied().chain([text.len()]);
    starts
        .iter()
        .zip(ends)
        .map(|(&start, end)| start..start + text[start..end].trim_end().len())
        .collect()
}

/// The numbers that stand by themselves: not the 2 of `V2`, of `t1/2` or of `m^{2}`.
pub(crate) fn numbers(text: &str) -> Vec<(Number, Range<usize>)> {
    let (mut found, mut at) = (Vec::new(), 0);
    while let Some(first) = text[at..].chars().next() {
        let before = &text[..at];
        let Some((number, length)) = Number::parse_prefix(&text[at..]) else {
            at += first.len_utf8();
            continue;
        };
        let is_attached = before.ends_with(|c: char| c.is_alphanumeric() || "{^_".contains(c));
        let is_denominator = before.ends_with("1/");
        // A dash after a number, as in `9.5–12`, is not a minus.
        let is_range =
            !first.is_ascii_digit() && before.trim_end().ends_with(|c: char| c.is_ascii_digit());
        if is_range && first != '−' {
            at += first.len_utf8();
            continue;
        }
        if !is_attached && !is_denominator {
            found.push((number, at..at + length));
        }
        at += length;
    }
    found
}

/// Runs of letters and digits.
pub(crate) fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// Text reduced to its words in lower case, so that case, hyphens and spacing do not matter.
pub(crate) struct Folded(String);

impl Folded {
    pub(crate) fn new(text: &str) -> Self {
        Self(words(text).fold(" ".to_owned(), |all, word| all + &word.to_lowercase() + " "))
    }

    /// Whether it holds these whole words in a row.
    pub(crate) fn has_phrase(&self, phrase: &str) -> bool {
        let phrase = Self::new(phrase).0;
        phrase.len() > 1 && self.0.contains(&phrase)
    }

    /// The first cue that starts at a word: `intraven` finds "intravenously", `iv ` only "IV".
    pub(crate) fn find<'a>(&self, cues: &[&'a str]) -> Option<&'a str> {
        let starts_word = |(at, _): (usize, &str)| self.0[..at].ends_with(' ');
        cues.iter().copied().find(|cue| self.0.match_indices(cue).any(starts_word))
    }

    pub(crate) fn has_any(&self, cues: &[&str]) -> bool {
        self.find(cues).is_some()
    }
}

/// `a`, `a and b`, `a, b and c`.
pub(crate) fn listed(items: impl IntoIterator<Item = impl ToString>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    match &items[..] {
        [most @ .., last] if !most.is_empty() => format!("{} and {last}", most.join(", ")),
        _ => items.concat(),
    }
}

/// An enum's variant in plain words: `FirstOrder` is "first order".
pub(crate) fn spelt_out(variant: impl std::fmt::Debug) -> String {
    let spaced = |c: char| c.is_uppercase().then_some(' ').into_iter().chain(c.to_lowercase());
    format!("{variant:?}").chars().flat_map(spaced).collect::<String>().trim().to_owned()
}
