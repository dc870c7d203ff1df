//! The meanings that the files in `vocabulary/` give to words. Each file loads on first use.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::{measure::Measure, vocabulary::Vocabulary};

type Lazy<T> = LazyLock<Vocabulary<T>>;

macro_rules! embedded {
    ($file:literal) => {
        LazyLock::new(|| Vocabulary::new(include_str!(concat!("../vocabulary/", $file))))
    };
}

pub(crate) static MEASURES: Lazy<Measure> = embedded!("measures.txt");
pub(crate) static QUALIFIERS: Lazy<Qualifier> = embedded!("qualifiers.txt");
pub(crate) static HEADS: Lazy<Head> = embedded!("heads.txt");
pub(crate) static CUES: Lazy<Cue> = embedded!("cues.txt");
pub(crate) static TOPICS: Lazy<Topic> = embedded!("topics.txt");
pub(crate) static PARTS: Lazy<Part> = embedded!("parts.txt");
pub(crate) static SPECIES: Lazy<&str> = embedded!("species.txt");
pub(crate) static MATRICES: Lazy<&str> = embedded!("matrices.txt");

/// A word that narrows a measure's name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Qualifier {
    Central,
    Peripheral,
    Between,
    SteadyState,
    Partial,
    OverF,
    Apparent,
    Metabolite,
    OtherMatrix,
    Parent,
    Effect,
    Exponent,
    Covariate,
    BetweenSubject,
    BetweenOccasion,
    Random,
    Covariance,
    Correlation,
    Residual,
    WithinSubject,
    Gamma,
    Proportional,
    Additive,
    Exponential,
    Variance,
    OmegaSquared,
    SigmaSquared,
    StandardDeviation,
    Cv,
    Fixed,
    Structural,
    Secondary,
    Maturation,
    TimeVarying,
    Theta,
    Logarithm,
    LogScale,
    Normalised,
    PerBodySize,
    Term,
    Absorption,
    Filler,
}

/// A word at the head of a column, or in a bracket after a number.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Head {
    Estimate,
    Mean,
    GeometricMean,
    Median,
    RelativeError,
    StandardError,
    StandardDeviation,
    Cv,
    Interval,
    Range,
    BetweenSubject,
    BetweenOccasion,
    Shrinkage,
    Resampled,
    Fit,
    Final,
    Preliminary,
    Pooled,
    Control,
    Combination,
    Own,
    Cited,
    Source,
    Comparison,
    Unit,
    Description,
    Count,
    Fixed,
    Nothing,
}

impl Head {
    /// The words for a central value.
    pub const CENTRES: [Self; 4] = [Self::Estimate, Self::Mean, Self::GeometricMean, Self::Median];

    /// The words for the scatter or the precision of a central value.
    pub const SPREADS: [Self; 7] = [
        Self::RelativeError,
        Self::StandardError,
        Self::StandardDeviation,
        Self::Cv,
        Self::Interval,
        Self::Range,
        Self::Shrinkage,
    ];
}

/// A word in a sentence that bears on a number near it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Cue {
    Counter,
    TimePoint,
    By,
    Change,
    Comparison,
    Elapsed,
    Difference,
    Variability,
    Copula,
    Hedge,
    Cited,
    Hypothetical,
    Fixed,
    Preliminary,
    Final,
}

/// Something that a paper says about its study or its model.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Topic {
    Intravenous,
    Bolus,
    Infusion,
    Oral,
    OralHint,
    Phenotype,
    OtherRoute,
    OneCompartment,
    TwoCompartments,
    ThreeCompartments,
    Alternatives,
    Chosen,
    Rejected,
    NonCompartmental,
    PopulationAnalysis,
    Pharmacokinetics,
    Estimates,
    Individual,
    Preliminary,
    NotMeasured,
    InVitro,
    InVivo,
    Comparison,
    ProportionalError,
    AdditiveError,
    ExponentialError,
    Demographics,
    Review,
    CallsItselfReview,
    SaturableElimination,
    TimeVaryingClearance,
    Maturation,
    NonlinearBinding,
    Recirculation,
    TransitAbsorption,
    ComplexAbsorption,
    ZeroOrderAbsorption,
    Allometry,
    ReferenceSubject,
    Age,
    Weight,
    SingleDose,
    Nothing,
}

/// A part of a paper.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Part {
    Abstract,
    Introduction,
    Methods,
    Results,
    Discussion,
    Back,
    /// Under no heading, or under one that is not a standard part.
    Unknown,
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Loading panics on an unknown heading, and on a phrase with two meanings.
    #[test]
    fn every_file_loads() {
        assert!(MEASURES.find("clearance").has(Measure::Clearance));
        assert!(QUALIFIERS.find("central").has(Qualifier::Central));
        assert!(HEADS.find("RSE").has(Head::RelativeError));
        assert!(CUES.find("about").has(Cue::Hedge));
        assert!(TOPICS.find("orally").has(Topic::Oral));
        assert!(PARTS.find("Results").has(Part::Results));
        assert!(MATRICES.find("in serum").has("serum"));
        assert!(SPECIES.find("geese").has("goose"));
    }
}
