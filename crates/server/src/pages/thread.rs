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
use pk_pharmacometrics::Obstacle;
use pk_runtime::log::{Asked, Event, Log};
use pk_runtime::{Actor, AskId, Status, StoredFile, ThreadId};
use serde::Deserialize;
use serde_json::Value;

use super::review::{Curve, obstacles};
use super::{Rendered, as_json, render, spaced};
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
    /// Present if its model was approved, and may therefore be downloaded.
    approved: Option<Approved>,
    usage: Option<Usage>,
    files: Vec<StoredFile>,
    moments: Vec<Moment>,
}

struct Approved {
    by: String,
    /// If a later review has overruled this one, a sentence that names its thread.
    superseded: Option<String>,
    obstacles: Vec<Obstacle>,
    /// The checkpoint from which a fork reviews the draft again.
    before_review: Option<u64>,
    /// This review as JSON, so that the next can start from its edits.
    review: String,
}

impl Approved {
    fn of(source: Source, moments: &[Moment]) -> Option<Self> {
        let decision = source.approval()?;
        let asked = moments.iter().position(|moment| moment.ask == Some(decision.ask));
        Some(Self {
            by: decision.to_string(),
            superseded: source.superseded(),
            obstacles: source.model().map(obstacles).unwrap_or_default(),
            before_review: asked
                .and_then(|at| moments[..at].iter().rev().find_map(|it| it.checkpoint)),
            review: as_json(&decision.review),
        })
    }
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
    let moments = moments(&log);
    let approved = match Source::new(&*app.store, log.clone(), Drafts::Refused, "").await {
        // A store that fails must not make an approved model look like a draft.
        Err(error) if error.is::<pk_runtime::Error>() => return Err(error.into()),
        source => source.ok().and_then(|source| Approved::of(source, &moments)),
    };
    render(Thread {
        reviewer,
        status: log.status(),
        questions: log.open_questions(),
        text: shown.map_or_else(|problem| problem.1, |shown| shown.text),
        draft: Draft::deserialize(&state["draft"]).ok(),
        summary: state["report"]["text"].as_str().map(String::from),
        approved,
        usage: Usage::deserialize(&state["usage"]).ok().filter(|usage| usage.input_tokens > 0),
        files: StoredFile::all_in(&state),
        moments,
        log,
    })
}

/// A format as people know it.
fn label(format: Format) -> &'static str {
    match format {
        Format::Nlmixr2 => "nlmixr2",
        Format::Nonmem => "NONMEM",
        Format::Csv => "CSV",
        Format::Xlsx => "Excel",
        Format::Json => "JSON",
        Format::Html => "Report",
    }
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
