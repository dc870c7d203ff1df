//! Who gets the dose: the covariates of the typical subject, and random subjects around them.

use std::collections::BTreeMap;
use std::f64::consts::TAU;

use pk_schemas::{ParameterKind, PkModel};

use super::SimulationError::{self, Invalid, NeedsSize};
use super::{Dose, Parameters};
use crate::column::{is_size, size_of};
use crate::linear::{Shape, dot};
use crate::{LinearModel, WEIGHT, column};

/// The values that a scenario gives, by column.
pub(super) struct Covariates(BTreeMap<String, f64>);

impl Covariates {
    pub fn new(given: &[(String, f64)]) -> Result<Self, SimulationError> {
        let mut values = BTreeMap::new();
        for (name, value) in given {
            let name = column(name);
            if !value.is_finite() || (is_size(&name) && *value <= 0.0) {
                return Err(Invalid(format!("{name} cannot be {value}")));
            }
            if values.insert(name.clone(), *value).is_some() {
                return Err(Invalid(format!("{name} is given twice")));
            }
        }
        Ok(Self(values))
    }

    /// Whether the curve depends on this covariate's effects. At the reference it does not.
    pub fn departs_from_reference(&self, column: &str, paper: &PkModel) -> bool {
        let reference = paper
            .reference_weight
            .as_ref()
            .and_then(|weight| weight.kg)
            .filter(|_| column == WEIGHT);
        self.0.get(column).is_some_and(|&value| Some(value) != reference)
    }

    /// Whether a body size is given that nothing uses. An effect that was not read may be its own.
    pub fn has_idle_size(&self, paper: &PkModel, dose: Option<&Dose>) -> bool {
        let bases = paper.parameters.iter().map(|p| p.per()).chain(dose.map(|dose| dose.per));
        let sizes = bases.flatten().map(|basis| size_of(basis).0.to_owned());
        let used: Vec<_> =
            paper.covariates.iter().map(|e| column(&e.covariate)).chain(sizes).collect();
        self.0.keys().any(|name| is_size(name) && !used.contains(name))
    }

    /// The amount that this subject gets.
    pub fn amount(&self, dose: &Dose) -> Result<f64, SimulationError> {
        let Some((column, size, exponent)) = dose.per.map(size_of) else { return Ok(dose.amount) };
        let own = self.0.get(column).ok_or_else(|| NeedsSize(column.to_owned()))?;
        Ok(dose.amount * (own / size).powf(exponent))
    }

    /// The parameters of a subject with these covariates and no random effects.
    pub fn apply(
        &self,
        model: &LinearModel,
        dose: &Dose,
        notes: &mut Vec<String>,
    ) -> Result<Parameters, SimulationError> {
        let columns = model.columns();
        for (name, &value) in &self.0 {
            notes.push(match columns.contains(&&**name) {
                true => given_note(name, value),
                false if dose.per.is_some_and(|per| size_of(per).0 == name) => {
                    format!("{name} is {value}, which sets the dose. No other effect of it is in this curve.")
                }
                false if is_size(name) => {
                    format!("{name} is {value}, but no effect of it is in this curve. Check whether the paper has one.")
                }
                false if columns.is_empty() => {
                    return Err(Invalid(format!(
                        "the model has no covariates, so {name} cannot be set"
                    )));
                }
                false => {
                    return Err(Invalid(format!(
                        "the model has no covariate {name}; it has {}",
                        columns.join(", ")
                    )));
                }
            });
        }
        let mut parameters = Parameters::default();
        parameters[ParameterKind::F as usize] = 1.0;
        model
            .typical
            .iter()
            .for_each(|typical| parameters[typical.kind as usize] = typical.value.number);
        for (on, effect) in model.effects() {
            let name = &effect.column;
            let Some(&value) = self.0.get(name) else {
                if !effect.has_reference_subject {
                    return Err(NeedsSize(name.clone()));
                }
                let note = format!("{name} is at the paper's reference, {}.", effect.reference);
                notes.extend(Some(note).filter(|note| !notes.contains(note)));
                continue;
            };
            if effect.shape == Shape::Factor && value != 0.0 && value != 1.0 {
                return Err(Invalid(format!("{name} is a category, so it must be 0 or 1")));
            }
            let factor = effect.factor(value);
            if !(factor.is_normal() && factor > 0.0) {
                return Err(Invalid(format!(
                    "with {name} at {value}, {on} is not a positive number"
                )));
            }
            parameters[on as usize] *= factor;
        }
        Ok(parameters)
    }
}

pub(super) fn given_note(column: &str, value: f64) -> String {
    format!("{column} is {value}.")
}

/// Subjects without end. The same seed gives the same ones, however many are taken.
pub(super) fn draw(
    model: &LinearModel,
    typical: Parameters,
    seed: u64,
) -> Result<impl Iterator<Item = Parameters>, SimulationError> {
    let blocks: Vec<_> =
        model.blocks.iter().filter_map(|block| Some((&block.on, block.cholesky()?))).collect();
    if blocks.is_empty() {
        return Err(Invalid(
            "the model has no variability between subjects, so all would be the same".into(),
        ));
    }
    let mut random = fastrand::Rng::with_seed(seed);
    // Box and Muller's transform.
    let mut normal = move || (-2.0 * (1.0 - random.f64()).ln()).sqrt() * (TAU * random.f64()).cos();
    Ok(std::iter::repeat_with(move || {
        let mut subject = typical;
        for (kinds, lower) in &blocks {
            let mut independent = Parameters::default();
            for (index, (&kind, row)) in kinds.iter().zip(lower).enumerate() {
                independent[index] = normal();
                subject[kind as usize] *= dot(row, &independent).exp();
            }
        }
        subject
    }))
}
