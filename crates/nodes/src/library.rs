//! The library: approved models and finished analyses, kept for every later thread.

use std::fmt;

use pk_runtime::log::Log;
use pk_runtime::prelude::*;
use pk_runtime::store::find_thread;
use pk_runtime::{Error, Store, ThreadId, recall, recall_key};
use pk_schemas::PkModel;
use serde::{Deserialize, Serialize};

use crate::Draft;
use crate::study::{Decision, Paper, words};

const SHELF: &str = "library";
/// Among the words of every model. An analysis may well have the plain word in its summary.
const MODEL_TAG: &str = "#model";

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

    fn into_model(self) -> Option<ApprovedModel> {
        if let Self::Model(approved) = self { Some(*approved) } else { None }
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
            (model_key(paper, model), format!("{MODEL_TAG} {}", about.join(" ")))
        }
        Entry::Analysis(Analysis { task, summary, .. }) => {
            (format!("{} {task}", ctx.thread()), format!("#analysis {task} {summary}"))
        }
    };
    ctx.remember(SHELF, &key, &words, entry)
}

fn model_key(paper: &Paper, model: &PkModel) -> String {
    format!("{} {} {}", paper.sha256, model.label, model.analyte.as_deref().unwrap_or_default())
}

/// A fork reopens a review, so rejecting it takes back what the original approved.
pub(crate) async fn withdraw_original<D>(ctx: &Ctx<D>, paper: &Paper) -> Result<()> {
    let (mut original, file) = (ctx.forked_from(), paper.sha256.to_string());
    while let Some(thread) = original {
        let log = match Log::load(ctx.store(), thread).await {
            // The library shows nothing from such a thread anyway.
            Err(Error::Tampered { .. } | Error::UnknownThread(_)) => break,
            log => log?,
        };
        let approved = log.memories(SHELF).rfind(|(_, entry)| entry.key.starts_with(&file));
        if let Some((_, entry)) = approved {
            ctx.progress(format!("The model of thread {thread} leaves the library.")).await;
            return ctx.forget(SHELF, &entry.key);
        }
        original = log.started().origin.as_ref().map(|origin| origin.thread);
    }
    Ok(())
}

/// What a later review has done to an approved model, in words, if it no longer stands.
pub async fn overruled(
    store: &dyn Store,
    paper: &Paper,
    model: &PkModel,
) -> Result<Option<String>> {
    let Some(last) = recall_key(store, SHELF, &model_key(paper, model)).await? else {
        return Ok(None);
    };
    let what = match last.value {
        Some(Entry::Model(later)) if later.model == *model => return Ok(None),
        Some(_) => "approved another version of it",
        None => "rejected it",
    };
    Ok(Some(format!("thread {} {what} on {}", last.thread, last.at.strftime("%F"))))
}

/// The newest approved models that have every word of `query`.
pub async fn models(store: &dyn Store, query: &str, limit: usize) -> Result<Vec<ApprovedModel>> {
    let found = search(store, &format!("{MODEL_TAG} {query}"), limit).await?;
    Ok(found.into_iter().filter_map(|found| found.entry.into_model()).collect())
}

/// The newest approved model that has the query's words, or else that of the thread which it names.
pub async fn model(store: &dyn Store, query: &str) -> Result<ApprovedModel> {
    if let Some(newest) = models(store, query, 1).await?.pop() {
        return Ok(newest);
    }
    let missing =
        || anyhow!("the library has no approved model for `{query}`: `library` lists what it has");
    let thread = match find_thread(store, query).await {
        Err(Error::UnknownThread(_)) => return Err(missing()),
        found => found?.id,
    };
    let log = Log::load(store, thread).await?;
    for (_, entry) in log.memories(SHELF).rev().filter(|_| log.status() != Status::Cancelled) {
        if let Some(Entry::Model(approved)) = entry.value.decode()? {
            return match overruled(store, &approved.paper, &approved.model).await? {
                Some(later) => bail!("the model of thread {thread} is superseded: {later}"),
                None => Ok(*approved),
            };
        }
    }
    Err(missing())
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
            Self::Model(approved) => approved.fmt(f),
            Self::Analysis(Analysis { task, summary, .. }) => {
                write!(f, "{task}\n  {}", summary.trim().replace('\n', "\n  "))
            }
        }
    }
}

impl fmt::Display for ApprovedModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { drug, doi, paper, model, decision } = self;
        let drug = drug.as_deref().unwrap_or("An unnamed drug");
        writeln!(f, "{drug}, from {}", doi.as_ref().unwrap_or(&paper.file))?;
        writeln!(f, "  {}\n  {}", words::structure(model), words::values(model))?;
        for feature in &model.unsupported {
            writeln!(f, "  The paper's model also has {}.", feature.kind)?;
        }
        write!(f, "  {decision}")
    }
}
