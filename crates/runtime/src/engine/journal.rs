//! The lease holder's one way to its thread's log.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;
use std::time::SystemTime;

use futures::future::Either;
use parking_lot::Mutex;
use tokio::sync::mpsc::Sender;

use crate::graph::Questions;
use crate::id::random_bytes;
use crate::log::memo::{Memo, TaskMemo};
use crate::log::{Answered, Asked, Event, Origin};
use crate::store::{Access, Commit, Lease, Leave, Queued, StoreError};
use crate::{AskId, Json, RunEvent, SharedStore, Status, ThreadId, ValueError};

/// Writes events, and keeps the [`Memo`] in step with them.
///
/// An event is *recorded* if something is about to depend on it, and the caller then waits until it
/// is durable. Otherwise it is *deferred*, and shares the next commit: at the latest, one made as
/// soon as the thread has to wait for anything.
pub(crate) struct Journal {
    pub store: SharedStore,
    pub thread: ThreadId,
    pub origin: Option<Origin>,
    pub questions: Arc<Questions>,
    pub listener: Option<Sender<RunEvent>>,
    pub lease: Lease,
    pub pages: Mutex<Pages>,
}

#[derive(Default)]
pub(crate) struct Pages {
    memo: Memo,
    /// How many events the store has if nobody else has written. None until it is created there.
    stored: u64,
    deferred: Vec<Event>,
    /// Commits that nobody has waited for yet.
    unconfirmed: Vec<Queued>,
    /// Once a commit is lost, the memo is ahead of the store, so nothing more may be written.
    broken: Option<StoreError>,
    left: bool,
}

impl Journal {
    /// Starts afresh from a log that holds `stored` events.
    pub fn catch_up(&self, memo: Memo, stored: u64) {
        *self.pages.lock() = Pages { memo, stored, ..Pages::default() };
    }

    pub fn memo<T>(&self, read: impl FnOnce(&Memo) -> T) -> T {
        read(&self.pages.lock().memo)
    }

    /// Looks up something that one task recorded earlier.
    pub fn recall<T>(&self, task: &str, find: impl FnOnce(&TaskMemo) -> Option<T>) -> Option<T> {
        self.memo(|memo| memo.task(task).and_then(find))
    }

    pub fn defer(&self, event: Event) {
        self.pages.lock().add(event);
    }

    /// Sends the deferred events on their way, without waiting for them.
    pub fn flush(&self) {
        let mut pages = self.pages.lock();
        if !pages.deferred.is_empty() {
            let queued = self.submit(&mut pages, None);
            pages.unconfirmed.push(queued);
        }
    }

    pub async fn record(&self, event: Event) -> Result<(), StoreError> {
        self.commit(Some(event), None).await
    }

    /// Renews the lease, and finds out whether the thread was cancelled or taken over.
    pub async fn renew(&self) -> Result<(), StoreError> {
        self.commit(None, None).await
    }

    /// Records `intent`, and then lets `act` go on only while the lease cannot have lapsed. A process
    /// that was frozen for longer renews it first, and drops `act` if the thread was taken over.
    pub async fn act_on<T>(
        &self,
        intent: Event,
        act: impl Future<Output = T>,
    ) -> Result<T, StoreError> {
        // Unlike `Instant`, this clock also counts the time that the machine is asleep.
        let mut renewed = SystemTime::now();
        self.record(intent).await?;
        let (mut act, safe_time) = (pin!(act), self.store.lease_time() / 2);
        loop {
            let while_safe = poll_fn(|cx| match renewed.elapsed() {
                Ok(age) if age < safe_time => act.as_mut().poll(cx).map(Some),
                _ => Poll::Ready(None),
            });
            if let Some(result) = while_safe.await {
                return Ok(result);
            }
            renewed = SystemTime::now();
            self.renew().await?;
        }
    }

    /// Gives up the lease. A thread goes to wait only if no answer has arrived unseen.
    pub async fn leave(&self, status: Status) -> Result<(), StoreError> {
        self.commit(None, Some(status)).await?;
        self.pages.lock().left = true;
        Ok(())
    }

    /// Gives up the lease without waiting, when a run is dropped or cannot go on.
    pub fn abandon(&self) {
        let mut pages = self.pages.lock();
        if !pages.left && pages.stored > 0 {
            if pages.broken.take().is_some() {
                pages.deferred.clear();
            }
            drop(self.submit(&mut pages, Some(Status::Interrupted)));
        }
        pages.broken = Some(StoreError::LeaseLost(self.thread));
    }

    pub fn broken(&self) -> Option<StoreError> {
        self.pages.lock().broken.clone()
    }

    /// The answer to this very question, or else nothing, and the question is open.
    pub fn ask(
        &self,
        task: &str,
        name: &str,
        kind: &'static str,
        shown: Json,
        doubts: u16,
    ) -> Result<Option<Answered>, ValueError> {
        let digest = shown.digest()?;
        let mut pages = self.pages.lock();
        let earlier = pages.memo.task(task).and_then(|task| task.questions.get(name));
        if let Some(same) =
            earlier.filter(|memo| memo.asked.digest == digest && memo.asked.kind == kind)
        {
            return Ok(same.answered.clone());
        }
        let replaces = earlier.map(|memo| memo.asked.id);
        let (id, task, name) = (AskId(random_bytes()), task.to_owned(), name.to_owned());
        let asked = Asked { id, task, name, kind: kind.into(), shown, digest, doubts, replaces };
        pages.add(Event::Asked(Box::new(asked)));
        Ok(None)
    }

    /// Tells whoever streams this run, and waits if they are behind.
    pub async fn tell(&self, event: impl FnOnce() -> RunEvent) {
        if let Some(listener) = &self.listener {
            // A listener that has gone away is no reason to stop the thread.
            let _ = listener.send(event()).await;
        }
    }

    async fn commit(&self, event: Option<Event>, leave: Option<Status>) -> Result<(), StoreError> {
        let (earlier, last) = {
            let mut pages = self.pages.lock();
            if let Some(event) = event {
                pages.add(event);
            }
            (std::mem::take(&mut pages.unconfirmed), self.submit(&mut pages, leave))
        };
        let fail = |error| self.pages.lock().broken.get_or_insert(error).clone();
        for queued in earlier {
            queued.await.map_err(fail)?;
        }
        last.await.map(drop).map_err(fail)
    }

    /// Called with the pages locked, so that commits reach the store in the memo's order.
    fn submit(&self, pages: &mut Pages, leave: Option<Status>) -> Queued {
        if let Some(error) = &pages.broken {
            return Either::Left(futures::future::ready(Err(error.clone())));
        }
        let access =
            if pages.stored == 0 { Access::Create(self.lease) } else { Access::Hold(self.lease) };
        let seen = pages.stored;
        let leave = leave
            .map(|status| Leave { status, if_events: (status == Status::Waiting).then_some(seen) });
        let events = std::mem::take(&mut pages.deferred);
        pages.stored += events.len() as u64;
        self.store.commit(Commit { thread: self.thread, access, events, leave })
    }
}

impl Pages {
    fn add(&mut self, event: Event) {
        self.memo.note(&event);
        // Most commits hold one event, and a `Vec` would otherwise make room for four.
        self.deferred.reserve_exact(1);
        self.deferred.push(event);
    }
}
