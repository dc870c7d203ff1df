//! One structural parameter of a model.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Basis, Dimension, Evidence, Kind, Printed, Quantity};

/// The structural parameters, by meaning and not by a paper's own numbering.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
pub enum ParameterKind {
    /// Elimination clearance.
    CL,
    /// Central volume; Vz, Vd or Vss in a non-compartmental analysis.
    V,
    /// Flow to the first peripheral compartment.
    Q,
    /// Volume of the first peripheral compartment.
    Vp,
    /// Flow to the second peripheral compartment.
    Q2,
    /// Volume of the second peripheral compartment.
    Vp2,
    /// First-order absorption rate constant.
    #[serde(rename = "ka")]
    Ka,
    /// Absorption lag time.
    #[serde(rename = "tlag")]
    Tlag,
    /// Bioavailability.
    F,
}

impl ParameterKind {
    /// Every kind, in the order in which they are shown.
    pub const ALL: [Self; 9] =
        [Self::CL, Self::V, Self::Q, Self::Vp, Self::Q2, Self::Vp2, Self::Ka, Self::Tlag, Self::F];

    /// The name used in JSON and in edits.
    pub fn symbol(self) -> &'static str {
        match self {
            Self::CL => "CL",
            Self::V => "V",
            Self::Q => "Q",
            Self::Vp => "Vp",
            Self::Q2 => "Q2",
            Self::Vp2 => "Vp2",
            Self::Ka => "ka",
            Self::Tlag => "tlag",
            Self::F => "F",
        }
    }

    /// The one dimension that it can have.
    pub fn dimension(self) -> Dimension {
        self.dimensions()[0]
    }

    /// Whether it is a clearance or a volume. Only those can be apparent.
    pub fn is_disposition(self) -> bool {
        matches!(self.dimension(), Dimension::Flow | Dimension::Volume)
    }
}

impl Kind for ParameterKind {
    fn dimensions(self) -> &'static [Dimension] {
        match self {
            Self::CL | Self::Q | Self::Q2 => &[Dimension::Flow],
            Self::V | Self::Vp | Self::Vp2 => &[Dimension::Volume],
            Self::Ka => &[Dimension::Rate],
            Self::Tlag => &[Dimension::Time],
            Self::F => &[Dimension::Fraction],
        }
    }
}

impl fmt::Display for ParameterKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.symbol())
    }
}

/// A parameter's typical value, its precision, and where it came from.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Parameter {
    /// The kind, and the value both as printed and converted.
    #[serde(flatten)]
    pub quantity: Quantity<ParameterKind>,
    /// The paper's own name for it, such as `V2/F`.
    pub label: String,
    /// Whether it is divided by an unknown bioavailability.
    pub apparent: bool,
    /// Estimated, fixed, derived or borrowed.
    #[serde(default)]
    pub estimation: Estimation,
    /// What kind of number it is, if the paper says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub statistic: Option<Statistic>,
    /// Relative standard error, in percent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rse_percent: Option<f64>,
    /// Confidence interval or range, in the printed unit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub interval: Option<Interval>,
    /// The sentence or cell; for a value typed by a reviewer, what they typed.
    pub evidence: Evidence,
    /// Other values seen for the same parameter, which a reviewer can swap in.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rivals: Vec<Rival>,
    /// Who put this value here.
    #[serde(default)]
    pub origin: Origin,
}

impl Parameter {
    /// An estimated, non-apparent parameter read from a paper. Set other fields afterwards.
    pub fn new(kind: ParameterKind, printed: Printed, evidence: Evidence) -> Self {
        Self {
            quantity: Quantity::new(kind, printed),
            label: kind.symbol().to_owned(),
            apparent: false,
            estimation: Estimation::Estimated,
            statistic: None,
            rse_percent: None,
            interval: None,
            evidence,
            rivals: Vec::new(),
            origin: Origin::Paper,
        }
    }

    /// Which parameter this is.
    pub fn kind(&self) -> ParameterKind {
        self.quantity.kind()
    }

    /// The value in L, L/h, 1/h or h, or as a fraction; `None` if no usable unit is printed.
    pub fn value(&self) -> Option<f64> {
        self.quantity.value()
    }

    /// The body size that the value is given for.
    pub fn per(&self) -> Option<Basis> {
        self.quantity.per()
    }

    /// The value as printed.
    pub fn printed(&self) -> &Printed {
        self.quantity.printed()
    }

    /// The standard name, with `/F` if it is apparent.
    pub fn name(&self) -> String {
        format!("{}{}", self.kind(), if self.apparent { "/F" } else { "" })
    }
}

/// How the authors came by a value.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Estimation {
    /// Estimated from the study's data.
    #[default]
    Estimated,
    /// Held constant during the fit.
    Fixed,
    /// Calculated from other estimates.
    Derived,
    /// Taken from another study.
    Borrowed,
}

/// What kind of number an estimate is. A mean of individuals is not a typical value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Statistic {
    /// A population model's typical value.
    Typical,
    /// The arithmetic mean of individual values.
    Mean,
    /// The geometric mean of individual values.
    GeometricMean,
    /// The median of individual values.
    Median,
}

/// An interval printed beside an estimate, in the estimate's printed unit.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Interval {
    /// The lower end.
    pub low: f64,
    /// The upper end.
    pub high: f64,
    /// The confidence level, such as 95.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub level_percent: Option<f64>,
    /// How it was obtained, such as `bootstrap` or `range`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub method: Option<String>,
}

/// A value that might have been chosen instead.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Rival {
    /// The value as printed.
    pub printed: Printed,
    /// Where it is.
    pub evidence: Evidence,
    /// What it is, in a few words: `in the abstract`, `bootstrap median`.
    pub note: String,
}

/// Who put a value into a model.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "source", rename_all = "snake_case")]
pub enum Origin {
    /// It was read from the paper.
    #[default]
    Paper,
    /// A reviewer typed or chose it.
    Edit {
        /// The reviewer's name.
        by: String,
        /// The reason that they gave.
        reason: String,
    },
}

impl Origin {
    pub(crate) fn is_paper(&self) -> bool {
        *self == Self::Paper
    }
}
