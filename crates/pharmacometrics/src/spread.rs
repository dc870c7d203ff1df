//! Which scales a printed variability can have: 73.8 is no SD, and 0.21 is no CV%.

use std::ops::RangeInclusive;

use pk_schemas::{ResidualKind, Scale, Spread, significant};

const SCALES: [Scale; 3] = [Scale::Variance, Scale::Sd, Scale::CvPercent];

/// A random effect whose size is relative, so that it has no unit and can be judged by itself.
#[derive(Clone, Copy)]
pub(crate) enum Relative {
    Variability,
    Error,
}

impl Relative {
    pub fn of_residual(kind: ResidualKind) -> Option<Self> {
        matches!(kind, ResidualKind::Proportional | ResidualKind::Exponential)
            .then_some(Self::Error)
    }

    /// Wide, to catch slips of scale. A tiny variance is real, but a CV below 1% is a fraction.
    fn range(self, scale: Scale) -> Option<RangeInclusive<f64>> {
        let (most_sd, most_cv): (f64, f64) = match self {
            Self::Variability => (4.0, 1000.0),
            Self::Error => (2.0, 250.0),
        };
        match scale {
            Scale::Variance => Some(0.0..=most_sd.powi(2)),
            Scale::Sd => Some(0.0..=most_sd),
            Scale::CvPercent => Some(1.0..=most_cv),
            Scale::Correlation | Scale::Unclear => None,
        }
    }

    /// The scales that all these numbers can have.
    pub fn scales(self, values: &[f64]) -> Vec<Scale> {
        let fits = |range: RangeInclusive<f64>| values.iter().all(|value| range.contains(value));
        SCALES.into_iter().filter(|&scale| self.range(scale).is_some_and(fits)).collect()
    }

    /// If a positive number cannot have its stated scale, a clause that says why.
    pub fn fault(self, printed: &Spread) -> Option<String> {
        let Spread { value, scale, .. } = *printed;
        (value > 0.0 && !self.range(scale)?.contains(&value))
            .then(|| format!("{}, which is not plausible", readings(value, &[scale])))
    }
}

/// The scale as a setting spells it.
pub(crate) fn word(scale: Scale) -> Option<&'static str> {
    match scale {
        Scale::Variance => Some("variance"),
        Scale::Sd => Some("sd"),
        Scale::CvPercent => Some("cv%"),
        Scale::Correlation | Scale::Unclear => None,
    }
}

/// As in `0.04 is a spread of about 20% as variance, or 4% as sd`.
pub(crate) fn readings(value: f64, scales: &[Scale]) -> String {
    let reading = |&scale: &Scale| {
        let percent = match scale {
            Scale::Variance => 100.0 * value.sqrt(),
            Scale::Sd => 100.0 * value,
            _ => value,
        };
        Some(format!("{}% as {}", significant(percent, 3), word(scale)?))
    };
    match scales.iter().filter_map(reading).collect::<Vec<_>>().join(", or ") {
        none if none.is_empty() => format!("{value} is not plausible on any scale"),
        readings => format!("{value} is a spread of about {readings}"),
    }
}
