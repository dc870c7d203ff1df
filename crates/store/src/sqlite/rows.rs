//! From SQLite's columns to the runtime's types.

use std::str::FromStr;

use jiff::Timestamp;
use pk_runtime::store::{Lease, ThreadInfo, ThreadRow, now_micros};
use pk_runtime::{Digest, ThreadId};
use rusqlite::types::FromSqlError;
use rusqlite::{Connection, OptionalExtension, Result, Row};

/// Selects what [`Thread::from_row`] reads.
pub(super) const SELECT_THREADS: &str = "SELECT number, id, workflow, title, status, events, digest, updated, lease, lease_until FROM threads";

pub(super) struct Thread {
    pub number: i64,
    pub info: ThreadInfo,
    pub row: ThreadRow,
    pub digest: Digest,
}

impl Thread {
    pub fn find(db: &Connection, id: ThreadId) -> Result<Option<Self>> {
        let mut select = db.prepare_cached(&format!("{SELECT_THREADS} WHERE id = ?"))?;
        select.query_row([id.to_string()], Self::from_row).optional()
    }

    pub fn from_row(columns: &Row) -> Result<Self> {
        let row = ThreadRow {
            status: parsed(columns, 4)?,
            events: columns.get::<_, u32>(5)?.into(),
            updated: columns.get(7)?,
            lease: columns.get::<_, Option<i64>>(8)?.map(Lease),
            lease_until: columns.get(9)?,
        };
        let info = ThreadInfo {
            id: parsed(columns, 1)?,
            workflow: columns.get(2)?,
            title: columns.get(3)?,
            status: row.status_at(now_micros()),
            events: row.events,
            updated: timestamp(columns, 7)?,
        };
        Ok(Self { number: columns.get(0)?, info, row, digest: Digest(columns.get(6)?) })
    }
}

/// The key of an event in the `events` table. A thread's first event has the number 1.
pub(super) fn position(thread: i64, event: u64) -> i64 {
    (thread << 32).saturating_add_unsigned(event)
}

pub(super) fn parsed<T: FromStr<Err: ToString>>(columns: &Row, index: usize) -> Result<T> {
    let parse = columns.get_ref(index)?.as_str()?.parse();
    Ok(parse.map_err(|error: T::Err| FromSqlError::Other(error.to_string().into()))?)
}

pub(super) fn timestamp(columns: &Row, index: usize) -> Result<Timestamp> {
    let micros = columns.get(index)?;
    Ok(Timestamp::from_microsecond(micros).map_err(|_| FromSqlError::OutOfRange(micros))?)
}
