//! Findings about what may have been missed.

use pk_documents::{DoubtKind, Table};
use pk_schemas::{Finding, ParameterKind};

use crate::{
    measure::Measure,
    model::{Candidates, Objection, Set, Source},
    paper::Paper,
    table,
    terms::{MEASURES, Part, TOPICS, Topic},
};

/// A table or a page that could not be read, unless a population model was found elsewhere.
pub(super) fn unread_tables(paper: &Paper<'_>, best: Option<&Set>) -> Vec<Finding> {
    let is_settled = best.is_some_and(Set::has_random_effects);
    let tables = paper.document.tables.iter().enumerate().filter_map(|(index, table)| {
        let topics = TOPICS.find(table.caption.as_str());
        let may_hold_model = topics.has_any(&[Topic::Pharmacokinetics, Topic::PopulationAnalysis])
            || table.caption.as_str().contains("estimates");
        let doubt = table.doubt.filter(|_| {
            may_hold_model
                && !is_settled
                && best.is_none_or(|best| best.source != Source::Table(index))
        })?;
        Some(Finding::warning(format!(
            "{} may hold PK parameters, but {doubt}.",
            table::place(table, index)
        )))
    });
    let pages = paper
        .document
        .doubts
        .iter()
        .filter(|(_, doubt)| !is_settled || *doubt != DoubtKind::ImageOnly)
        .take(1)
        .map(|(place, doubt)| {
            let page = place
                .page()
                .map_or("A part of the paper".to_owned(), |page| format!("Page {page}"));
            Finding::warning(format!("{page} may have been misread: {doubt}."))
        });
    tables.chain(pages).collect()
}

/// A warning if a paper that gave no model may well have one.
pub(super) fn nothing_found(paper: &Paper<'_>, candidates: &Candidates) -> Option<Finding> {
    let passed_over = candidates
        .rejected
        .iter()
        .find(|(_, objection)| *objection != Objection::NotPharmacokinetic);
    if let Some((set, objection)) = passed_over {
        let message =
            format!("The values in \"{}\" were passed over, because {objection}.", set.label());
        let is_whole = set.has(ParameterKind::CL) && set.has(ParameterKind::V);
        let is_in_doubt =
            *objection == Objection::NotMeasured && paper.is_about(Topic::Pharmacokinetics);
        if (is_whole && is_in_doubt) || claims_a_model(paper) {
            return Some(Finding::warning(message));
        }
        return Some(Finding::info(message));
    }
    if let Some(index) =
        paper.document.tables.iter().position(names_clearance).filter(|_| !paper.is_review())
    {
        let place = table::place(&paper.document.tables[index], index);
        return Some(Finding::warning(format!(
            "{place} names a clearance, but no value of it could be read."
        )));
    }
    claims_a_model(paper).then(|| {
        Finding::warning(
            "The paper speaks of a PK analysis, but no clearance or volume of its own was found. \
             They may be in a figure or a supplement.",
        )
    })
}

/// Whether a table of PK results has a row or a column for clearance.
pub(super) fn names_clearance(table: &Table) -> bool {
    let topics = TOPICS.find(table.caption.as_str());
    topics.has(Topic::Pharmacokinetics)
        && !topics.has(Topic::Comparison)
        && table
            .cells()
            .iter()
            .any(|cell| MEASURES.find(cell.text.as_str()).has(Measure::Clearance))
}

/// Whether the paper speaks as one that estimated a model or a clearance.
fn claims_a_model(paper: &Paper<'_>) -> bool {
    let compartments = [Topic::OneCompartment, Topic::TwoCompartments, Topic::ThreeCompartments];
    let has_structure = || compartments.into_iter().any(|topic| paper.mentions(topic));
    let is_modelled = match paper.is_about(Topic::PopulationAnalysis) {
        true => has_structure() || paper.title_topics.has(Topic::PopulationAnalysis),
        false => {
            paper.is_about(Topic::Pharmacokinetics)
                && compartments.into_iter().any(|topic| paper.is_about(topic))
        }
    };
    let speaks_of_clearance = || {
        let mut findings = paper
            .own_passages()
            .filter(|passage| matches!(passage.part, Part::Abstract | Part::Results));
        findings.any(|passage| MEASURES.find(passage.text()).has(Measure::Clearance))
    };
    let is_measured = paper.title_topics.has(Topic::Pharmacokinetics)
        && !paper.title_topics.has(Topic::NotMeasured);
    (is_modelled || (is_measured && speaks_of_clearance())) && !paper.is_review()
}
