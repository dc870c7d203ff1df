//! Finds the phrases of a vocabulary file in a text. `vocabulary/README.md` gives the format.

use std::ops::Range;

use serde::{Deserialize, de::value::BorrowedStrDeserializer};

/// The most words that `…` stands for.
const WORDS_IN_A_GAP: usize = 4;

/// Phrases and their meanings, as a trie of lower-case letters.
pub(crate) struct Vocabulary<T> {
    /// Node 0 is the root, so 0 also serves for "no node".
    nodes: Vec<Node<T>>,
    /// The root's children for ASCII letters.
    initials: [u16; 128],
    /// For each two letters that start a phrase, a bit for each third. Most words of a text start
    /// no phrase, and this shows it without a walk through the trie.
    openings: Box<[[u32; 26]; 26]>,
}

struct Node<T> {
    letter: char,
    first_child: u16,
    next_sibling: u16,
    /// Where to go on after `*`, and after `…`.
    after_stem: u16,
    after_gap: u16,
    /// The meaning of the phrase that ends here, and the capitals that it needs.
    phrase: Option<(T, u8)>,
}

/// A phrase in a text.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Match<T> {
    pub term: T,
    pub span: Range<usize>,
}

/// The phrases in a text, from left to right. They never overlap.
#[derive(Debug, Clone)]
pub(crate) struct Matches<T>(Vec<Match<T>>);

impl<T: Copy + PartialEq> Matches<T> {
    pub fn has(&self, term: T) -> bool {
        self.terms().any(|found| found == term)
    }

    pub fn has_any(&self, terms: &[T]) -> bool {
        self.first_of(terms).is_some()
    }

    /// Whichever of `terms` comes first in the text.
    pub fn first_of(&self, terms: &[T]) -> Option<T> {
        self.terms().find(|found| terms.contains(found))
    }

    pub fn terms(&self) -> impl Iterator<Item = T> {
        self.0.iter().map(|found| found.term)
    }
}

impl<T> std::ops::Deref for Matches<T> {
    type Target = [Match<T>];

    fn deref(&self) -> &[Match<T>] {
        &self.0
    }
}

/// The phrases of a vocabulary file, each with the heading that it is under.
pub(crate) fn phrases(file: &'static str) -> impl Iterator<Item = (&'static str, &'static str)> {
    let mut heading = "";
    let lines = file.lines().map(str::trim).filter(|line| !line.starts_with('#'));
    lines.flat_map(move |mut line| {
        if let Some(name) = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            (heading, line) = (name, "");
        }
        let phrases = line.split('|').map(str::trim).filter(|phrase| !phrase.is_empty());
        phrases.map(move |phrase| (heading, phrase))
    })
}

impl<T: Copy + PartialEq + Deserialize<'static>> Vocabulary<T> {
    /// # Panics
    /// If a heading is no variant of `T`. The files are embedded, and a test loads each.
    pub fn new(file: &'static str) -> Self {
        let mut vocabulary = Self {
            nodes: Vec::with_capacity(file.len()),
            initials: [0; 128],
            openings: Box::default(),
        };
        vocabulary.add_node('\0');
        for (heading, phrase) in phrases(file) {
            let heading = BorrowedStrDeserializer::<serde::de::value::Error>::new(heading);
            vocabulary.add(phrase, T::deserialize(heading).expect("a known heading"));
        }
        vocabulary
    }

    fn add(&mut self, phrase: &str, term: T) {
        let letters: String = phrase.chars().filter(|&c| !is_joint(c)).map(fold).collect();
        debug_assert!(letters.find('*').is_none_or(|stem| stem >= 3), "`{phrase}` is too short");
        if let Some([first, second, third]) = opening(&letters) {
            self.openings[first][second] |= 1 << third;
        }
        let mut node = 0;
        for letter in letters.chars() {
            node = match self.child(node, letter) {
                0 => self.add_child(node, letter),
                child => child,
            };
        }
        let capitals = phrase.chars().filter(|c| c.is_uppercase()).count() as u8;
        let earlier = self.nodes[usize::from(node)].phrase.replace((term, capitals));
        debug_assert!(
            earlier.is_none_or(|(other, _)| other == term),
            "`{phrase}` has two meanings"
        );
    }

    fn add_node(&mut self, letter: char) -> u16 {
        let (first_child, next_sibling, after_stem, after_gap) = (0, 0, 0, 0);
        let node = Node { letter, first_child, next_sibling, after_stem, after_gap, phrase: None };
        self.nodes.push(node);
        u16::try_from(self.nodes.len() - 1).expect("a vocabulary of under 65,536 letters")
    }

    fn add_child(&mut self, parent: u16, letter: char) -> u16 {
        let child = self.add_node(letter);
        let node = &mut self.nodes[usize::from(parent)];
        let link = match letter {
            _ if parent == 0 && letter.is_ascii() => &mut self.initials[letter as usize],
            '*' => &mut node.after_stem,
            '…' => &mut node.after_gap,
            _ => &mut node.first_child,
        };
        self.nodes[usize::from(child)].next_sibling = std::mem::replace(link, child);
        child
    }

    /// The node after `letter`, or 0.
    fn child(&self, parent: u16, letter: char) -> u16 {
        let node = &self.nodes[usize::from(parent)];
        let mut child = match letter {
            _ if parent == 0 && letter.is_ascii() => return self.initials[letter as usize],
            '*' => node.after_stem,
            '…' => node.after_gap,
            _ => node.first_child,
        };
        while child != 0 && self.nodes[usize::from(child)].letter != letter {
            child = self.nodes[usize::from(child)].next_sibling;
        }
        child
    }

    /// Every phrase in `text`. Of those that start at one word, the longest wins.
    pub fn find(&self, text: &str) -> Matches<T> {
        let mut matches = Vec::new();
        let mut at = 0;
        while let Some(first) = text[at..].chars().next() {
            if is_joint(first) {
                at += first.len_utf8();
                continue;
            }
            let may_match = opening(&text[at..]).is_none_or(|[first, second, third]| {
                self.openings[first][second] >> third & 1 == 1
            });
            let found = if may_match { self.match_at(text, at) } else { None };
            at = found.as_ref().map_or_else(|| word_end(text, at), |found| found.span.end);
            matches.extend(found);
        }
        Matches(matches)
    }

    /// The longest phrase that starts at byte `start`.
    pub fn match_at(&self, text: &str, start: usize) -> Option<Match<T>> {
        let mut longest = None;
        self.walk(text, Walk { node: 0, at: start, capitals: 0, in_bracket: false }, &mut longest);
        longest.map(|(term, end)| Match { term, span: start..end })
    }

    /// Follows the trie along the text, and branches at plurals, stems and gaps.
    fn walk(&self, text: &str, mut walk: Walk, longest: &mut Option<(T, usize)>) {
        let (mut letters, mut joints) = (0, 0);
        for c in text[walk.at..].chars() {
            walk.at += c.len_utf8();
            // Abstracts write a subscript in brackets: `C(max)`.
            let opens = c == '(' && letters > 0 && self.child(walk.node, c) == 0;
            if is_joint(c) || opens || (c == ')' && walk.in_bracket) {
                walk.in_bracket = opens || (walk.in_bracket && c != ')');
                (letters, joints) = (0, joints + 1);
                if joints > 3 {
                    return;
                }
                continue;
            }
            if c == 's' && letters >= 3 && ends_word(c, &text[walk.at..]) {
                self.arrive(text, walk, longest);
                self.walk(text, walk, longest);
            }
            walk.node = if matches!(c, '*' | '…') { 0 } else { self.child(walk.node, fold(c)) };
            if walk.node == 0 {
                return;
            }
            walk.capitals += u8::from(c.is_uppercase());
            (letters, joints) = (letters + 1, 0);
            let node = &self.nodes[usize::from(walk.node)];
            if (node.phrase.is_some() || node.after_gap != 0) && ends_word(c, &text[walk.at..]) {
                self.arrive(text, walk, longest);
            }
            if node.after_stem != 0 {
                let at = word_end(text, walk.at - c.len_utf8());
                let after_stem = Walk { node: node.after_stem, at, ..walk };
                self.arrive(text, after_stem, longest);
                self.walk(text, after_stem, longest);
            }
        }
    }

    /// At the end of a word: records the phrase that ends here, and tries each length of gap.
    fn arrive(&self, text: &str, walk: Walk, longest: &mut Option<(T, usize)>) {
        let node = &self.nodes[usize::from(walk.node)];
        if let Some((term, capitals)) = node.phrase
            && walk.capitals >= capitals
        {
            let end = walk.at + usize::from(walk.in_bracket && text[walk.at..].starts_with(')'));
            if longest.is_none_or(|(_, other)| end > other) {
                *longest = Some((term, end));
            }
        }
        if node.after_gap == 0 {
            return;
        }
        let mut at = walk.at;
        for _ in 0..=WORDS_IN_A_GAP {
            let (before, gap) =
                (longest.map(|(_, end)| end), Walk { node: node.after_gap, at, ..walk });
            self.walk(text, gap, longest);
            let word = text[at..].trim_start_matches(|c| is_joint(c) || c == '/');
            let start = text.len() - word.len();
            if longest.map(|(_, end)| end) != before || !word.starts_with(char::is_alphabetic) {
                return;
            }
            at = word_end(text, start);
            // A gap holds adjectives. These words would lead into another phrase.
            if ["and", "or", "was", "were", "is", "are", "with", "in"].contains(&&text[start..at]) {
                return;
            }
        }
    }
}

/// The places in the alphabet of a text's first three characters, if they are all letters.
fn opening(text: &str) -> Option<[usize; 3]> {
    let letters = text.as_bytes().first_chunk::<3>()?;
    let places = letters.map(|letter| usize::from((letter | 0x20).wrapping_sub(b'a')));
    places.iter().all(|&place| place < 26).then_some(places)
}

/// How far a match has come.
#[derive(Clone, Copy)]
struct Walk {
    node: u16,
    at: usize,
    capitals: u8,
    in_bracket: bool,
}

/// What may stand between the words of a phrase, or be left out.
pub(crate) fn is_joint(c: char) -> bool {
    matches!(c, ' ' | '-' | '_' | '\n' | '‐' | '‑' | '–' | '−' | '\u{a0}' | '\u{2009}' | '\u{202f}')
}

fn fold(c: char) -> char {
    match c {
        _ if c.is_ascii() => c.to_ascii_lowercase(),
        'ϴ' | 'Ɵ' | 'ɵ' | 'ϑ' | 'Ө' => 'θ',
        'ɷ' | 'ѡ' | 'Ѡ' | 'ϖ' | 'ꞷ' | 'ⲱ' => 'ω',
        'ƞ' | 'ŋ' => 'η',
        'ɛ' => 'ε',
        'ß' => 'β',
        _ => c.to_lowercase().next().unwrap_or(c),
    }
}

/// A Greek letter is a word by itself, so that `ωCL` is two.
fn is_latin(c: char) -> bool {
    c.is_ascii_alphabetic() || (matches!(c, 'À'..='ž') && !matches!(c, '×' | '÷'))
}

/// Whether the word or number whose latest character is `last` ends before `rest`.
fn ends_word(last: char, rest: &str) -> bool {
    if last.is_ascii_digit() {
        !rest.strip_prefix('.').unwrap_or(rest).starts_with(|c: char| c.is_ascii_digit())
    } else {
        !(is_latin(last) && rest.starts_with(is_latin))
    }
}

/// The end of the run of letters or of digits that starts at `start`, or else of one character.
pub(crate) fn word_end(text: &str, start: usize) -> usize {
    let rest = &text[start..];
    let ascii = rest.bytes().take_while(u8::is_ascii_alphabetic).count();
    if ascii > 0 && rest.as_bytes().get(ascii).is_none_or(u8::is_ascii) {
        return start + ascii;
    }
    let length = match rest.chars().next() {
        Some(first) if is_latin(first) => rest.find(|c| !is_latin(c)),
        Some('0'..='9') => rest.find(|c: char| !c.is_ascii_digit()),
        first => first.map(char::len_utf8),
    };
    start + length.unwrap_or(rest.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(text: &str) -> Vec<&str> {
        let file = "[a]\nhalf life | cmax | MAT | infus* | peak … level | peak | cl | k12";
        let matches = Vocabulary::<&str>::new(file).find(text);
        matches.iter().map(|found| &text[found.span.clone()]).collect()
    }

    #[test]
    fn spelling_may_vary() {
        assert_eq!(found("Half-life, C(max), C_max"), ["Half-life", "C(max)", "C_max"]);
        assert_eq!(found("peaks when infused"), ["peaks", "infused"]);
    }

    #[test]
    fn only_whole_words_match() {
        assert_eq!(found("clinic NaCl k123 k12.5 ωCL"), ["CL"]);
    }

    #[test]
    fn capitals_are_needed_where_written() {
        assert_eq!(found("mat Mat MAT"), ["MAT"]);
    }

    #[test]
    fn a_gap_holds_a_few_words() {
        assert_eq!(found("peak free plasma levels"), ["peak free plasma levels"]);
        assert_eq!(found("peak and trough level"), ["peak"]);
    }
}
