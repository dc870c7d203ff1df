//! Running threads apart from the requests that asked for them.

use std::sync::Arc;
use std::time::Duration;

use futures::future::OptionFuture;
use pk_runtime::log::Log;
use pk_runtime::store::StoreError;
use pk_runtime::{Error, Outcome, Run, RunEvent, Status, ThreadId};
use tokio::sync::oneshot;
use tokio::task::JoinHandle;
use tokio::time::Instant;

use crate::app::App;
use crate::problem::Result;

/// A thread that a request may wait for.
pub(crate) struct Job {
    thread: ThreadId,
    /// Present while this process runs it for that request.
    running: Option<JoinHandle<Result<Outcome<()>, Error>>>,
}

/// Starts a run, and returns once the store has accepted the request. The run goes on whether or
/// not anybody waits for it.
pub(crate) async fn launch(app: &Arc<App>, run: Run<()>) -> Result<Job, Error> {
    let (tell_opened, opened) = oneshot::channel();
    let running = tokio::spawn(drive(app.clone(), run, tell_opened));
    if let Ok(thread) = opened.await {
        return Ok(Job { thread, running: Some(running) });
    }
    match running.await {
        Ok(Ok(Outcome { thread, .. }) | Err(Error::Failed { thread, .. })) => Ok(Job::of(thread)),
        Ok(Err(refusal)) => Err(refusal),
        Err(stopped) => Err(StoreError::Backend(stopped.to_string()).into()),
    }
}

impl Job {
    /// A thread that any process may be running, or none.
    pub fn of(thread: ThreadId) -> Self {
        Self { thread, running: None }
    }

    /// The thread's log once it has stopped or asked, or else after `patience`.
    pub async fn settled(mut self, app: &App, patience: Duration) -> Result<Log> {
        let deadline = Instant::now() + patience;
        let mut pulse = app.followers.follow(self.thread);
        loop {
            let log = app.log(self.thread).await?;
            if !is_under_way(&log.status()) || Instant::now() >= deadline {
                return Ok(log);
            }
            // The pulse is paced, so the end of our own run is the quicker news.
            tokio::select! {
                Some(_) = OptionFuture::from(self.running.as_mut()) => self.running = None,
                _ = tokio::time::timeout_at(deadline, pulse.changed()) => {}
            }
        }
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
) -> Result<Outcome<()>, Error> {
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
