//! Commits that share a transaction: one statement reads what they depend on, the runtime's rules
//! judge them in order, and one statement writes those that were admitted.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use pk_runtime::log::{Event, Sealed, Started};
use pk_runtime::store::reviewers::admit_second_person;
use pk_runtime::store::{Commit, Receipt, StoreError, ThreadRow};
use pk_runtime::{AskId, Digest, Status, ThreadId};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sqlx::types::Json;
use sqlx::{PgConnection, Result};

use super::rows::{Thread, storable};

const READ: &str = "SELECT json_build_object(
    'now', pk_agent.now(),
    'second_person', EXISTS (SELECT FROM pk_agent.rules WHERE name = 'second_person'),
    'threads', (SELECT json_object_agg(id, threads) FROM pk_agent.threads WHERE id = ANY($1)),
    'open_asks', (SELECT json_agg(id) FILTER (WHERE open) FROM pk_agent.asks WHERE id = ANY($2)),
    'keys', (SELECT json_object_agg(key, id) FROM pk_agent.threads WHERE key = ANY($3)))";

/// The settings of the store that a commit came through.
#[derive(Clone, Copy)]
pub(super) struct Terms {
    pub lease_time: Duration,
    /// Whether a thread that it leaves interrupted gets a job. Whoever stops a command that they
    /// run for themselves means it, and has not agreed to further cost.
    pub hands_on_interrupted: bool,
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
    #[serde(skip)]
    changes: Changes,
}

/// The arguments of `pk_agent.write`.
#[derive(Default)]
struct Changes {
    created: Vec<ThreadId>,
    /// In order, so that two processes lock rows in the same order.
    changed: BTreeSet<ThreadId>,
    events: Vec<EventRow>,
    asks: Vec<Value>,
    memories: Vec<Value>,
    closed: Vec<String>,
    cancelled: Vec<String>,
    due: Vec<String>,
}

#[derive(Serialize)]
struct EventRow {
    thread: ThreadId,
    number: u64,
    at: i64,
    digest: Digest,
    body: String,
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
        if let Some(holder) = commit.unique_key().and_then(|key| self.keys.get(&Digest::of(key))) {
            return Err(StoreError::KeyTaken(*holder));
        }

        let mut digest = before.map_or_else(|| Sealed::seed(commit.thread), |thread| thread.digest);
        let seal = |event| {
            let sealed = Sealed::new(digest, self.now, event);
            digest = sealed.digest;
            sealed
        };
        let sealed = commit.events.iter().map(seal).collect();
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
            let Sealed { at, digest, body } = sealed;
            self.index(id, event, at);
            self.changes.events.push(EventRow { thread: id, number, at, digest, body });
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
            revision: 0,
        };
        self.threads.insert(id, thread);
        self.keys.extend(key.map(|key| (key, id)));
        self.changes.created.push(id);
    }

    fn index(&mut self, thread: ThreadId, event: &Event, at: i64) {
        match event {
            Event::Asked(asked) => {
                self.open_asks.insert(asked.id);
                self.changes.asks.push(json!({
                    "id": asked.id, "thread": thread, "kind": asked.kind,
                    "doubts": asked.doubts, "asked": at,
                }));
                asked.replaces.into_iter().for_each(|earlier| self.close(earlier));
            }
            Event::Answered(answered) => self.close(answered.ask),
            Event::Cancelled { .. } => self.changes.cancelled.push(thread.to_string()),
            Event::Remembered(entry) => self.changes.memories.push(json!({
                "slot": super::rows::slot(&entry.shelf, &entry.key),
                "shelf": storable(&entry.shelf), "key": format!("\\x{}", hex::encode(&entry.key)),
                "words": storable(&entry.words), "thread": thread, "at": at,
            })),
            _ => {}
        }
    }

    fn close(&mut self, ask: AskId) {
        self.open_asks.remove(&ask);
        self.changes.closed.push(ask.to_string());
    }

    /// False if another process got in between. Nothing is then written, and the commits are to
    /// be judged again.
    pub async fn write(self, db: &mut PgConnection) -> Result<bool> {
        let Changes { created, mut changed, events, asks, memories, closed, cancelled, due } =
            self.changes;
        if created.is_empty() && changed.is_empty() {
            return Ok(true);
        }
        for id in &created {
            changed.remove(id);
        }
        let write = sqlx::query(
            "SELECT pk_agent.write($1::json, $2::json, $3::json, $4::json, $5::json, $6, $7, $8)",
        )
        .bind(json_rows(created.iter().map(|id| &self.threads[id]).collect()))
        .bind(json_rows(changed.iter().map(|id| &self.threads[id]).collect()))
        .bind(json_rows(events))
        .bind(json_rows(asks))
        .bind(json_rows(memories))
        .bind(closed)
        .bind(cancelled)
        .bind(due);
        match write.execute(db).await {
            Err(sqlx::Error::Database(error)) if is_race(&*error) => Ok(false),
            written => written.map(|_| true),
        }
    }
}

/// A changed thread, a deadlock, or a key that was taken meanwhile.
fn is_race(error: &dyn sqlx::error::DatabaseError) -> bool {
    matches!(error.code().as_deref(), Some("40001" | "40P01"))
        || matches!(error.constraint(), Some("threads_pkey" | "unique_keys"))
}

fn json_rows<T: Serialize>(rows: Vec<T>) -> Option<String> {
    let encode = || serde_json::to_string(&rows).expect("rows hold only text and numbers");
    (!rows.is_empty()).then(encode)
}

/// SQL's aggregate of no rows is null.
fn or_empty<'de, D: serde::Deserializer<'de>, T: Deserialize<'de> + Default>(
    deserializer: D,
) -> Result<T, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}
