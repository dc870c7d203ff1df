//! The form that a language model fills in. It reads these doc comments as its instructions.
//!
//! Values are text, exactly as printed: the model copies, and code converts. The limits on lists
//! stop a small model from repeating itself for ever.

use pk_schemas::{
    Absorption, Analysis, CovariateForm, CvFormula, FeatureKind, Level, ParameterKind,
    ReportedKind, ResidualKind, Route, Scale, Statistic,
};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

/// The PK models that a paper reports.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Answer {
    /// The drug's name as printed.
    pub drug: String,
    /// Each whole set of parameters, the final model of the parent drug first.
    #[schemars(length(max = 4))]
    pub models: Vec<ModelClaim>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct ModelClaim {
    /// The typical values.
    #[schemars(length(max = 9))]
    pub parameters: Vec<ParameterClaim>,
    /// The paper's own words for this set, such as a column head.
    pub label: String,
    /// The substance measured, as printed.
    pub analyte: String,
    /// What it was measured in, as printed.
    pub matrix: String,
    pub analysis: Option<Analysis>,
    /// The number of disposition compartments.
    pub compartments: Option<u8>,
    pub route: Option<Route>,
    pub absorption: Option<Absorption>,
    /// Features of this model, not of models that were tried and rejected.
    #[schemars(length(max = 4))]
    pub unsupported: Vec<FeatureKind>,
    #[schemars(length(max = 12))]
    pub variability: Vec<VariabilityClaim>,
    #[schemars(length(max = 6))]
    pub covariances: Vec<CovarianceClaim>,
    #[schemars(length(max = 4))]
    pub residual: Vec<ResidualClaim>,
    /// Only if the paper prints its formula for CV%.
    pub cv_formula: Option<CvFormula>,
    #[schemars(length(max = 12))]
    pub covariates: Vec<CovariateClaim>,
    /// The body weight to which parameters are scaled, if the paper states one.
    pub reference_weight: Option<Cited>,
    /// The dose, half-life, AUC and Cmax that the paper gives for this drug and group.
    #[schemars(length(max = 6))]
    pub reported: Vec<ReportedClaim>,
    pub population: Option<PopulationClaim>,
}

// One number and its unit as printed, with the paragraph or row. It is repeated all over the
// schema, so the prompt explains it once instead.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Cited {
    pub value: String,
    pub unit: String,
    pub place: String,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct ParameterClaim {
    pub kind: ParameterKind,
    pub printed: Cited,
    /// Whether it is divided by an unknown bioavailability, as CL/F is.
    pub apparent: bool,
    /// Whether it was fixed, not estimated.
    pub fixed: bool,
    pub statistic: Option<Statistic>,
    /// Its relative standard error in percent, as printed.
    pub rse_percent: Option<f64>,
    /// Its confidence interval, as printed.
    pub interval: Option<IntervalClaim>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct IntervalClaim {
    pub low: f64,
    pub high: f64,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct VariabilityClaim {
    #[schemars(schema_with = "parameter_name")]
    pub on: ParameterKind,
    pub level: Level,
    pub printed: Cited,
    pub scale: Scale,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct CovarianceClaim {
    #[schemars(schema_with = "parameter_name")]
    pub first: ParameterKind,
    #[schemars(schema_with = "parameter_name")]
    pub second: ParameterKind,
    pub printed: Cited,
    pub scale: Scale,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct ResidualClaim {
    pub kind: ResidualKind,
    pub printed: Cited,
    pub scale: Scale,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct CovariateClaim {
    #[schemars(schema_with = "parameter_name")]
    pub on: ParameterKind,
    /// Its name as printed.
    pub covariate: String,
    pub form: CovariateForm,
    pub coefficient: Cited,
    /// The covariate's reference value, if the paper states one.
    pub reference: Option<Cited>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct ReportedClaim {
    pub kind: ReportedKind,
    pub printed: Cited,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct PopulationClaim {
    /// In the singular, such as human or goat.
    pub species: String,
    /// A few of the paper's own words, such as "healthy adults".
    pub description: String,
    /// The number of subjects.
    pub subjects: Option<Cited>,
}

/// The parameters' names without their descriptions, which a model need read only once.
fn parameter_name(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": "string", "enum": ParameterKind::ALL})
}
