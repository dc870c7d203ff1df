//! The names of measures in a sentence.

use std::ops::Range;

use crate::{
    figure::{PrintedUnit, moved, skip_spaces},
    measure::{Measure, Name},
    terms::{CUES, Cue, QUALIFIERS, Qualifier},
    vocabulary::{Match, Matches, is_joint, word_end},
};

/// How many words before a name, and how many after it, may describe it.
const WORDS_BEFORE: usize = 4;
const WORDS_AFTER: usize = 7;

const NARROWING: [Qualifier; 6] = [
    Qualifier::Partial,
    Qualifier::Central,
    Qualifier::Peripheral,
    Qualifier::Between,
    Qualifier::SteadyState,
    Qualifier::Apparent,
];

/// One naming of a measure: "apparent clearance (CL/F)" is one.
#[derive(Debug, Clone)]
pub(crate) struct Mention {
    pub name: Name,
    pub span: Range<usize>,
    /// The unit in `CL (L/h) was 3.1`.
    pub unit: Option<PrintedUnit>,
    /// Whether it is a letter or a common word, such as `F` or `peak`, which often means
    /// something else.
    pub is_weak: bool,
}

impl Mention {
    /// The same mention in a text that starts `by` bytes earlier.
    pub(super) fn moved(&self, by: usize) -> Self {
        let unit =
            self.unit.as_ref().map(|unit| PrintedUnit { span: moved(&unit.span, by), ..*unit });
        Self { span: moved(&self.span, by), unit, ..self.clone() }
    }

    /// Where it ends, with its unit.
    pub(super) fn end(&self) -> usize {
        self.unit.as_ref().map_or(self.span.end, |unit| unit.span.end)
    }
}

pub(super) fn mentions(text: &str, names: &Matches<Measure>) -> Vec<Mention> {
    let mut mentions: Vec<Mention> = Vec::new();
    for (position, found) in names.iter().enumerate() {
        let from = mentions.last().map_or(0, Mention::end);
        let is_inside_a_word =
            text[..found.span.start].ends_with(|c: char| c.is_ascii_alphanumeric());
        // A bare "volume" is far more often that of a sample.
        let is_of_a_sample = text[found.span.clone()].eq_ignore_ascii_case("volume")
            && text[..found.span.start].ends_with(" a ");
        if is_of_a_sample
            || !found.term.is_estimate() && found.term != Measure::Physiology
            || found.span.start < from
            || is_inside_a_word
        {
            continue;
        }
        let to = names.get(position + 1).map_or(text.len(), |next| next.span.start);
        let mention = read(text, found, from..to);
        match mentions.last_mut() {
            Some(last) if is_alias(text, last, &mention) => merge(text, last, mention),
            _ => mentions.extend(with_twin(text, mention, from..to)),
        }
    }
    mentions
}

/// "The central and peripheral volumes" and "volumes of the central and peripheral compartments"
/// each name two.
fn with_twin(text: &str, mention: Mention, room: Range<usize>) -> Vec<Mention> {
    const CENTRAL: &str = "central";
    const PERIPHERAL: &str = "peripheral";
    let twin = |measure, span| Mention {
        name: Name { measure, ..mention.name.clone() },
        span,
        ..mention.clone()
    };
    let before = text[room.start..mention.span.start].strip_suffix(" and ");
    let after = text.get(mention.end()..room.end).and_then(|rest| rest.strip_prefix(" and "));
    match (mention.name.measure, before, after) {
        (Measure::PeripheralVolume, Some(before), _) if before.ends_with(CENTRAL) => {
            let end = room.start + before.len();
            vec![twin(Measure::CentralVolume, end - CENTRAL.len()..end), mention]
        }
        (Measure::CentralVolume, _, Some(after))
            if after.starts_with("peripheral compartments") =>
        {
            let start = room.end - after.len();
            let twin = twin(Measure::PeripheralVolume, start..start + PERIPHERAL.len());
            vec![mention, twin]
        }
        _ => vec![mention],
    }
}

/// The mention of `found`, whose description lies within `room`.
fn read(text: &str, found: &Match<Measure>, room: Range<usize>) -> Mention {
    let mut span = found.span.start..symbol_end(text, found);
    let mut measure = found.term;
    if let Some(end) = ratio_end(text, &span) {
        measure = if text[span.clone()].contains("/MIC") {
            Measure::ExposureRatio
        } else {
            Measure::Ratio
        };
        span.end = end;
    }
    let start = description_start(text, room.start, span.start);
    let end = description_end(text, span.end, room.end.max(span.end));
    let words = QUALIFIERS.find(&text[start..end]);
    let name = Name::new(measure, &text[found.span.end..span.end], &words);
    let written = &text[span.clone()];
    let is_common =
        ["volume", "volumes", "peak", "peaks", "lag", "trough"].contains(&&*written.to_lowercase());
    let is_weak =
        (written.chars().count() == 1 || is_common) && name.measure == found.term && !name.over_f;
    let unit = bracketed_unit(text, span.end).filter(|unit| name.measure.accepts(unit.unit));
    // "Renal clearance" is quoted whole, since "clearance" alone would be another quantity.
    let narrowing = words.iter().filter(|word| NARROWING.contains(&word.term));
    for word in narrowing.map(|word| moved(&word.span, start)) {
        span = span.start.min(word.start)..if unit.is_some() {
            span.end
        } else {
            span.end.max(word.end)
        };
    }
    Mention { name, span, unit, is_weak }
}

/// The end of what is joined to a symbol: `CL/F`, `AUC0–24 h`, `AUC(0-∞)`, `Cmax,ss`.
fn symbol_end(text: &str, found: &Match<Measure>) -> usize {
    let mut end = found.span.end;
    let is_area = found.term == Measure::Auc;
    if is_area && let Some(limits) = text[end..].strip_prefix(' ') {
        let after_zero = limits.trim_start_matches(['(', '[']).strip_prefix('0');
        end += usize::from(
            after_zero.is_some_and(|rest| rest.starts_with(|c| c != ' ' && is_joint(c))),
        );
    }
    while let Some(c) = text[end..].chars().next() {
        let rest = &text[end + c.len_utf8()..];
        let leads_on = rest.starts_with(|next: char| next.is_alphanumeric() || next == '∞');
        end += match c {
            '(' | '[' if bracketed_unit(text, end).is_none() => {
                match rest.bytes().take(16).position(|byte| matches!(byte, b')' | b']' | b'=')) {
                    Some(close) if !rest[close..].starts_with('=') => close + 2,
                    _ => break,
                }
            }
            '/' | ',' | '.' | '→' | '\'' if leads_on => c.len_utf8(),
            ' ' if is_area && text[..end].ends_with(|c: char| c.is_ascii_digit()) => {
                match &rest[..word_end(rest, 0)] {
                    "h" | "hr" | "min" | "d" => 1,
                    _ => break,
                }
            }
            _ if c != ' ' && is_joint(c) && leads_on && (is_area || c == '_') => c.len_utf8(),
            _ if c.is_alphanumeric() || matches!(c, '∞' | '%') => c.len_utf8(),
            _ => break,
        };
    }
    end
}

/// The end of `AUC/MIC` or `clearance ratio`.
fn ratio_end(text: &str, span: &Range<usize>) -> Option<usize> {
    let start = skip_spaces(text, span.end);
    let end = word_end(text, start);
    match &text[start..end] {
        "ratio" | "ratios" => Some(end),
        _ => text[span.clone()].contains("/MIC").then_some(span.end),
    }
}

fn bracketed_unit(text: &str, at: usize) -> Option<PrintedUnit> {
    let inside = text[at..].trim_start().strip_prefix(['(', '[', ','])?.trim_start();
    let unit = PrintedUnit::at(text, text.len() - inside.len())?;
    text[unit.span.end..].starts_with([')', ']']).then_some(unit)
}

/// The start of the adjectives before a name.
fn description_start(text: &str, from: usize, name: usize) -> usize {
    let mut start = name;
    for word in text[from..name].split_inclusive(' ').rev().take(WORDS_BEFORE) {
        let is_plain = word.trim_end().chars().all(|c| c.is_alphabetic() || is_joint(c));
        if !is_plain || ends_description(word.trim_end()) || ["the ", "of ", "a "].contains(&word) {
            break;
        }
        start -= word.len();
    }
    start
}

/// The end of a description after a name, such as "of the central compartment".
fn description_end(text: &str, name: usize, to: usize) -> usize {
    let mut words =
        text[name..to].split_inclusive(' ').filter(|word| !word.trim().is_empty()).peekable();
    let opens =
        |word: &&str| ["of", "for", "at", "between", "from", "in"].contains(&word.trim_end());
    if !words.peek().is_some_and(opens) {
        return name;
    }
    // "In renal failure" describes the subjects, and "in the central compartment" the measure.
    let is_of_subjects = words.peek().is_some_and(|word| ["in ", "for "].contains(word));
    let mut end = skip_spaces(text, name).min(to);
    for (position, word) in words.take(WORDS_AFTER).enumerate() {
        let letters = word.trim_end_matches(|c: char| !c.is_alphanumeric());
        if position > 0 && (ends_description(letters) || !word.starts_with(char::is_alphabetic)) {
            break;
        }
        end = text.floor_char_boundary(end + word.len());
        if letters.len() < word.trim_end().len() {
            break;
        }
    }
    if is_of_subjects && !text[name..end].contains("compartment") { name } else { end }
}

fn ends_description(word: &str) -> bool {
    let is_verb = CUES.match_at(word, 0).is_some_and(|found| found.term == Cue::Change);
    is_verb || ["and", "or", "was", "were", "is", "are", "with", "after", "than"].contains(&word)
}

/// Whether `next` only renames `last`, as in "volume of the central compartment (V1)".
fn is_alias(text: &str, last: &Mention, next: &Mention) -> bool {
    let gap = text[last.end()..next.span.start].trim_end();
    let words = gap.strip_suffix(['(', '[']).filter(|words| !words.contains([',', ';', '(']));
    let is_akin = last.name.measure.is_akin(next.name.measure);
    let is_description = |words: &str| {
        let has_value = words.split(' ').any(|word| word.starts_with(|c: char| c.is_ascii_digit()));
        words.len() < 60 && !has_value && !words.split(' ').any(ends_description)
    };
    match words {
        Some(words) => {
            (is_akin && is_description(words))
                || (words.trim().is_empty() && text[next.end()..].starts_with(')'))
        }
        None => is_akin && gap.is_empty(),
    }
}

fn merge(text: &str, mention: &mut Mention, alias: Mention) {
    mention.name.absorb(&alias.name);
    mention.is_weak = false;
    mention.span.end = alias.span.end + usize::from(text[alias.span.end..].starts_with([')', ']']));
    mention.unit = alias.unit.or_else(|| bracketed_unit(text, mention.span.end));
}
