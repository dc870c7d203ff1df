//! Settings of covariate effects, such as `CL.WT=power 0.75 at 70`.

use pk_schemas::{
    CovariateEffect, CovariateForm, Dimension, Evidence, ParameterKind, PkModel, Printed,
};

use super::SettingError;
use super::setting::leading_number;
use super::simplify::{Part, remove_effects};
use crate::column::{WEIGHT, column};

const FORMS: &str = "power, linear or exponential with a coefficient and a reference, as in `power 0.75 at 70`; \
    `factor 1.3` for a category; or `none`. It may end in `fixed`";
const ALLOMETRY: &str = "the exponents of clearances and of volumes, and the reference weight in kg, as in `0.75 1 at 70`";

/// A relation as a reviewer states it.
#[derive(Clone, Copy)]
pub(super) struct Relation {
    form: CovariateForm,
    coefficient: f64,
    reference: Option<f64>,
    fixed: bool,
}

impl Relation {
    /// Takes the text in lower case.
    pub fn parse(text: &str) -> Result<Self, SettingError> {
        let (text, fixed) = text.strip_suffix(" fixed").map_or((text, false), |rest| (rest, true));
        let (form, coefficient, reference) = match text.split_whitespace().collect::<Vec<_>>()[..] {
            ["power", theta, "at", reference] => (CovariateForm::Power, theta, Some(reference)),
            ["linear", theta, "at", reference] => (CovariateForm::Linear, theta, Some(reference)),
            ["exponential", theta, "at", reference] => {
                (CovariateForm::Exponential, theta, Some(reference))
            }
            ["factor", theta] => (CovariateForm::Factor, theta, None),
            _ => return Err(SettingError::Value(FORMS)),
        };
        let reference = reference.map(|text| whole_number(text, FORMS)).transpose()?;
        Ok(Self { form, coefficient: whole_number(coefficient, FORMS)?, reference, fixed })
    }

    pub fn is_that_of(self, effect: &CovariateEffect) -> bool {
        (effect.form, effect.coefficient) == (self.form, Some(self.coefficient))
    }

    /// The fixed powers of weight for clearances and for volumes.
    pub fn parse_allometry(text: &str) -> Result<[Self; 2], SettingError> {
        let ([flows, volumes, "at", kg] | [flows, volumes, "at", kg, "kg"]) =
            text.split_whitespace().collect::<Vec<_>>()[..]
        else {
            return Err(SettingError::Value(ALLOMETRY));
        };
        let reference = Some(whole_number(kg, ALLOMETRY)?);
        let power = |exponent| {
            whole_number(exponent, ALLOMETRY).map(|coefficient| Self {
                form: CovariateForm::Power,
                coefficient,
                reference,
                fixed: true,
            })
        };
        Ok([power(flows)?, power(volumes)?])
    }
}

fn whole_number(text: &str, expected: &'static str) -> Result<f64, SettingError> {
    match leading_number(text, expected)? {
        (number, "") => Ok(number),
        _ => Err(SettingError::Value(expected)),
    }
}

/// Takes an effect out, and says what went. The covariate may be named by its column.
pub(super) fn remove(model: &mut PkModel, on: ParameterKind, covariate: &str) -> Vec<Part> {
    remove_effects(model, |kind, name| kind == on && column(name) == column(covariate))
}

pub(super) fn set(
    model: &mut PkModel,
    on: ParameterKind,
    covariate: &str,
    relation: Relation,
    evidence: Evidence,
) {
    // The paper's own name says more than a column's.
    let known =
        model.covariates.iter().find(|effect| column(&effect.covariate) == column(covariate));
    let covariate = known.map_or(covariate, |effect| &effect.covariate).to_owned();
    remove(model, on, &covariate);
    let Relation { form, coefficient, reference, fixed } = relation;
    let reference = reference.map(|value| Printed::new(value, ""));
    model.covariates.push(CovariateEffect {
        on,
        covariate,
        form,
        coefficient: Some(coefficient),
        fixed,
        reference,
        equation: None,
        evidence,
    });
}

pub(super) fn set_allometry(
    model: &mut PkModel,
    [flows, volumes]: [Relation; 2],
    evidence: &Evidence,
) {
    let kinds: Vec<_> =
        model.parameters.iter().map(|p| p.kind()).filter(|kind| kind.is_disposition()).collect();
    for kind in kinds {
        let relation = if kind.dimension() == Dimension::Flow { flows } else { volumes };
        set(model, kind, WEIGHT, relation, evidence.clone());
    }
    model.reference_weight =
        Some(pk_schemas::ReferenceWeight { kg: flows.reference, evidence: evidence.clone() });
}
