//! One visit to one node: its attempts, and how each of them ends.

use std::future::{pending, poll_fn};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;

use anyhow::{Result, anyhow};
use parking_lot::Mutex;
use tracing::Instrument;

use super::{Journal, Stop, Watch};
use crate::graph::{NodeFuture, Output};
use crate::log::position::task_path;
use crate::log::{Event, NodeUpdate};
use crate::{Fatal, Name, NodeSettings, RunEvent};

/// Which visit to which node. It is spelled as a path only when something is recorded under it.
#[derive(Clone, Debug)]
pub(crate) struct TaskId {
    pub scope: Option<Arc<str>>,
    pub node: Name,
    pub visit: u32,
    pub item: Option<Box<str>>,
}

impl TaskId {
    pub fn path(&self) -> String {
        task_path(self.scope.as_deref(), &self.node, self.visit, self.item.as_deref())
    }
}

/// One attempt, as its node's [`Ctx`](crate::Ctx) sees it.
pub(crate) struct Task {
    pub id: TaskId,
    pub journal: Arc<Journal>,
    pub watch: Mutex<Watch>,
}

impl Task {
    /// Never returns: the attempt ends as paused, and a later one starts afresh.
    pub async fn park<T>(&self) -> T {
        {
            let mut watch = self.watch.lock();
            watch.parked += 1;
            watch.changed();
        }
        pending().await
    }

    /// Runs work that a pause elsewhere in the node must not cut short.
    pub async fn shield<T>(&self, work: impl Future<Output = T>) -> T {
        struct Working<'a>(&'a Task);
        impl Drop for Working<'_> {
            fn drop(&mut self) {
                let mut watch = self.0.watch.lock();
                watch.working -= 1;
                watch.changed();
            }
        }

        self.watch.lock().working += 1;
        let mut working = Some(Working(self));
        let mut work = pin!(work);
        poll_fn(|cx| {
            let parked = self.watch.lock().parked;
            let polled = work.as_mut().poll(cx);
            // If the work itself has asked a question, waiting for it would be waiting for ever.
            if self.watch.lock().parked > parked {
                drop(working.take());
            }
            polled
        })
        .await
    }
}

/// Runs a task under its node's policies.
pub(super) async fn run(
    journal: &Arc<Journal>,
    id: TaskId,
    settings: &NodeSettings,
    start: impl Fn(Arc<Task>) -> NodeFuture,
) -> Result<NodeUpdate, Stop> {
    journal.tell(|| RunEvent::NodeStarted { node: id.node.clone(), task: id.path() }).await;
    let mut tries = 0;
    loop {
        tries += 1;
        let task =
            Arc::new(Task { id: id.clone(), journal: journal.clone(), watch: Mutex::default() });
        let span = tracing::info_span!("node", task = %id.path(), attempt = tries);
        let attempt = attempt(&task, &start).instrument(span);
        let ended = match settings.timeout {
            None => attempt.await,
            Some(limit) => Box::pin(tokio::time::timeout(limit, attempt))
                .await
                .unwrap_or_else(|_| Err(anyhow!("it took longer than its timeout of {limit:?}"))),
        };
        let error = match ended {
            Ok(Some((changes, route))) => {
                return Ok(NodeUpdate { node: id.node, item: id.item, route, changes });
            }
            Ok(None) => return Err(Stop::Paused),
            Err(error) => error,
        };
        task.watch.lock().over = true;
        if error.downcast_ref().is_some_and(tokio::task::JoinError::is_cancelled)
            && is_shutting_down().await
        {
            // That is no fault of the node's: the thread is left as interrupted.
            return pending().await;
        }
        if let Some(error) = journal.broken() {
            return Err(Stop::Store(error));
        }
        let Some(wait) = settings.retry.wait_after(tries, &error) else {
            return Err(Stop::Failed(Some(id.path()), error));
        };
        let (task, error) = (id.path(), format!("{error:#}"));
        journal.tell(|| RunEvent::Retrying { task: task.clone(), error: error.clone() }).await;
        journal.record(Event::Retried { task, error }).await?;
        Box::pin(tokio::time::sleep(wait)).await;
    }
}

async fn is_shutting_down() -> bool {
    tokio::task::spawn_blocking(|| ()).await.is_err()
}

/// Polls the node until it returns, or until it can only wait for a person, which gives `None`.
async fn attempt(
    task: &Arc<Task>,
    start: &impl Fn(Arc<Task>) -> NodeFuture,
) -> Result<Option<Output>> {
    let mut node = None;
    poll_fn(|cx| {
        let poll = || node.get_or_insert_with(|| start(task.clone())).as_mut().poll(cx);
        let polled = catch_panic(poll).unwrap_or_else(|panic| Poll::Ready(Err(panic.into())));
        let mut watch = task.watch.lock();
        let ended = match polled {
            Poll::Ready(Ok(output)) => {
                watch.check_all_read().map(|()| Some(output)).map_err(Into::into)
            }
            Poll::Ready(Err(error)) => Err(error),
            Poll::Pending if watch.is_paused() => watch.check().map(|()| None).map_err(Into::into),
            Poll::Pending => {
                watch.waker = Some(cx.waker().clone());
                drop(watch);
                task.journal.flush();
                return Poll::Pending;
            }
        };
        watch.over = true;
        Poll::Ready(ended)
    })
    .await
}

/// A panic in a workflow's code fails its own thread, and no other.
pub(super) fn catch_panic<T>(code: impl FnOnce() -> T) -> Result<T, Fatal> {
    catch_unwind(AssertUnwindSafe(code)).map_err(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Fatal(format!("it panicked: {text}"))
    })
}
