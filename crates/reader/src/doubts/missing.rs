//! Findings about a model or a table that may have been missed.

use std::collections::HashSet;

use pk_documents::{DoubtKind, Table};
use pk_schemas::{Finding, ParameterKind};

use crate::{
    equation::thetas,
    measure::Measure,
    model::{Candidates, Objection, Set, Source},
    paper::Paper,
    prose::sentence_around,
    terms::{HEADS, Head, MEASURES, Part, QUALIFIERS, Qualifier, TOPICS, Topic},
};

/// A table or a page that could not be read, unless the final model was found elsewhere.
pub(super) fn unread_tables(paper: &Paper<'_>, best: Option<&Set>) -> Vec<Finding> {
    let is_settled = best.is_some_and(Set::has_random_effects);
    let calls_final = |text: &str| HEADS.find(text).has(Head::Final);
    let has_final = best.is_some_and(|best| match best.source {
        Source::Table(index) => {
            calls_final(&best.label()) || calls_final(paper.document.tables[index].caption.as_str())
        }
        Source::Prose(_) => false,
    });
    let may_hold_model = |description: &str| {
        let is_kinetic = TOPICS.find(description).has_any(&[
            Topic::Pharmacokinetics,
            Topic::PopulationAnalysis,
            Topic::Estimates,
        ]);
        is_kinetic && (!is_settled || (calls_final(description) && !has_final))
    };
    let tables = paper.document.tables.iter().enumerate().filter_map(|(index, table)| {
        let doubt = table.doubt.filter(|_| {
            may_hold_model(table.caption.as_str())
                && best.is_none_or(|best| best.source != Source::Table(index))
        })?;
        Some(Finding::warning(format!(
            "{} may hold PK parameters, but {doubt}.",
            table.name(index)
        )))
    });
    let absent = absent_table(paper, best, may_hold_model).map(|number| {
        Finding::warning(format!(
            "The text refers to Table {number}, but no such table was found in the file. It may \
             hold PK parameters, so try another format of the paper."
        ))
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
    tables.chain(absent).chain(pages).collect()
}

/// The number of a table that the text refers to for its parameters, and that the document lacks.
fn absent_table<'a>(
    paper: &'a Paper<'_>,
    best: Option<&Set>,
    may_hold_model: impl Fn(&str) -> bool,
) -> Option<&'a str> {
    let tables = &paper.document.tables;
    if let Some(Source::Table(index)) = best.map(|best| best.source)
        && tables[index].label.is_none()
    {
        return None;
    }
    let labels = tables.iter().filter_map(|table| table.label.as_ref()?.rsplit(' ').next());
    let present: HashSet<_> = labels.map(table_number).collect();
    // Where nothing was found, any table may be the one, and headings may have been missed too.
    let is_any_wanted = best.is_none() && paper.is_about(Topic::Pharmacokinetics);
    let absent = paper.passages().find_map(|passage| {
        let text = passage.text();
        let mut references =
            ["Table ", "Table. ", "TABLE "].iter().flat_map(|word| text.match_indices(word));
        references.find_map(|(at, word)| {
            let number = table_number(&text[at + word.len()..]);
            if number.is_empty() || present.contains(number) {
                return None;
            }
            // A caption that has lost its table is described by the words after its label.
            let sentence = if at == 0 { text } else { &text[sentence_around(text, at)] };
            let is_apart = ["upplement", "dditional", "ppendix", "upporting", "nline"];
            ((is_any_wanted || (sentence.contains("arameter") && may_hold_model(sentence)))
                && !is_apart.iter().any(|word| sentence.contains(word)))
            .then_some(number)
        })
    });
    absent.filter(|_| !paper.is_review())
}

/// The `2` of `2a`, or a Roman numeral.
fn table_number(text: &str) -> &str {
    let is_arabic = text.starts_with(|c: char| c.is_ascii_digit());
    let is_part = |c: char| if is_arabic { c.is_ascii_digit() } else { "IVX".contains(c) };
    &text[..text.find(|c| !is_part(c)).unwrap_or(text.len())]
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
        let is_in_doubt = match objection {
            Objection::NotMeasured => paper.is_about(Topic::Pharmacokinetics),
            // A review may go on to fit a model of its own.
            Objection::InReview => set.has_standard_errors(),
            Objection::Borrowed | Objection::NotPharmacokinetic => false,
        };
        if (is_whole && is_in_doubt) || claims_a_model(paper) {
            return Some(Finding::warning(message));
        }
        return Some(Finding::info(message));
    }
    if let Some(index) =
        paper.document.tables.iter().position(names_clearance).filter(|_| !paper.is_review())
    {
        let place = paper.document.tables[index].name(index);
        return Some(Finding::warning(format!(
            "{place} names a clearance, but no value of it could be read."
        )));
    }
    if let Some(index) = paper.document.tables.iter().position(has_bare_thetas) {
        let place = paper.document.tables[index].name(index);
        return Some(Finding::warning(format!(
            "{place} has a model's estimates, but nothing that was read says what they are of."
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
    topics.has_any(&[Topic::Pharmacokinetics, Topic::PopulationAnalysis])
        && !topics.has(Topic::Comparison)
        && table
            .cells()
            .iter()
            .any(|cell| MEASURES.find(cell.text.as_str()).has(Measure::Clearance))
}

/// Whether a table of estimates has the numbered thetas and the omegas of a mixed-effects fit.
fn has_bare_thetas(table: &Table) -> bool {
    let texts = || table.cells().iter().map(|cell| cell.text.as_str());
    TOPICS.find(table.caption.as_str()).has_any(&[Topic::Estimates, Topic::PopulationAnalysis])
        && texts().any(|text| thetas(text).next().is_some())
        && texts().any(|text| {
            QUALIFIERS.find(text).has_any(&[Qualifier::Random, Qualifier::OmegaSquared])
        })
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
