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
use crate::Offer;
use crate::api::{Page, Search, asks, threads};
use crate::app::Shared;
use crate::problem::Result;

/// The workflow that takes dropped papers and PMC ids.
const PAPERS: &str = "extract";
/// The threads that the inbox shows above its questions, and how many of each kind.
const UNFINISHED: [Status; 4] =
    [Status::Running, Status::Queued, Status::Failed, Status::Interrupted];
const MOST_OF_EACH: usize = 5;

#[derive(Template)]
#[template(path = "inbox.html")]
struct Inbox<'a> {
    reviewer: Actor,
    takes_papers: bool,
    /// Each other workflow that can be started, with the schema of its input.
    others: Vec<(&'a Offer, String)>,
    unfinished: Vec<ThreadInfo>,
    /// The kinds of which there are more.
    overflowing: Vec<Status>,
    asks: Page<AskInfo>,
}

pub(super) async fn inbox(
    app: Shared,
    Extension(reviewer): Extension<Actor>,
    Query(listing): Query<asks::Listing>,
) -> Rendered {
    let (mut unfinished, mut overflowing) = (Vec::new(), Vec::new());
    for status in UNFINISHED {
        let (only, limit) = (Some(status), Some(MOST_OF_EACH));
        let page =
            threads::Listing { status: only, limit, ..Default::default() }.page(&app).await?;
        // A thread may have moved on since the list before.
        unfinished.retain(|old: &ThreadInfo| page.items.iter().all(|new| new.id != old.id));
        unfinished.extend(page.items);
        overflowing.extend(page.next.map(|_| status));
    }
    let others = app
        .offers
        .iter()
        .filter(|offer| offer.name != PAPERS)
        .filter_map(|offer| Some((offer, offer.input.as_ref()?.schema.as_value().to_string())));
    let (takes_papers, asks) = (app.offer(PAPERS).is_some(), listing.page(&app).await?);
    render(Inbox {
        reviewer,
        takes_papers,
        others: others.collect(),
        unfinished,
        overflowing,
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
