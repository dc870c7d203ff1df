//! The kinds of row in a table of a population model, and the words that tell them apart.

use pk_schemas::{CovariateForm, FeatureKind, Level, ResidualKind};

use crate::{
    terms::Qualifier::{self, *},
    vocabulary::Matches,
};

type Words = Matches<Qualifier>;

/// The kind of a row, or of the rows under a heading.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Section {
    Typical,
    Variability(Level),
    Residual,
    Effects,
    Shrinkage,
}

impl Section {
    pub fn named_by(words: &Words) -> Option<Self> {
        // The order matters: "IIV on CL" is no effect, and "residual variability" is no IIV.
        let kinds: [(&[Qualifier], Self); 6] = [
            (&[BetweenSubject], Self::Variability(Level::Subject)),
            (&[Residual, WithinSubject, SigmaSquared], Self::Residual),
            (&[BetweenOccasion], Self::Variability(Level::Occasion)),
            (&[Random, OmegaSquared, Covariance, Correlation], Self::Variability(Level::Subject)),
            (&[Structural, Secondary], Self::Typical),
            (&[Effect, Exponent], Self::Effects),
        ];
        kinds.into_iter().find(|(signs, _)| words.has_any(signs)).map(|(_, section)| section)
    }

    pub fn is_random(self) -> bool {
        matches!(self, Self::Variability(_) | Self::Residual)
    }
}

pub(super) fn is_effect(words: &Words) -> bool {
    words.has_any(&[Effect, Exponent])
}

pub(super) fn covariate_form(words: &Words) -> CovariateForm {
    match words.first_of(&[Exponent, Exponential]) {
        Some(Exponent) => CovariateForm::Power,
        Some(_) => CovariateForm::Exponential,
        None => CovariateForm::Unclear,
    }
}

pub(super) fn feature(words: &Words) -> Option<FeatureKind> {
    Some(match words.first_of(&[Maturation, TimeVarying])? {
        Maturation => FeatureKind::Maturation,
        _ => FeatureKind::TimeVaryingClearance,
    })
}

pub(super) fn residual_kind(words: &Words) -> Option<ResidualKind> {
    let is_logarithmic = words.has_any(&[Logarithm, LogScale]);
    Some(match words.first_of(&[Proportional, Additive, Exponential, LogScale])? {
        Proportional => ResidualKind::Proportional,
        Additive if !is_logarithmic => ResidualKind::Additive,
        _ => ResidualKind::Exponential,
    })
}
