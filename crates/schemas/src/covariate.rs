//! How covariates, body weight among them, change the parameters.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Evidence, ParameterKind, Printed};

/// How a covariate changes a parameter.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CovariateEffect {
    /// The parameter that it changes.
    pub on: ParameterKind,
    /// The covariate as the paper names it: `WT`, `eGFR`.
    pub covariate: String,
    /// The shape of the relation.
    pub form: CovariateForm,
    /// θ in the form's equation.
    pub coefficient: Option<f64>,
    /// Whether the coefficient was held constant, as allometric exponents often are.
    #[serde(default)]
    pub fixed: bool,
    /// The covariate's value at which the parameter has its typical value.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reference: Option<Printed>,
    /// The equation as printed. It is text for people, and is never run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub equation: Option<String>,
    /// Where it is.
    pub evidence: Evidence,
}

/// As in `WT on CL: power form, coefficient 0.75, fixed, reference 70 kg`.
impl fmt::Display for CovariateEffect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let form = match self.form {
            CovariateForm::Power => "power",
            CovariateForm::Linear => "linear",
            CovariateForm::Exponential => "exponential",
            CovariateForm::Factor => "factor",
            CovariateForm::Unclear => "unclear",
        };
        write!(f, "{} on {}: {form} form", self.covariate, self.on)?;
        self.coefficient.iter().try_for_each(|theta| write!(f, ", coefficient {theta}"))?;
        if self.fixed {
            f.write_str(", fixed")?;
        }
        self.reference.iter().try_for_each(|reference| write!(f, ", reference {reference}"))
    }
}

/// The factor by which a covariate x, with coefficient θ, multiplies a typical value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CovariateForm {
    /// (x / reference)^θ.
    Power,
    /// 1 + θ · (x − reference); for a category, 1 + θ.
    Linear,
    /// exp(θ · (x − reference)); for a category, exp(θ).
    Exponential,
    /// θ, for subjects in a category.
    Factor,
    /// Another form, or the paper does not say.
    Unclear,
}

/// The body weight at which a weight-scaled model has its typical values.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ReferenceWeight {
    /// Null when the paper scales by weight but reports no reference. It is never assumed.
    pub kg: Option<f64>,
    /// Where the scaling is stated.
    pub evidence: Evidence,
}

/// A covariate effect in the model's table, of which it was not found what parameter it changes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct UnplacedEffect {
    /// The covariate as the paper names it, or else the row's label.
    pub covariate: String,
    /// Its coefficient.
    pub coefficient: f64,
    /// Where it is.
    pub evidence: Evidence,
}
