//! Listing, starting and steering threads.

use std::sync::Arc;

use axum::extract::{Path, Query};
use axum::http::{HeaderMap, StatusCode};
use axum::{Extension, Json};
use pk_runtime::log::Log;
use pk_runtime::store::{StoreError, ThreadFilter, ThreadInfo};
use pk_runtime::{Actor, Digest, Error, Run, Status, ThreadId};
use pk_terminal::Terminal;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Page, Patience, page_size};
use crate::Start;
use crate::app::{App, Shared};
use crate::jobs::{self, Job};
use crate::problem::{Problem, Result};

#[derive(Default, Deserialize, JsonSchema)]
pub(crate) struct Listing {
    /// Only threads of this workflow.
    pub workflow: Option<String>,
    /// Only threads that stand so.
    pub status: Option<Status>,
    /// The `next` of the page before.
    #[schemars(with = "Option<String>", pattern("^[0-9a-f]{16}$"))]
    pub after: Option<ThreadId>,
    /// At most this many: 50 unless given, and never above 500.
    pub limit: Option<usize>,
}

impl Listing {
    pub async fn page(self, app: &App) -> Result<Page<ThreadInfo>> {
        let size = page_size(self.limit);
        let filter = ThreadFilter {
            workflow: self.workflow.or(app.listed_workflow()),
            status: self.status,
            after: self.after,
            limit: Some(size + 1),
            ..ThreadFilter::default()
        };
        Ok(Page::new(app.store.threads(filter).await?, size, |thread| thread.id.to_string()))
    }
}

pub(super) async fn list(
    app: Shared,
    Query(listing): Query<Listing>,
) -> Result<Json<Page<ThreadInfo>>> {
    Ok(Json(listing.page(&app).await?))
}

pub(super) async fn show(app: Shared, Path(thread): Path<ThreadId>) -> Result<Json<Value>> {
    view(&app, &app.log(thread).await?)
}

/// The same object that the command prints with `--json`.
fn view(app: &App, log: &Log) -> Result<Json<Value>> {
    Ok(Json(Terminal::to_json(&*app.workflow_of(log)?, log)?))
}

/// Runs a request to the thread's next stop, or for as long as the client will wait.
pub(super) async fn advance(
    app: &Arc<App>,
    run: Run<()>,
    patience: &Patience,
) -> Result<Json<Value>> {
    view_when_settled(app, jobs::launch(app, run).await?, patience).await
}

async fn view_when_settled(app: &App, job: Job, patience: &Patience) -> Result<Json<Value>> {
    view(app, &job.settled(app, patience.duration()).await?)
}

/// A request for a new thread.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NewThread {
    /// The workflow's name.
    workflow: String,
    /// What `GET /api/workflows` says that it takes.
    input: Value,
}

pub(super) async fn start(
    app: Shared,
    Extension(reviewer): Extension<Actor>,
    Query(patience): Query<Patience>,
    headers: HeaderMap,
    Json(request): Json<NewThread>,
) -> Result<(StatusCode, Json<Value>)> {
    let NewThread { workflow, input } = &request;
    let offered = app.offer(workflow).and_then(|offer| offer.input.as_ref());
    let offered = offered.ok_or_else(|| {
        Problem::refused(format!("`{workflow}` cannot be started here: see /api/workflows"))
    })?;
    // Each reviewer has keys of their own, so that one cannot take another's.
    let request_key = headers
        .get("idempotency-key")
        .map(|key| format!("{} by {}", Digest::of(key), reviewer.name));
    let digest = pk_runtime::Json::encode(&request).and_then(|json| json.digest());
    let digest = digest.map_err(Problem::refused)?;
    if let Some(key) = &request_key
        && let Some(earlier) = newest_with(&app, key).await?
    {
        return repeated(&app, earlier.id, digest, &patience).await;
    }

    let Start { run, key } = (offered.prepare)(input.clone()).await.map_err(Problem::refused)?;
    let run = match (request_key, key) {
        (Some(request_key), _) => run.once(request_key, digest),
        (None, None) => run,
        (None, Some(key)) => match newest_with(&app, &key).await? {
            Some(earlier) if earlier.status != Status::Cancelled => {
                let shown = view_when_settled(&app, Job::of(earlier.id), &patience).await?;
                return Ok((StatusCode::OK, shown));
            }
            _ => run.key(key),
        },
    };
    match jobs::launch(&app, run.by(reviewer)).await {
        Err(Error::Store(StoreError::KeyTaken(earlier))) => {
            repeated(&app, earlier, digest, &patience).await
        }
        started => Ok((StatusCode::CREATED, view_when_settled(&app, started?, &patience).await?)),
    }
}

async fn newest_with(app: &App, key: &str) -> Result<Option<ThreadInfo>> {
    let filter =
        ThreadFilter { key: Some(key.to_owned()), limit: Some(1), ..ThreadFilter::default() };
    Ok(app.store.threads(filter).await?.pop())
}

/// The thread that a key already has, but only if the request is the same as well.
async fn repeated(
    app: &App,
    thread: ThreadId,
    request: Digest,
    patience: &Patience,
) -> Result<(StatusCode, Json<Value>)> {
    let log = app.log(thread).await?;
    if log.started().request != Some(request) {
        let why = format!(
            "this Idempotency-Key started thread {thread}, with another input: use a new key"
        );
        return Err(Problem(StatusCode::CONFLICT, why));
    }
    Ok((StatusCode::OK, view_when_settled(app, Job::of(thread), patience).await?))
}

pub(super) async fn resume(
    app: Shared,
    Extension(reviewer): Extension<Actor>,
    Path(thread): Path<ThreadId>,
    patience: Query<Patience>,
) -> Result<Json<Value>> {
    let workflow = app.offer_of(&app.log(thread).await?)?.for_a_job()?;
    advance(&app, workflow.resume(thread).by(reviewer), &patience).await
}

/// Where to fork.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Fork {
    /// The checkpoint's number. Checkpoint 0 holds the input.
    at: u64,
}

pub(super) async fn fork(
    app: Shared,
    Extension(reviewer): Extension<Actor>,
    Path(thread): Path<ThreadId>,
    patience: Query<Patience>,
    Json(Fork { at }): Json<Fork>,
) -> Result<(StatusCode, Json<Value>)> {
    let workflow = app.offer_of(&app.log(thread).await?)?.for_a_job()?;
    let fork = advance(&app, workflow.fork(thread, at).by(reviewer), &patience).await?;
    Ok((StatusCode::CREATED, fork))
}

pub(super) async fn cancel(
    app: Shared,
    Extension(reviewer): Extension<Actor>,
    Path(thread): Path<ThreadId>,
) -> Result<Json<Value>> {
    let on_cancel = app.offer_of(&app.log(thread).await?)?.on_cancel;
    pk_runtime::cancel(&*app.store, thread, reviewer).await?;
    app.followers.look_again();
    let log = app.log(thread).await?;
    on_cancel(&log)?;
    view(&app, &log)
}
