//! One thread: where it stands, how it got there, and what it has made.

use askama::Template;
use axum::Extension;
use axum::extract::Path;
use axum::http::header;
use axum::response::IntoResponse;
use jiff::Timestamp;
use pk_export::{Drafts, Format, Source};
use pk_llm_provider::Usage;
use pk_nodes::Draft;
use pk_nodes::study::words;
use pk_runtime::StoredFile;
use pk_runtime::log::{Asked, Event, Log};
use pk_runtime::{Actor, AskId, Status, ThreadId};
use serde::Deserialize;
use serde_json::Value;

use super::review::Curve;
use super::{Rendered, render, spaced};
use crate::api::image_type;
use crate::app::Shared;
use crate::jobs::is_under_way;
use crate::problem::Result;

#[derive(Template)]
#[template(path = "thread.html")]
struct Thread {
    reviewer: Actor,
    log: Log,
    status: Status,
    questions: Vec<Asked>,
    /// The state in its workflow's own words, or why it cannot be shown.
    text: String,
    /// Present if the thread is about a paper.
    draft: Option<Draft>,
    summary: Option<String>,
    /// Who approved the model, which may then be downloaded.
    approval: Option<String>,
    usage: Option<Usage>,
    files: Vec<StoredFile>,
    moments: Vec<Moment>,
}

/// One event of the timeline.
struct Moment {
    at: Timestamp,
    headline: String,
    details: Vec<String>,
    checkpoint: Option<u64>,
    ask: Option<AskId>,
}

pub(super) async fn page(
    app: Shared,
    Extension(reviewer): Extension<Actor>,
    Path(thread): Path<ThreadId>,
) -> Rendered {
    let log = app.log(thread).await?;
    let state = Value::from(log.state_json()?);
    let shown = app.workflow_of(&log).and_then(|workflow| Ok(workflow.present(&log)?));
    let approved = Source::new(&*app.store, log.clone(), Drafts::Refused, "").await.ok();
    render(Thread {
        reviewer,
        status: log.status(),
        questions: log.open_questions(),
        text: shown.map_or_else(|problem| problem.1, |shown| shown.text),
        draft: Draft::deserialize(&state["draft"]).ok(),
        summary: state["report"]["text"].as_str().map(String::from),
        approval: approved.and_then(|source| Some(source.approval()?.to_string())),
        usage: Usage::deserialize(&state["usage"]).ok().filter(|usage| usage.input_tokens > 0),
        files: StoredFile::all_in(&state),
        moments: moments(&log),
        log,
    })
}

fn moments(log: &Log) -> Vec<Moment> {
    let mut checkpoints = 0..;
    let moments = log.records().iter().map(|record| {
        let checkpoint = record.event.as_checkpoint().and_then(|_| checkpoints.next());
        let mut lines = pk_terminal::describe(&record.event, checkpoint).into_iter();
        let ask = if let Event::Asked(asked) = &record.event { Some(asked.id) } else { None };
        let headline = lines.next().unwrap_or_default();
        Moment { at: record.at, headline, details: lines.collect(), checkpoint, ask }
    });
    moments.collect()
}

pub(super) async fn graph(app: Shared, Path(thread): Path<ThreadId>) -> Result<impl IntoResponse> {
    let log = app.log(thread).await?;
    let workflow = app.workflow_of(&log)?;
    let svg = app.work(move || workflow.svg_at(&log)).await?;
    Ok(([(header::CONTENT_TYPE, "image/svg+xml")], svg))
}
