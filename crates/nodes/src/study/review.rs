//! The node where the workflow waits for an expert.

use pk_pharmacometrics::apply_review;
use pk_runtime::prelude::*;
use pk_runtime::{AskId, Digest, Reply};
use pk_schemas::{Extraction, Finding, Origin, Review, Severity};
use serde::{Deserialize, Serialize};

use super::text::DraftText;
use super::{Paper, Study, StudyUpdate};
use crate::Draft;
use crate::library::{ApprovedModel, standing};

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
    let (paper, mut draft) = (study.paper.clone(), study.draft()?.clone());
    if ctx.forked_from().is_some() {
        // The draft was read before its original's review, and knows nothing of it.
        let look = || standing::reminder(ctx.store(), &paper, &draft.extraction);
        let reminder = ctx.step("earlier review", look).await?;
        standing::drop_reminder(&mut draft.extraction);
        draft.extraction.findings.splice(..0, reminder);
    }
    let question = DraftReview { paper, draft };
    let (reply, mut extraction) = decide(&ctx, &question).await?;
    standing::drop_reminder(&mut extraction);

    let DraftReview { paper, draft: shown } = question;
    let decision = Decision { review: reply.answer, by: reply.by, ask: reply.ask, saw: reply.saw };
    let mut update = Study::update().decision(decision.clone()).signed_off(None);
    let verdict = match &decision.review {
        Review::SendBack { reason } => {
            update = update.comments([reason.clone()]);
            Verdict::SentBack
        }
        Review::Reject { .. } => {
            standing::settle(&ctx, &paper, &shown.extraction, &decision, None).await?;
            Verdict::Rejected
        }
        Review::Approve {} | Review::Edit { .. } => {
            let approved = ApprovedModel::new(&paper, &extraction, &decision);
            standing::settle(&ctx, &paper, &shown.extraction, &decision, approved).await?;
            update = update.signed_off(extraction.clone());
            if extraction != study.draft()?.extraction {
                update = update.draft(Draft { extraction, ..shown });
            }
            Verdict::Approved
        }
    };
    Ok((update, verdict))
}

/// The expert's answer, and the draft as it leaves it.
async fn decide<D>(ctx: &Ctx<D>, question: &DraftReview) -> Result<(Reply<Review>, Extraction)> {
    let (shown, mut name, mut tries) = (&question.draft.extraction, "review".to_owned(), 1);
    loop {
        // The thread stops here, perhaps for weeks. When the answer comes, the node runs again.
        let reply = ctx.ask(&name, question).await?;
        // An edit is applied to the very draft that was shown.
        let edited = apply_review(shown, &reply.answer, &reply.by.name)?;
        let Some(doubt) = likely_slip(shown, &reply.answer, &edited) else {
            return Ok((reply, edited));
        };
        if ctx.ask(&format!("{name} confirmed"), &Confirm::new(doubt)).await?.answer {
            return Ok((reply, edited));
        }
        tries += 1;
        name = format!("review {tries}");
    }
}

/// An approval is final, so an edit that looks like a slipped point or unit is asked about first.
fn likely_slip(before: &Extraction, review: &Review, after: &Extraction) -> Option<String> {
    let warning = new_finding(before, after, Severity::Warning)?;
    let moved = after.models.first()?.parameters.iter().find_map(|edited| {
        let old = before.models.get(review.chosen())?.parameter(edited.kind())?;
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
