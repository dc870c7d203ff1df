//! The first gate: a person reviews the draft.

use pk_runtime::prelude::*;
use pk_tools::Source;
use pk_tools::bluesky::Post;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Deps, Ending, Publication, PublicationUpdate};
use crate::citations;
use crate::tool::edited;

/// What the reviewer is shown.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PostReview {
    /// The draft.
    pub post: Post,
    /// Which draft it is, from 1.
    pub number: usize,
    /// What it is about.
    pub source: Source,
    /// What to check in it.
    pub warning: Option<String>,
    /// Who wrote it.
    pub credit: String,
}

/// The answer to a [`PostReview`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "decision", rename_all = "snake_case")]
pub enum PostDecision {
    /// Go on to the last confirmation.
    Approve,
    /// Put your own text in its place.
    Edit {
        /// Type text= and then the whole post, with its link.
        set: Vec<String>,
        /// Why, for the record.
        reason: String,
    },
    /// Have it drafted again.
    SendBack {
        /// What should be different.
        reason: String,
    },
    /// Post nothing.
    Reject {
        /// Why, for the record.
        reason: String,
    },
}

impl PostReview {
    fn edited(&self, set: &[String]) -> Result<Post, String> {
        edited(&json!(self.post), set)
    }
}

impl Question for PostReview {
    const KIND: &'static str = "post_review";
    type Answer = PostDecision;

    fn check(&self, decision: &PostDecision) -> Result<(), String> {
        match decision {
            PostDecision::Edit { set, .. } => self.edited(set).map(drop),
            PostDecision::SendBack { reason } if reason.trim().is_empty() => {
                Err("say what should be different".into())
            }
            _ => Ok(()),
        }
    }

    fn text(&self) -> Option<String> {
        let Self { post, number, source, warning, credit } = self;
        let (text, length, limit) = (post.text(), Post::length_of(post.text()), Post::MAX_LENGTH);
        let warning = warning.as_ref().map(|warning| format!("{warning}\n")).unwrap_or_default();
        Some(format!(
            "From  {source}\n      {}\n\nDraft {number}, with {length} of {limit} characters:\n\n\
             {text}\n\n{warning}{credit}",
            source.text
        ))
    }
}

#[derive(Route)]
pub(super) enum Verdict {
    Approved,
    SentBack,
    Rejected,
}

pub(super) async fn review(
    ctx: Ctx<Deps>,
    publication: Arc<Publication>,
) -> Result<(PublicationUpdate, Verdict)> {
    let (post, source) = (publication.drafts.last().context("no draft")?, publication.chosen()?);
    let question = PostReview {
        post: post.clone(),
        number: publication.drafts.len(),
        source: source.clone(),
        warning: citations::doubts(post.text(), [source]),
        credit: publication.usage.credit(publication.scripted),
    };
    let update = Publication::update();
    Ok(match ctx.ask("review", &question).await?.answer {
        PostDecision::Approve => (update.post(question.post), Verdict::Approved),
        PostDecision::Edit { set, .. } => {
            (update.post(question.edited(&set).map_err(anyhow::Error::msg)?), Verdict::Approved)
        }
        PostDecision::SendBack { reason } => (update.comments([reason]), Verdict::SentBack),
        PostDecision::Reject { reason } => {
            (update.ending(Ending::Rejected(reason)), Verdict::Rejected)
        }
    })
}
