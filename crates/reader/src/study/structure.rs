//! The kind of analysis, the number of compartments, and features that cannot be represented.

use std::ops::Range;

use pk_schemas::{Analysis, Evidence, Feature, FeatureKind, ParameterKind, PkModel};

use super::Study;
use crate::{
    entry::{Entry, Role},
    measure::Measure,
    model::{Set, Source},
    paper::{Paper, Passage},
    terms::{Part, TOPICS, Topic},
    vocabulary::{Match, Matches},
};

const COMPARTMENTS: [Topic; 3] =
    [Topic::OneCompartment, Topic::TwoCompartments, Topic::ThreeCompartments];

const FEATURES: [(FeatureKind, Topic); 7] = [
    (FeatureKind::SaturableElimination, Topic::SaturableElimination),
    (FeatureKind::TimeVaryingClearance, Topic::TimeVaryingClearance),
    (FeatureKind::Maturation, Topic::Maturation),
    (FeatureKind::NonlinearBinding, Topic::NonlinearBinding),
    (FeatureKind::Recirculation, Topic::Recirculation),
    (FeatureKind::TransitAbsorption, Topic::TransitAbsorption),
    (FeatureKind::ComplexAbsorption, Topic::ComplexAbsorption),
];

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
    let volume = set.get(ParameterKind::V).map(|volume| volume.name.measure);
    let has_compartments = set.has(ParameterKind::Q)
        || set.has(ParameterKind::Vp)
        || volume == Some(Measure::CentralVolume)
        || set.other(&[Measure::TransferRate]).is_some();
    let text_names_structure = study.compartments.is_some();
    let is_fitted = has_compartments
        || caption.has_any(&COMPARTMENTS)
        || (set.has(ParameterKind::Ka) && text_names_structure);

    // Any two of these show that no model was fitted.
    let is_whole_body =
        matches!(volume, Some(Measure::TerminalVolume | Measure::SteadyStateVolume));
    let exposures = [Measure::Auc, Measure::Peak, Measure::PeakTime];
    let signs_of_no_model = [
        set.is_tabled() && (set.other(&exposures).is_some() || is_whole_body),
        study.paper.mentions(Topic::NonCompartmental),
        !text_names_structure,
    ];
    if caption.has(Topic::NonCompartmental) && !has_compartments {
        Some(Analysis::NonCompartmental)
    } else if set.has_random_effects() || caption.has(Topic::PopulationAnalysis) {
        Some(Analysis::Population)
    } else if !is_fitted && signs_of_no_model.into_iter().filter(|&holds| holds).count() > 1 {
        Some(Analysis::NonCompartmental)
    } else if study.paper.is_about(Topic::PopulationAnalysis) {
        Some(Analysis::Population)
    } else {
        (is_fitted || text_names_structure).then_some(Analysis::Compartmental)
    }
}

/// A feature is recorded if the set has a parameter of it, or the text affirms it.
fn features(set: &Set, study: &Study<'_>) -> Vec<Feature> {
    let feature = |(kind, topic)| {
        // Results that speak of these have them in the model. The others are also explanations.
        let is_only_modelled = matches!(topic, Topic::Maturation | Topic::TransitAbsorption);
        let parts: &[Part] =
            if is_only_modelled { &[Part::Abstract, Part::Results] } else { &[Part::Abstract] };
        let tabled = parameter_of(kind, set).map(|entry| entry.evidence.clone());
        Some(Feature {
            kind,
            evidence: tabled
                .or_else(|| in_footnotes(study.paper, set, topic))
                .or_else(|| study.affirms(topic, parts))
                .or_else(|| in_sentence_of_model(study.paper, topic))?,
        })
    };
    FEATURES.into_iter().filter_map(feature).collect()
}

/// A change of clearance with time or age is often tabled as an Emax or a T50, which only a
/// footnote explains.
fn in_footnotes(paper: &Paper<'_>, set: &Set, feature: Topic) -> Option<Evidence> {
    let Source::Table(index) = set.source else { return None };
    set.other(&[Measure::Effect, Measure::Duration])?;
    let table = &paper.document.tables[index];
    let mut clauses = table.footnotes.iter().flat_map(|note| note.as_str().split(';'));
    let clause = clauses.find(|clause| TOPICS.find(clause).has(feature))?;
    Some(Evidence::new(clause.trim(), table.name(index)))
}

/// "A one-compartment model with Michaelis–Menten elimination described the data."
fn in_sentence_of_model(paper: &Paper<'_>, feature: Topic) -> Option<Evidence> {
    paper.own_passages().find_map(|passage| {
        let describes_model = |found: &&Match<Topic>| {
            let around: Vec<_> =
                passage.sentence_topics(&found.span).map(|other| other.term).collect();
            // The methods also list the models that were only tried.
            let is_settled = passage.part != Part::Methods || around.contains(&Topic::Chosen);
            let is_denied =
                around.contains(&Topic::Rejected) || around.contains(&Topic::Alternatives);
            around.iter().any(|topic| COMPARTMENTS.contains(topic)) && is_settled && !is_denied
        };
        let mut mentions = passage.topics().iter().filter(|found| found.term == feature);
        mentions.find(describes_model).map(|found| passage.evidence(&found.span))
    })
}

fn parameter_of(feature: FeatureKind, set: &Set) -> Option<&Entry> {
    match feature {
        FeatureKind::SaturableElimination => set.other(&[Measure::MaximumRate]),
        FeatureKind::TransitAbsorption => set.other(&[Measure::Transit]),
        // A zero-order input beside ka, or a ka1 and a ka2.
        FeatureKind::ComplexAbsorption => {
            let ka = set.slots.iter().find(|slot| slot.kind == ParameterKind::Ka)?;
            let second = ka.rivals.iter().find(|rival| rival.name.index != ka.entry.name.index);
            set.other(&[Measure::InputDuration]).or(second)
        }
        _ => set.others.iter().find(|entry| entry.role == Role::Feature(feature)),
    }
}
