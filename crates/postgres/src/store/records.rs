//! The arguments of `pk_agent.write`: rows with their tables' columns, in order and in SQL's types.
//!
//! The database fills in each `number` that is left out.

use pk_runtime::ThreadId;
use pk_runtime::log::{Asked, Remembered, Sealed};

use super::rows::{Thread, slot, storable};

#[derive(sqlx::Type)]
#[sqlx(type_name = "pk_agent.threads")]
pub(super) struct ThreadRecord {
    id: String,
    number: Option<i64>,
    workflow: String,
    title: String,
    key: Option<String>,
    is_key_unique: bool,
    starters: Vec<String>,
    status: String,
    events: i64,
    digest: String,
    updated: i64,
    lease: Option<i64>,
    lease_until: i64,
    written: i64,
}

impl ThreadRecord {
    pub fn new(thread: &Thread) -> Self {
        Self {
            id: thread.id.to_string(),
            number: None,
            workflow: thread.workflow.clone(),
            title: thread.title.clone(),
            key: thread.key.map(|key| key.to_string()),
            is_key_unique: thread.is_key_unique,
            starters: thread.starters.clone(),
            status: thread.status.to_string(),
            events: thread.events.cast_signed(),
            digest: thread.digest.to_string(),
            updated: thread.updated,
            lease: thread.lease,
            lease_until: thread.lease_until,
            written: thread.written,
        }
    }
}

#[derive(sqlx::Type)]
#[sqlx(type_name = "pk_agent.events")]
pub(super) struct EventRecord {
    thread: String,
    number: i64,
    at: i64,
    digest: [u8; 32],
    body: String,
}

impl EventRecord {
    pub fn new(thread: ThreadId, number: u64, Sealed { at, digest, body }: Sealed) -> Self {
        Self {
            thread: thread.to_string(),
            number: number.cast_signed(),
            at,
            digest: digest.0,
            body,
        }
    }
}

#[derive(sqlx::Type)]
#[sqlx(type_name = "pk_agent.asks")]
pub(super) struct AskRecord {
    id: String,
    number: Option<i64>,
    thread: String,
    kind: String,
    doubts: i32,
    asked: i64,
    open: bool,
}

impl AskRecord {
    pub fn new(thread: ThreadId, asked: &Asked, at: i64) -> Self {
        Self {
            id: asked.id.to_string(),
            number: None,
            thread: thread.to_string(),
            kind: asked.kind.to_string(),
            doubts: asked.doubts.into(),
            asked: at,
            open: true,
        }
    }
}

#[derive(sqlx::Type)]
#[sqlx(type_name = "pk_agent.memories")]
pub(super) struct MemoryRecord {
    slot: String,
    number: Option<i64>,
    shelf: String,
    key: Vec<u8>,
    words: String,
    thread: String,
    at: i64,
}

impl MemoryRecord {
    pub fn new(thread: ThreadId, entry: &Remembered, at: i64) -> Self {
        Self {
            slot: slot(&entry.shelf, &entry.key),
            number: None,
            shelf: storable(&entry.shelf),
            key: entry.key.clone().into_bytes(),
            words: storable(&entry.words),
            thread: thread.to_string(),
            at,
        }
    }
}
