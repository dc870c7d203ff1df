//! Running threads apart from the requests that asked for them.

use std::collections::HashSet;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use pk_runtime::log::{Event, Log};
use pk_runtime::store::ThreadFilter;
use pk_runtime::{Error, Outcome, Run, RunEvent, Status, ThreadId};
use tokio::sync::oneshot;
use tokio::time::Instant;

use crate::app::App;
use crate::problem::Result;

/// Starts a run, and gives its thread once the store has accepted the request. The run goes on
/// whether or not anybody waits for it.
pub(crate) async fn launch(app: &Arc<App>, run: Run<()>) -> std::result::Result<ThreadId, Error> {
    let (tell_opened, opened) = oneshot::channel();
    let job = tokio::spawn(drive(app.clone(), run, tell_opened));
    if let Ok(thread) = opened.await {
        return Ok(thread);
    }
    match job.await {
        Ok(Ok(Outcome { thread, .. }) | Err(Error::Failed { thread, .. })) => Ok(thread),
        Ok(Err(refusal)) => Err(refusal),
        Err(stopped) => Err(pk_runtime::store::StoreError::Backend(stopped.to_string()).into()),
    }
}

/// A thread's log once it has stopped or asked, whichever process runs it, or else after `patience`.
pub(crate) async fn settled(app: &App, thread: ThreadId, patience: Duration) -> Result<Log> {
    let deadline = Instant::now() + patience;
    let mut pulse = app.followers.follow(thread);
    loop {
        let log = app.log(thread).await?;
        if !is_under_way(&log.status()) || Instant::now() >= deadline {
            return Ok(log);
        }
        let _ = tokio::time::timeout_at(deadline, pulse.changed()).await;
    }
}

/// Whether a thread will change without anybody's doing.
pub(crate) fn is_under_way(status: &Status) -> bool {
    matches!(status, Status::Running | Status::Queued)
}

async fn drive(
    app: Arc<App>,
    run: Run<()>,
    tell_opened: oneshot::Sender<ThreadId>,
) -> std::result::Result<Outcome<()>, Error> {
    let mut events = run.stream();
    let Some(RunEvent::Opened { thread }) = events.next().await else {
        return events.outcome().await;
    };
    let _ = tell_opened.send(thread);
    while let Some(event) = events.next().await {
        match event {
            RunEvent::Progress { message, .. } => app.followers.tell_progress(thread, message),
            RunEvent::Token { .. } => {}
            _ => app.followers.look_again(),
        }
    }
    app.followers.look_again();
    events.outcome().await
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
    if was_left_by_a_desk(&log) {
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
