//! Questions and answers.

use axum::extract::{Path, Query};
use axum::{Extension, Json};
use pk_runtime::store::{AskFilter, AskInfo};
use pk_runtime::{Actor, AskId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Page, Patience, page_size, threads};
use crate::app::{App, Shared};
use crate::problem::Result;

#[derive(Default, Deserialize, JsonSchema)]
pub(crate) struct Listing {
    /// Only questions of this workflow.
    pub workflow: Option<String>,
    /// The `next` of the page before.
    #[schemars(with = "Option<String>", pattern("^[0-9a-f]{16}$"))]
    pub after: Option<AskId>,
    /// At most this many: 50 unless given, and never above 500.
    pub limit: Option<usize>,
}

impl Listing {
    pub async fn page(self, app: &App) -> Result<Page<AskInfo>> {
        let size = page_size(self.limit);
        let filter = AskFilter {
            workflow: self.workflow.or(app.listed_workflow()),
            open: true,
            after: self.after,
            limit: Some(size + 1),
            ..AskFilter::default()
        };
        Ok(Page::new(app.store.asks(filter).await?, size, |ask| ask.id.to_string()))
    }
}

pub(super) async fn list(
    app: Shared,
    Query(listing): Query<Listing>,
) -> Result<Json<Page<AskInfo>>> {
    Ok(Json(listing.page(&app).await?))
}

/// A question, in full.
#[derive(Serialize, JsonSchema)]
pub(super) struct Ask {
    /// Its id.
    ask: String,
    /// Its thread.
    thread: String,
    /// Its type of question, such as `draft_review`.
    kind: String,
    /// What the person is shown. An answer holds for exactly this.
    shown: Value,
    /// The SHA-256 of `shown`, which the record keeps with the answer.
    digest: String,
    /// The same in plain text.
    text: String,
    /// The JSON Schema of an answer.
    answer_schema: Option<Value>,
    /// Why it takes no answer, such as who gave one. Null while it is open.
    closed: Option<String>,
}

pub(super) async fn show(app: Shared, Path(ask): Path<AskId>) -> Result<Json<Ask>> {
    let (log, asked) = app.question(ask).await?;
    let workflow = app.workflow_of(&log)?;
    Ok(Json(Ask {
        ask: ask.to_string(),
        thread: log.thread().to_string(),
        kind: asked.kind.to_string(),
        shown: asked.shown.decode()?,
        digest: asked.digest.to_string(),
        text: pk_terminal::question_text(&*workflow, &asked),
        answer_schema: workflow.answer_schema(&asked).map(Value::from),
        closed: log.why_closed(ask).map(|why| why.to_string()),
    }))
}

pub(super) async fn answer(
    app: Shared,
    Extension(reviewer): Extension<Actor>,
    Path(ask): Path<AskId>,
    patience: Query<Patience>,
    Json(answer): Json<Value>,
) -> Result<Json<Value>> {
    let (log, _) = app.question(ask).await?;
    let workflow = app.offer_of(&log)?.for_a_job()?;
    threads::advance(&app, workflow.answer(ask, &answer, reviewer), &patience).await
}
