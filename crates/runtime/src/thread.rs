//! What can be done to a thread: start, answer, resume, read, fork and cancel.

use jiff::Timestamp;
use serde::Serialize;

use crate::engine::{Purpose, Request, checkpoint_end, restore};
use crate::log::{Checkpoint, Event, Log};
use crate::store::{Access, Commit, StoreError};
use crate::{
    Actor, AskId, Error, Graph, Json, Outcome, Run, RunEvent, RunStream, State, Store, ThreadId,
    Update,
};

/// One checkpoint of a thread, as [`Graph::history`] shows it.
#[derive(Debug)]
pub struct CheckpointView<'a, S> {
    /// Its number. Checkpoint 0 holds the input.
    pub number: u64,
    /// When it was stored.
    pub at: Timestamp,
    /// What changed, and what was to run next.
    pub checkpoint: &'a Checkpoint,
    /// The state at that moment.
    pub state: &'a S,
}

impl<S: State> Graph<S> {
    /// Starts a new thread, and runs it until it ends or needs a person.
    pub fn invoke(&self, input: S) -> Run<S> {
        Run::new(self, Request::Start(input))
    }

    /// Starts a new thread as a stream of events: short for `invoke(input).stream()`.
    pub fn stream(&self, input: S) -> RunStream<RunEvent, S> {
        self.invoke(input).stream()
    }

    /// Answers a question and runs its thread on.
    ///
    /// The answer is checked first, and one that is refused changes nothing. Of several answers to
    /// one question exactly one is stored, and the others get [`Error::AlreadyAnswered`].
    pub fn answer(&self, ask: AskId, answer: impl Serialize, by: Actor) -> Run<S> {
        Run::new(self, Request::Answer(ask, Json::encode(&answer), by))
    }

    /// Runs a failed or interrupted thread on from its last checkpoint. It answers no question.
    pub fn resume(&self, thread: ThreadId) -> Run<S> {
        Run::new(self, Request::Resume(thread))
    }

    /// Applies `input` to a thread that is done, and runs it again from `START`, as the next turn
    /// of a conversation does.
    pub fn continue_with(&self, thread: ThreadId, input: S::Update) -> Run<S> {
        Run::new(self, Request::Continue(thread, input.into_changes()))
    }

    /// Starts a new thread from a checkpoint of another, with its state as `change` leaves it.
    ///
    /// The nodes that were next at that checkpoint run first. Nothing later is inherited: steps are
    /// redone and questions are asked again. The original is not touched.
    pub fn fork(
        &self,
        thread: ThreadId,
        checkpoint: u64,
        change: impl FnOnce(&mut S) + Send + 'static,
    ) -> Run<S> {
        Run::new(self, Request::Fork { thread, checkpoint, change: Box::new(change) })
    }

    /// Where a thread stands, without running it.
    pub async fn load(&self, thread: ThreadId) -> Result<Outcome<S>, Error> {
        self.outcome_of(&Log::load(&*self.store, thread).await?)
    }

    /// The same as [`load`](Self::load), for a log that is already at hand.
    pub fn outcome_of(&self, log: &Log) -> Result<Outcome<S>, Error> {
        let state = restore(&self.plan, log, log.records().len(), Purpose::Read)?.state;
        Ok(Outcome {
            thread: log.thread(),
            status: log.status(),
            state,
            questions: log.open_questions(),
        })
    }

    /// The state at one checkpoint.
    pub async fn state_at(&self, thread: ThreadId, checkpoint: u64) -> Result<S, Error> {
        let log = Log::load(&*self.store, thread).await?;
        Ok(restore(&self.plan, &log, checkpoint_end(&log, checkpoint)?, Purpose::Read)?.state)
    }

    /// Shows `visit` every checkpoint with its state, oldest first, and collects what it returns.
    /// The state is lent and not copied, so the whole walk costs as much as one [`load`](Self::load).
    pub async fn history<T>(
        &self,
        thread: ThreadId,
        mut visit: impl FnMut(CheckpointView<'_, S>) -> T,
    ) -> Result<Vec<T>, Error> {
        let log = Log::load(&*self.store, thread).await?;
        let (mut state, mut is_current_version) = (S::default(), false);
        let mut visited = Vec::new();
        for (number, (end, checkpoint)) in (0..).zip(log.checkpoints()) {
            if is_current_version {
                checkpoint.changes().try_for_each(|change| state.apply(change))?;
            } else {
                let restored = restore(&self.plan, &log, end, Purpose::Read)?;
                (state, is_current_version) = (restored.state, restored.migrated.is_none());
            }
            let at = log.records()[end - 1].at;
            visited.push(visit(CheckpointView { number, at, checkpoint, state: &state }));
        }
        Ok(visited)
    }
}

/// Ends a thread for good, and withdraws its questions. It needs no graph. A process that is
/// running the thread can record nothing more, and stops within a fifth of the store's lease time.
pub async fn cancel(store: &dyn Store, thread: ThreadId, by: Actor) -> Result<(), Error> {
    let events = vec![Event::Cancelled { by }];
    match store.commit(Commit { thread, access: Access::Cancel, events, leave: None }).await {
        Ok(_) => Ok(()),
        Err(StoreError::Missing(_)) => Err(Error::UnknownThread(thread.to_string())),
        Err(StoreError::Ended(_, status)) => {
            Err(Error::WrongStatus { thread, status, action: "cancelled" })
        }
        Err(error) => Err(error.into()),
    }
}
