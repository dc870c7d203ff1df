//! Ties the variability, residual error and covariate effects of a set to its parameters.

use pk_schemas::{
    Covariance, CovariateEffect, Estimation, Level, ParameterKind, PkModel, Residual, ResidualKind,
    Scale, Spread, UnplacedEffect, Variability,
};

use super::Set;
use crate::{
    entry::{Entry, Role},
    measure::{Measure, Name},
    terms::{MATRICES, QUALIFIERS, Qualifier},
};

pub(super) fn add(model: &mut PkModel, set: &Set) {
    for entry in &set.others {
        let spread = |scale| Spread::new(entry.printed.value, scale);
        let evidence = entry.evidence.clone();
        match (&entry.role, parameter_of(set, entry)) {
            (&Role::Variability(level, scale), Some(on))
                if model.variability.iter().all(|other| (other.on, other.level) != (on, level)) =>
            {
                let (printed, shrinkage_percent) =
                    (spread(scale), entry.precision.shrinkage_percent);
                model.variability.push(Variability {
                    on,
                    level,
                    printed,
                    shrinkage_percent,
                    evidence,
                });
            }
            (Role::Covariance(partner, scale), Some(first)) => {
                let pair = kind_of(set, partner).filter(|&second| second != first);
                model.covariances.extend(pair.map(|second| Covariance {
                    between: [first, second],
                    printed: spread(*scale),
                    evidence,
                }));
            }
            // A sigma fixed at 1 only lets the thetas beside it be the errors.
            (Role::Residual(..), _)
                if entry.estimation == Estimation::Fixed
                    && entry.printed.value == 1.0
                    && entry.printed.unit.is_none() => {}
            (&Role::Residual(kind, scale), _) if !is_of_another_matrix(entry, set) => {
                // A second error of one kind is for another analyte, matrix or study.
                let residual = residual(entry, kind, scale);
                // But a bare `σ1` and `σ2` may be the two parts of one error.
                let may_be_part = residual.kind == ResidualKind::Unclear
                    && entry.name.variant.is_empty()
                    && model.residual.len() == 1;
                if may_be_part || model.residual.iter().all(|other| other.kind != residual.kind) {
                    model.residual.push(residual);
                }
            }
            (&Role::Effect(form), Some(on)) => model.covariates.push(CovariateEffect {
                on,
                covariate: covariate(entry),
                form,
                coefficient: Some(entry.printed.value),
                fixed: entry.estimation == Estimation::Fixed,
                reference: None,
                equation: None,
                evidence,
            }),
            (Role::Effect(_), None) if entry.name.measure == Measure::Nothing => {
                let (covariate, coefficient) = (covariate(entry), entry.printed.value);
                model.unplaced_effects.push(UnplacedEffect { covariate, coefficient, evidence });
            }
            _ => {}
        }
    }
}

fn is_of_another_matrix(error: &Entry, set: &Set) -> bool {
    let names_one = |text: &str| QUALIFIERS.find(text).has(Qualifier::OtherMatrix);
    let is_shared = !MATRICES.find(&error.label).is_empty();
    // The variant has the words of a subscript apart, which the printed label runs together.
    names_one(&format!("{} {}", error.label, error.name.variant.to_uppercase()))
        && !is_shared
        && !names_one(&set.heads.join(" | "))
}

/// The words of an effect's label that name the covariate, in the label's own spelling.
fn covariate(effect: &Entry) -> String {
    // The m is what is left of a unit such as m⁻².
    let (label, variant) = (&effect.label, effect.name.variant.trim_end_matches(" m"));
    let lower = label.to_ascii_lowercase();
    let spellings = [variant.to_owned(), variant.replace(' ', "")];
    let in_label =
        spellings.iter().find_map(|words| Some(&label[lower.rfind(words)?..][..words.len()]));
    if variant.is_empty() { label } else { in_label.unwrap_or(variant) }.to_owned()
}

/// Non-parametric programs print the mean of each parameter with the CV of the subjects.
pub(super) fn add_subjects_cv(model: &mut PkModel, set: &Set) {
    for slot in set.slots.iter().filter(|slot| slot.entry.statistic.is_some()) {
        model.variability.extend(slot.entry.precision.cv_percent.map(|cv| Variability {
            on: slot.kind,
            level: Level::Subject,
            printed: Spread::new(cv, Scale::CvPercent),
            shrinkage_percent: None,
            evidence: slot.entry.evidence.clone(),
        }));
    }
}

/// An error that does not say its kind is proportional if it is a percentage, and additive if it
/// is a concentration.
fn residual(entry: &Entry, kind: ResidualKind, scale: Scale) -> Residual {
    let unit = entry.printed.unit.clone().filter(|unit| unit != "%");
    let kind = match kind {
        ResidualKind::Unclear if unit.is_some() => ResidualKind::Additive,
        ResidualKind::Unclear if scale == Scale::CvPercent => ResidualKind::Proportional,
        stated => stated,
    };
    let scale = if unit.is_some() && scale == Scale::CvPercent { Scale::Unclear } else { scale };
    Residual {
        kind,
        printed: Spread { value: entry.printed.value, scale, unit },
        evidence: entry.evidence.clone(),
    }
}

/// The parameter that an entry is about: that of its own row, or else the one that it names.
pub(crate) fn parameter_of(set: &Set, entry: &Entry) -> Option<ParameterKind> {
    let on_its_row = set.slots.iter().find(|slot| slot.entry.label == entry.label);
    on_its_row.map(|slot| slot.kind).or_else(|| kind_of(set, &entry.name))
}

/// The parameter that a name refers to, by the set's own numbering.
pub(crate) fn kind_of(set: &Set, name: &Name) -> Option<ParameterKind> {
    let akin = || set.slots.iter().filter(|slot| slot.entry.name.measure.is_akin(name.measure));
    let is_same = |other: &Name| (other.measure, other.index) == (name.measure, name.index);
    let slot = akin().find(|slot| is_same(&slot.entry.name));
    let slot = slot.or_else(|| {
        akin().find(|slot| name.index.is_some() && slot.entry.name.index == name.index)
    });
    let by_meaning = match name.measure {
        _ if name.index.is_some_and(|index| index > 1) && name.measure.is_volume() => None,
        Measure::Clearance => Some(ParameterKind::CL),
        Measure::Flow => Some(ParameterKind::Q),
        Measure::PeripheralVolume => Some(ParameterKind::Vp),
        Measure::Volume | Measure::CentralVolume => Some(ParameterKind::V),
        Measure::AbsorptionRate => Some(ParameterKind::Ka),
        Measure::Lag => Some(ParameterKind::Tlag),
        Measure::Bioavailability => Some(ParameterKind::F),
        _ => None,
    };
    slot.map(|slot| slot.kind).or(by_meaning).filter(|_| set.of_metabolite || !name.of_metabolite)
}
