//! A printed value with what follows it: `3.1 ± 0.4 L/h`, `12 (9–15) h`, `3 to 5 days`.

use std::ops::Range;

use pk_schemas::{Dimension, Number, Unit};

use crate::{
    terms::{HEADS, Head},
    vocabulary::word_end,
};

const DASHES: [char; 9] = ['-', '–', '—', '−', '‐', '‑', '‒', '~', '∼'];
const PLUS_MINUS: [&str; 7] = ["±", "+/-", "+/−", "+/–", "+-", "+ /-", "∓"];
/// A longer bracket is a remark, and not a deviation.
const LONGEST_ASIDE: usize = 70;
const LONGEST_UNIT: usize = 24;
const MOST_ASIDES: usize = 3;

/// A value in a text. All spans are bytes of that text.
#[derive(Debug, Clone)]
pub(crate) struct Figure {
    pub number: Number,
    /// The value, or both ends of a range.
    pub span: Range<usize>,
    pub is_range: bool,
    pub unit: Option<PrintedUnit>,
    pub asides: Vec<Aside>,
    /// Where the value, its unit and its asides end.
    pub end: usize,
}

/// A unit in a text.
#[derive(Debug, Clone)]
pub(crate) struct PrintedUnit {
    pub unit: Unit,
    pub span: Range<usize>,
}

/// A deviation or an interval, after `±` or in brackets.
#[derive(Debug, Clone)]
pub(crate) struct Aside {
    /// From its first number to its last.
    pub span: Range<usize>,
    pub numbers: Vec<f64>,
    /// What it calls itself, as in `(SD 4.6)`.
    pub statistic: Option<Head>,
    pub is_percent: bool,
}

impl Figure {
    /// The figure whose number starts at byte `start`.
    pub fn at(text: &str, start: usize) -> Option<Self> {
        let (number, length) = Number::parse_prefix(&text[start..])?;
        let mut figure = Self::new(number, start..start + length);
        if text[figure.end..].starts_with(". ") || &text[figure.end..] == "." {
            return Some(figure);
        }
        if let Some(end) = range_end(text, start, figure.end) {
            (figure.span.end, figure.end, figure.is_range) = (end, end, true);
        }
        while figure.asides.len() < MOST_ASIDES && figure.extend(text) {}
        Some(figure)
    }

    pub fn new(number: Number, span: Range<usize>) -> Self {
        Self { number, end: span.end, span, is_range: false, unit: None, asides: Vec::new() }
    }

    pub fn dimension(&self) -> Option<Dimension> {
        self.unit.as_ref().map(|printed| printed.unit.dimension)
    }

    /// What else the number may mean, unless its own interval shows that it does not.
    pub fn other_reading(&self) -> Option<f64> {
        self.number.alternative.filter(|&other| {
            let settles = |aside: &Aside| aside.holds(self.number.value) && !aside.holds(other);
            // An interval printed in the same way is as much in doubt.
            other.fract() != 0.0 || !self.asides.iter().any(settles)
        })
    }

    /// The same figure in a text that starts `by` bytes earlier.
    pub fn moved(mut self, by: usize) -> Self {
        let unit = self.unit.iter_mut().map(|unit| &mut unit.span);
        let asides = self.asides.iter_mut().map(|aside| &mut aside.span);
        for span in unit.chain(asides).chain([&mut self.span]) {
            *span = moved(span, by);
        }
        self.end += by;
        self
    }

    /// Takes in the next unit or aside, if one follows.
    pub fn extend(&mut self, text: &str) -> bool {
        let at = skip_spaces(text, self.end);
        let end = self.take_plus_minus(text, at);
        let end = end.or_else(|| self.take_unit(text, at)).or_else(|| self.take_bracket(text, at));
        self.end = end.unwrap_or(self.end);
        end.is_some()
    }

    fn take_plus_minus(&mut self, text: &str, at: usize) -> Option<usize> {
        let sign = PLUS_MINUS.iter().find(|sign| text[at..].starts_with(**sign))?;
        let start = skip_spaces(text, at + sign.len());
        let (number, length) = Number::parse_prefix(&text[start..])?;
        let (span, numbers) = (start..start + length, vec![number.value]);
        self.asides.push(Aside { span, numbers, statistic: None, is_percent: false });
        // The unit may be repeated, or stand outside a bracket: `(1.1 ± 0.8) min`.
        let end = start + length;
        let is_enclosed = text[..self.span.start].ends_with('(') && text[end..].starts_with(')');
        let unit =
            PrintedUnit::after_number(text, skip_spaces(text, end + usize::from(is_enclosed)));
        Some(unit.map_or(end, |unit| {
            let end = unit.span.end;
            self.unit.get_or_insert(unit);
            end
        }))
    }

    fn take_unit(&mut self, text: &str, at: usize) -> Option<usize> {
        if self.unit.is_some() {
            return None;
        }
        let bracketed = || {
            let unit = PrintedUnit::at(text, at + 1).filter(|_| text[at..].starts_with('('))?;
            text[unit.span.end..].starts_with(')').then_some((unit.span.end + 1, unit))
        };
        // "A 5-h half-life".
        let hyphen = usize::from(at == self.span.end && text[at..].starts_with('-'));
        let plain = PrintedUnit::after_number(text, at + hyphen).map(|unit| (unit.span.end, unit));
        let (end, unit) = plain.or_else(|| text[at..].starts_with('(').then(bracketed)?)?;
        self.unit = Some(unit);
        Some(end)
    }

    fn take_bracket(&mut self, text: &str, at: usize) -> Option<usize> {
        let inside = text[at..].strip_prefix(['(', '['])?;
        let close =
            inside.bytes().take(LONGEST_ASIDE).position(|byte| matches!(byte, b')' | b']'))?;
        let end = at + 1 + close;
        let (aside, unit) = Aside::read(&text[..end], at + 1)?;
        match (self.dimension(), unit) {
            (_, None) => {}
            (Some(ours), Some(theirs)) if ours == theirs.unit.dimension => {}
            (None, Some(theirs)) if aside.holds(self.number.value) => self.unit = Some(theirs),
            // Another quantity: `10 mg (5.2 L/h)`.
            _ => return None,
        }
        self.asides.extend((!aside.numbers.is_empty()).then_some(aside));
        Some(end + 1)
    }
}

impl PrintedUnit {
    pub fn at(text: &str, start: usize) -> Option<Self> {
        let (unit, length) = Unit::parse_prefix(text.get(start..)?)?;
        Some(Self { unit, span: start..start + length })
    }

    /// The unit after a number. One that the grammar cannot read to its end, such as `ng eq/mL`,
    /// is kept whole: its first part alone would be another unit.
    fn after_number(text: &str, start: usize) -> Option<Self> {
        // Not the second strength of "300/100 mg".
        if text[start..]
            .strip_prefix('/')
            .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
        {
            return None;
        }
        let known = Self::at(text, start);
        let from = known.as_ref().map_or(start, |known| known.span.end);
        let is_mass = known.as_ref().is_some_and(|known| known.unit.dimension == Dimension::Mass);
        let from = if is_mass { skip_spaces(text, from) } else { from };
        let word = text[from..text.floor_char_boundary(from + LONGEST_UNIT)]
            .split([' ', ',', ';', '(', ')', ']'])
            .next()?
            .trim_end_matches('.');
        let is_quotient = word.split_once('/').is_some_and(|(above, below)| {
            above.chars().count() <= 5
                && below.starts_with(char::is_alphabetic)
                && above != "and"
                && below.chars().take_while(|c| c.is_alphabetic()).count() <= 4
        });
        if !is_quotient {
            return known;
        }
        let mut unit = Unit::FRACTION;
        unit.dimension = Dimension::Other;
        Some(Self { unit, span: start..from + word.len() })
    }
}

impl Aside {
    /// Whether it is an interval around `value`.
    fn holds(&self, value: f64) -> bool {
        matches!(self.numbers[..], [low, high] if (low..=high).contains(&value))
    }

    /// Reads `text` from `start` on, if it holds only numbers, a unit and names of statistics.
    fn read(text: &str, start: usize) -> Option<(Self, Option<PrintedUnit>)> {
        let mut aside =
            Self { span: 0..0, numbers: Vec::new(), statistic: None, is_percent: false };
        let (mut at, mut unit) = (start, None);
        while let Some(c) = text[at..].chars().next() {
            let follows_number =
                !aside.numbers.is_empty() && text[aside.span.end..at].trim().is_empty();
            let is_dash = follows_number && DASHES.contains(&c);
            if let Some((number, length)) = Number::parse_prefix(&text[at..]).filter(|_| !is_dash) {
                if let Some(end) = level_end(text, at + length) {
                    (aside.statistic, at) = (Some(Head::Interval), end);
                    continue;
                }
                let first = if aside.numbers.is_empty() { at } else { aside.span.start };
                at += length;
                aside.span = first..at;
                aside.numbers.push(number.value);
            } else if c == '%' {
                (aside.is_percent, at) = (true, at + 1);
                aside.span.end += usize::from(aside.span.end + 1 == at);
            } else if !c.is_alphabetic() {
                at += c.len_utf8();
            } else if let Some(found) = PrintedUnit::at(text, at).filter(|_| follows_number) {
                at = found.span.end;
                unit = Some(found);
            } else if let Some(found) = HEADS.match_at(text, at) {
                // A p-value or a count ends what the bracket says of the value.
                if found.span.len() == 1 {
                    return Some((aside, unit));
                }
                Head::SPREADS.contains(&found.term).then_some(())?;
                aside.statistic.get_or_insert(found.term);
                at = found.span.end;
            } else {
                let end = word_end(text, at);
                ["to", "and", "from", "of"].contains(&&text[at..end]).then_some(())?;
                at = end;
            }
        }
        (!aside.numbers.is_empty() || aside.statistic.is_some()).then_some((aside, unit))
    }
}

/// The end of `% CI`, which shows the number before it to be a confidence level.
pub(crate) fn level_end(text: &str, at: usize) -> Option<usize> {
    let rest = text[at..].trim_start().strip_prefix('%')?.trim_start();
    let found = HEADS.match_at(text, text.len() - rest.len())?;
    (found.term == Head::Interval).then_some(found.span.end)
}

/// The end of the second number of `3–5`, `3 to 5` or `between 3 and 5`.
fn range_end(text: &str, start: usize, first_end: usize) -> Option<usize> {
    let rest = text[first_end..].trim_start();
    let is_between = text[..start].trim_end().ends_with("between");
    let joined = rest.strip_prefix(DASHES).or_else(|| rest.strip_prefix("to "));
    let second = joined.or_else(|| rest.strip_prefix("and ").filter(|_| is_between))?.trim_start();
    let (_, length) = Number::parse_prefix(second)?;
    Some(text.len() - second.len() + length)
}

pub(crate) fn skip_spaces(text: &str, at: usize) -> usize {
    text.len() - text[at..].trim_start().len()
}

pub(crate) fn moved(span: &Range<usize>, by: usize) -> Range<usize> {
    span.start + by..span.end + by
}
