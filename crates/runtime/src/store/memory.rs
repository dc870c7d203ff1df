//! A store that lasts as long as the process.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::{Either, ready};
use jiff::Timestamp;
use parking_lot::Mutex;

use super::reviewers::{Credential, CredentialFilter, admit_second_person};
use super::{
    AskFilter, AskInfo, Commit, MemoryFilter, MemoryInfo, Queued, Receipt, SharedStore, Store,
    StoreError, StoreFuture, StoredLog, ThreadFilter, ThreadInfo, ThreadRow, now_micros,
};
use crate::log::{Event, Remembered, Sealed, Started};
use crate::{AskId, Digest, ThreadId};

/// Keeps threads in memory: for tests, and for runs that need not outlive the program.
pub struct MemoryStore {
    lease_time: Duration,
    contents: Mutex<Contents>,
}

#[derive(Default)]
struct Contents {
    threads: BTreeMap<ThreadId, Thread>,
    asks: BTreeMap<AskId, Ask>,
    /// Oldest first.
    memories: Vec<(ThreadId, Remembered)>,
    files: BTreeMap<Digest, Arc<[u8]>>,
    credentials: BTreeMap<Digest, Credential>,
    requires_second_person: bool,
}

struct Thread {
    number: usize,
    started: Started,
    starters: Vec<String>,
    row: ThreadRow,
    events: Vec<(i64, Event)>,
}

struct Ask {
    number: usize,
    info: AskInfo,
    open: bool,
}

impl MemoryStore {
    /// An empty store, ready to hand to a graph.
    pub fn shared() -> SharedStore {
        Arc::new(Self::with_lease_time(Duration::from_secs(5)))
    }

    /// An empty store whose leases last this long.
    pub fn with_lease_time(lease_time: Duration) -> Self {
        Self { lease_time, contents: Mutex::default() }
    }

    fn apply(&self, commit: Commit) -> Result<Receipt, StoreError> {
        let Contents { threads, asks, memories, requires_second_person, .. } =
            &mut *self.contents.lock();
        let now = now_micros();
        let before = threads.get(&commit.thread).map(|thread| thread.row);
        let (row, receipt) = ThreadRow::admit(before, &commit, now, self.lease_time)?;
        for answered in commit.answers() {
            let ask = asks.get(&answered.ask).filter(|ask| ask.open);
            let ask = ask.ok_or(StoreError::NotOpen(answered.ask))?;
            if *requires_second_person {
                admit_second_person(&answered.by, &threads[&ask.info.thread].starters)?;
            }
        }
        if let Some(key) = commit.unique_key()
            && let Some((id, _)) =
                threads.iter().find(|(_, thread)| thread.started.key.as_deref() == Some(key))
        {
            return Err(StoreError::KeyTaken(*id));
        }

        if let Some(started) = commit.creates().cloned() {
            let original = commit.forks().and_then(|id| threads.get(&id));
            let starters = original.map(|thread| thread.starters.clone()).unwrap_or_default();
            let thread =
                Thread { number: threads.len(), started, starters, row, events: Vec::new() };
            threads.insert(commit.thread, thread);
        }
        let thread = threads.get_mut(&commit.thread).ok_or(StoreError::Missing(commit.thread))?;
        thread.row = row;
        thread.starters.extend(commit.starters().map(String::from));
        for event in commit.events {
            thread.index(commit.thread, &event, asks);
            if let Event::Remembered(new) = &event {
                memories.retain(|(_, old)| (&old.shelf, &old.key) != (&new.shelf, &new.key));
                memories.push((commit.thread, (**new).clone()));
            }
            thread.events.push((now, event));
        }
        Ok(receipt)
    }
}

impl Thread {
    fn info(&self, id: ThreadId) -> ThreadInfo {
        ThreadInfo {
            id,
            workflow: self.started.workflow.clone(),
            title: self.started.title.clone(),
            status: self.row.status_at(now_micros()),
            events: self.row.events,
            updated: self.updated(),
        }
    }

    fn updated(&self) -> Timestamp {
        Timestamp::from_microsecond(self.row.updated).unwrap_or_default()
    }

    fn index(&self, thread: ThreadId, event: &Event, asks: &mut BTreeMap<AskId, Ask>) {
        let closed = match event {
            Event::Asked(asked) => {
                let ThreadInfo { workflow, title, updated, .. } = self.info(thread);
                let (id, kind, doubts) = (asked.id, asked.kind.to_string(), asked.doubts);
                let info = AskInfo { id, thread, workflow, title, kind, doubts, asked: updated };
                asks.insert(asked.id, Ask { number: asks.len(), info, open: true });
                asked.replaces
            }
            Event::Answered(answered) => Some(answered.ask),
            Event::Cancelled { .. } => {
                let own = asks.values_mut().filter(|ask| ask.info.thread == thread);
                own.for_each(|ask| ask.open = false);
                None
            }
            _ => None,
        };
        if let Some(ask) = closed.and_then(|id| asks.get_mut(&id)) {
            ask.open = false;
        }
    }

    /// Nothing outside the process can reach these events, so they are chained only when read.
    fn seal(&self, id: ThreadId) -> StoredLog {
        let mut digest = Sealed::seed(id);
        let seal = |(at, event): &(i64, Event)| {
            let sealed = Sealed::new(digest, *at, event);
            digest = sealed.digest;
            sealed
        };
        let events = self.events.iter().map(seal).collect();
        StoredLog { info: self.info(id), digest, events }
    }
}

/// The entries whose ids start with `prefix`.
fn starting_with<'a, K: Ord + ToString + std::str::FromStr, V>(
    entries: &'a BTreeMap<K, V>,
    prefix: &'a Option<String>,
) -> impl Iterator<Item = (&'a K, &'a V)> {
    let prefix = prefix.as_deref().unwrap_or_default();
    let lowest = format!("{prefix:0<16}").parse::<K>().ok();
    let from_lowest = lowest.into_iter().flat_map(|lowest| entries.range(lowest..));
    from_lowest.take_while(move |(id, _)| id.to_string().starts_with(prefix))
}

impl Store for MemoryStore {
    fn lease_time(&self) -> Duration {
        self.lease_time
    }

    fn commit(&self, commit: Commit) -> Queued {
        Either::Left(ready(self.apply(commit)))
    }

    fn read(&self, id: ThreadId) -> StoreFuture<'_, Option<StoredLog>> {
        ready(Ok(self.contents.lock().threads.get(&id).map(|thread| thread.seal(id)))).boxed()
    }

    fn threads(&self, filter: ThreadFilter) -> StoreFuture<'_, Vec<ThreadInfo>> {
        let contents = self.contents.lock();
        let after = filter.after.map(|id| contents.threads.get(&id).map_or(0, |last| last.number));
        let mut found: Vec<_> = starting_with(&contents.threads, &filter.prefix)
            .filter(|(_, thread)| {
                filter.workflow.iter().all(|name| *name == thread.started.workflow)
            })
            .filter(|(_, thread)| filter.key.is_none() || filter.key == thread.started.key)
            .filter(|(id, thread)| filter.status.is_none_or(|is| is == thread.info(**id).status))
            .filter(|(id, _)| filter.among.iter().all(|ids| ids.contains(id)))
            .filter(|(_, thread)| after.is_none_or(|last| thread.number < last))
            .collect();
        found.sort_by_key(|(_, thread)| Reverse(thread.number));
        found.truncate(filter.limit.unwrap_or(usize::MAX));
        ready(Ok(found.into_iter().map(|(id, thread)| thread.info(*id)).collect())).boxed()
    }

    fn asks(&self, filter: AskFilter) -> StoreFuture<'_, Vec<AskInfo>> {
        let contents = self.contents.lock();
        let place = |ask: &Ask| (Reverse(ask.info.doubts), ask.number);
        let after = filter.after.map(|id| contents.asks.get(&id).map(place));
        let mut found: Vec<_> = starting_with(&contents.asks, &filter.prefix)
            .filter(|(_, ask)| filter.workflow.iter().all(|name| *name == ask.info.workflow))
            .filter(|(_, ask)| ask.open || !filter.open)
            .filter(|(_, ask)| after.is_none_or(|last| last.is_some_and(|last| place(ask) > last)))
            .collect();
        found.sort_by_key(|(_, ask)| place(ask));
        found.truncate(filter.limit.unwrap_or(usize::MAX));
        ready(Ok(found.into_iter().map(|(_, ask)| ask.info.clone()).collect())).boxed()
    }

    fn memories(&self, filter: MemoryFilter) -> StoreFuture<'_, Vec<MemoryInfo>> {
        let contents = self.contents.lock();
        let found = contents.memories.iter().rev().filter(|(_, entry)| {
            entry.shelf == filter.shelf
                && filter.key.as_ref().is_none_or(|key| *key == entry.key)
                && filter.pieces.iter().all(|piece| entry.words.contains(piece))
        });
        let found =
            found.map(|(thread, entry)| MemoryInfo { key: entry.key.clone(), thread: *thread });
        ready(Ok(found.take(filter.limit).collect())).boxed()
    }

    fn put_file(&self, bytes: Arc<[u8]>) -> StoreFuture<'_, Digest> {
        let digest = Digest::of(&bytes);
        self.contents.lock().files.insert(digest, bytes);
        ready(Ok(digest)).boxed()
    }

    fn file(&self, digest: Digest) -> StoreFuture<'_, Option<Arc<[u8]>>> {
        ready(Ok(self.contents.lock().files.get(&digest).cloned())).boxed()
    }

    fn add_credential(&self, credential: Credential) -> StoreFuture<'_, ()> {
        self.contents.lock().credentials.insert(credential.digest, credential);
        ready(Ok(())).boxed()
    }

    fn credentials(&self, filter: CredentialFilter) -> StoreFuture<'_, Vec<Credential>> {
        let all = &self.contents.lock().credentials;
        let found = match filter {
            CredentialFilter::All => all.values().cloned().collect(),
            CredentialFilter::Only(digest) => Vec::from_iter(all.get(&digest).cloned()),
        };
        ready(Ok(found)).boxed()
    }

    fn remove_credential(&self, digest: Digest) -> StoreFuture<'_, bool> {
        ready(Ok(self.contents.lock().credentials.remove(&digest).is_some())).boxed()
    }

    fn require_second_person(&self) -> StoreFuture<'_, ()> {
        self.contents.lock().requires_second_person = true;
        ready(Ok(())).boxed()
    }

    fn requires_second_person(&self) -> StoreFuture<'_, bool> {
        ready(Ok(self.contents.lock().requires_second_person)).boxed()
    }
}
