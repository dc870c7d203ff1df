//! Rows as they come from the database.

use std::str::FromStr;

use jiff::Timestamp;
use pk_runtime::store::{Lease, ThreadInfo, ThreadRow};
use pk_runtime::{Digest, Status, ThreadId};
use serde::Deserialize;
use sqlx::postgres::PgRow;
use sqlx::types::Json;
use sqlx::{Error, Result, Row};

/// A row of `pk_agent.threads`.
#[derive(Clone, Deserialize)]
pub(super) struct Thread {
    pub id: ThreadId,
    pub workflow: String,
    pub title: String,
    pub key: Option<Digest>,
    pub is_key_unique: bool,
    pub starters: Vec<String>,
    pub status: Status,
    pub events: u64,
    pub digest: Digest,
    pub updated: i64,
    pub lease: Option<i64>,
    pub lease_until: i64,
    pub written: i64,
}

impl Thread {
    /// Selects what [`Thread::listed`] reads.
    pub const COLUMNS: &str = "to_json(threads), pk_agent.now()";

    pub fn listed(columns: &PgRow) -> Result<(ThreadInfo, Self)> {
        let Json(thread): Json<Self> = columns.try_get(0)?;
        let info = ThreadInfo {
            id: thread.id,
            workflow: thread.workflow.clone(),
            title: thread.title.clone(),
            status: thread.row().status_at(columns.try_get(1)?),
            events: thread.events,
            updated: timestamp(thread.updated)?,
        };
        Ok((info, thread))
    }

    pub fn row(&self) -> ThreadRow {
        let &Self { status, events, updated, lease, lease_until, .. } = self;
        ThreadRow { status, events, updated, lease: lease.map(Lease), lease_until }
    }

    pub fn set_row(&mut self, row: ThreadRow) {
        (self.status, self.events, self.updated) = (row.status, row.events, row.updated);
        (self.lease, self.lease_until) = (row.lease.map(|lease| lease.0), row.lease_until);
    }
}

/// Text for an index. Postgres cannot keep the character NUL, which events hold only as an escape.
pub(super) fn storable(text: &str) -> String {
    text.replace('\0', "\u{fffd}")
}

/// Where a memory is filed. Its key could be too long for an index.
pub(super) fn slot(shelf: &str, key: &str) -> String {
    Digest::of(serde_json::json!([shelf, key]).to_string()).to_string()
}

pub(super) fn parsed<T: FromStr<Err: ToString>>(columns: &PgRow, index: usize) -> Result<T> {
    columns.try_get::<&str, _>(index)?.parse().map_err(undecodable)
}

pub(super) fn timestamp(micros: i64) -> Result<Timestamp> {
    Timestamp::from_microsecond(micros).map_err(undecodable)
}

pub(super) fn undecodable(cause: impl ToString) -> Error {
    Error::Decode(cause.to_string().into())
}
