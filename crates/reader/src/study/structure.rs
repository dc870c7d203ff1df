//! The kind of analysis, the number of compartments, and features that cannot be represented.

use std::ops::Range;

use pk_schemas::{Analysis, Evidence, Feature, FeatureKind, ParameterKind, PkModel};

use super::Study;
use crate::{
    entry::Role,
    measure::Measure,
    model::Set,
    paper::{Paper, Passage},
    terms::{Part, Topic},
    vocabulary::Matches,
};

const COMPARTMENTS: [Topic; 3] =
    [Topic::OneCompartment, Topic::TwoCompartments, Topic::ThreeCompartments];

// How much a mention of a number of compartments counts.
const IN_ABSTRACT: u32 = 4;
const IN_RESULTS: u32 = 2;
const ELSEWHERE: u32 = 1;
const TIMES_IF_CHOSEN: u32 = 3;

/// The number of compartments that the text favours, and the sentence that does so most.
pub(super) fn stated_compartments(paper: &Paper<'_>) -> Option<(u8, Evidence)> {
    let mut totals = [0; 3];
    let mut best: [Option<(u32, Passage<'_>, Range<usize>)>; 3] = Default::default();
    for passage in paper.own_passages() {
        for found in passage.topics().iter() {
            let Some(at) = COMPARTMENTS.iter().position(|&topic| topic == found.term) else {
                continue;
            };
            let around: Vec<_> = passage.sentence_topics(&found.span).collect();
            // "…fitted better than a one-compartment model", "one- and two-compartment models".
            let is_rejected = around.iter().any(|other| {
                (other.term == Topic::Rejected
                    && other.span.end <= found.span.start
                    && found.span.start - other.span.end < 20)
                    || other.term == Topic::Alternatives
                        && !around.iter().any(|other| other.term == Topic::Chosen)
            });
            let weight = match passage.part {
                _ if is_rejected => continue,
                Part::Abstract => IN_ABSTRACT,
                Part::Results => IN_RESULTS,
                _ => ELSEWHERE,
            };
            let weight = weight
                * if around.iter().any(|other| other.term == Topic::Chosen) {
                    TIMES_IF_CHOSEN
                } else {
                    1
                };
            totals[at] += weight;
            if best[at].as_ref().is_none_or(|(most, ..)| weight > *most) {
                best[at] = Some((weight, passage, found.span.clone()));
            }
        }
    }
    let at = (0..3).rev().max_by_key(|&at| totals[at])?;
    best[at].take().map(|(_, passage, span)| (at as u8 + 1, passage.evidence(&span)))
}

pub(super) fn describe(
    model: &mut PkModel,
    set: &Set,
    study: &Study<'_>,
    caption: &Matches<Topic>,
) {
    model.analysis = analysis(set, study, caption);
    if model.analysis == Some(Analysis::NonCompartmental) {
        return;
    }
    let has = |kinds: [ParameterKind; 2]| kinds.iter().any(|&kind| set.has(kind));
    let in_caption =
        COMPARTMENTS.iter().position(|&topic| caption.has(topic)).map(|at| at as u8 + 1);
    let stated = in_caption.or(study.compartments.as_ref().map(|(count, _)| *count));
    model.compartments = if has([ParameterKind::Q2, ParameterKind::Vp2]) {
        Some(3)
    } else if has([ParameterKind::Q, ParameterKind::Vp]) {
        Some(2)
    } else if set.of_metabolite {
        None
    } else if set.other(&[Measure::TransferRate]).is_some() {
        stated.or(Some(2))
    } else {
        // A table of a population fit lists all its parameters.
        stated.or((set.is_tabled() && model.analysis == Some(Analysis::Population)).then_some(1))
    };
    let agreeing =
        study.compartments.iter().filter(|(count, _)| Some(*count) == model.compartments);
    model.structure_evidence.extend(agreeing.map(|(_, evidence)| evidence.clone()));
    model.unsupported = features(set, study);
}

fn analysis(set: &Set, study: &Study<'_>, caption: &Matches<Topic>) -> Option<Analysis> {
    let is_population = set.has_random_effects() || caption.has(Topic::PopulationAnalysis);
    let is_central = set
        .get(ParameterKind::V)
        .is_some_and(|volume| volume.name.measure == Measure::CentralVolume);
    let has_micro_constants = set.has(ParameterKind::Q)
        || set.has(ParameterKind::Vp)
        || is_central
        || set.other(&[Measure::TransferRate]).is_some();
    let is_model_free = caption.has(Topic::NonCompartmental);
    let has_exposures =
        set.is_tabled() && set.other(&[Measure::Auc, Measure::Peak, Measure::PeakTime]).is_some();
    let names_compartments = study.compartments.is_some() || caption.has_any(&COMPARTMENTS);
    let paper_is_model_free = study.paper.mentions(Topic::NonCompartmental);
    let is_fitted = has_micro_constants
        || caption.has_any(&COMPARTMENTS)
        || (set.has(ParameterKind::Ka) && names_compartments);
    Some(match () {
        _ if set.has_random_effects() && !is_model_free => Analysis::Population,
        _ if is_model_free && !has_micro_constants => Analysis::NonCompartmental,
        _ if is_population => Analysis::Population,
        _ if !is_fitted
            && (has_exposures && (paper_is_model_free || !names_compartments)
                || paper_is_model_free && !names_compartments) =>
        {
            Analysis::NonCompartmental
        }
        _ if study.paper.is_about(Topic::PopulationAnalysis) => Analysis::Population,
        _ if is_fitted || names_compartments => Analysis::Compartmental,
        _ => return None,
    })
}

/// A feature is recorded if the set has a parameter of it, or the abstract affirms it.
fn features(set: &Set, study: &Study<'_>) -> Vec<Feature> {
    let in_abstract = |topic| study.affirms(topic, &[Part::Abstract]);
    let by_measure = |measure| set.other(&[measure]).map(|entry| entry.evidence.clone());
    let by_role = |kind| {
        set.others
            .iter()
            .find(|entry| entry.role == Role::Feature(kind))
            .map(|entry| entry.evidence.clone())
    };
    let has_several_rates = set.slots.iter().find(|slot| {
        slot.kind == ParameterKind::Ka
            && slot.rivals.iter().any(|rival| rival.name.index != slot.entry.name.index)
    });
    let mixed_order = by_measure(Measure::InputDuration).filter(|_| set.has(ParameterKind::Ka));
    let found = [
        (
            FeatureKind::SaturableElimination,
            by_measure(Measure::MaximumRate),
            Topic::SaturableElimination,
        ),
        (
            FeatureKind::TimeVaryingClearance,
            by_role(FeatureKind::TimeVaryingClearance),
            Topic::TimeVaryingClearance,
        ),
        (FeatureKind::Maturation, by_role(FeatureKind::Maturation), Topic::Maturation),
        (FeatureKind::NonlinearBinding, None, Topic::NonlinearBinding),
        (FeatureKind::Recirculation, None, Topic::Recirculation),
        (FeatureKind::TransitAbsorption, by_measure(Measure::Transit), Topic::TransitAbsorption),
        (
            FeatureKind::ComplexAbsorption,
            mixed_order.or(has_several_rates.map(|slot| slot.entry.evidence.clone())),
            Topic::ComplexAbsorption,
        ),
    ];
    let feature = |(kind, tabled, topic): (FeatureKind, Option<Evidence>, Topic)| {
        Some(Feature { kind, evidence: tabled.or_else(|| in_abstract(topic))? })
    };
    found.into_iter().filter_map(feature).collect()
}
