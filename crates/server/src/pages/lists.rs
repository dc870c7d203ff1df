//! The inbox, the list of threads, and the library.

use askama::Template;
use axum::Extension;
use axum::extract::Query;
use axum::response::Redirect;
use pk_nodes::library::{Entry, Found};
use pk_nodes::study::words;
use pk_runtime::store::{AskInfo, ThreadInfo};
use pk_runtime::{Actor, Status};

use super::{Rendered, render, spaced};
use crate::api::{Page, Search, asks, threads};
use crate::app::Shared;
use crate::problem::Result;

/// The workflow that takes dropped papers and PMC ids.
const PAPERS: &str = "extract";
/// Unfinished work is looked for among this many of the newest threads.
const RECENT: usize = 200;

#[derive(Template)]
#[template(path = "inbox.html")]
struct Inbox<'a> {
    reviewer: Actor,
    takes_papers: bool,
    /// The name and input schema of each other workflow that can be started.
    others: Vec<(&'a str, String)>,
    unfinished: Vec<ThreadInfo>,
    /// Whether there are threads too old to be among those.
    has_older: bool,
    asks: Page<AskInfo>,
}

pub(super) async fn inbox(
    app: Shared,
    Extension(reviewer): Extension<Actor>,
    Query(listing): Query<asks::Listing>,
) -> Rendered {
    let recent = threads::Listing { limit: Some(RECENT), ..Default::default() };
    let Page { items: mut unfinished, next } = recent.page(&app).await?;
    unfinished.retain(|thread| !thread.status.is_over() && thread.status != Status::Waiting);
    let others = app.offers.iter().filter(|offer| offer.name != PAPERS).filter_map(|offer| {
        Some((offer.name.as_str(), offer.input.as_ref()?.schema.as_value().to_string()))
    });
    let (takes_papers, asks) = (app.offer(PAPERS).is_some(), listing.page(&app).await?);
    render(Inbox {
        reviewer,
        takes_papers,
        others: others.collect(),
        unfinished,
        has_older: next.is_some(),
        asks,
    })
}

/// Goes to the question that follows `after` in the inbox, or else to the first, or else home.
pub(super) async fn next_question(
    app: Shared,
    Query(listing): Query<asks::Listing>,
) -> Result<Redirect> {
    for after in [listing.after, None] {
        let page = asks::Listing { after, limit: Some(1), ..Default::default() }.page(&app).await?;
        if let Some(ask) = page.items.iter().find(|ask| Some(ask.id) != listing.after) {
            return Ok(Redirect::to(&format!("/asks/{}", ask.id)));
        }
    }
    Ok(Redirect::to("/"))
}

#[derive(Template)]
#[template(path = "threads.html")]
struct Threads {
    reviewer: Actor,
    /// The status that they are narrowed to, or empty.
    status: String,
    threads: Page<ThreadInfo>,
}

pub(super) async fn threads(
    app: Shared,
    Extension(reviewer): Extension<Actor>,
    Query(listing): Query<threads::Listing>,
) -> Rendered {
    let status = listing.status.map(|status| status.to_string()).unwrap_or_default();
    render(Threads { reviewer, status, threads: listing.page(&app).await? })
}

#[derive(Template)]
#[template(path = "library.html")]
struct Library {
    reviewer: Actor,
    found: Vec<Found>,
    query: String,
}

pub(super) async fn library(
    app: Shared,
    Extension(reviewer): Extension<Actor>,
    Query(search): Query<Search>,
) -> Rendered {
    render(Library { reviewer, found: search.run(&app).await?, query: search.q })
}
