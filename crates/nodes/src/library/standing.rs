//! Which approval of a paper's model stands. Nothing else decides that.
//!
//! Each model has one place in the library, and the last review to write there has the last word.
//! A place is named after the file and the model as it was read, so no edit can move it. A fork
//! corrects its original, so it writes to the original's place, whichever model it chooses.

use std::fmt;

use pk_runtime::log::Log;
use pk_runtime::prelude::*;
use pk_runtime::store::MemoryFilter;
use pk_runtime::{Error, Recalled, Store, ThreadId, recall_key};
use pk_schemas::{Extraction, Finding, PkModel, Review};

use super::{ApprovedModel, Entry, SHELF};
use crate::study::words::joined;
use crate::study::{Decision, Paper};

/// How a [`reminder`] begins.
const REMINDER: &str = "An earlier review of this file";

/// A later review that has changed or withdrawn an approved model.
#[derive(Clone, Debug)]
pub struct Overruled {
    /// That review's thread.
    pub by: ThreadId,
    day: String,
    is_withdrawn: bool,
}

impl fmt::Display for Overruled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = if self.is_withdrawn { "withdrew" } else { "replaced" };
        write!(f, "SUPERSEDED: thread {} {verb} this model on {}.", self.by, self.day)
    }
}

/// What has become of the `model` that a thread approved, unless it still stands.
pub(crate) async fn overruled(
    store: &dyn Store,
    log: &Log,
    paper: &Paper,
    model: &PkModel,
) -> Result<Option<Overruled>> {
    let place = match own_place(log, paper) {
        Some(place) => Some(place),
        None => inherited_place(store, original_of(log), paper).await?,
    };
    let Some(place) = place else { return Ok(None) };
    // Nearly always a thread still holds its place, and then no other needs to be read.
    let holders = store.memories(MemoryFilter::of_key(SHELF, &place)).await?;
    if holders.iter().any(|holder| holder.thread == log.thread()) {
        return Ok(None);
    }
    let last = last_word(store, &place).await?;
    let differs = |last: &LastWord| last.value.as_ref().is_none_or(|later| later.model != *model);
    Ok(last.filter(differs).map(|last| Overruled {
        by: last.thread,
        day: day(&last),
        is_withdrawn: last.value.is_none(),
    }))
}

/// Writes a final decision on the draft that was `shown` into the library.
pub(crate) async fn settle<D>(
    ctx: &Ctx<D>,
    paper: &Paper,
    shown: &Extraction,
    decision: &Decision,
    approved: Option<ApprovedModel>,
) -> Result<()> {
    let own = shown.models.get(decision.review.chosen()).map(|model| place_of(paper, model));
    let inherited = inherited_place(ctx.store(), ctx.forked_from(), paper).await?;
    match (approved, inherited, own) {
        (Some(approved), Some(place), _) | (Some(approved), None, Some(place)) => {
            super::put(ctx, &place, &Entry::Model(Box::new(approved)))?;
        }
        (None, Some(place), _) => {
            ctx.progress("The model that this fork reopened leaves the library.").await;
            ctx.forget(SHELF, &place)?;
        }
        // Turning down a second reading, perhaps as a duplicate, says nothing of the first.
        (None, None, Some(place)) => {
            if let Some(Recalled { value: Some(_), thread, .. }) =
                last_word(ctx.store(), &place).await?
            {
                let way = "To withdraw that too, fork it and reject the fork";
                ctx.progress(format!("The model of thread {thread} stays approved. {way}.")).await;
            }
        }
        (_, None, None) => {}
    }
    Ok(())
}

/// A warning for the reviewer of a fresh draft, if approving it would undo an edit or a withdrawal.
pub(crate) async fn reminder(
    store: &dyn Store,
    paper: &Paper,
    draft: &Extraction,
) -> Result<Option<Finding>> {
    for model in &draft.models {
        let Some(last) = last_word(store, &place_of(paper, model)).await? else { continue };
        let what = match last.value.as_ref().map(|approved| &approved.decision.review) {
            None => "withdrew its model. Look at the reason before you approve it again".to_owned(),
            Some(Review::Edit { choose, set, reason }) => {
                let choice = choose.map(|number| format!("model {number}"));
                let changes = joined(choice.iter().chain(set), "; ");
                format!(
                    "approved it with {changes} (\"{reason}\"). This draft is as it was read: \
                     repeat the changes that still hold"
                )
            }
            Some(_) => continue,
        };
        let (thread, day) = (last.thread, day(&last));
        return Ok(Some(Finding::warning(format!("{REMINDER} (thread {thread}, {day}) {what}."))));
    }
    Ok(None)
}

/// Takes out a [`reminder`], which is for one review and not for the record of the model.
pub(crate) fn drop_reminder(draft: &mut Extraction) {
    draft.findings.retain(|finding| !finding.message.starts_with(REMINDER));
}

type LastWord = Recalled<Option<ApprovedModel>>;

async fn last_word(store: &dyn Store, place: &str) -> Result<Option<LastWord>> {
    let last = recall_key::<Entry>(store, SHELF, place).await?;
    Ok(last.map(|Recalled { value, thread, at }| Recalled {
        value: value.and_then(Entry::into_model),
        thread,
        at,
    }))
}

fn day(last: &LastWord) -> String {
    last.at.strftime("%F").to_string()
}

fn place_of(paper: &Paper, model: &PkModel) -> String {
    format!("{} {} {}", paper.sha256, model.label, model.analyte.as_deref().unwrap_or_default())
}

/// One thread may review several papers.
fn own_place(log: &Log, paper: &Paper) -> Option<String> {
    let file = paper.sha256.to_string();
    let written = log.memories(SHELF).rfind(|(_, entry)| entry.key.starts_with(&file));
    written.map(|(_, entry)| entry.key.clone())
}

/// The place that `original` wrote to, or the nearest of the threads that it was forked from.
async fn inherited_place(
    store: &dyn Store,
    mut original: Option<ThreadId>,
    paper: &Paper,
) -> Result<Option<String>> {
    while let Some(thread) = original {
        let log = match Log::load(store, thread).await {
            // The library shows nothing from such a thread anyway.
            Err(Error::Tampered { .. } | Error::UnknownThread(_)) => break,
            log => log?,
        };
        if let Some(place) = own_place(&log, paper) {
            return Ok(Some(place));
        }
        original = original_of(&log);
    }
    Ok(None)
}

fn original_of(log: &Log) -> Option<ThreadId> {
    log.started().origin.as_ref().map(|origin| origin.thread)
}
