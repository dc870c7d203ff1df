//! One paper on its way to a summary: the state, and its three nodes.
//!
//! A node is a plain async function. It gets a context and the state, and returns an update that
//! names only the fields that it changes.

mod json;
mod paper;
mod review;
mod text;
pub mod words;

pub use paper::Paper;
use pk_llm_provider::Usage;
use pk_runtime::log::Log;
use pk_runtime::prelude::*;
use pk_runtime::{Change, Fatal, Store};
use pk_schemas::Extraction;
pub use review::{Decision, DraftReview, Verdict, review};

use crate::library::{self, ApprovedModel, Overruled, standing};
use crate::{Draft, Extractor, Report, Reporter};

/// All that is known about one paper. Each node fills in a part.
#[derive(State, Clone, Debug, Default)]
pub struct Study {
    /// The input.
    pub paper: Paper,
    /// The language model that is to read beside the built-in reader, if any.
    pub second_reader: Option<String>,
    /// What reviewers asked for when they sent a draft back.
    #[state(append)]
    pub comments: Vec<String>,
    /// The paper's models, with any edits applied.
    pub draft: Option<Draft>,
    /// The expert's last word on the draft.
    pub decision: Option<Decision>,
    /// What they approved. If anything changes the draft afterwards, it no longer equals this.
    pub signed_off: Option<Extraction>,
    /// The summary.
    pub report: Option<Report>,
    /// Tokens and cost, over all calls to a model.
    #[state(reduce = add)]
    pub usage: Usage,
}

fn add(so_far: &Usage, more: Usage) -> Usage {
    [*so_far, more].into_iter().sum()
}

/// What the nodes work with. Unlike the state, it is never stored.
#[derive(Clone, Debug)]
pub struct Deps {
    /// Reads papers.
    pub extractor: Extractor,
    /// Writes summaries.
    pub reporter: Reporter,
}

impl Deps {
    /// The built-in reader and the built-in summary, with no language model.
    pub fn built_in() -> Self {
        let prompts = pk_prompts::Prompts::default();
        Self { extractor: Extractor::new(None, &prompts), reporter: Reporter::new(None, &prompts) }
    }
}

impl Study {
    /// The input of a new thread, to be read by the extractor of `deps`.
    pub fn new(paper: Paper, deps: &Deps) -> Self {
        Self {
            paper,
            second_reader: deps.extractor.model_id().map(String::from),
            ..Self::default()
        }
    }

    /// The study in a thread of any workflow whose state has its fields, such as a lesson's.
    pub fn in_thread(log: &Log) -> Result<Self> {
        let mut study = Self::default();
        let is_own = |change: &&Change| Self::FIELDS.iter().any(|field| field.name == change.field);
        log.changes().filter(is_own).try_for_each(|change| study.apply(change))?;
        Ok(study)
    }

    /// The later review that has changed or withdrawn its approved model, if any. `log` is its own.
    pub async fn overruled(&self, store: &dyn Store, log: &Log) -> Result<Option<Overruled>> {
        match self.approved().and_then(|draft| draft.extraction.models.first()) {
            Some(model) => standing::overruled(store, log, &self.paper, model).await,
            None => Ok(None),
        }
    }

    /// The draft, for nodes that come after the extractor.
    pub fn draft(&self) -> Result<&Draft> {
        self.draft.as_ref().context("there is no draft yet: the extractor must run first")
    }

    /// The draft, if an expert has approved it, as it was or with edits.
    pub fn approved(&self) -> Option<&Draft> {
        let draft = self.draft.as_ref().filter(|_| self.has_approval())?;
        (Some(&draft.extraction) == self.signed_off.as_ref()).then_some(draft)
    }

    /// Whether an expert approved a draft, and this is no longer that draft.
    pub fn is_altered(&self) -> bool {
        self.has_approval() && self.approved().is_none()
    }

    fn has_approval(&self) -> bool {
        self.decision.as_ref().is_some_and(Decision::approves)
    }
}

/// Reads the paper, and drafts its PK models with the evidence for every number.
pub async fn extract(ctx: Ctx<Deps>, study: Arc<Study>) -> Result<StudyUpdate> {
    // A paper that was to be read without a model goes to none, wherever its thread is resumed,
    // until a reviewer sends it back with a comment for one.
    let extractor = match study.second_reader {
        None if study.comments.is_empty() => &ctx.deps().extractor.without_model(),
        _ => &ctx.deps().extractor,
    };
    // A thread can be resumed under other settings, and must not lose its second reading unnoticed.
    if let (Some(model), None) = (&study.second_reader, extractor.model_id()) {
        bail!(Fatal(format!(
            "this paper is to be read by {model}, but no model is set: resume with --model {model}, \
             or start again to do without one"
        )));
    }
    let document = study.paper.parse(&ctx).await?;
    let examples = if extractor.model_id().is_some() {
        other_papers(&ctx, &study.paper).await?
    } else {
        Vec::new()
    };
    let mut draft = extractor.with_examples(&examples).run(&document, &study.comments).await?;
    let reminder = standing::reminder(ctx.store(), &study.paper, &draft.extraction).await?;
    draft.extraction.findings.splice(..0, reminder);
    // A decision is about one draft, so a new draft starts without one.
    Ok(Study::update().usage(draft.usage).draft(draft).decision(None))
}

/// The latest approved models, but not of this paper: the second reading must stay independent.
async fn other_papers(ctx: &Ctx<Deps>, paper: &Paper) -> Result<Vec<ApprovedModel>> {
    let latest = library::models(ctx.store(), "", 8).await?.into_iter();
    Ok(latest.filter(|approved| approved.paper.sha256 != paper.sha256).collect())
}

/// Writes the summary. Every number in it is from the draft, or was derived from it by code.
pub async fn report(ctx: Ctx<Deps>, study: Arc<Study>) -> Result<StudyUpdate> {
    if study.is_altered() {
        bail!(Fatal("the draft was changed after its approval, and must be reviewed again".into()));
    }
    let report = ctx.deps().reporter.run(&study.draft()?.extraction).await?;
    Ok(Study::update().usage(report.usage).report(report))
}
