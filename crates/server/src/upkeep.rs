//! What the desk does unasked: taking up interrupted threads, and forgetting expired logins.

use std::collections::HashSet;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use pk_runtime::log::{Event, Log};
use pk_runtime::store::ThreadFilter;
use pk_runtime::store::reviewers::CredentialFilter;
use pk_runtime::{Status, ThreadId};

use crate::app::App;
use crate::jobs::launch;
use crate::problem::Result;

const PURGE_EVERY: Duration = Duration::from_secs(60 * 60);
/// A thread that kills its desk each time must not keep it from starting. It then waits for **Resume**.
const MOST_TRIES: usize = 3;

/// Removes the links and sessions that have expired. One that stays for now lets nobody in.
pub(crate) async fn purge_credentials(app: &App) -> Infallible {
    loop {
        for credential in app.store.credentials(CredentialFilter::All).await.unwrap_or_default() {
            if !credential.is_live() {
                let _ = app.store.remove_credential(credential.digest).await;
            }
        }
        tokio::time::sleep(PURGE_EVERY).await;
    }
}

/// Resumes the threads of desks that were stopped or killed, as their leases run out.
pub(crate) async fn take_up_interrupted(app: &Arc<App>) -> Infallible {
    if app.store.leaves_work_to_workers() {
        return std::future::pending().await;
    }
    let mut tried = HashSet::new();
    loop {
        let filter = ThreadFilter { status: Some(Status::Interrupted), ..ThreadFilter::default() };
        // A store that is down shows in every request, so this only tries again.
        for thread in app.store.threads(filter).await.unwrap_or_default() {
            if app.offer(&thread.workflow).is_some()
                && tried.insert((thread.id, thread.events))
                && let Err(problem) = take_up(app, thread.id).await
            {
                tracing::warn!("thread {} was not resumed: {}", thread.id, problem.1);
                if problem.0.is_server_error() {
                    tried.remove(&(thread.id, thread.events));
                }
            }
        }
        tokio::time::sleep(app.store.lease_time()).await;
    }
}

async fn take_up(app: &Arc<App>, thread: ThreadId) -> Result<()> {
    let log = app.log(thread).await?;
    if was_left_by_a_desk(&log) && log.fruitless_resumes(None) < MOST_TRIES {
        launch(app, app.offer_of(&log)?.for_a_job()?.resume(thread)).await?;
    }
    Ok(())
}

/// Whoever pressed Ctrl-C on a command line meant it, and has not agreed to further cost.
fn was_left_by_a_desk(log: &Log) -> bool {
    let last_actor = log.records().iter().rev().find_map(|record| match &record.event {
        Event::Started(started) => started.by.as_ref(),
        Event::Answered(answered) => Some(&answered.by),
        Event::Resumed { by } | Event::Continued { by } => by.as_ref(),
        _ => None,
    });
    last_actor.is_some_and(|actor| actor.authenticated)
}
