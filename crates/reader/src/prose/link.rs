//! Decides which name each value of a sentence belongs to.
//!
//! A value goes to the nearest name on its left that accepts its unit. Names in a list take
//! their values in turn, as in "CL and Q were 3 and 5 L/h".

use std::ops::Range;

use pk_schemas::Dimension;

use super::{Mention, value::Value};
use crate::{
    figure::Figure,
    measure::Measure,
    terms::Cue,
    vocabulary::{Matches, word_end},
};

/// The most bytes between two names of one list.
const LIST_GAP: usize = 45;

/// How many bytes before a name "the difference between" may stand.
const ANNOUNCING_REACH: usize = 20;

struct Sentence<'a> {
    text: &'a str,
    mentions: &'a [Mention],
    cues: &'a Matches<Cue>,
}

pub(super) fn link<'a>(
    text: &'a str,
    mentions: &'a [Mention],
    values: Vec<Value>,
    cues: &'a Matches<Cue>,
) -> Vec<(&'a Mention, Figure)> {
    let sentence = Sentence { text, mentions, cues };
    let lists = sentence.lists(&values);
    let mut taken = vec![0_usize; mentions.len()];
    let mut links: Vec<(&Mention, Figure)> = Vec::new();
    for value in &values {
        let accepts = |&index: &usize| sentence.accepts(&mentions[index], value, links.last());
        let on_the_left = lists
            .iter()
            .rev()
            .filter(|list| mentions[list.start].span.start < value.figure.span.start);
        // Among equals, the first name that has had the fewest values is next in turn.
        let in_turn =
            |list: &Range<usize>| list.clone().filter(accepts).min_by_key(|&index| taken[index]);
        let chosen = sentence
            .named_just_after(value, &taken)
            .or_else(|| on_the_left.filter_map(in_turn).next())
            .or_else(|| sentence.named_later(value, &taken));
        if let Some(index) = chosen {
            taken[index] += 1;
            let unit = value.figure.unit.clone().or_else(|| mentions[index].unit.clone());
            links.push((&mentions[index], Figure { unit, ..value.figure.clone() }));
        }
    }
    links
}

impl Sentence<'_> {
    /// The mentions in runs that a comma or "and" joins, with no value between them.
    fn lists(&self, values: &[Value]) -> Vec<Range<usize>> {
        let are_listed = |first: &Mention, second: &Mention| {
            let between = first.end()..second.span.start;
            let gap = &self.text[between.clone()];
            let has_verb = gap.split(' ').any(|word| ["was", "were", "is", "are"].contains(&word));
            (gap.contains(',') || gap.contains(" and "))
                && gap.len() <= LIST_GAP
                && !has_verb
                && !values.iter().any(|value| between.contains(&value.figure.span.start))
        };
        let mut start = 0;
        let span = |list: &[Mention]| {
            start += list.len();
            start - list.len()..start
        };
        self.mentions.chunk_by(are_listed).map(span).collect()
    }

    /// Whether a name on the left of a value can take it.
    fn accepts(
        &self,
        mention: &Mention,
        value: &Value,
        latest: Option<&(&Mention, Figure)>,
    ) -> bool {
        let (measure, figure) = (mention.name.measure, &value.figure);
        let gap = mention.end()..figure.span.start;
        if gap.start > gap.end {
            return false;
        }
        // "A 24-h collection" is about the noun that follows.
        if self.text[figure.span.end..].starts_with('-') {
            return false;
        }
        let is_direct = self.only_links(&gap);
        // A later member of a list: "was 0.97 for A and 1.05 for B".
        let continues = latest.is_some_and(|(owner, earlier)| {
            std::ptr::eq(*owner, mention) && earlier.dimension() == figure.dimension()
        });
        let Some(printed) = &figure.unit else {
            let is_decimal = self.text[figure.span.clone()].contains('.');
            let follows_verb =
                || self.only_links(&(self.last_word_start(gap.end).max(gap.start)..gap.end));
            let needs_none = measure.is_dimensionless() || mention.unit.is_some();
            return match mention.is_weak && mention.unit.is_none() {
                true => {
                    measure == Measure::Bioavailability && is_direct && figure.number.value <= 1.0
                }
                false => is_direct || (is_decimal && (continues || (needs_none && follows_verb()))),
            };
        };
        if value.is_time_point && !is_direct && (measure != Measure::PeakTime || continues) {
            return false;
        }
        let is_announced = |term: Cue, reach: usize| {
            self.cues.iter().any(|cue| {
                cue.term == term
                    && cue.span.end <= mention.span.start
                    && cue.span.end + reach > mention.span.start
            })
        };
        if is_announced(Cue::Difference, ANNOUNCING_REACH) {
            return false;
        }
        if printed.unit.dimension == Dimension::Fraction {
            let is_spread = self
                .cues
                .iter()
                .any(|cue| cue.term == Cue::Variability && gap.contains(&cue.span.start));
            let is_of_something_else =
                self.text[figure.end..].starts_with(" of ") && measure == Measure::Bioavailability;
            // The strength in "with saline 0.9%".
            let word_before = &self.text[self.last_word_start(gap.end)..gap.end];
            let follows_a_name = word_before.trim_end().ends_with(char::is_uppercase);
            if !is_direct && (is_spread || is_of_something_else || follows_a_name)
                || is_announced(Cue::Variability, " in the ".len())
                || is_announced(Cue::Change, " in the ".len())
                    && !self.text[gap.clone()].contains("from")
                    && !self.text[gap.clone()].contains(" to ")
                    && !continues
            {
                return false;
            }
        }
        let is_near = is_direct || continues || self.is_in_a_list(mention) || gap.len() < 40;
        measure.accepts(printed.unit) && (is_near || !mention.is_weak)
    }

    fn is_in_a_list(&self, mention: &Mention) -> bool {
        self.mentions.len() > 1 && self.text[mention.end()..].trim_start().starts_with([',', 'a'])
    }

    /// The name in "65% bioavailability" or "3 L/h for CL", if it has no value yet.
    fn named_just_after(&self, value: &Value, taken: &[usize]) -> Option<usize> {
        let index =
            self.mentions.iter().position(|mention| mention.span.start >= value.figure.end)?;
        let mention = &self.mentions[index];
        let gap = self.text[value.figure.end..mention.span.start].trim();
        let is_attached = ["", "for", "for the", "oral", "absolute"].contains(&gap)
            || (gap == "(" && self.text[mention.end()..].starts_with(')'));
        let has_its_own = self.text[mention.end()..]
            .trim_start()
            .starts_with(|c: char| c.is_ascii_digit() || "=:".contains(c))
            || [" of ", " was "].iter().any(|link| self.text[mention.end()..].starts_with(link));
        let fits = mention.name.measure.accepts(value.figure.unit.as_ref()?.unit);
        (is_attached && fits && !has_its_own && !value.is_time_point && taken[index] == 0)
            .then_some(index)
    }

    /// The name in "were 3 L/h and 40 L for clearance and volume".
    fn named_later(&self, value: &Value, taken: &[usize]) -> Option<usize> {
        let unit = value.figure.unit.as_ref().filter(|_| !value.is_time_point)?.unit;
        let first = self.mentions.first().filter(|first| first.span.start > value.figure.end)?;
        let is_announced = self.text[value.figure.end..first.span.start].contains(" for ");
        let is_free =
            |&index: &usize| taken[index] == 0 && self.mentions[index].name.measure.accepts(unit);
        (0..self.mentions.len())
            .find(is_free)
            .filter(|_| is_announced && unit.dimension != Dimension::Fraction)
    }

    /// Whether a stretch holds only punctuation and words such as "was estimated to be about".
    fn only_links(&self, gap: &Range<usize>) -> bool {
        let mut at = gap.start;
        while at < gap.end {
            let cue = self.cues.iter().find(|cue| cue.span.start == at);
            at = match cue {
                Some(cue) if matches!(cue.term, Cue::Copula | Cue::Hedge | Cue::Fixed) => {
                    cue.span.end
                }
                _ if self.text[at..].starts_with(|c: char| c.is_alphanumeric() || c == ';') => {
                    return false;
                }
                _ => word_end(self.text, at),
            };
        }
        true
    }

    fn last_word_start(&self, before: usize) -> usize {
        self.text[..before].trim_end().rfind(' ').map_or(0, |space| space + 1)
    }
}
