//! A paper's PK models.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Covariance, CovariateEffect, CvFormula, Evidence, Finding, Origin, Parameter, ParameterKind,
    Population, ReferenceWeight, Reported, Residual, Simplification, UnplacedEffect, Variability,
};

/// All that was read from one paper.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Extraction {
    /// The drug that the paper is about.
    pub drug: Option<String>,
    /// The paper's DOI.
    pub doi: Option<String>,
    /// Each whole set of parameters, the best first. Empty when the paper reports none.
    pub models: Vec<PkModel>,
    /// What the reviewer should know.
    pub findings: Vec<Finding>,
}

/// One set of parameters that belong together: one analyte, one group, one fit.
///
/// A null or an empty list means "not found", which is weaker than "the paper has none".
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct PkModel {
    /// Which of the paper's sets this is: `final model`, `poor metabolisers`.
    pub label: String,
    /// The substance measured, which may be a metabolite or a second drug.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub analyte: Option<String>,
    /// What it was measured in: `plasma`, `whole blood`, `unbound in serum`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub matrix: Option<String>,
    /// What a dose is counted as, where that matters: `free base`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dose_basis: Option<String>,
    /// How the parameters were obtained.
    pub analysis: Option<Analysis>,
    /// Disposition compartments. Depot, transit, effect and metabolite compartments do not count.
    pub compartments: Option<u8>,
    /// The route of administration.
    pub route: Option<Route>,
    /// How a dose reaches the central compartment.
    pub absorption: Option<Absorption>,
    /// The sentences that state the structure.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub structure_evidence: Vec<Evidence>,
    /// The terminal half-life of disposition in hours, derived by code; null if it cannot be.
    pub half_life_h: Option<f64>,
    /// The half-lives of the faster phases in hours, fastest first, derived by code.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub distribution_half_lives_h: Vec<f64>,
    /// The typical values, at most one of each kind.
    pub parameters: Vec<Parameter>,
    /// A reviewer's word on whether F multiplies the dose although the values are apparent, as it
    /// does where it compares one route with another.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub apply_f: Option<bool>,
    /// Variability between subjects and between occasions.
    pub variability: Vec<Variability>,
    /// Covariances between random effects.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub covariances: Vec<Covariance>,
    /// The terms of the residual error.
    pub residual: Vec<Residual>,
    /// The paper's formula for CV%, if it gives one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cv_formula: Option<CvFormula>,
    /// Who gave that formula: the paper, or a reviewer.
    #[serde(skip_serializing_if = "Origin::is_paper")]
    pub cv_formula_origin: Origin,
    /// Covariate effects, allometric exponents among them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub covariates: Vec<CovariateEffect>,
    /// Effects that the table lists without saying what they act on.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unplaced_effects: Vec<UnplacedEffect>,
    /// Present when the model scales by body weight.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reference_weight: Option<ReferenceWeight>,
    /// Parts of the paper's model that this schema cannot represent.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unsupported: Vec<Feature>,
    /// Parts of the paper's model that a reviewer chose to do without.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub simplifications: Vec<Simplification>,
    /// Who was studied.
    pub population: Population,
    /// Doses, half-lives, AUCs and peak concentrations as the paper reports them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reported: Vec<Reported>,
}

impl PkModel {
    /// The parameter of that kind, if the model has it.
    pub fn parameter(&self, kind: ParameterKind) -> Option<&Parameter> {
        self.parameters.iter().find(|parameter| parameter.kind() == kind)
    }

    /// The unplaced effects whose coefficients no covariate effect has been given since.
    pub fn open_effects(&self) -> impl Iterator<Item = &UnplacedEffect> {
        self.unplaced_effects.iter().filter(|effect| {
            self.covariates.iter().all(|placed| placed.coefficient != Some(effect.coefficient))
        })
    }

    /// The parameter of that kind, to change it.
    pub fn parameter_mut(&mut self, kind: ParameterKind) -> Option<&mut Parameter> {
        self.parameters.iter_mut().find(|parameter| parameter.kind() == kind)
    }
}

/// How a set of parameters was obtained.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Analysis {
    /// A compartmental model with mixed effects.
    Population,
    /// A compartmental model fitted to individuals or to pooled data.
    Compartmental,
    /// No model: areas and slopes.
    NonCompartmental,
}

/// The route of administration.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Route {
    /// Intravenous.
    Iv,
    /// By mouth.
    Oral,
    /// Any other single route, such as subcutaneous.
    Other,
    /// Several routes in one model.
    Mixed,
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Iv => "iv",
            Self::Oral => "oral",
            Self::Other => "other",
            Self::Mixed => "mixed",
        })
    }
}

/// How a dose reaches the central compartment. A lag is the parameter `tlag`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Absorption {
    /// Into a vein, all at once.
    Bolus,
    /// Into a vein, at a constant rate.
    Infusion,
    /// From a depot, at the rate `ka`.
    FirstOrder,
    /// From a depot, at a constant rate.
    ZeroOrder,
    /// Through a chain of transit compartments.
    Transit,
    /// By several processes, in parallel or in sequence.
    Combined,
}

/// A part of the paper's model that is recorded, but not represented.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Feature {
    /// What it is.
    pub kind: FeatureKind,
    /// Where the paper describes it.
    pub evidence: Evidence,
}

/// The features that a linear model of one to three compartments cannot represent.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FeatureKind {
    /// Michaelis–Menten or target-mediated elimination.
    SaturableElimination,
    /// Clearance that changes with time, as by auto-induction.
    TimeVaryingClearance,
    /// Clearance that matures with age, so that the tabled value is not the typical subject's.
    Maturation,
    /// Saturable binding to proteins or cells.
    NonlinearBinding,
    /// Enterohepatic recirculation.
    Recirculation,
    /// Absorption through transit compartments.
    TransitAbsorption,
    /// Parallel, sequential, saturable or dose-dependent absorption.
    ComplexAbsorption,
    /// Anything else; the evidence says what.
    Other,
}

impl FeatureKind {
    /// Whether it bears on distribution or elimination, and so on the half-life.
    pub fn affects_disposition(self) -> bool {
        !matches!(self, Self::TransitAbsorption | Self::ComplexAbsorption)
    }
}

impl fmt::Display for FeatureKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::SaturableElimination => "saturable elimination",
            Self::TimeVaryingClearance => "time-varying clearance",
            Self::Maturation => "maturation of clearance",
            Self::NonlinearBinding => "nonlinear binding",
            Self::Recirculation => "enterohepatic recirculation",
            Self::TransitAbsorption => "transit absorption",
            Self::ComplexAbsorption => "complex absorption",
            Self::Other => "a non-standard feature",
        })
    }
}
