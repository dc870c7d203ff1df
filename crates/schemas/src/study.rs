//! The study behind a model: who took part, and the results that a model can be checked against.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Dimension, Evidence, Kind, Printed, Quantity};

/// Who was studied, which bounds the model's use. Whatever was not found is left out.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Population {
    /// In lower case and singular: `human`, `goat`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub species: Option<String>,
    /// Their condition in the paper's words: `healthy adults`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// The number of subjects.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subjects: Option<u32>,
    /// The number of concentrations measured.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub samples: Option<u32>,
    /// Their ages as printed: `18–45 years`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub age: Option<String>,
    /// Their weights as printed: `52–96 kg`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub weight: Option<String>,
    /// The sentences or cells that say so.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub evidence: Vec<Evidence>,
}

/// A dose or a result that the paper reports for the same drug and group as the model.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Reported {
    /// The kind, and the value both as printed and converted.
    #[serde(flatten)]
    pub quantity: Quantity<ReportedKind>,
    /// Where it is.
    pub evidence: Evidence,
}

impl Reported {
    /// Converts `printed` and keeps its evidence.
    pub fn new(kind: ReportedKind, printed: Printed, evidence: Evidence) -> Self {
        Self { quantity: Quantity::new(kind, printed), evidence }
    }
}

/// What a [`Reported`] value is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ReportedKind {
    /// One administered dose.
    Dose,
    /// The elimination or terminal half-life.
    HalfLife,
    /// The whole AUC of one dose: to infinity, or over a dosing interval at steady state.
    Auc,
    /// An AUC up to a stated time or the last sample.
    PartialAuc,
    /// The peak concentration.
    Cmax,
}

impl Kind for ReportedKind {
    fn dimensions(self) -> &'static [Dimension] {
        use Dimension::*;
        match self {
            Self::Dose => &[Mass, Moles, Activity],
            Self::HalfLife => &[Time],
            Self::Auc | Self::PartialAuc => &[Exposure, MolarExposure, ActivityExposure],
            Self::Cmax => &[Concentration, MolarConcentration, ActivityConcentration],
        }
    }
}

impl fmt::Display for ReportedKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Dose => "dose",
            Self::HalfLife => "half-life",
            Self::Auc => "AUC",
            Self::PartialAuc => "partial AUC",
            Self::Cmax => "Cmax",
        })
    }
}
