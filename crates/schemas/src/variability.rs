//! Random effects. Each is kept as printed with its scale: 0.0488 and 22.4% can be the same thing.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Evidence, ParameterKind};

/// The size of a random effect as the paper prints it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Spread {
    /// The number.
    pub value: f64,
    /// What the number is.
    pub scale: Scale,
    /// The unit of an additive error.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
}

impl Spread {
    /// A spread with no unit.
    pub fn new(value: f64, scale: Scale) -> Self {
        Self { value, scale, unit: None }
    }
}

impl fmt::Display for Spread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scale = match self.scale {
            Scale::Variance => "variance",
            Scale::Sd => "SD",
            Scale::CvPercent => "CV%",
            Scale::Correlation => "correlation",
            Scale::Unclear => "scale not stated",
        };
        let unit = self.unit.as_ref().map(|unit| format!(" {unit}")).unwrap_or_default();
        write!(f, "{}{unit} ({scale})", self.value)
    }
}

/// The scale of a [`Spread`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Scale {
    /// A variance (ω² or σ²), or a covariance.
    Variance,
    /// A standard deviation (ω or σ).
    Sd,
    /// A coefficient of variation, in percent.
    CvPercent,
    /// A correlation between two random effects.
    Correlation,
    /// The paper does not say.
    Unclear,
}

/// How a paper turns a variance into a CV%.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CvFormula {
    /// CV = √ω².
    Approximate,
    /// CV = √(exp(ω²) − 1).
    LogNormal,
}

/// The variability of one parameter.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Variability {
    /// The parameter that varies.
    pub on: ParameterKind,
    /// Between subjects or between occasions.
    #[serde(default)]
    pub level: Level,
    /// Its size.
    pub printed: Spread,
    /// Shrinkage of the individual estimates, in percent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shrinkage_percent: Option<f64>,
    /// Where it is.
    pub evidence: Evidence,
}

/// What a parameter varies between.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    /// Between subjects (IIV, BSV).
    #[default]
    Subject,
    /// Between occasions in one subject (IOV, BOV).
    Occasion,
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(if *self == Self::Subject { "IIV" } else { "IOV" })
    }
}

/// A covariance or correlation between two parameters' random effects.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Covariance {
    /// The two parameters.
    pub between: [ParameterKind; 2],
    /// Its size.
    pub printed: Spread,
    /// Where it is.
    pub evidence: Evidence,
}

/// One term of the residual error. A combined error model has two.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Residual {
    /// How it enters the observation.
    #[serde(rename = "type")]
    pub kind: ResidualKind,
    /// Its size.
    pub printed: Spread,
    /// Where it is.
    pub evidence: Evidence,
}

/// How a residual error enters the observation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ResidualKind {
    /// y = f + ε.
    Additive,
    /// y = f · (1 + ε).
    Proportional,
    /// y = f · exp(ε), which is additive on the log scale.
    Exponential,
    /// The paper does not say.
    Unclear,
}

impl fmt::Display for ResidualKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Additive => "additive",
            Self::Proportional => "proportional",
            Self::Exponential => "exponential",
            Self::Unclear => "unclear",
        })
    }
}
