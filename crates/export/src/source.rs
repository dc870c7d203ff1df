//! A thread that may be exported, and what every export says about it.

use anyhow::{Context, Result, bail};
use pk_pharmacometrics::write::Remarks;
use pk_runtime::log::{Event, Log};
use pk_runtime::{Digest, Status, Store, ThreadId};
use pk_schemas::{Finding, PkModel, Review, Severity};

use pk_nodes::Draft;
use pk_nodes::library::Overruled;
use pk_nodes::study::{Decision, Paper, Study, words};

/// Whether a draft that nobody has approved may be used. It is then marked as one throughout.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Drafts {
    /// Only an approved model will do.
    Refused,
    /// The person asked for the draft.
    Allowed,
}

/// A verified thread with its draft, approved unless drafts were allowed.
#[derive(Debug)]
pub struct Source {
    pub(crate) log: Log,
    pub(crate) study: Study,
    pub(crate) draft: Draft,
    /// What a later review did to its approved model.
    overruled: Option<Overruled>,
    /// How to run a command on this store: `pk-agent --store a.db`.
    pub(crate) program: String,
}

impl Source {
    /// A refusal suggests commands, which start with `program`.
    pub async fn new(store: &dyn Store, log: Log, drafts: Drafts, program: &str) -> Result<Self> {
        let (thread, study) = (log.thread(), Study::in_thread(&log).unwrap_or_default());
        let Some(draft) = study.draft.clone() else {
            let (workflow, status) = (&log.started().workflow, log.status());
            bail!("thread {thread} ({workflow}, {status}) holds no draft of a paper's model");
        };
        let program = program.trim_end().to_owned();
        let mut source = Self { log, study, draft, overruled: None, program };
        if drafts == Drafts::Refused && source.approval().is_none() {
            let approve = source.log.open_questions().first().map(|asked| {
                format!("Approve it with `{} approve {}`. ", source.program, asked.id)
            });
            bail!(
                "thread {thread} is not approved: {}. {}With --draft it is used anyway, and marked as a draft.",
                source.why_unapproved(),
                approve.unwrap_or_default()
            );
        }
        source.overruled = source.study.overruled(store, &source.log).await?;
        Ok(source)
    }

    /// The thread's id.
    pub fn thread(&self) -> ThreadId {
        self.log.thread()
    }

    /// The paper that it read.
    pub fn paper(&self) -> &Paper {
        &self.study.paper
    }

    /// The digest of the whole thread, as it was when exported.
    pub fn digest(&self) -> Digest {
        self.log.digest()
    }

    /// The decision that approved the model, if there is one.
    pub fn approval(&self) -> Option<&Decision> {
        self.study
            .decision
            .as_ref()
            .filter(|_| self.study.approved().is_some() && self.log.status() != Status::Cancelled)
    }

    /// If a later review has corrected or rejected its approved model, a sentence that says so.
    pub fn superseded(&self) -> Option<String> {
        self.overruled.as_ref().map(Overruled::to_string)
    }

    /// The word that marks every export of it, unless its approval stands.
    pub fn mark(&self) -> Option<&'static str> {
        let superseded = self.overruled.as_ref().map(|_| "SUPERSEDED");
        self.approval().map_or(Some("DRAFT"), |_| superseded)
    }

    /// The model under review.
    pub fn model(&self) -> Result<&PkModel> {
        self.draft
            .extraction
            .models
            .first()
            .with_context(|| format!("no model was found in {}", self.study.paper.file))
    }

    /// The drug's name, after any [mark](Self::mark).
    pub fn title(&self) -> String {
        let drug = self.draft.extraction.drug.as_deref().unwrap_or("Unnamed drug");
        self.mark().map_or(drug.to_owned(), |mark| format!("{mark}: {drug}"))
    }

    /// What must go wherever the numbers go: the approval, any simplification, and the digest.
    pub fn provenance(&self) -> Vec<String> {
        let simplifications = self.model().into_iter().flat_map(|model| &model.simplifications);
        let parts =
            words::joined(simplifications.map(|simplification| &simplification.without), "; ");
        let mut lines = vec![self.standing()];
        lines.extend(
            (!parts.is_empty()).then(|| format!("SIMPLIFIED by the reviewer. Left out: {parts}.")),
        );
        lines.push(format!("Thread {}, digest {}", self.thread(), self.digest()));
        lines
    }

    /// Who approved it and when, or that nobody has.
    pub(crate) fn standing(&self) -> String {
        let Some(decision) = self.approval() else {
            return format!("DRAFT, NOT APPROVED: {}.", self.why_unapproved());
        };
        let when = match (self.approved_at(), &self.log.started().origin) {
            (Some(time), _) => format!(" on {time}"),
            (None, Some(origin)) => format!(" before the fork from thread {}", origin.thread),
            (None, None) => String::new(),
        };
        let reason =
            decision.review.reason().map(|reason| format!(" Reason for the edit: {reason}"));
        let approved = format!("Approved by {}{when}.{}", decision.by, reason.unwrap_or_default());
        words::joined(self.superseded().into_iter().chain([approved]), " ")
    }

    pub(crate) fn approved_at(&self) -> Option<String> {
        let ask = self.approval()?.ask;
        let answer = self.log.records().iter().find(
            |record| matches!(&record.event, Event::Answered(answered) if answered.ask == ask),
        )?;
        Some(answer.at.strftime("%Y-%m-%d %H:%M UTC").to_string())
    }

    pub(crate) fn findings(&self) -> impl Iterator<Item = &Finding> {
        let of_report = self.study.report.iter().flat_map(|report| &report.findings);
        self.draft.extraction.findings.iter().chain(of_report)
    }

    /// What the reviewer changed, as they typed it.
    pub(crate) fn edits(&self) -> Vec<String> {
        let Some(Review::Edit { choose, set, .. }) =
            self.study.decision.as_ref().map(|decision| &decision.review)
        else {
            return Vec::new();
        };
        choose
            .map(|number| format!("chose model {number}"))
            .into_iter()
            .chain(set.iter().cloned())
            .collect()
    }

    pub(crate) fn warnings(&self) -> impl Iterator<Item = &str> {
        self.findings()
            .filter(|finding| finding.severity > Severity::Info)
            .map(|finding| &*finding.message)
    }

    /// What whoever uses the model must know of it: who it describes, the edits, and the warnings.
    pub fn caveats(&self) -> Vec<String> {
        let model = self.model().ok();
        let details = [
            ("Model", model.map(words::structure)),
            ("Population", model.and_then(words::population)),
            ("Measured in", model.and_then(|model| model.matrix.clone())),
            ("Doses count as", model.and_then(|model| model.dose_basis.clone())),
            ("Edits", Some(self.edits().join("; ")).filter(|edits| !edits.is_empty())),
        ];
        let details =
            details.into_iter().filter_map(|(name, text)| Some(format!("{name}: {}", text?)));
        details.chain(self.warnings().map(|warning| format!("Warning: {warning}"))).collect()
    }

    /// The comments of a model file.
    pub(crate) fn remarks(&self) -> Remarks {
        let doi = self.draft.extraction.doi.as_ref().map(|doi| format!(", doi:{doi}"));
        let title = format!(
            "{}, from {}{}. Written by pk-agent {}.",
            self.title(),
            self.study.paper.name(),
            doi.unwrap_or_default(),
            env!("CARGO_PKG_VERSION")
        );
        let heading = [vec![title], self.provenance(), self.caveats()].concat();
        let approval = self.approval().map(|decision| format!("Approved by {}.", decision.by.name));
        let approval = self.superseded().or(approval);
        Remarks { heading, approval: approval.unwrap_or_else(|| "DRAFT, not approved.".to_owned()) }
    }

    fn why_unapproved(&self) -> String {
        match &self.study.decision {
            _ if self.log.status() == Status::Cancelled => "it was cancelled".to_owned(),
            _ if self.study.is_altered() => "it was changed after its approval".to_owned(),
            Some(Decision { review, by, .. }) => {
                format!("{by} turned it down (\"{}\")", review.reason().unwrap_or_default())
            }
            None => "nobody has reviewed it".to_owned(),
        }
    }
}
