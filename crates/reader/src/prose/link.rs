//! Decides which name each value of a sentence belongs to.
//!
//! A value goes to the nearest name on its left that accepts its unit. Names in a list take
//! their values in turn, as in "CL and Q were 3 and 5 L/h".

use std::ops::Range;

use pk_schemas::{Dimension, Unit};

use super::{Mention, value::Value};
use crate::{
    figure::{Figure, PrintedUnit},
    measure::Measure,
    terms::Cue,
    vocabulary::{Matches, word_end},
};

/// The most bytes between two names of one list.
const LIST_GAP: usize = 45;

/// The most bytes between a cue and the name that it announces: " in the ".
const ANNOUNCING_REACH: usize = 8;
/// A value within this many bytes of a name is near it.
const NEAR: usize = 40;

/// How a value stands to a name on its left.
struct Tie {
    gap: Range<usize>,
    /// Only words such as "was about" stand between them.
    is_direct: bool,
    /// The value before it, of the same dimension, went to that name.
    continues: bool,
}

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
    // With no units to go by, only their order ties "CL and V were 8.1 and 120".
    if let ([_], [.., _, last], [first, ..]) = (&lists[..], mentions, &values[..])
        && mentions.len() == values.len()
        && mentions.iter().all(|mention| mention.unit.is_none())
        && values.iter().all(|value| value.figure.unit.is_none())
        && last.end() < first.figure.span.start
        && sentence.only_links(&(last.end()..first.figure.span.start))
    {
        return mentions.iter().zip(values.into_iter().map(|value| value.figure)).collect();
    }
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
        // "A 24-h collection" is about the noun that follows.
        let is_adjective = self.text[figure.span.end..].starts_with('-');
        if gap.start > gap.end || is_adjective || self.is_announced(mention, Cue::Difference) {
            return false;
        }
        let continues = latest.is_some_and(|(owner, earlier)| {
            std::ptr::eq(*owner, mention) && earlier.dimension() == figure.dimension()
        });
        let tie = Tie { is_direct: self.only_links(&gap), continues, gap };
        let Some(PrintedUnit { unit, .. }) = figure.unit else {
            return self.accepts_bare(mention, figure, &tie);
        };
        let is_near =
            tie.is_direct || continues || self.is_in_a_list(mention) || tie.gap.len() < NEAR;
        match unit.dimension {
            _ if mention.is_weak && !(is_near && measure.accepts(unit)) => false,
            // Only a Tmax is given as "at 2 h", and not after its first value.
            _ if value.is_time_point && !tie.is_direct => {
                measure == Measure::PeakTime && is_near && !continues
            }
            Dimension::Fraction => {
                measure.accepts(unit) && self.accepts_percentage(mention, figure, &tie)
            }
            Dimension::Time | Dimension::Mass | Dimension::Moles | Dimension::Activity => {
                measure.accepts(unit)
            }
            // Units are often misprinted, and the wording leaves no doubt.
            _ => measure.accepts(unit) || (tie.is_direct && !self.has_other_taker(mention, unit)),
        }
    }

    /// A number with no unit needs a close tie.
    fn accepts_bare(&self, mention: &Mention, figure: &Figure, tie: &Tie) -> bool {
        let measure = mention.name.measure;
        if mention.is_weak && mention.unit.is_none() {
            return measure == Measure::Bioavailability
                && tie.is_direct
                && figure.number.value <= 1.0;
        }
        let is_decimal = self.text[figure.span.clone()].contains('.');
        let needs_no_unit = measure.is_dimensionless() || mention.unit.is_some();
        let last_word = self.last_word_start(tie.gap.end).max(tie.gap.start)..tie.gap.end;
        tie.is_direct
            || (is_decimal && (tie.continues || (needs_no_unit && self.only_links(&last_word))))
    }

    /// A percentage may be a variability, a change, a share of something else, or a strength.
    fn accepts_percentage(&self, mention: &Mention, figure: &Figure, tie: &Tie) -> bool {
        let words = &self.text[tie.gap.clone()];
        let gives_ends = tie.continues || words.contains("from") || words.contains(" to ");
        if self.is_announced(mention, Cue::Variability)
            || (self.is_announced(mention, Cue::Change) && !gives_ends)
        {
            return false;
        }
        let is_spread = self
            .cues
            .iter()
            .any(|cue| cue.term == Cue::Variability && tie.gap.contains(&cue.span.start));
        let is_a_share = self.text[figure.end..].starts_with(" of ")
            && (mention.name.measure == Measure::Bioavailability || tie.continues);
        let is_a_strength = words.trim_end().ends_with(char::is_uppercase);
        tie.is_direct || !(is_spread || is_a_share || is_a_strength)
    }

    /// Whether a cue leads up to a name, as in "the variability in bioavailability".
    fn is_announced(&self, mention: &Mention, term: Cue) -> bool {
        let reach = mention.span.start.saturating_sub(ANNOUNCING_REACH)..=mention.span.start;
        self.cues.iter().any(|cue| cue.term == term && reach.contains(&cue.span.end))
    }

    fn has_other_taker(&self, mention: &Mention, unit: Unit) -> bool {
        self.mentions
            .iter()
            .any(|other| other.span.start < mention.span.start && other.name.measure.accepts(unit))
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
