//! The numbers of a sentence that may be estimates, without its counts, times and comparisons.

use pk_schemas::{Dimension, Number};

use super::Mention;
use crate::{
    figure::{Figure, level_end},
    terms::Cue,
    vocabulary::{Match, Matches, is_joint, word_end},
};

const ONES: [&str; 20] = [
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
    "thirteen",
    "fourteen",
    "fifteen",
    "sixteen",
    "seventeen",
    "eighteen",
    "nineteen",
];
const TENS: [&str; 8] =
    ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"];

/// A number that may be an estimate.
pub(super) struct Value {
    pub figure: Figure,
    /// Whether it reads as a time of observation: "at 3 h", "2 h after the dose".
    pub is_time_point: bool,
}

/// A quick test that spares most sentences any further work.
pub(super) fn may_hold_one(sentence: &str) -> bool {
    sentence.bytes().any(|byte| byte.is_ascii_digit())
        || ["hour", "days", "minutes"].iter().any(|unit| sentence.contains(unit))
}

pub(super) fn values(text: &str, mentions: &[Mention], cues: &Matches<Cue>) -> Vec<Value> {
    let figures = figures(text, mentions);
    let mut values = Vec::new();
    // The members of a list share the unit after the last, and the words on either side.
    for list in figures.chunk_by(|first, second| are_listed(text, first, second)) {
        let last = &list[list.len() - 1];
        let before = cue_before(text, cues, list[0].span.start);
        let after = cue_after(text, cues, last.end);
        let is_percent = last.dimension() == Some(Dimension::Fraction);
        let is_time = last.dimension() == Some(Dimension::Time);
        let is_change = match (before, after) {
            (Some(Cue::By), _) => true,
            (Some(Cue::Change), _) | (_, Some(Cue::Change)) => is_percent || last.unit.is_none(),
            _ => false,
        };
        let is_comparison =
            after == Some(Cue::Comparison) || level_end(text, last.span.end).is_some();
        if is_change || is_comparison || (before == Some(Cue::Counter) && list.len() == 1) {
            continue;
        }
        let is_window = last.is_range && last.number.value == 0.0;
        let is_time_point =
            is_time && (before == Some(Cue::TimePoint) || after == Some(Cue::Elapsed) || is_window);
        let members = list.iter().skip(usize::from(before == Some(Cue::Counter)));
        values.extend(members.map(|figure| {
            let unit = figure.unit.clone().or_else(|| last.unit.clone());
            Value { figure: Figure { unit, ..figure.clone() }, is_time_point }
        }));
    }
    values
}

/// Every free-standing number outside the names of measures.
fn figures(text: &str, mentions: &[Mention]) -> Vec<Figure> {
    let mut figures = Vec::new();
    let mut mentions = mentions.iter().peekable();
    let mut at = 0;
    while at < text.len() {
        if let Some(mention) = mentions.next_if(|mention| mention.span.start <= at) {
            at = at.max(mention.end());
        } else if let Some(figure) = figure_at(text, at) {
            at = figure.end;
            let is_part_of_a_name = figure.end == figure.span.end && continues_a_name(&text[at..]);
            figures.extend((!is_part_of_a_name).then_some(figure));
        } else {
            at = word_end(text, at);
        }
    }
    figures
}

fn figure_at(text: &str, at: usize) -> Option<Figure> {
    // The digits of `CYP3A4` and `OR-1855` belong to a name.
    let before = text[..at].strip_suffix(|c| c != ' ' && is_joint(c)).unwrap_or(&text[..at]);
    if before.ends_with(|c: char| c.is_alphanumeric() || matches!(c, '*' | '∗' | '.' | '^')) {
        return None;
    }
    // A further factor of an equation is no value of its own.
    if text[..at].trim_end().ends_with('×') {
        return None;
    }
    if !text[at..].starts_with(char::is_alphabetic) {
        return Figure::at(text, at);
    }
    let span = at..word_end(text, at);
    let value = f64::from(number_word(&text[span.clone()])?);
    let mut figure = Figure::new(Number { value, alternative: None }, span);
    figure.extend(text);
    figure.unit.is_some().then_some(figure)
}

/// A number below a hundred, in words.
pub(crate) fn number_word(word: &str) -> Option<u32> {
    let place = |names: &[&str], word: &str| {
        Some(names.iter().position(|name| name.eq_ignore_ascii_case(word))? as u32)
    };
    match word.split_once(['-', '‐']) {
        Some((tens, ones)) => Some(10 * (place(&TENS, tens)? + 2) + place(&ONES, ones)?),
        None => place(&ONES, word).or_else(|| Some(10 * (place(&TENS, word)? + 2))),
    }
}

/// Whether a bare number runs on, as in `5-FU`, `17β` or `2-fold`.
fn continues_a_name(rest: &str) -> bool {
    rest.strip_prefix(|c| c != ' ' && is_joint(c))
        .unwrap_or(rest)
        .starts_with(|c: char| c.is_alphabetic() || c == '→')
}

/// Whether nothing but a comma or a conjunction parts two figures of one kind.
fn are_listed(text: &str, first: &Figure, second: &Figure) -> bool {
    let gap = text[first.end..second.span.start].trim_start();
    // A remark may follow each member: "479 (alone) to 446 ng/mL".
    let remark = gap.strip_prefix('(').and_then(|rest| rest.split_once(')'));
    let gap =
        remark.map_or(gap, |(_, rest)| rest).trim_matches([' ', ',', '(', ')', '~', '<', '>']);
    let is_joined = ["", "and", "or", "to", "vs", "vs.", "versus", "/", "-", "–"].contains(&gap);
    is_joined && (first.unit.is_none() || first.dimension() == second.dimension())
}

/// The cue just before byte `at`, looking past signs and hedges such as "about".
fn cue_before(text: &str, cues: &Matches<Cue>, mut at: usize) -> Option<Cue> {
    let start = at;
    for Match { term, span } in cues.iter().rev().skip_while(|cue| cue.span.end > start) {
        if !text[span.end..at].chars().all(|c| " =<>≤≥~≈:,".contains(c)) {
            return None;
        }
        if *term != Cue::Hedge {
            return Some(*term).filter(|_| !text[span.end..at].contains(','));
        }
        at = span.start;
    }
    None
}

fn cue_after(text: &str, cues: &Matches<Cue>, at: usize) -> Option<Cue> {
    let next = cues.iter().find(|cue| cue.span.start >= at)?;
    let is_a_bound = text[next.span.end..].starts_with(" than ") && next.term != Cue::Comparison;
    (text[at..next.span.start].chars().all(is_joint) && !is_a_bound).then_some(next.term)
}
