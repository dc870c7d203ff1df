//! Named simplifications: doing without a part of the paper's model, on the record.

use pk_schemas::FeatureKind::{self, *};
use pk_schemas::{Absorption, CovariateEffect, Level, Parameter, ParameterKind, PkModel};

use super::SettingError;
use crate::column::{column, is_size, size_of};

type Removal = fn(&mut PkModel) -> Vec<Part>;

/// What `simplify=` takes, and how each is taken out.
const SIMPLIFICATIONS: [(&str, Removal); 13] = [
    ("absorption", first_order_absorption),
    ("body_size", remove_body_size),
    ("covariances", |model| remove_covariances(model, |_| true)),
    ("covariates", |model| remove_covariates(model, |name| !is_size(&column(name)))),
    ("iov", |model| remove_variability(model, |_, level| level == Level::Occasion)),
    ("maturation", |model| remove_feature(model, Maturation)),
    ("nonlinear_binding", |model| remove_feature(model, NonlinearBinding)),
    ("other", |model| remove_feature(model, Other)),
    ("recirculation", |model| remove_feature(model, Recirculation)),
    ("residual", |model| remove_residual(model, |_| true)),
    ("saturable_elimination", |model| remove_feature(model, SaturableElimination)),
    ("time_varying_clearance", |model| remove_feature(model, TimeVaryingClearance)),
    ("variability", |model| {
        [remove_variability(model, |_, _| true), remove_covariances(model, |_| true)].concat()
    }),
];

/// Something that was taken out of a model.
#[derive(Clone)]
pub(super) struct Part {
    pub words: String,
    /// If it is a covariate's effect: on what, and of what.
    pub effect: Option<(ParameterKind, String)>,
}

impl From<String> for Part {
    fn from(words: String) -> Self {
        Self { words, effect: None }
    }
}

/// Takes the named part out of the model, and says what went.
pub(super) fn simplify(model: &mut PkModel, name: &str) -> Result<Vec<Part>, SettingError> {
    let names = || SIMPLIFICATIONS.map(|(name, _)| name).join(", ");
    let found = SIMPLIFICATIONS.iter().find(|(known, _)| *known == name);
    found.map(|(_, remove)| remove(model)).ok_or_else(|| SettingError::NoSuchPart(names()))
}

/// A value per kg means nothing without a weight, so that scaling always stays.
fn remove_body_size(model: &mut PkModel) -> Vec<Part> {
    let scaling = |parameter: &Parameter| {
        let (kind, basis) = (parameter.kind(), parameter.per()?);
        let (column, size, _) = size_of(basis);
        let words = format!("the scaling of {kind} from {basis}");
        (size != 1.0).then(|| Part { words, effect: Some((kind, column.to_owned())) })
    };
    let mut gone: Vec<_> = model.parameters.iter().filter_map(scaling).collect();
    let reference = model.reference_weight.take().filter(|_| gone.is_empty());
    gone.extend(reference.map(|_| "scaling by weight".to_owned().into()));
    [gone, remove_covariates(model, |name| is_size(&column(name)))].concat()
}

/// The name by which `simplify=` takes a feature out.
pub(crate) fn simplification_name(feature: FeatureKind) -> &'static str {
    match feature {
        SaturableElimination => "saturable_elimination",
        TimeVaryingClearance => "time_varying_clearance",
        Maturation => "maturation",
        NonlinearBinding => "nonlinear_binding",
        Recirculation => "recirculation",
        TransitAbsorption | ComplexAbsorption => "absorption",
        Other => "other",
    }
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
        (_, Some(Absorption::Transit)) => Some(TransitAbsorption.to_string()),
        (_, Some(Absorption::Combined)) => Some(ComplexAbsorption.to_string()),
        (_, Some(Absorption::ZeroOrder)) => Some("zero-order absorption".to_owned()),
        _ => None,
    }
}

fn first_order_absorption(model: &mut PkModel) -> Vec<Part> {
    let Some(absorption) = unsupported_absorption(model) else { return Vec::new() };
    model.absorption = Some(Absorption::FirstOrder);
    let features = remove_features(model, |kind| !kind.affects_disposition());
    if features.is_empty() { vec![absorption.into()] } else { features }
}

/// Every feature that cannot be represented.
pub(super) fn remove_unsupported(model: &mut PkModel) -> Vec<Part> {
    [first_order_absorption(model), remove_features(model, |_| true)].concat()
}

fn remove_features(model: &mut PkModel, goes: impl Fn(FeatureKind) -> bool) -> Vec<Part> {
    let gone = model.unsupported.extract_if(.., |feature| goes(feature.kind));
    gone.map(|feature| feature.kind.to_string().into()).collect()
}

fn remove_feature(model: &mut PkModel, feature: FeatureKind) -> Vec<Part> {
    remove_features(model, |kind| kind == feature)
}

/// Every effect of some covariates, whether or not it is known what they act on.
fn remove_covariates(model: &mut PkModel, goes: impl Fn(&str) -> bool) -> Vec<Part> {
    [remove_unplaced(model, &goes), remove_effects(model, |_, name| goes(name))].concat()
}

pub(super) fn remove_unplaced(model: &mut PkModel, goes: impl Fn(&str) -> bool) -> Vec<Part> {
    let open = model.open_effects().filter(|effect| goes(&effect.covariate));
    let open = open.map(|effect| format!("the effect of {}", effect.covariate).into()).collect();
    model.unplaced_effects.retain(|effect| !goes(&effect.covariate));
    open
}

pub(super) fn remove_effects(
    model: &mut PkModel,
    goes: impl Fn(ParameterKind, &str) -> bool,
) -> Vec<Part> {
    let gone = model.covariates.extract_if(.., |effect| goes(effect.on, &effect.covariate));
    let part = |CovariateEffect { on, covariate, .. }| Part {
        words: format!("the effect of {covariate} on {on}"),
        effect: Some((on, covariate)),
    };
    gone.map(part).collect()
}

/// Whether a reviewer took out the effect of the covariate in this column.
pub(crate) fn does_without_effect(model: &PkModel, on: ParameterKind, of: &str) -> bool {
    let mut gone = model.simplifications.iter().filter_map(|gone| gone.effect.as_ref());
    gone.any(|(kind, covariate)| *kind == on && column(covariate) == of)
}

pub(super) fn remove_variability(
    model: &mut PkModel,
    goes: impl Fn(ParameterKind, Level) -> bool,
) -> Vec<Part> {
    let gone = model.variability.extract_if(.., |effect| goes(effect.on, effect.level));
    gone.map(|effect| format!("{} on {}", effect.level, effect.on).into()).collect()
}

pub(super) fn remove_covariances(
    model: &mut PkModel,
    goes: impl Fn([ParameterKind; 2]) -> bool,
) -> Vec<Part> {
    let gone = model.covariances.extract_if(.., |pair| goes(pair.between));
    gone.map(|pair| format!("the covariance of {} and {}", pair.between[0], pair.between[1]).into())
        .collect()
}

pub(super) fn remove_residual(
    model: &mut PkModel,
    goes: impl Fn(pk_schemas::ResidualKind) -> bool,
) -> Vec<Part> {
    let gone = model.residual.extract_if(.., |term| goes(term.kind));
    gone.map(|term| format!("the {} residual error", term.kind).into()).collect()
}
