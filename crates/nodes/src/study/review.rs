//! The node where the workflow waits for an expert.

use pk_pharmacometrics::apply_review;
use pk_runtime::prelude::*;
use pk_runtime::{AskId, Digest, Reply};
use pk_schemas::{Extraction, Finding, Origin, Review, Severity};
use serde::{Deserialize, Serialize};

use super::text::DraftText;
use super::{Paper, Study, StudyUpdate};
use crate::Draft;
use crate::library::{self, Entry};

/// What the expert is shown. Their answer holds for exactly this, and for nothing else.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DraftReview {
    /// The paper.
    pub paper: Paper,
    /// What was read from it.
    pub draft: Draft,
}

impl Question for DraftReview {
    const KIND: &'static str = "draft_review";
    type Answer = Review;

    /// Tries the answer out before it is stored, so that a mistyped edit changes nothing.
    fn check(&self, review: &Review) -> Result<(), String> {
        let before = &self.draft.extraction;
        let after = apply_review(before, review, "").map_err(|error| error.to_string())?;
        match new_finding(before, &after, Severity::Error) {
            Some(error) => Err(format!("the edit cannot be right. {}", error.message)),
            None => Ok(()),
        }
    }

    fn doubts(&self) -> u16 {
        let findings = self.draft.extraction.findings.iter();
        let doubts = findings.filter(|finding| finding.severity > Severity::Info).count();
        doubts.try_into().unwrap_or(u16::MAX)
    }

    fn text(&self) -> Option<String> {
        Some(format!("{}\n\n{}", self.paper.file, DraftText::for_review(&self.draft)))
    }
}

fn new_finding<'a>(
    before: &Extraction,
    after: &'a Extraction,
    severity: Severity,
) -> Option<&'a Finding> {
    after
        .findings
        .iter()
        .find(|finding| finding.severity == severity && !before.findings.contains(finding))
}

/// An expert's answer, as the state keeps it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    /// What they decided, and why.
    pub review: Review,
    /// Who they are.
    pub by: Actor,
    /// The question that they answered.
    pub ask: AskId,
    /// The digest of the draft that they saw.
    pub saw: Digest,
}

impl Decision {
    /// Whether the draft may be used.
    pub fn approves(&self) -> bool {
        matches!(self.review, Review::Approve {} | Review::Edit { .. })
    }
}

/// The ways out of [`review`].
#[derive(Route, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// As it was, or with edits.
    Approved,
    /// To be read again.
    SentBack,
    /// Not to be used.
    Rejected,
}

/// Asks an expert about the draft. The graph must declare the question [`DraftReview`].
pub async fn review<D>(ctx: Ctx<D>, study: Arc<Study>) -> Result<(StudyUpdate, Verdict)> {
    let question = DraftReview { paper: study.paper.clone(), draft: study.draft()?.clone() };
    let (reply, extraction) = decide(&ctx, &question).await?;

    let (update, verdict) = match &reply.answer {
        Review::Approve {} => (Study::update(), Verdict::Approved),
        Review::Edit { .. } => {
            (Study::update().draft(Draft { extraction, ..question.draft }), Verdict::Approved)
        }
        Review::SendBack { reason } => {
            (Study::update().comments([reason.clone()]), Verdict::SentBack)
        }
        Review::Reject { .. } => (Study::update(), Verdict::Rejected),
    };
    let decision = Decision { review: reply.answer, by: reply.by, ask: reply.ask, saw: reply.saw };
    let draft = update.draft.as_ref().and_then(Option::as_ref).unwrap_or(study.draft()?);
    let approved = decision.approves().then_some(draft);
    if let Some(entry) = approved.and_then(|draft| Entry::approved(&study.paper, draft, &decision))
    {
        library::add(&ctx, &entry)?;
    }
    if verdict == Verdict::Rejected {
        library::withdraw_original(&ctx, &study.paper).await?;
    }
    let signed_off = approved.map(|draft| draft.extraction.clone());
    Ok((update.decision(decision).signed_off(signed_off), verdict))
}

/// The expert's answer, and the draft as it leaves it.
async fn decide<D>(ctx: &Ctx<D>, question: &DraftReview) -> Result<(Reply<Review>, Extraction)> {
    let (shown, mut name, mut tries) = (&question.draft.extraction, "review".to_owned(), 1);
    loop {
        // The thread stops here, perhaps for weeks. When the answer comes, the node runs again.
        let reply = ctx.ask(&name, question).await?;
        // An edit is applied to the very draft that was shown.
        let edited = apply_review(shown, &reply.answer, &reply.by.name)?;
        let Some(doubt) = likely_slip(shown, &edited) else { return Ok((reply, edited)) };
        if ctx.ask(&format!("{name} confirmed"), &Confirm::new(doubt)).await?.answer {
            return Ok((reply, edited));
        }
        tries += 1;
        name = format!("review {tries}");
    }
}

/// An approval is final, so an edit that looks like a slipped point or unit is asked about first.
fn likely_slip(before: &Extraction, after: &Extraction) -> Option<String> {
    let warning = new_finding(before, after, Severity::Warning)?;
    let moved = after.models.first()?.parameters.iter().find_map(|edited| {
        let old = before.models.first()?.parameter(edited.kind())?;
        let fold = (edited.value()? / old.value()?).log10().abs();
        (edited.origin != Origin::Paper && fold > 0.95).then_some((old, edited))
    });
    let (old, edited) = moved?;
    Some(format!(
        "Your edit takes {} from {} to {}. {} Approve it all the same?",
        edited.name(),
        old.quantity,
        edited.quantity,
        warning.message
    ))
}
