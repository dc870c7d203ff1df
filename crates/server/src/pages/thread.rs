//! One thread: where it stands, how it got there, and what it has made.

use askama::Template;
use axum::Extension;
use axum::extract::Path;
use axum::http::header;
use axum::response::IntoResponse;
use jiff::Timestamp;
use pk_export::Format;
use pk_llm_provider::Usage;
use pk_nodes::Draft;
use pk_nodes::library::Overruled;
use pk_nodes::study::{Study, words};
use pk_pharmacometrics::{LinearModel, Obstacle};
use pk_runtime::log::{Asked, Event, Log};
use pk_runtime::{Actor, AskId, Status, Store, StoredFile, ThreadId};
use serde::Deserialize;
use serde_json::Value;

use super::review::Curve;
use super::{Rendered, as_json, render, shares_its_name, spaced};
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
    superseded: Option<Overruled>,
    /// The formats that it can be had in, and what keeps it from the others.
    formats: Vec<Format>,
    obstacles: Vec<Obstacle>,
    /// This review as JSON, so that the next can start from its edits.
    review: String,
}

impl Approved {
    async fn of(study: &Study, log: &Log, store: &dyn Store) -> Result<Option<Self>> {
        let draft = study.approved().filter(|_| log.status() != Status::Cancelled);
        let Some((draft, decision)) = draft.zip(study.decision.as_ref()) else { return Ok(None) };
        let model = draft.extraction.models.first();
        let nlmixr2 = model.map(LinearModel::for_nlmixr2);
        let is_possible = |format: &Format| match format {
            Format::Nlmixr2 => matches!(nlmixr2, Some(Ok(_))),
            Format::Nonmem => model.is_some_and(|model| LinearModel::new(model).is_ok()),
            _ => true,
        };
        Ok(Some(Self {
            by: decision.to_string(),
            superseded: study.overruled(store, log).await?,
            formats: Format::ALL.into_iter().filter(is_possible).collect(),
            obstacles: nlmixr2.and_then(Result::err).map(|refusal| refusal.0).unwrap_or_default(),
            review: as_json(&decision.review),
        }))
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
    let study = Study::in_thread(&log).unwrap_or_default();
    let approved = Approved::of(&study, &log, &*app.store).await?;
    render(Thread {
        reviewer,
        status: log.status(),
        questions: log.open_questions(),
        text: shown.map_or_else(|problem| problem.1, |shown| shown.text),
        draft: study.draft,
        summary: study.report.map(|report| report.text),
        approved,
        usage: Usage::deserialize(&state["usage"]).ok().filter(|usage| usage.input_tokens > 0),
        files: StoredFile::all_in(&state),
        moments: moments(&log),
        log,
    })
}

/// A format as people know it.
fn label(format: &Format) -> &'static str {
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
