//! One number with all that is known of it, whether it came from a cell or a sentence.

use std::fmt;

use pk_documents::DoubtKind;
use pk_schemas::{
    CovariateForm, Dimension, Estimation, Evidence, Interval, Level, Printed, ResidualKind, Scale,
    Statistic, Unit, significant,
};

use crate::{
    figure::Figure,
    measure::Name,
    paper::{Passage, doubt_at},
    prose::Statement,
    terms::Head,
};

const BOUNDS: [&str; 13] = [
    "<",
    ">",
    "≤",
    "≥",
    " than",
    "up to",
    "at least",
    "at most",
    "below",
    "above",
    " under",
    "exceeded",
    "exceeding",
];

#[derive(Debug, Clone)]
pub(crate) struct Entry {
    pub role: Role,
    pub name: Name,
    /// The paper's words for it.
    pub label: String,
    pub printed: Printed,
    /// The value and its deviation, letter for letter.
    pub written: (String, Option<String>),
    /// What `1,784` would be with a decimal comma, unless the paper rules that out.
    pub other_reading: Option<f64>,
    pub is_range: bool,
    pub caveat: Option<Caveat>,
    pub estimation: Estimation,
    pub statistic: Option<Statistic>,
    pub precision: Precision,
    pub evidence: Evidence,
    pub doubt: Option<DoubtKind>,
}

/// What a number is, to the measure that it is named after.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Role {
    Typical,
    Variability(Level, Scale),
    Covariance(Name, Scale),
    Residual(ResidualKind, Scale),
    Effect(CovariateForm),
    /// A sign that clearance matures with age, or changes with time.
    Feature(pk_schemas::FeatureKind),
}

/// A reason why a number may not be the parameter's value as it stands.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Caveat {
    /// It follows `<` or "more than".
    Bound,
    Transformed,
    Scaled,
    Relative,
    /// `14/11`, `0.9 + 0.04 × CLcr`.
    NotAlone,
    OneTerm,
    UnclearBasis,
}

impl fmt::Display for Caveat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Bound => "is a bound, and no estimate",
            Self::Transformed => "may be a logarithm or a logit",
            Self::Scaled => "may need the factor that its label or head gives",
            Self::Relative => "may be a percentage, as its column's head says",
            Self::NotAlone => "is only a part of what its cell holds",
            Self::OneTerm => "is one term of an equation, and may not be the typical value",
            Self::UnclearBasis => "may be per kg or per m², though its unit does not say so",
        })
    }
}

/// The statistics printed beside a number.
#[derive(Debug, Clone, Default)]
pub(crate) struct Precision {
    pub rse_percent: Option<f64>,
    pub interval: Option<Interval>,
    pub shrinkage_percent: Option<f64>,
    /// A CV that may be of the estimate or of the subjects.
    pub cv_percent: Option<f64>,
}

impl Entry {
    /// A typical value, printed as `figure` in `text`.
    pub fn new(name: Name, label: &str, text: &str, figure: &Figure, evidence: Evidence) -> Self {
        let unit = figure.unit.as_ref().map_or("", |unit| &text[unit.span.clone()]);
        let deviation = figure.asides.first().map(|aside| text[aside.span.clone()].to_owned());
        let before = text[..figure.span.start].trim_end();
        let is_bound = BOUNDS.iter().any(|words| before.ends_with(words));
        Self {
            role: Role::Typical,
            name,
            label: label.to_owned(),
            printed: Printed::new(figure.number.value, unit),
            written: (text[figure.span.clone()].to_owned(), deviation),
            other_reading: figure.other_reading(),
            is_range: figure.is_range,
            caveat: is_bound.then_some(Caveat::Bound),
            estimation: Estimation::Estimated,
            statistic: None,
            precision: Precision::default(),
            evidence,
            doubt: None,
        }
    }

    pub fn stated(passage: Passage<'_>, statement: &Statement) -> Self {
        let Statement { mention, figure, .. } = statement;
        let (text, evidence) = (passage.text(), passage.evidence(&figure.span));
        let mut entry =
            Self::new(mention.name.clone(), &text[mention.span.clone()], text, figure, evidence);
        entry.doubt = doubt_at(&passage.paragraph.text, &(figure.span.start..figure.end));
        for aside in &figure.asides {
            entry.precision.note(aside.statistic, &aside.numbers, figure.number.value);
        }
        if text[figure.span.end..].trim_start().starts_with('+') && figure.asides.is_empty() {
            entry.caveat = Some(Caveat::OneTerm);
        }
        entry
    }

    pub fn unit(&self) -> Option<Unit> {
        self.printed.unit.as_ref()?.parse().ok()
    }

    /// Whether it can be converted as a value of its measure.
    pub fn has_fitting_unit(&self) -> bool {
        match self.unit() {
            Some(unit) => unit.dimension != Dimension::Other && self.name.measure.accepts(unit),
            None => self.printed.unit.is_none() && self.name.measure.is_dimensionless(),
        }
    }

    /// Whether two entries are the same value, but for rounding and the choice of unit.
    /// `None` if they cannot be compared, as when only one is per kg.
    pub fn agrees_with(&self, other: &Self) -> Option<bool> {
        let unit =
            |entry: &Self| entry.unit().or(entry.has_fitting_unit().then_some(Unit::FRACTION));
        let (ours, theirs) = (unit(self)?, unit(other)?);
        let difference = ours.convert(self.printed.value) - theirs.convert(other.printed.value);
        let slack = ours.convert(self.rounding()).max(theirs.convert(other.rounding()));
        let are_comparable = ours.dimension == theirs.dimension && ours.per == theirs.per;
        let is_same_print =
            self.printed.value == other.printed.value && ours.dimension == theirs.dimension;
        (are_comparable || is_same_print)
            .then_some(is_same_print || difference.abs() <= slack * 1.001)
    }

    /// Half a unit of the last significant figure, of at least two.
    fn rounding(&self) -> f64 {
        let value = self.printed.value.abs();
        let figures = (2..12).find(|&n| significant(value, n) == value).unwrap_or(12);
        0.5 * 10_f64.powf(value.log10().floor() + 1.0 - figures as f64)
    }
}

impl Precision {
    /// Records `numbers`, printed beside `value` under the name `statistic`. The first of a kind stays.
    pub fn note(&mut self, statistic: Option<Head>, numbers: &[f64], value: f64) {
        let (slot, number) = match (statistic, numbers) {
            (Some(Head::RelativeError), &[rse]) => (&mut self.rse_percent, rse.abs()),
            (Some(Head::StandardError), &[error]) if value != 0.0 => {
                (&mut self.rse_percent, significant(100.0 * (error / value).abs(), 3))
            }
            (Some(Head::Shrinkage), &[shrinkage]) => (&mut self.shrinkage_percent, shrinkage),
            (Some(Head::Cv), &[cv]) => (&mut self.cv_percent, cv),
            (Some(Head::Interval | Head::Range) | None, &[low, high]) if low <= high => {
                let method = (statistic == Some(Head::Range)).then(|| "range".to_owned());
                self.interval.get_or_insert(Interval { low, high, level_percent: None, method });
                return;
            }
            _ => return,
        };
        *slot = slot.or(Some(number).filter(|number| number.is_finite()));
    }
}
