//! Do the parameters fit the structure, and can the structure be represented?

use pk_schemas::{Absorption, Analysis, Feature, Finding, ParameterKind, PkModel, Route};

use crate::half_life::needed_and_surplus;
use crate::{NoHalfLife, half_lives};

pub(super) fn check(model: &PkModel) -> Vec<Finding> {
    if model.analysis == Some(Analysis::NonCompartmental) {
        return vec![Finding::info(
            "These results are non-compartmental, so no half-life is derived from them.",
        )];
    }
    let lacking = lacking(model).into_iter().map(|kind| {
        Finding::warning(format!("The model needs {kind}, which was not found.")).about(kind)
    });
    lacking.chain(model.unsupported.iter().map(unsupported)).chain(no_half_life(model)).collect()
}

fn lacking(model: &PkModel) -> Vec<ParameterKind> {
    // Whatever its structure, a model has a clearance and a central volume.
    let structure = needed_and_surplus(model.compartments.unwrap_or(1));
    let mut needed = structure.map_or_else(Vec::new, |(needed, _)| needed.to_vec());
    let is_first_order = match model.absorption {
        Some(absorption) => absorption == Absorption::FirstOrder,
        None => model.route == Some(Route::Oral) && model.compartments.is_some(),
    };
    if is_first_order && model.unsupported.iter().all(|f| f.kind.affects_disposition()) {
        needed.push(ParameterKind::Ka);
    }
    needed.retain(|&kind| model.parameter(kind).is_none());
    needed
}

fn unsupported(feature: &Feature) -> Finding {
    let (kind, place) = (feature.kind, &feature.evidence.place);
    let fact = format!("The model has {kind} ({place}), which cannot be represented");
    if kind.affects_disposition() {
        Finding::warning(format!("{fact}. These values alone do not describe the drug."))
    } else {
        Finding::info(format!("{fact}. Clearances and volumes are not affected."))
    }
}

fn no_half_life(model: &PkModel) -> Option<Finding> {
    let reason = half_lives(model).err()?;
    let message = format!("No half-life is derived, because {reason}.");
    Some(match reason {
        NoHalfLife::Surplus(_) | NoHalfLife::UnsupportedStructure | NoHalfLife::PartlyApparent => {
            Finding::warning(message)
        }
        NoHalfLife::UnknownStructure if model.analysis.is_some() => Finding::warning(message),
        // The others are harmless, or have a warning of their own.
        _ => Finding::info(message),
    })
}
