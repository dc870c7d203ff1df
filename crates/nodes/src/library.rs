//! The library: approved models and finished analyses, kept for every later thread.

use std::fmt;

use pk_runtime::prelude::*;
use pk_runtime::{Store, ThreadId, recall};
use pk_schemas::PkModel;
use serde::{Deserialize, Serialize};

use crate::Draft;
use crate::study::{Decision, Paper};

const SHELF: &str = "library";

/// Something that the library holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    /// A paper's model, as an expert approved it.
    Model(Box<ApprovedModel>),
    /// What came of an analysis.
    Analysis(Analysis),
}

/// A model with its source and its approval.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ApprovedModel {
    /// The drug.
    pub drug: Option<String>,
    /// The paper's DOI.
    pub doi: Option<String>,
    /// The paper's file.
    pub paper: Paper,
    /// The model, with any edits.
    pub model: PkModel,
    /// Who approved it.
    pub decision: Decision,
}

/// A finished analysis.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Analysis {
    /// What was asked.
    pub task: String,
    /// What was found.
    pub summary: String,
    /// Whether it derives from patient data, which must not leave the machine unasked.
    pub from_patient_data: bool,
}

/// An entry, and the thread that it came from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Found {
    /// The thread, for `show` and `export`.
    pub thread: ThreadId,
    /// The day on which it was added.
    pub added: String,
    /// The entry.
    pub entry: Entry,
}

impl Entry {
    /// The entry for a draft that was just approved. A paper with no model makes none.
    pub(crate) fn approved(paper: &Paper, draft: &Draft, decision: &Decision) -> Option<Self> {
        let extraction = &draft.extraction;
        Some(Self::Model(Box::new(ApprovedModel {
            model: extraction.models.first()?.clone(),
            drug: extraction.drug.clone(),
            doi: extraction.doi.clone(),
            paper: paper.clone(),
            decision: decision.clone(),
        })))
    }

    /// Whether it derives from patient data, which must not leave the machine unasked.
    pub fn is_from_patient_data(&self) -> bool {
        matches!(self, Self::Analysis(Analysis { from_patient_data: true, .. }))
    }
}

/// Adds an entry. A later approval of the same model of the same file replaces the earlier one,
/// so that a value which was corrected is not found any more.
pub fn add<D>(ctx: &Ctx<D>, entry: &Entry) -> Result<()> {
    let (key, words) = match entry {
        Entry::Model(approved) => {
            let ApprovedModel { drug, doi, paper, model, .. } = &**approved;
            let (people, structure) =
                (&model.population, model.compartments.map(|n| format!("{n}-compartment")));
            let route = model.route.map(|route| route.to_string());
            let about = [
                drug,
                &model.analyte,
                &people.species,
                &people.description,
                &structure,
                &route,
                doi,
            ];
            let about: Vec<_> =
                about.into_iter().flatten().chain([&model.label, &paper.file]).cloned().collect();
            let key = format!(
                "{} {} {}",
                paper.sha256,
                model.label,
                model.analyte.as_deref().unwrap_or_default()
            );
            (key, format!("model {}", about.join(" ")))
        }
        Entry::Analysis(Analysis { task, summary, .. }) => {
            (format!("{} {task}", ctx.thread()), format!("analysis {task} {summary}"))
        }
    };
    ctx.remember(SHELF, &key, &words, entry)
}

/// The newest entries that have every word of `query`: a drug, a species, a route, a DOI, "model"
/// or "analysis". Each is read from its thread's verified record.
pub async fn search(store: &dyn Store, query: &str, limit: usize) -> Result<Vec<Found>> {
    let recalled = recall::<Entry>(store, SHELF, query, limit).await?.into_iter();
    Ok(recalled
        .map(|found| Found {
            thread: found.thread,
            added: found.at.strftime("%F").to_string(),
            entry: found.value,
        })
        .collect())
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Model(approved) => {
                let ApprovedModel { drug, doi, paper, model, decision } = &**approved;
                writeln!(
                    f,
                    "{}, from {}",
                    drug.as_deref().unwrap_or("An unnamed drug"),
                    doi.as_ref().unwrap_or(&paper.file)
                )?;
                writeln!(
                    f,
                    "  {}\n  {}",
                    crate::study::structure(model),
                    crate::study::values(model)
                )?;
                for feature in &model.unsupported {
                    writeln!(f, "  The paper's model also has {}.", feature.kind)?;
                }
                write!(f, "  {decision}")
            }
            Self::Analysis(Analysis { task, summary, .. }) => {
                write!(f, "{task}\n  {}", summary.trim().replace('\n', "\n  "))
            }
        }
    }
}
