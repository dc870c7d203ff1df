//! One spell of work on a thread: from taking its lease to giving it back.

use std::sync::Arc;

use tokio::sync::mpsc::Sender;
use tokio::task::JoinSet;
use tracing::Instrument;

use super::open::{Follows, Opened, Options, Request, open, require_done};
use super::restore::{Purpose, Restored, restore};
use super::rounds::Frame;
use super::{Journal, Stop};
use crate::log::memo::Memo;
use crate::log::{Event, Log};
use crate::store::{Lease, StoreError};
use crate::{Error, Graph, Outcome, RunEvent, State, Status};

/// Whoever streams this run.
pub(crate) struct Listeners<S> {
    pub events: Option<Sender<RunEvent>>,
    pub states: Option<Sender<Arc<S>>>,
}

/// Gives the lease back however the session ends, even if its future is dropped.
struct Holding(Arc<Journal>);

impl Drop for Holding {
    fn drop(&mut self) {
        self.0.abandon();
    }
}

pub(crate) async fn run<S: State>(
    graph: Graph<S>,
    request: Request<S>,
    options: Options,
    listeners: Listeners<S>,
) -> Result<Outcome<S>, Error> {
    let lease = Lease::fresh();
    let is_streamed = listeners.events.is_some() || listeners.states.is_some();
    let opened = open(&graph, request, Options { is_streamed, ..options }, lease).await?;
    let (thread, origin) = match &opened {
        Opened::New { thread, started, .. } => (*thread, started.origin.clone()),
        Opened::Held { log, .. } => (log.thread(), log.started().origin.clone()),
        Opened::Idle(thread) => return graph.load(*thread).await,
    };
    let Holding(journal) = &Holding(Arc::new(Journal {
        store: graph.store.clone(),
        thread,
        origin,
        questions: graph.plan.questions.clone(),
        listener: listeners.events,
        lease,
        pages: Default::default(),
    }));
    let frame = Frame { listener: listeners.states.as_ref(), ..Frame::new(&graph.plan, journal) };
    let session = Session { graph: &graph, frame, is_finished: false };
    session
        .run(opened)
        .instrument(tracing::info_span!("thread", %thread, workflow = graph.name()))
        .await
}

struct Session<'a, S> {
    graph: &'a Graph<S>,
    frame: Frame<'a, S>,
    /// The log already ends in `Finished`.
    is_finished: bool,
}

impl<S: State> Session<'_, S> {
    async fn run(mut self, opened: Opened<S>) -> Result<Outcome<S>, Error> {
        let journal = self.frame.journal;
        let thread = journal.thread;
        let is_new = matches!(opened, Opened::New { .. });
        let mut begun = self.begin(opened).await?;
        if is_new && journal.listener.is_some() {
            // A listener may hand the id on at once, so the thread must exist by then.
            journal.renew().await?;
        }
        journal.tell(|| RunEvent::Opened { thread }).await;
        if journal.store.leaves_work_to_workers() && begun.is_ok() && !self.is_finished {
            journal.leave(Status::Queued).await?;
            return self.graph.load(thread).await;
        }
        loop {
            let ended = match std::mem::replace(&mut begun, Ok(())) {
                Ok(()) => self.advance().await,
                stopped => stopped,
            };
            match self.leave(ended).await {
                Ok(status) => {
                    let questions = journal.memo(Memo::open_questions);
                    let state = Arc::unwrap_or_clone(self.frame.state);
                    return Ok(Outcome { thread, status, state, questions });
                }
                // An answer arrived while the thread was running.
                Err(Error::Store(StoreError::Behind(_))) => drop(self.reload().await?),
                Err(Error::Store(StoreError::Ended(..))) => return self.graph.load(thread).await,
                Err(error) => return Err(error),
            }
        }
    }

    /// The outer error refuses the request. The inner one fails the thread.
    async fn begin(&mut self, opened: Opened<S>) -> Result<Result<(), Stop>, Error> {
        let journal = self.frame.journal;
        let (log, restored, follows, is_current) = match opened {
            Opened::Held { log, restored, follows, is_current } => {
                (log, restored, follows, is_current)
            }
            Opened::New { started, input, place, .. } => {
                journal.defer(Event::Started(started));
                return Ok(self.frame.take_input(input, place));
            }
            Opened::Idle(_) => return Ok(Ok(())),
        };
        let answer = if let Follows::Answer(event) = &follows { Some(event) } else { None };
        self.adopt(&log, answer, restored);
        if !is_current {
            let log = self.reload().await?;
            if matches!(follows, Follows::Input(..)) {
                require_done(&log)?;
            }
        }
        match follows {
            // Recorded at once, so that a try is counted even if its node kills the process.
            Follows::Resume(by) if !self.is_finished => {
                journal.record(Event::Resumed { by }).await?;
            }
            Follows::Input(input, by) => {
                self.is_finished = false;
                journal.defer(Event::Continued { by });
                return Ok(self.frame.take_input(input, None));
            }
            Follows::Resume(_) | Follows::Answer(_) | Follows::Nothing => {}
        }
        Ok(Ok(()))
    }

    async fn reload(&mut self) -> Result<Log, Error> {
        let log = Log::load(&*self.graph.store, self.frame.journal.thread).await?;
        let restored = restore(&self.graph.plan, &log, log.records().len(), Purpose::Advance)?;
        self.adopt(&log, None, restored);
        Ok(log)
    }

    fn adopt(&mut self, log: &Log, answer: Option<&Event>, restored: Restored<S>) {
        let journal = self.frame.journal;
        let stored = log.records().len() + usize::from(answer.is_some());
        journal.catch_up(Memo::of(log.events().chain(answer)), stored as u64);
        self.is_finished = log.status().is_over();
        (self.frame.state, self.frame.position) = (Arc::new(restored.state), restored.position);
        if let Some(migrated) = restored.migrated {
            self.is_finished = false;
            journal.defer(Event::Migrated(Box::new(migrated)));
        }
    }

    /// Runs the graph while keeping the lease. Losing it stops the nodes at once.
    async fn advance(&mut self) -> Result<(), Stop> {
        if self.is_finished {
            return Ok(());
        }
        // In a task of its own, so that a slow listener or a busy node does not cost the lease.
        let (journal, mut heartbeat) = (self.frame.journal.clone(), JoinSet::new());
        heartbeat.spawn(async move {
            loop {
                tokio::time::sleep(journal.store.lease_time() / 5).await;
                if let Err(error) = journal.renew().await {
                    return error;
                }
            }
        });
        tokio::select! {
            biased;
            ended = self.frame.run() => ended,
            Some(Ok(error)) = heartbeat.join_next() => Err(Stop::Store(error)),
        }
    }

    async fn leave(&self, ended: Result<(), Stop>) -> Result<Status, Error> {
        let journal = self.frame.journal;
        let status = match ended {
            Ok(()) => {
                let rejected = self.frame.position.rejected;
                if !self.is_finished {
                    journal.defer(Event::Finished { rejected });
                }
                if rejected { Status::Rejected } else { Status::Done }
            }
            Err(Stop::Paused) => Status::Waiting,
            Err(Stop::Store(error)) => return Err(error.into()),
            Err(Stop::Failed(task, cause)) => {
                let error = format!("{cause:#}");
                let message =
                    task.as_ref().map_or(error.clone(), |task| format!("{task}: {error}"));
                tracing::info!(task, "the thread failed");
                journal.defer(Event::Failed { task, error });
                journal.leave(Status::Failed).await?;
                return Err(Error::Failed { thread: journal.thread, message, cause });
            }
        };
        journal.leave(status).await?;
        Ok(status)
    }
}
