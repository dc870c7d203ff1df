//! The findings that come from reading. The numeric checks are in `pk_pharmacometrics`.

mod gaps;
mod missing;

use pk_documents::Table;
use pk_schemas::{Analysis, Finding, ParameterKind, PkModel};

use self::missing::{names_clearance, nothing_found, unread_tables};
use crate::{
    entry::Entry,
    measure::Measure,
    model::{Candidates, Set, Slot, Source, kind_of},
    paper::Paper,
    terms::{CUES, Cue, HEADS, Head, Part, TOPICS, Topic},
};

/// Sets whose scores differ by less than this are a close call.
const CLEAR_LEAD: f64 = 1.0;

/// The findings about the best model, whose parameters gain the rivals that the findings name.
pub(crate) fn raise(
    paper: &Paper<'_>,
    candidates: &Candidates,
    model: Option<&mut PkModel>,
) -> Vec<Finding> {
    let mut findings = unread_tables(paper, candidates.ranked.first());
    let (Some(model), Some(best)) = (model, candidates.ranked.first()) else {
        findings.extend(nothing_found(paper, candidates));
        return findings;
    };
    for slot in &best.slots {
        let about_slot = [
            unclear_print(slot),
            several_values(slot, best),
            against_abstract(slot, candidates, model),
        ];
        findings.extend(about_slot.into_iter().flatten().map(|finding| finding.about(slot.kind)));
    }
    findings.extend(gaps::gaps(paper, best, model));
    findings.extend(relative_bioavailability(best));
    findings.extend(fraction_under_percent(best));
    findings.extend(other_sets(best, candidates, model));
    findings.extend(weak_source(paper, best, model));
    findings
}

/// The characters of the value may not be what the page shows.
fn unclear_print(Slot { kind, entry, .. }: &Slot) -> Option<Finding> {
    let (written, place) = (&entry.written.0, &entry.evidence.place);
    let reason = match (entry.doubt, entry.other_reading) {
        (Some(doubt), _) => doubt.to_string(),
        (None, Some(other)) => {
            format!("`{written}` was read as {}, but may mean {other}", entry.printed.value)
        }
        (None, None) => format!("{} {}", entry.printed, entry.caveat?),
    };
    Some(Finding::warning(format!("Check {kind} against the page ({place}): {reason}.")))
}

/// The set gives the parameter more than once, as for two genotypes.
fn several_values(slot: &Slot, set: &Set) -> Option<Finding> {
    let Slot { kind, entry, rivals } = slot;
    let centre = |entry: &Entry| HEADS.find(&entry.label).first_of(&Head::CENTRES);
    // A median below the mean, or Vz beside Vss, is no rival claim to the same quantity.
    let is_other_statistic = |rival: &Entry| {
        set.is_tabled()
            && (centre(rival) != centre(entry)
                || rival.name.measure != entry.name.measure
                || !rival.has_fitting_unit())
    };
    let rival = rivals
        .iter()
        .find(|rival| entry.agrees_with(rival) == Some(false) && !is_other_statistic(rival))?;
    let message = format!(
        "{kind} is given more than once: {} ({}) was taken, and not {} ({}).",
        entry.printed, entry.label, rival.printed, rival.label
    );
    Some(Finding::warning(message))
}

/// The abstract gives another value. That is only noted if it seems to be another group's.
fn against_abstract(slot: &Slot, candidates: &Candidates, model: &mut PkModel) -> Option<Finding> {
    let best = &candidates.ranked[0];
    let is_same_kind = |entry: &&Entry| {
        let is_total_volume = entry.name.measure == Measure::Volume
            && entry.name.index.is_none()
            && best.has(ParameterKind::Vp);
        !entry.is_range && !is_total_volume && kind_of(best, &entry.name) == Some(slot.kind)
    };
    let in_abstract = candidates
        .stated
        .iter()
        .filter(|(part, _)| *part == Part::Abstract)
        .map(|(_, entry)| entry);
    let stated: Vec<_> = in_abstract.filter(is_same_kind).take(20).collect();
    if best.source == Source::Prose(Part::Abstract)
        || stated.iter().any(|entry| slot.entry.agrees_with(entry) == Some(true))
    {
        return None;
    }
    let is_by_group = stated.len() > 1 && best.has_random_effects();
    let differing =
        stated.into_iter().find(|entry| slot.entry.agrees_with(entry) == Some(false))?;
    model.parameter_mut(slot.kind)?.rivals.push(differing.as_rival("in the abstract"));
    let (theirs, ours) = (&differing.printed, &slot.entry.printed);
    let message = format!(
        "The abstract gives {theirs} for {}; {} gives {ours}.",
        slot.kind, slot.entry.evidence.place
    );
    let is_another_groups = candidates.ranked[1..].iter().any(|set| {
        set.source == best.source
            && set.get(slot.kind).is_some_and(|entry| entry.agrees_with(differing) == Some(true))
    });
    Some(if is_another_groups || is_by_group {
        Finding::info(message)
    } else {
        Finding::warning(message)
    })
}

/// Beside CL/F, an F with words of its own compares a product or a group with the others.
fn relative_bioavailability(best: &Set) -> Option<Finding> {
    let f = best.get(ParameterKind::F).filter(|f| !f.name.variant.is_empty())?;
    let is_apparent = best.get(ParameterKind::CL)?.name.over_f && best.has_random_effects();
    let message =
        format!("F ({}) seems to hold for one product or group only, and not for all.", f.label);
    is_apparent.then(|| Finding::warning(message).about(ParameterKind::F))
}

/// Programs estimate F as a fraction, and a table may still label it `F (%)`.
fn fraction_under_percent(best: &Set) -> Option<Finding> {
    let f = &best.get(ParameterKind::F)?.printed;
    let is_fitted = best.has_random_effects() || best.has_standard_errors();
    let message = format!("F is printed as {f}, but may be the fraction {}.", f.value);
    (is_fitted && f.value < 1.0 && f.unit.as_deref() == Some("%"))
        .then(|| Finding::warning(message).about(ParameterKind::F))
}

/// Groups of one study are equally right, and the reviewer picks one. Rival fits are not.
fn other_sets(best: &Set, candidates: &Candidates, model: &mut PkModel) -> Option<Finding> {
    let second = candidates.ranked.get(1)?;
    let differs = |set: &Set| {
        best.slots
            .iter()
            .any(|slot| set.get(slot.kind).is_some_and(|entry| entry.printed != slot.entry.printed))
    };
    let are_both_fits = best.is_named_as_a_fit() && second.is_named_as_a_fit();
    let are_rival_fits = model.analysis != Some(Analysis::NonCompartmental)
        && (second.source != best.source || are_both_fits);
    if best.score - second.score < CLEAR_LEAD && are_rival_fits && differs(second) {
        for parameter in &mut model.parameters {
            parameter.rivals.extend(
                second
                    .get(parameter.kind())
                    .map(|entry| entry.as_rival(&format!("in {}", second.label()))),
            );
        }
        return Some(Finding::warning(format!(
            "It is a close call which set is the final model: \"{}\" was taken, and not \"{}\".",
            best.label(),
            second.label()
        )));
    }
    let count = candidates.ranked.len() + candidates.left_out;
    let offered = if candidates.left_out > 0 {
        format!(", of which {} are offered", candidates.ranked.len())
    } else {
        String::new()
    };
    Some(Finding::info(format!(
        "The paper has {count} sets of parameters{offered}. The first is \"{}\".",
        best.label()
    )))
}

/// The best set may still not be the one that the paper is about.
fn weak_source(paper: &Paper<'_>, best: &Set, model: &PkModel) -> Option<Finding> {
    let is_whole = best.has(ParameterKind::CL) && best.has(ParameterKind::V);
    let may_be_tabled = |table: &Table| !is_whole || names_clearance(table);
    let caption = model.parameters[0].evidence.caption.as_deref().unwrap_or_default();
    let is_final = |text: &str| HEADS.find(text).has(Head::Final);
    let is_under_base = best.has_random_effects()
        && TOPICS.find(caption).has(Topic::Preliminary)
        && !is_final(caption);
    let is_preliminary =
        (best.head_words.has(Head::Preliminary) || is_under_base) && !is_final(&best.label());
    let is_own_fit = best.has_standard_errors() || best.head_words.has(Head::Own);
    let may_be_cited = (CUES.find(caption).has(Cue::Cited) && !is_own_fit)
        || (best.source == Source::Prose(Part::Methods) && paper.has_part(Part::Results));
    let may_be_simulated = paper.title_topics.has(Topic::NotMeasured)
        && (model.analysis != Some(Analysis::Population)
            || (TOPICS.find(caption).has(Topic::NotMeasured) && !is_own_fit));
    let doubt = if best.of_metabolite {
        "seem to be a metabolite's"
    } else if best.is_resampled() {
        "come from resampling, and may not be the point estimates"
    } else if is_preliminary {
        "seem to be of a preliminary model"
    } else if may_be_cited || may_be_simulated {
        "may be inputs or predictions, and not this study's estimates"
    } else if !best.is_tabled() && paper.document.tables.iter().any(may_be_tabled) {
        "come from the text, since no table of them was recognised"
    } else if model.analysis == Some(Analysis::NonCompartmental)
        && paper.is_about(Topic::PopulationAnalysis)
    {
        "are non-compartmental, though the paper speaks of a population model"
    } else {
        return None;
    };
    Some(Finding::warning(format!("The values in \"{}\" {doubt}.", best.label())))
}
