//! The JSON API. [`openapi`] describes it from the same types.

pub(crate) mod asks;
mod events;
mod files;
pub(crate) mod health;
mod openapi;
pub(crate) mod threads;
pub(crate) mod uploads;

use std::sync::Arc;
use std::time::Duration;

use axum::extract::{DefaultBodyLimit, Query};
use axum::routing::{get, post};
use axum::{Json, Router};
pub(crate) use files::{Named, image_type};
use pk_documents::limits;
use pk_nodes::library;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::app::{App, Shared};
use crate::problem::{Problem, Result};

const PAGE: usize = 50;
const LARGEST_PAGE: usize = 500;
const LONGEST_WAIT_S: u64 = 300;

pub(crate) fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/api/workflows", get(workflows))
        .route("/api/files", post(uploads::store).layer(DefaultBodyLimit::max(limits::FILE_BYTES)))
        .route("/api/files/check", get(uploads::check))
        .route("/api/files/{sha256}", get(files::download))
        .route("/api/threads", get(threads::list).post(threads::start))
        .route("/api/threads/{thread}", get(threads::show))
        .route("/api/threads/{thread}/events", get(events::stream))
        .route("/api/threads/{thread}/export", get(files::export))
        .route("/api/threads/{thread}/resume", post(threads::resume))
        .route("/api/threads/{thread}/fork", post(threads::fork))
        .route("/api/threads/{thread}/cancel", post(threads::cancel))
        .route("/api/asks", get(asks::list))
        .route("/api/asks/{ask}", get(asks::show))
        .route("/api/asks/{ask}/answer", post(asks::answer))
        .route("/api/library", get(search_library))
}

/// What needs no login. None of it tells anything about a thread.
pub(crate) fn public_routes() -> Router<Arc<App>> {
    Router::new()
        .route("/openapi.json", get(|app: Shared| async move { Json(openapi::document(&app)) }))
        .route("/healthz", get(|| async { "ok\n" }))
        .route("/readyz", get(health::ready))
        .route("/metrics", get(health::metrics))
}

/// Why a request was refused.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Refusal {
    /// The cause, written for a person.
    pub error: String,
}

/// One page of a list.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "{T}Page")]
pub(crate) struct Page<T> {
    pub items: Vec<T>,
    /// What to give as `after` for the next page, or null if this is the last.
    pub next: Option<String>,
}

impl<T> Page<T> {
    /// From up to one item more than `size`, which shows that there is a next page.
    fn new(mut items: Vec<T>, size: usize, id: fn(&T) -> String) -> Self {
        let next = (items.len() > size).then(|| id(&items[size - 1]));
        items.truncate(size);
        Self { items, next }
    }
}

fn page_size(limit: Option<usize>) -> usize {
    limit.unwrap_or(PAGE).clamp(1, LARGEST_PAGE)
}

#[derive(Deserialize, JsonSchema)]
struct Patience {
    /// Seconds, up to 300, to wait for the thread to stop or ask. It runs on in any case.
    #[serde(default)]
    wait: u64,
}

impl Patience {
    fn duration(&self) -> Duration {
        Duration::from_secs(self.wait.min(LONGEST_WAIT_S))
    }
}

/// A workflow of this desk.
#[derive(Serialize, JsonSchema)]
struct WorkflowInfo {
    /// Its name.
    workflow: String,
    /// What it does, or nothing.
    about: String,
    /// The JSON Schema of its input, or null if it cannot be started here.
    input: Option<Value>,
}

async fn workflows(app: Shared) -> Json<Vec<WorkflowInfo>> {
    let infos = app.offers.iter().map(|offer| WorkflowInfo {
        workflow: offer.name.clone(),
        about: offer.about.clone(),
        input: offer.input.as_ref().map(|input| input.schema.clone().to_value()),
    });
    Json(infos.collect())
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Search {
    /// Words that an entry must all have, such as a drug, a species or a route.
    #[serde(default)]
    pub q: String,
    /// At most this many: 50 unless given, and never above 500.
    limit: Option<usize>,
}

impl Search {
    pub async fn run(&self, app: &App) -> Result<Vec<library::Found>> {
        const MOST_WORDS: usize = 50;
        if self.q.split_whitespace().count() > MOST_WORDS {
            let why = format!("a search has at most {MOST_WORDS} words");
            return Err(Problem::refused(why));
        }
        Ok(library::search(&*app.store, &self.q, page_size(self.limit)).await?)
    }
}

async fn search_library(app: Shared, search: Query<Search>) -> Result<Json<Vec<library::Found>>> {
    Ok(Json(search.run(&app).await?))
}
