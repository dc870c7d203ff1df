//! Commits that share a transaction. What they depend on is read, or else guessed. The runtime's
//! rules judge them in order, and one statement checks that ground and writes those admitted.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use parking_lot::Mutex;
use pk_runtime::log::{Event, Sealed, Started};
use pk_runtime::store::reviewers::admit_second_person;
use pk_runtime::store::{Commit, Receipt, StoreError, ThreadRow};
use pk_runtime::{AskId, Digest, Status, ThreadId};
use serde::Deserialize;
use sqlx::types::Json;
use sqlx::{PgConnection, Result};

use super::recent::Recent;
use super::records::{AskRecord, EventRecord, MemoryRecord, ThreadRecord};
use super::rows::{Thread, storable};

const READ: &str = "SELECT json_build_object(
    'now', pk_agent.now(),
    'second_person', EXISTS (SELECT FROM pk_agent.rules WHERE name = 'second_person'),
    'threads', (SELECT json_object_agg(id, threads) FROM pk_agent.threads WHERE id = ANY($1)),
    'open_asks', (SELECT json_agg(id) FILTER (WHERE open) FROM pk_agent.asks WHERE id = ANY($2)),
    'keys', (SELECT json_object_agg(key, id) FROM pk_agent.threads WHERE key = ANY($3)))";

const WRITE: &str = "SELECT pk_agent.write($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)";

/// How a commit is to be treated.
#[derive(Clone, Copy)]
pub(super) struct Terms {
    pub lease_time: Duration,
    /// Whether a thread that it leaves interrupted gets a job. Whoever stops a command that they
    /// run for themselves means it, and has not agreed to further cost.
    pub hands_on_interrupted: bool,
    /// See [`Store::commit_provisionally`](pk_runtime::Store::commit_provisionally).
    pub is_provisional: bool,
}

/// What the commits depend on, as those that were admitted so far have left it.
#[derive(Deserialize)]
pub(super) struct Batch {
    now: i64,
    second_person: bool,
    #[serde(deserialize_with = "or_empty")]
    threads: BTreeMap<ThreadId, Thread>,
    #[serde(deserialize_with = "or_empty")]
    open_asks: BTreeSet<AskId>,
    #[serde(deserialize_with = "or_empty")]
    keys: BTreeMap<Digest, ThreadId>,
    /// All that was guessed, and not read. So a refusal proves nothing.
    #[serde(skip)]
    pub is_guess: bool,
    #[serde(skip)]
    changes: Changes,
}

/// The arguments of `pk_agent.write`.
#[derive(Default)]
struct Changes {
    created: Vec<ThreadId>,
    /// In order, so that two processes lock rows in the same order.
    changed: BTreeSet<ThreadId>,
    events: Vec<EventRecord>,
    asks: Vec<AskRecord>,
    memories: Vec<MemoryRecord>,
    answered: Vec<String>,
    replaced: Vec<String>,
    cancelled: Vec<String>,
    due: Vec<String>,
    is_provisional: bool,
}

impl Changes {
    fn is_empty(&self) -> bool {
        self.created.is_empty() && self.changed.is_empty()
    }
}

impl Batch {
    pub async fn read(db: &mut PgConnection, commits: &[&Commit]) -> Result<Self> {
        let (mut threads, mut asks, mut keys) = (Vec::new(), Vec::new(), Vec::new());
        for commit in commits {
            threads.extend([commit.thread].iter().chain(&commit.forks()).map(ToString::to_string));
            asks.extend(commit.answers().map(|answered| answered.ask.to_string()));
            keys.extend(commit.unique_key().map(|key| Digest::of(key).to_string()));
        }
        let read = sqlx::query_scalar(READ).bind(threads).bind(asks).bind(keys);
        read.fetch_one(db).await.map(|Json(batch)| batch)
    }

    /// Takes each thread to be as it was last seen, and each question to be open. Keys and forks
    /// depend on other threads, and the order of memories on the exact time, so those need a read.
    pub fn guess(recent: &Recent, commits: &[&Commit]) -> Option<Self> {
        let needs_read = |commit: &&Commit| {
            commit.unique_key().is_some()
                || commit.forks().is_some()
                || commit.events.iter().any(|event| matches!(event, Event::Remembered(_)))
        };
        if commits.iter().any(needs_read) {
            return None;
        }
        let seen = commits.iter().filter_map(|commit| recent.thread(commit.thread));
        let answers = commits.iter().flat_map(|commit| commit.answers());
        Some(Self {
            now: seen.clone().map(|thread| thread.written).fold(recent.now()?, i64::max),
            second_person: recent.second_person,
            threads: seen.map(|thread| (thread.id, thread.clone())).collect(),
            open_asks: answers.map(|answered| answered.ask).collect(),
            keys: BTreeMap::new(),
            is_guess: true,
            changes: Changes::default(),
        })
    }

    /// The version of each stored thread that it rests on.
    pub fn versions(&self) -> Vec<(ThreadId, i64)> {
        self.threads.values().map(|thread| (thread.id, thread.written)).collect()
    }

    pub fn has(&self, thread: ThreadId) -> bool {
        self.threads.contains_key(&thread)
    }

    /// Adds a commit, or refuses it and changes nothing.
    pub fn admit(&mut self, commit: &Commit, terms: Terms) -> Result<Receipt, StoreError> {
        let before = self.threads.get(&commit.thread);
        let (row, receipt) =
            ThreadRow::admit(before.map(Thread::row), commit, self.now, terms.lease_time)?;
        for answered in commit.answers() {
            let thread = before.filter(|_| self.open_asks.contains(&answered.ask));
            let thread = thread.ok_or(StoreError::NotOpen(answered.ask))?;
            if self.second_person {
                admit_second_person(&answered.by, &thread.starters)?;
            }
        }
        self.require_free_key(commit)?;

        let mut digest = before.map_or_else(|| Sealed::seed(commit.thread), |thread| thread.digest);
        let seal = |event| {
            let sealed = Sealed::new(digest, self.now, event);
            digest = sealed.digest;
            sealed
        };
        let sealed = commit.events.iter().map(seal).collect();
        let may_join_next_flush = self.changes.is_provisional || self.changes.is_empty();
        self.changes.is_provisional = may_join_next_flush && terms.is_provisional && receipt.holds;
        self.add(commit, sealed, row);
        let is_due = match row.status {
            Status::Queued => true,
            Status::Interrupted => terms.hands_on_interrupted,
            _ => false,
        };
        if is_due {
            self.changes.due.push(commit.thread.to_string());
        }
        Ok(receipt)
    }

    pub fn require_free_key(&self, commit: &Commit) -> Result<(), StoreError> {
        let holder = commit.unique_key().and_then(|key| self.keys.get(&Digest::of(key)));
        holder.map_or(Ok(()), |holder| Err(StoreError::KeyTaken(*holder)))
    }

    /// Adds a commit's events as they were sealed, and the row that they lead to.
    pub fn add(&mut self, commit: &Commit, sealed: Vec<Sealed>, row: ThreadRow) {
        let id = commit.thread;
        match commit.creates() {
            Some(started) => self.create(commit, started),
            None => self.changes.changed.extend([id]),
        }
        let thread = self.threads.get_mut(&id).expect("a thread is stored, or was just created");
        let earlier = thread.events;
        thread.set_row(row);
        thread.digest = sealed.last().map_or(thread.digest, |last| last.digest);
        for name in commit.starters().map(storable) {
            if !thread.starters.contains(&name) {
                thread.starters.push(name);
            }
        }
        for ((number, event), sealed) in (earlier + 1..).zip(&commit.events).zip(sealed) {
            self.index(id, event, sealed.at);
            self.changes.events.push(EventRecord::new(id, number, sealed));
        }
    }

    fn create(&mut self, commit: &Commit, started: &Started) {
        let (id, key) = (commit.thread, started.key.as_ref().map(Digest::of));
        let original = commit.forks().and_then(|original| self.threads.get(&original));
        let thread = Thread {
            id,
            workflow: storable(&started.workflow),
            title: storable(&started.title),
            key,
            is_key_unique: commit.unique_key().is_some(),
            starters: original.map(|original| original.starters.clone()).unwrap_or_default(),
            status: Status::Running,
            events: 0,
            digest: Sealed::seed(id),
            updated: 0,
            lease: None,
            lease_until: 0,
            written: 0,
        };
        self.threads.insert(id, thread);
        self.keys.extend(key.map(|key| (key, id)));
        self.changes.created.push(id);
    }

    fn index(&mut self, thread: ThreadId, event: &Event, at: i64) {
        match event {
            Event::Asked(asked) => {
                self.open_asks.insert(asked.id);
                self.changes.asks.push(AskRecord::new(thread, asked, at));
                if let Some(earlier) = asked.replaces {
                    self.open_asks.remove(&earlier);
                    self.changes.replaced.push(earlier.to_string());
                }
            }
            Event::Answered(answered) => {
                self.open_asks.remove(&answered.ask);
                self.changes.answered.push(answered.ask.to_string());
            }
            Event::Cancelled { .. } => self.changes.cancelled.push(thread.to_string()),
            Event::Remembered(entry) => {
                self.changes.memories.push(MemoryRecord::new(thread, entry, at))
            }
            _ => {}
        }
    }

    /// False if the guess was wrong, or another process got in between. Nothing is then written,
    /// and the commits are to be judged again.
    pub async fn write(mut self, db: &mut PgConnection, recent: &Mutex<Recent>) -> Result<bool> {
        let mut changes = self.changes;
        if changes.is_empty() {
            return Ok(true);
        }
        for id in &changes.created {
            changes.changed.remove(id);
        }
        let record = |id| ThreadRecord::new(&self.threads[id]);
        let write = sqlx::query_scalar(WRITE)
            .bind(Vec::from_iter(changes.created.iter().map(record)))
            .bind(Vec::from_iter(changes.changed.iter().map(record)))
            .bind(changes.events)
            .bind(changes.asks)
            .bind(changes.memories)
            .bind(changes.answered)
            .bind(changes.replaced)
            .bind(changes.cancelled)
            .bind(changes.due)
            .bind(self.second_person)
            .bind(self.is_guess.then_some(self.now))
            .bind(changes.is_provisional);
        let written: Option<i64> = match write.fetch_one(db).await {
            Err(sqlx::Error::Database(error)) if is_race(&*error) => None,
            written => written?,
        };
        let Some(written) = written else { return Ok(false) };

        let mut recent = recent.lock();
        recent.set_clock(written);
        recent.second_person = self.second_person;
        let ids = changes.created.iter().chain(&changes.changed);
        for thread in ids.filter_map(|id| self.threads.remove(id)) {
            recent.note_written(Thread { written, ..thread });
        }
        Ok(true)
    }
}

/// A changed thread, question or rule, a deadlock, or a key that was taken meanwhile.
fn is_race(error: &dyn sqlx::error::DatabaseError) -> bool {
    matches!(error.code().as_deref(), Some("40001" | "40P01"))
        || matches!(error.constraint(), Some("threads_pkey" | "unique_keys"))
}

/// SQL's aggregate of no rows is null.
fn or_empty<'de, D: serde::Deserializer<'de>, T: Deserialize<'de> + Default>(
    deserializer: D,
) -> Result<T, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}
