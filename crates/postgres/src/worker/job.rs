//! The one job: advance this thread.
//!
//! A node's error may quote a paper, so it goes into the thread's log and nowhere else.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use graphile_worker::{IntoTaskHandlerResult, TaskHandler, WorkerContext};
use parking_lot::{Mutex, MutexGuard};
use pk_runtime::log::{Event, Log};
use pk_runtime::store::{Access, Commit, Lease, Leave, StoreError, ThreadInfo, find_thread};
use pk_runtime::{Actor, Error, Fatal, Status, Store, ThreadId};
use serde::{Deserialize, Serialize};
use tokio::sync::oneshot;
use tokio::task::JoinSet;

use crate::{Factory, PostgresStore, Worker};

/// What the record calls a worker that resumes a thread.
const WORKER: &str = "pk-agent worker";

/// A job's payload, as `pk_agent.enqueue` writes it.
#[derive(Serialize, Deserialize)]
pub(super) struct Advance {
    thread: ThreadId,
}

impl TaskHandler for Advance {
    const IDENTIFIER: &'static str = "advance";

    async fn run(self, job: WorkerContext) -> impl IntoTaskHandlerResult {
        let crew = job.get_ext::<Arc<Crew>>().expect("the worker gave its queue a crew");
        let deliveries = usize::try_from(*job.job().attempts()).unwrap_or_default();
        match crew.start(self.thread, deliveries).await {
            Ok(Ending::Stopped(_) | Ending::Needless | Ending::Parked) => Ok(()),
            Ok(Ending::Failed) | Err(_) => Err("the thread is to be tried again"),
        }
    }
}

/// How a job ended.
#[derive(Clone, Copy)]
enum Ending {
    /// The thread ran to a question or to its end.
    Stopped(Status),
    /// Another process had seen to it.
    Needless,
    Failed,
    Parked,
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stopped(status) => status.fmt(f),
            Self::Needless => f.write_str("needless"),
            Self::Failed => f.write_str("failed"),
            Self::Parked => f.write_str("parked"),
        }
    }
}

/// What a worker's jobs share.
pub(super) struct Crew {
    pub store: PostgresStore,
    workflows: BTreeMap<String, Factory>,
    retries: usize,
    is_final: fn(&anyhow::Error) -> bool,
    on_cancel: fn(&Log) -> anyhow::Result<()>,
    /// Threads run apart from their jobs, so that a fit outlives a break in the queue.
    running: Mutex<JoinSet<()>>,
    /// The count and total time of the jobs that ended in each way.
    pub endings: Mutex<BTreeMap<String, (u64, Duration)>>,
}

impl fmt::Debug for Crew {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Crew").finish_non_exhaustive()
    }
}

impl Crew {
    pub fn new(worker: &Worker) -> anyhow::Result<Self> {
        let named = |build: &Factory| anyhow::Ok((build()?.name().to_owned(), build.clone()));
        Ok(Self {
            store: worker.store.clone(),
            workflows: worker.workflows.iter().map(named).collect::<Result<_, _>>()?,
            retries: worker.retries,
            is_final: worker.is_final,
            on_cancel: worker.on_cancel,
            running: Mutex::default(),
            endings: Mutex::default(),
        })
    }

    /// The names of its workflows.
    pub fn names(&self) -> Vec<String> {
        self.workflows.keys().cloned().collect()
    }

    /// The threads that it is advancing.
    pub fn unfinished(&self) -> MutexGuard<'_, JoinSet<()>> {
        let mut running = self.running.lock();
        while running.try_join_next().is_some() {}
        running
    }

    /// Drops the runs under way. Each gives back its lease, which makes its thread due again.
    pub async fn hand_back_threads(&self) {
        let mut running = std::mem::take(&mut *self.running.lock());
        running.shutdown().await;
    }

    fn start(self: &Arc<Self>, thread: ThreadId, deliveries: usize) -> oneshot::Receiver<Ending> {
        let (crew, (report, ending)) = (self.clone(), oneshot::channel());
        self.unfinished().spawn(async move {
            let began = Instant::now();
            let ending = crew.attend(thread, deliveries).await.unwrap_or_else(|error| {
                tracing::warn!(%thread, %error, "the store failed during a job");
                Ending::Failed
            });
            crew.note(thread, ending, began.elapsed());
            let _ = report.send(ending);
        });
        ending
    }

    fn note(&self, thread: ThreadId, ending: Ending, time: Duration) {
        let mut endings = self.endings.lock();
        let (count, total) = endings.entry(ending.to_string()).or_default();
        (*count, *total) = (*count + 1, *total + time);
        drop(endings);
        match ending {
            Ending::Parked => tracing::warn!(%thread, "parked as failed: `show` gives its error"),
            _ => tracing::info!(%thread, %ending, seconds = time.as_secs_f64(), "job ended"),
        }
    }

    async fn attend(&self, thread: ThreadId, deliveries: usize) -> Result<Ending, StoreError> {
        let info = match find_thread(&self.store, &thread.to_string()).await {
            Ok(info) => info,
            Err(Error::Store(error)) => return Err(error),
            Err(_) => return Ok(Ending::Needless),
        };
        match self.advance(&info).await {
            Ok(ending) => Ok(ending),
            Err(
                Error::Busy(_)
                | Error::WrongStatus { .. }
                | Error::Store(StoreError::LeaseLost(_) | StoreError::Ended(..)),
            ) => Ok(Ending::Needless),
            Err(Error::Store(error)) => Err(error),
            Err(Error::Failed { cause, .. }) if cause.is::<Fatal>() || (self.is_final)(&cause) => {
                Ok(Ending::Parked)
            }
            Err(Error::Failed { .. }) => Ok(Ending::Failed),
            // It does not fit this program's graph, say. Another worker may have the right one.
            Err(_) if deliveries <= self.retries => Ok(Ending::Failed),
            Err(error) => self.park(&info, error.to_string()).await,
        }
    }

    async fn advance(&self, info: &ThreadInfo) -> Result<Ending, Error> {
        match info.status {
            Status::Queued => {}
            Status::Interrupted | Status::Failed => {
                let log = Log::load(&self.store, info.id).await?;
                if log.fruitless_resumes(Some(WORKER)) >= self.retries {
                    let reason = "its worker stopped each time that it was tried".to_owned();
                    return Ok(self.park(info, reason).await?);
                }
            }
            _ => return Ok(Ending::Needless),
        }
        // The queue hands out only the jobs of these workflows.
        let workflow = self.workflows[&info.workflow]().map_err(|error| Error::Incompatible {
            thread: info.id,
            reason: format!("the worker could not build it: {error:#}"),
        })?;
        let outcome = workflow.resume(info.id).by(Actor::unverified(WORKER)).await?;
        if outcome.status == Status::Cancelled
            && let Err(error) = (self.on_cancel)(&Log::load(&self.store, info.id).await?)
        {
            tracing::warn!(thread = %info.id, %error, "cannot end what a cancelled thread started");
        }
        Ok(Ending::Stopped(outcome.status))
    }

    /// Leaves the thread failed, with no job, until a person resumes it. One that has failed
    /// already keeps its own error.
    async fn park(&self, info: &ThreadInfo, error: String) -> Result<Ending, StoreError> {
        let (thread, lease) = (info.id, Lease::fresh());
        if info.status != Status::Failed {
            let access = Access::Claim(lease);
            let claim = Commit { thread, access, events: Vec::new(), leave: None };
            let receipt = self.store.commit(claim).await?;
            if !receipt.holds {
                return Ok(Ending::Needless);
            }
            let give_back = |status, events| {
                let leave = Some(Leave { status, if_events: None });
                self.store.commit(Commit { thread, access: Access::Hold(lease), events, leave })
            };
            if receipt.events != info.events {
                // Another process has got further since, and may have finished it.
                let status = Log::load(&self.store, thread).await.map(|log| log.status());
                let ended = status.ok().filter(|status| status.is_over());
                give_back(ended.unwrap_or(Status::Interrupted), Vec::new()).await?;
                return Ok(Ending::Needless);
            }
            give_back(Status::Failed, vec![Event::Failed { task: None, error }]).await?;
        }
        Ok(Ending::Parked)
    }
}
