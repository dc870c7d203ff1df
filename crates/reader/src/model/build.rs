//! Makes a model of a set, with what the text says of its study.

use pk_schemas::{
    Analysis, Evidence, Parameter, ParameterKind, PkModel, Position, Reported, ReportedKind, Rival,
    Statistic,
};

use super::{Candidates, Set, Slot, random};
use crate::{
    entry::{Entry, Role},
    measure::Measure,
    study::Study,
};

pub(crate) fn build(set: &Set, candidates: &Candidates, study: &Study<'_>) -> PkModel {
    let mut model = PkModel { label: set.label(), ..PkModel::default() };
    model.parameters =
        set.slots.iter().map(|slot| parameter(slot, set, candidates, study)).collect();
    random::add(&mut model, set);
    model.reported = reported(set, candidates);
    study.describe(&mut model, set);
    let is_fit = model.analysis == Some(Analysis::Population);
    model.unplaced_effects = model.open_effects().filter(|_| is_fit).cloned().collect();
    if is_fit {
        if model.variability.is_empty() {
            random::add_subjects_cv(&mut model, set);
        } else {
            model
                .parameters
                .iter_mut()
                .for_each(|parameter| parameter.statistic = Some(Statistic::Typical));
        }
    }
    model
}

fn parameter(slot: &Slot, set: &Set, candidates: &Candidates, study: &Study<'_>) -> Parameter {
    let entry = &slot.entry;
    let mut parameter =
        Parameter::new(slot.kind, entry.printed.clone(), with_notes(&entry.evidence, study));
    parameter.label = entry.label.clone();
    parameter.estimation = entry.estimation;
    parameter.statistic = entry.statistic;
    parameter.rse_percent = entry.precision.rse_percent;
    parameter.interval = entry.precision.interval.clone();
    parameter.rivals =
        slot.rivals.iter().map(|rival| rival.as_rival("also given for this parameter")).collect();
    if let Some(resampled) = resampled_twin(slot.kind, set, candidates) {
        parameter.rivals.extend(
            (resampled.printed != entry.printed).then(|| resampled.as_rival("from resampling")),
        );
        let interval = resampled.precision.interval.clone().map(|interval| pk_schemas::Interval {
            method: Some("resampling".to_owned()),
            ..interval
        });
        parameter.interval = parameter.interval.or(interval);
    }
    parameter
}

/// The bootstrap's value for the same row, if no other model's column stands between them.
fn resampled_twin<'a>(
    kind: ParameterKind,
    set: &'a Set,
    candidates: &'a Candidates,
) -> Option<&'a Entry> {
    let cell = |entry: &Entry| match entry.evidence.position {
        Some(Position::Cell { table, row, column }) => Some(((table, row), column)),
        _ => None,
    };
    let (row, column) = cell(set.get(kind)?)?;
    let on_the_right = candidates.ranked.iter().chain(&candidates.resampled).filter_map(|other| {
        let entry = other.get(kind)?;
        let (other_row, other_column) = cell(entry)?;
        (other_row == row && other_column > column).then_some((other_column, other, entry))
    });
    let (_, nearest, entry) = on_the_right.min_by_key(|(column, ..)| *column)?;
    nearest.is_resampled().then_some(entry)
}

/// A cell is judged with its table's caption and footnotes.
fn with_notes(evidence: &Evidence, study: &Study<'_>) -> Evidence {
    let mut evidence = evidence.clone();
    if let Some(Position::Cell { table, .. }) = evidence.position {
        let table = &study.paper.document.tables[table];
        evidence.caption = (!table.caption.is_empty()).then(|| table.caption.to_string());
        evidence.footnotes = table.footnotes.iter().map(ToString::to_string).collect();
    }
    evidence
}

/// The half-lives, AUCs and peaks of the same column, or of the text if the paper has one set.
fn reported(set: &Set, candidates: &Candidates) -> Vec<Reported> {
    const MOST_REPORTED: usize = 12;
    let is_only_set = candidates.ranked.iter().all(|other| {
        std::ptr::eq(other, set) || other.head_words.has(crate::terms::Head::Preliminary)
    });
    let stated = candidates.stated.iter().map(|(_, entry)| entry).filter(|_| is_only_set);
    let tabled = set.others.iter().filter(|_| set.is_tabled());
    let reported = tabled.chain(stated).filter_map(|entry| {
        let is_whole = ["∞", "inf"].iter().any(|limit| entry.label.to_lowercase().contains(limit))
            || !entry.label.contains(|c: char| c.is_ascii_digit()) && !entry.label.contains("last");
        let kind = match entry.name.measure {
            Measure::HalfLife => ReportedKind::HalfLife,
            Measure::Auc if is_whole => ReportedKind::Auc,
            Measure::Auc => ReportedKind::PartialAuc,
            Measure::Peak => ReportedKind::Cmax,
            _ => return None,
        };
        let is_usable = entry.role == Role::Typical
            && entry.has_fitting_unit()
            && !entry.is_range
            && !entry.name.of_metabolite;
        is_usable.then(|| Reported::new(kind, entry.printed.clone(), entry.evidence.clone()))
    });
    reported.take(MOST_REPORTED).collect()
}

impl Entry {
    pub fn as_rival(&self, note: &str) -> Rival {
        Rival {
            printed: self.printed.clone(),
            evidence: self.evidence.clone(),
            note: note.to_owned(),
        }
    }
}
