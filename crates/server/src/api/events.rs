//! A thread's events as a stream, which a client can take up where it lost it.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Path, Query};
use axum::http::HeaderMap;
use axum::response::sse::{Event, KeepAlive, Sse};
use futures::{Stream, StreamExt, stream};
use pk_runtime::log::Log;
use pk_runtime::{Status, ThreadId};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use tokio::sync::watch;

use crate::app::{App, Shared};
use crate::follow::Pulse;
use crate::guard;
use crate::problem::{Problem, Result};

/// Proxies close a connection that stays silent.
const KEEP_ALIVE: Duration = Duration::from_secs(15);

#[derive(Deserialize, JsonSchema)]
pub(super) struct Resumption {
    /// The id of the last event that you have. The header `Last-Event-ID` overrides it.
    #[serde(default)]
    after: usize,
}

pub(super) async fn stream(
    app: Shared,
    Path(thread): Path<ThreadId>,
    Query(Resumption { after }): Query<Resumption>,
    headers: HeaderMap,
) -> Result<Sse<impl Stream<Item = std::result::Result<Event, Infallible>>>> {
    let sent = match headers.get("last-event-id") {
        Some(id) => id.to_str().ok().and_then(|id| id.parse().ok()),
        None => Some(after),
    };
    let sent = sent.ok_or_else(|| Problem::refused("Last-Event-ID must be an event's number"))?;
    // Followed before it is read, so that nothing falls in between.
    let pulse = app.followers.follow(thread);
    let log = app.log(thread).await?;
    let mut follower =
        Follower { app: app.0, thread, headers, pulse, sent, status: None, progress: None };
    let first = follower.news_in(&log);
    let later = stream::unfold(follower, |mut follower| async {
        let news = follower.next().await?;
        Some((news, follower))
    });
    let events = stream::iter([first]).chain(later).flat_map(stream::iter).map(Ok);
    Ok(Sse::new(events).keep_alive(KeepAlive::new().interval(KEEP_ALIVE)))
}

/// One client, and what it has been told.
struct Follower {
    app: Arc<App>,
    thread: ThreadId,
    /// Its login is checked again before each piece of news, since it may have been revoked.
    headers: HeaderMap,
    pulse: watch::Receiver<Pulse>,
    sent: usize,
    status: Option<Status>,
    progress: Option<String>,
}

impl Follower {
    /// Nothing once the thread is over, or if the stream cannot go on.
    async fn next(&mut self) -> Option<Vec<Event>> {
        self.status.filter(|status| !status.is_over())?;
        self.pulse.changed().await.ok()?;
        let Pulse { stands, progress } = self.pulse.borrow_and_update().clone();
        guard::reviewer(&self.app, &self.headers).await.ok()?;
        let mut news = Vec::new();
        if progress != self.progress {
            news.push(
                Event::default().event("progress").data(json!({ "message": progress }).to_string()),
            );
            self.progress = progress;
        }
        if stands != self.status.map(|status| (self.sent as u64, status)) {
            let log = self.app.log(self.thread).await.ok()?;
            news.extend(self.news_in(&log));
        }
        Some(news)
    }

    fn news_in(&mut self, log: &Log) -> Vec<Event> {
        let records = (1_usize..).zip(log.records()).skip(self.sent);
        let mut news: Vec<_> = records
            .map(|(id, record)| {
                Event::default().event("record").id(id.to_string()).data(json!(record).to_string())
            })
            .collect();
        self.sent = log.records().len();
        if self.status.replace(log.status()) != Some(log.status()) || !news.is_empty() {
            let ask = log.open_questions().first().map(|asked| asked.id);
            let status = json!({ "status": log.status(), "ask": ask });
            news.push(Event::default().event("status").data(status.to_string()));
        }
        news
    }
}
