//! Joins wrapped lines, telling a hyphen that splits a word from one that belongs to it.

use std::collections::HashSet;

use super::{
    runs::{Glyph, Run, SPACE},
    sheet::Sheet,
};
use crate::{Text, text::TextBuilder};

/// Words that open a compound, as in "two-compartment", more often than a longer word.
const COMPOUND_STARTS: [&str; 9] =
    ["one", "two", "three", "first", "second", "zero", "half", "steady", "between"];

/// The words that a paper prints whole.
pub(super) struct Vocabulary(HashSet<String>);

impl Vocabulary {
    pub fn of(sheets: &[Sheet]) -> Self {
        let (mut words, mut word) = (HashSet::new(), String::new());
        for phrase in sheets.iter().flat_map(|sheet| &sheet.phrases) {
            // The first and last words of a line may be halves.
            let mut inner = spelled_words(phrase);
            inner.next();
            inner.next_back();
            for glyphs in inner {
                word.clear();
                word.extend(lowercase(glyphs));
                if !words.contains(&word) {
                    words.insert(word.clone());
                }
            }
        }
        Self(words)
    }

    /// Lines as one text. `is_break` says between which two a line break is meant.
    pub fn join<'a>(
        &self,
        lines: impl IntoIterator<Item = &'a Run>,
        is_break: impl Fn(&Run, &Run) -> bool,
    ) -> Text {
        self.join_noting(lines, is_break, |_| {})
    }

    /// The same, and `note` is told where in the text each line starts.
    pub fn join_noting<'a>(
        &self,
        lines: impl IntoIterator<Item = &'a Run>,
        is_break: impl Fn(&Run, &Run) -> bool,
        mut note: impl FnMut(usize),
    ) -> Text {
        let mut text = TextBuilder::default();
        let mut lines = lines.into_iter().peekable();
        while let Some(line) = lines.next() {
            note(text.len());
            let splits_word = lines.peek().is_some_and(|next| self.splits_word(line, next));
            line.write(line.glyphs.len() - usize::from(splits_word), &mut text);
            match lines.peek() {
                Some(_) if is_tied_on(line) => {}
                Some(next) if is_break(line, next) => text.line_break(),
                _ => text.space(),
            }
        }
        text.finish()
    }

    fn splits_word(&self, line: &Run, next: &Run) -> bool {
        let mut ending = spelled_words(line).rev();
        let (Some([hyphen]), Some(start)) = (ending.next(), ending.next()) else { return false };
        if !matches!(hyphen.char, '-' | '‐')
            || !start[0].char.is_alphabetic()
            || !next.first_char().is_lowercase()
        {
            return false;
        }
        let start: String = lowercase(start).collect();
        let end: String = spelled_words(next).take(1).flat_map(lowercase).collect();
        let is_compound = COMPOUND_STARTS.contains(&start.as_str())
            || start.len() == 1
            || (start.len() > 2 && self.0.contains(&start) && self.0.contains(&end));
        !is_compound || self.0.contains(&(start + &end))
    }
}

/// Whether a line ends in a hyphen, dash or slash that touches the character before it.
fn is_tied_on(line: &Run) -> bool {
    matches!(line.glyphs[..], [.., before, last]
        if "-‐–/".contains(last.char) && last.left - before.right < SPACE * line.size)
}

/// The runs of letters in a line, and each other character by itself.
fn spelled_words(line: &Run) -> impl DoubleEndedIterator<Item = &[Glyph]> {
    line.glyphs.chunk_by(|a, b| {
        a.char.is_alphabetic() && b.char.is_alphabetic() && b.left - a.right < SPACE * a.size
    })
}

fn lowercase(glyphs: &[Glyph]) -> impl Iterator<Item = char> {
    glyphs.iter().map(|glyph| glyph.char.to_ascii_lowercase())
}
