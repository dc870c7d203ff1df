//! The library: approved models and finished analyses, kept for every later thread.

pub(crate) mod standing;

use std::fmt;

use pk_runtime::log::Log;
use pk_runtime::prelude::*;
use pk_runtime::store::find_thread;
use pk_runtime::{Error, Store, ThreadId, recall};
use pk_schemas::{Extraction, PkModel};
use serde::{Deserialize, Serialize};
pub use standing::Overruled;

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

impl ApprovedModel {
    /// The first model of a draft that was just approved, if it has one.
    pub(crate) fn new(paper: &Paper, approved: &Extraction, decision: &Decision) -> Option<Self> {
        Some(Self {
            model: approved.models.first()?.clone(),
            drug: approved.drug.clone(),
            doi: approved.doi.clone(),
            paper: paper.clone(),
            decision: decision.clone(),
        })
    }

    /// The words by which it is found.
    fn words(&self) -> String {
        let Self { drug, doi, paper, model, .. } = self;
        let structure = model.compartments.map(|number| format!("{number}-compartment"));
        let (people, route) = (&model.population, model.route.map(|route| route.to_string()));
        let about =
            [drug, &model.analyte, &people.species, &people.description, &structure, &route, doi];
        words::joined(about.into_iter().flatten().chain([&model.label, &paper.name()]), " ")
    }

    /// Unlike a search, this does not take "omeprazole" for "esomeprazole".
    fn has_whole_words(&self, query: &str) -> bool {
        let split = |text: &str| -> Vec<String> {
            let pieces = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
            pieces.map(str::to_lowercase).collect()
        };
        let own = split(&self.words());
        split(query).iter().all(|word| own.contains(word))
    }
}

impl Entry {
    /// The model, if it is one.
    pub fn into_model(self) -> Option<ApprovedModel> {
        if let Self::Model(approved) = self { Some(*approved) } else { None }
    }

    /// Whether it derives from patient data, which must not leave the machine unasked.
    pub fn is_from_patient_data(&self) -> bool {
        matches!(self, Self::Analysis(Analysis { from_patient_data: true, .. }))
    }
}

/// Adds what came of an analysis. Models are added by their [review](crate::study::review).
pub fn add<D>(ctx: &Ctx<D>, analysis: Analysis) -> Result<()> {
    put(ctx, &format!("{} {}", ctx.thread(), analysis.task), &Entry::Analysis(analysis))
}

fn put<D>(ctx: &Ctx<D>, key: &str, entry: &Entry) -> Result<()> {
    let words = match entry {
        Entry::Model(approved) => format!("{MODEL_TAG} {}", approved.words()),
        Entry::Analysis(Analysis { task, summary, .. }) => format!("#analysis {task} {summary}"),
    };
    ctx.remember(SHELF, key, &words, entry)
}

/// The newest approved models that have every word of `query`.
pub(crate) async fn models(
    store: &dyn Store,
    query: &str,
    limit: usize,
) -> Result<Vec<ApprovedModel>> {
    let found = search(store, &format!("{MODEL_TAG} {query}"), limit).await?;
    Ok(found.into_iter().filter_map(|found| found.entry.into_model()).collect())
}

/// The one approved model that has the query's words, or else that of the thread which it names.
pub async fn model(store: &dyn Store, query: &str) -> Result<ApprovedModel> {
    let found = search(store, &format!("{MODEL_TAG} {query}"), usize::MAX).await?.into_iter();
    let mut found: Vec<_> = found
        .filter_map(|found| Some((found.thread, found.entry.into_model()?)))
        .filter(|(_, approved)| approved.has_whole_words(query))
        .collect();
    if found.len() > 1 {
        let line = |(thread, approved): &(ThreadId, ApprovedModel)| {
            format!("\n  {thread}  {}", approved.words())
        };
        let newest = words::joined(found.iter().take(10).map(line), "");
        bail!("{} models fit `{query}`. Add a word, or give a thread:{newest}", found.len());
    }
    if let Some((_, only)) = found.pop() {
        return Ok(only);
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
            return match standing::overruled(store, &log, &approved.paper, &approved.model).await? {
                Some(later) => bail!("the model of thread {thread} is {later}"),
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
        writeln!(f, "{drug}, from {}", doi.as_ref().unwrap_or(&paper.name()))?;
        writeln!(f, "  {}\n  {}", words::structure(model), words::values(model))?;
        for feature in &model.unsupported {
            writeln!(f, "  The paper's model also has {}.", feature.kind)?;
        }
        write!(f, "  {decision}")
    }
}
