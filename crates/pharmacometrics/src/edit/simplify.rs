//! Named simplifications: doing without a part of the paper's model, on the record.

use pk_schemas::{Absorption, Basis, FeatureKind, Level, ParameterKind, PkModel};

use super::SettingError;
use crate::column::{column, is_size, size_of};

const NAMES: &str = "absorption, body_size, covariances, covariates, iov, maturation, nonlinear_binding, other, \
    recirculation, residual, saturable_elimination, time_varying_clearance or variability";
const EFFECT_OF: &str = "the effect of ";

/// Takes the named part out of the model, and says what went.
pub(super) fn simplify(model: &mut PkModel, name: &str) -> Result<Vec<String>, SettingError> {
    Ok(match name {
        "absorption" | "transit_absorption" | "complex_absorption" => first_order_absorption(model),
        "body_size" => {
            // A value per kg means nothing without a weight, so that scaling always stays.
            let bases = model.parameters.iter().filter_map(|p| Some((p.kind(), p.per()?)));
            let at_a_size = bases.filter(|&(_, basis)| size_of(basis).1 != 1.0);
            let mut gone: Vec<_> = at_a_size.map(|(kind, basis)| scaling_of(kind, basis)).collect();
            let reference = model.reference_weight.take().filter(|_| gone.is_empty());
            gone.extend(reference.map(|_| "scaling by weight".to_owned()));
            [gone, remove_covariates(model, |name| is_size(&column(name)))].concat()
        }
        "covariates" => remove_covariates(model, |name| !is_size(&column(name))),
        "covariances" => remove_covariances(model, |_| true),
        "iov" => remove_variability(model, |_, level| level == Level::Occasion),
        "variability" => {
            [remove_variability(model, |_, _| true), remove_covariances(model, |_| true)].concat()
        }
        "residual" => remove_residual(model, |_| true),
        _ if NAMES.split([',', ' ']).any(|known| known == name) => {
            remove_features(model, |kind| simplification_name(kind) == name)
        }
        _ => return Err(SettingError::Value(NAMES)),
    })
}

/// The name by which `simplify=` takes a feature out.
pub(crate) fn simplification_name(feature: FeatureKind) -> &'static str {
    match feature {
        FeatureKind::SaturableElimination => "saturable_elimination",
        FeatureKind::TimeVaryingClearance => "time_varying_clearance",
        FeatureKind::Maturation => "maturation",
        FeatureKind::NonlinearBinding => "nonlinear_binding",
        FeatureKind::Recirculation => "recirculation",
        FeatureKind::TransitAbsorption | FeatureKind::ComplexAbsorption => "absorption",
        FeatureKind::Other => "other",
    }
}

/// How the record names the scaling of a value that is given for a reference size.
pub(crate) fn scaling_of(kind: ParameterKind, basis: Basis) -> String {
    format!("the scaling of {kind} from {basis}")
}

/// The model's absorption in words, unless it is first-order or there is none.
pub(crate) fn unsupported_absorption(model: &PkModel) -> Option<String> {
    let feature = model
        .unsupported
        .iter()
        .map(|feature| feature.kind)
        .find(|kind| !kind.affects_disposition());
    match (feature, model.absorption) {
        (Some(kind), _) => Some(kind.to_string()),
        (_, Some(Absorption::Transit)) => Some(FeatureKind::TransitAbsorption.to_string()),
        (_, Some(Absorption::Combined)) => Some(FeatureKind::ComplexAbsorption.to_string()),
        (_, Some(Absorption::ZeroOrder)) => Some("zero-order absorption".to_owned()),
        _ => None,
    }
}

fn first_order_absorption(model: &mut PkModel) -> Vec<String> {
    let Some(absorption) = unsupported_absorption(model) else { return Vec::new() };
    model.absorption = Some(Absorption::FirstOrder);
    let features = remove_features(model, |kind| !kind.affects_disposition());
    if features.is_empty() { vec![absorption] } else { features }
}

/// Every feature that cannot be represented.
pub(super) fn remove_unsupported(model: &mut PkModel) -> Vec<String> {
    [first_order_absorption(model), remove_features(model, |_| true)].concat()
}

fn remove_features(model: &mut PkModel, goes: impl Fn(FeatureKind) -> bool) -> Vec<String> {
    let gone = model.unsupported.extract_if(.., |feature| goes(feature.kind));
    gone.map(|feature| feature.kind.to_string()).collect()
}

/// Every effect of some covariates, whether or not it is known what they act on.
fn remove_covariates(model: &mut PkModel, goes: impl Fn(&str) -> bool) -> Vec<String> {
    let open = model.open_effects().filter(|effect| goes(&effect.covariate));
    let open = open.map(|effect| format!("{EFFECT_OF}{}", effect.covariate)).collect();
    model.unplaced_effects.retain(|effect| !goes(&effect.covariate));
    [open, remove_effects(model, |_, name| goes(name))].concat()
}

pub(super) fn remove_effects(
    model: &mut PkModel,
    goes: impl Fn(ParameterKind, &str) -> bool,
) -> Vec<String> {
    let gone = model.covariates.extract_if(.., |effect| goes(effect.on, &effect.covariate));
    gone.map(|effect| format!("{EFFECT_OF}{} on {}", effect.covariate, effect.on)).collect()
}

/// Whether a reviewer took out the effect of the covariate in this column.
pub(crate) fn does_without_effect(model: &PkModel, on: ParameterKind, of: &str) -> bool {
    let ending = format!(" on {on}");
    let gone = model.simplifications.iter().filter_map(|s| s.without.strip_prefix(EFFECT_OF));
    gone.filter_map(|effect| effect.strip_suffix(&ending)).any(|name| column(name) == of)
}

pub(super) fn remove_variability(
    model: &mut PkModel,
    goes: impl Fn(ParameterKind, Level) -> bool,
) -> Vec<String> {
    let gone = model.variability.extract_if(.., |effect| goes(effect.on, effect.level));
    gone.map(|effect| format!("{} on {}", effect.level, effect.on)).collect()
}

pub(super) fn remove_covariances(
    model: &mut PkModel,
    goes: impl Fn([ParameterKind; 2]) -> bool,
) -> Vec<String> {
    let gone = model.covariances.extract_if(.., |pair| goes(pair.between));
    gone.map(|pair| format!("the covariance of {} and {}", pair.between[0], pair.between[1]))
        .collect()
}

pub(super) fn remove_residual(
    model: &mut PkModel,
    goes: impl Fn(pk_schemas::ResidualKind) -> bool,
) -> Vec<String> {
    let gone = model.residual.extract_if(.., |term| goes(term.kind));
    gone.map(|term| format!("the {} residual error", term.kind)).collect()
}
