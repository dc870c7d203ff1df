//! Covariate equations, such as `CL (L/h) = θ1 × (WT/70)^0.75`.

use pk_schemas::Number;

use crate::{
    measure::{Measure, Name},
    terms::{MEASURES, QUALIFIERS, Qualifier},
};

/// The most bytes read on the left of `=`, and on its right.
const LEFT_SIDE: usize = 40;
const RIGHT_SIDE: usize = 300;

const WEIGHT_NAMES: [&str; 8] = ["wt", "bw", "tbw", "wgt", "weight", "bodyweight", "bwt", "abw"];
const PRODUCT_SIGNS: [char; 5] = ['×', '*', '∗', '·', '⋅'];
const SLASHES: [char; 3] = ['/', '⁄', '∕'];

/// An equation for a parameter.
pub(crate) struct Equation<'a> {
    pub name: Name,
    /// From the parameter's name to the `=`.
    pub left: &'a str,
    pub right: &'a str,
}

/// A term `(covariate / reference)^exponent`.
pub(crate) struct PowerTerm<'a> {
    pub covariate: &'a str,
    pub reference: f64,
    pub exponent: Option<f64>,
    /// The number of the theta that is its exponent.
    pub theta: Option<u8>,
}

/// How an equation uses the value that it starts with.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Shape {
    /// As the value of a typical subject: `θ1 × (WT/70)^0.75`, `θ1 + θ2 × (age − 40)`.
    Centred,
    /// `θ1 × WT`.
    PerKilogram,
    /// `θ1 × CLcr`.
    Proportional,
    /// `θ1 + θ2 × CLcr`.
    Sum,
    /// `exp(θ1 + …)`.
    Exponential,
}

/// The equations in a [`legible`](crate::legible::legible) text.
pub(crate) fn equations(text: &str) -> impl Iterator<Item = Equation<'_>> {
    text.match_indices('=').filter_map(|(sign, _)| {
        let before = &text[text.ceil_char_boundary(sign.saturating_sub(LEFT_SIDE))..sign];
        let before = before.rsplit(['=', ';', '×', '*']).next()?;
        let names = MEASURES.find(before);
        // The F of `CL/F` is no name of its own.
        let last =
            names.iter().rfind(|found| !before[..found.span.start].trim_end().ends_with('/'));
        let found = last.filter(|found| found.term.is_structural())?;
        let left = before[found.span.start..].trim_end();
        let name = Name::new(found.term, &before[found.span.end..], &QUALIFIERS.find(left));
        let after = &text[sign + 1..text.floor_char_boundary(sign + RIGHT_SIDE)];
        let right = after.split(['=', ';', '\n']).next()?.split(". ").next()?;
        Some(Equation { name, left, right: right.trim() })
    })
}

impl<'a> Equation<'a> {
    pub fn power_terms(&self) -> impl Iterator<Item = PowerTerm<'a>> {
        let right = self.right;
        right.match_indices(SLASHES).filter_map(move |(slash, sign)| {
            let opening = right[..slash].rfind(['(', '['])?;
            let covariate = right[opening + 1..slash].trim_matches([' ', '_']);
            let divisor = right[slash + sign.len()..].trim_start();
            let (reference, length) = Number::parse_prefix(divisor)?;
            let (_unit, power) = divisor[length..].split_once([')', ']'])?;
            let power = power.trim_start_matches([' ', '^', '*', '{', '(']);
            let exponent = Number::parse_prefix(power).map(|(number, _)| number.value);
            let theta = thetas(power.split([' ', '×', '*']).next()?).next();
            let is_name = covariate.starts_with(char::is_alphabetic) && !covariate.contains(')');
            is_name.then_some(PowerTerm { covariate, reference: reference.value, exponent, theta })
        })
    }

    /// The typical value, if the equation starts with a number.
    pub fn leading_value(&self) -> Option<f64> {
        Number::parse_prefix(self.right).map(|(number, _)| number.value)
    }

    pub fn shape(&self) -> Shape {
        let is_centred = |term: &str| term.contains(['−', '–', '-']) || term.contains('η');
        let mut terms = outside_brackets(self.right, &['+']);
        let mut factors = outside_brackets(terms.next().unwrap_or_default(), &PRODUCT_SIGNS);
        let first = factors.next().unwrap_or_default().to_lowercase();
        // A factor with no bracket is not relative to a reference.
        let is_bare = |factor: &&str| {
            let is_covariate = QUALIFIERS
                .match_at(factor, 0)
                .is_some_and(|word| word.term == Qualifier::Covariate)
                || MEASURES
                    .match_at(factor, 0)
                    .is_some_and(|name| name.term == Measure::Physiology);
            is_covariate && !factor.contains(['(', '[']) && !factor.contains(SLASHES)
        };
        match factors.find(is_bare) {
            _ if first.starts_with("exp") && !first.contains('η') => Shape::Exponential,
            _ if !terms.all(is_centred) => Shape::Sum,
            Some(factor) if is_weight(factor) && !factor.contains('^') => Shape::PerKilogram,
            Some(_) => Shape::Proportional,
            None => Shape::Centred,
        }
    }

    /// The factors after the first that are neither power terms nor random effects.
    pub fn other_factors(&self) -> impl Iterator<Item = &'a str> {
        // A bare `e` is what is left of a random effect whose exponent was raised.
        let is_random = |factor: &str| {
            factor.contains('η') || ["", "e", "exp"].contains(&factor.trim_end_matches(')'))
        };
        let is_other = move |factor: &&str| !factor.contains(SLASHES) && !is_random(factor);
        // The sign in `8.1 × 10^−3` is part of the number.
        let leading = Number::parse_prefix(self.right).map_or(0, |(_, length)| length);
        self.right[leading..]
            .split('×')
            .skip(1)
            .map(|factor| factor.trim_matches([' ', ',', '.']))
            .filter(is_other)
            .map(without_open_bracket)
    }

    /// Whether it has `θ_WT`, for the subscript `wt`.
    pub fn has_theta_named(&self, subscript: &str) -> bool {
        self.right.split('θ').skip(1).any(|rest| {
            let mut words = rest.trim_start_matches('_').split(|c: char| !c.is_alphanumeric());
            words
                .next()
                .is_some_and(|word| !word.is_empty() && word.eq_ignore_ascii_case(subscript))
        })
    }

    /// The numbers of its thetas. The first is the typical value, and the others are effects.
    pub fn thetas(&self) -> impl Iterator<Item = u8> {
        thetas(self.right)
    }
}

/// The parts of a formula between those of `signs` that no bracket encloses.
fn outside_brackets<'a>(formula: &'a str, signs: &'a [char]) -> impl Iterator<Item = &'a str> {
    let mut depth = 0;
    let parts = formula.split(move |c| {
        depth += i32::from(matches!(c, '(' | '[')) - i32::from(matches!(c, ')' | ']'));
        depth == 0 && signs.contains(&c)
    });
    parts.map(|part| part.trim_matches([' ', ',', '.']))
}

/// A factor without the bracket that the end of its equation, or a product within it, left open.
fn without_open_bracket(factor: &str) -> &str {
    match factor.split_once('(') {
        Some((before, inside)) if !inside.contains(')') => {
            if before.is_empty() {
                inside
            } else {
                before.trim_end()
            }
        }
        _ => factor,
    }
}

/// Whether a covariate is body weight.
pub(crate) fn is_weight(covariate: &str) -> bool {
    covariate
        .split([' ', '_'])
        .any(|word| WEIGHT_NAMES.iter().any(|name| word.eq_ignore_ascii_case(name)))
}

/// The numbers in `θ1`, `θ_2` and `THETA(3)`.
pub(crate) fn thetas(text: &str) -> impl Iterator<Item = u8> {
    text.char_indices().filter_map(|(at, c)| {
        let length = match c {
            'θ' | 'Θ' | 'ϴ' | 'Ɵ' | 'ɵ' | 'ϑ' => c.len_utf8(),
            _ => text.get(at..at + 5).filter(|word| word.eq_ignore_ascii_case("theta"))?.len(),
        };
        let rest = text[at + length..].trim_start_matches(['_', ' ', '(']);
        rest[..rest.bytes().take_while(u8::is_ascii_digit).count()].parse().ok()
    })
}
