//! The queries.

use std::sync::Arc;

use pk_runtime::log::Sealed;
use pk_runtime::store::{
    AskFilter, AskInfo, MemoryFilter, MemoryInfo, StoredLog, ThreadFilter, ThreadInfo,
};
use pk_runtime::{Digest, Status, ThreadId};
use rusqlite::{Connection, OptionalExtension, Result, Row};

use super::rows::{SELECT_THREADS, Thread, parsed, position, timestamp};

pub(super) fn log(db: &mut Connection, id: ThreadId) -> Result<Option<StoredLog>> {
    // One transaction, so that the row and the events are from the same moment.
    let db = db.transaction()?;
    let Some(Thread { number, info, digest, .. }) = Thread::find(&db, id)? else { return Ok(None) };
    let sealed =
        |row: &Row| Ok(Sealed { at: row.get(0)?, digest: Digest(row.get(1)?), body: row.get(2)? });
    let events = db
        .prepare_cached("SELECT at, digest, body FROM events WHERE position >= ? AND position < ? ORDER BY position")?
        .query_map([position(number, 0), position(number + 1, 0)], sealed)?
        .collect::<Result<_>>()?;
    Ok(Some(StoredLog { info, digest, events }))
}

pub(super) fn threads(db: &Connection, filter: &ThreadFilter) -> Result<Vec<ThreadInfo>> {
    let mut query = Query::new(SELECT_THREADS);
    query.id_starts_with("id", &filter.prefix);
    query.equals("workflow", &filter.workflow);
    query.equals("key", &filter.key);
    if let Some(ids) = &filter.among {
        let ids: Vec<_> = ids.iter().map(|id| format!("\"{id}\"")).collect();
        query.require("id IN (SELECT value FROM json_each(?))", [format!("[{}]", ids.join(","))]);
    }
    if let Some(last) = filter.after {
        query.require("number < (SELECT number FROM threads WHERE id = ?)", [last.to_string()]);
    }
    if let Some(status) = filter.status {
        // Whether a thread that is stored as running is interrupted shows only once it is read.
        let stored = if status == Status::Interrupted { Status::Running } else { status };
        if !status.is_over() && status != Status::Waiting {
            // SQLite uses a partial index only if the query repeats its condition.
            query.require("status IN ('running', 'queued', 'failed', 'interrupted')", []);
        }
        query.require("status IN (?, ?)", [status.to_string(), stored.to_string()]);
    }
    query.run(db, "number DESC", filter.limit, |row| {
        let info = Thread::from_row(row)?.info;
        Ok(filter.status.is_none_or(|status| status == info.status).then_some(info))
    })
}

pub(super) fn asks(db: &Connection, filter: &AskFilter) -> Result<Vec<AskInfo>> {
    let mut query = Query::new(
        "SELECT asks.id, threads.id, workflow, title, kind, asked, doubts
         FROM asks JOIN threads ON threads.number = asks.thread",
    );
    query.id_starts_with("asks.id", &filter.prefix);
    query.equals("workflow", &filter.workflow);
    if filter.open {
        query.require("open", []);
    }
    if let Some(last) = filter.after {
        query.require("place > (SELECT place FROM asks WHERE id = ?)", [last.to_string()]);
    }
    query.run(db, "place", filter.limit, |row| {
        Ok(Some(AskInfo {
            id: parsed(row, 0)?,
            thread: parsed(row, 1)?,
            workflow: row.get(2)?,
            title: row.get(3)?,
            kind: row.get(4)?,
            asked: timestamp(row, 5)?,
            doubts: row.get(6)?,
        }))
    })
}

pub(super) fn memories(db: &Connection, filter: MemoryFilter) -> Result<Vec<MemoryInfo>> {
    let mut query =
        Query::new("SELECT memories.key, id FROM memories JOIN threads ON threads.number = thread");
    query.require("shelf = ?", [filter.shelf]);
    query.equals("memories.key", &filter.key);
    for piece in filter.pieces {
        query.require("instr(words, ?)", [piece]);
    }
    let read = |row: &Row| Ok(Some(MemoryInfo { key: row.get(0)?, thread: parsed(row, 1)? }));
    query.run(db, "memories.number DESC", Some(filter.limit), read)
}

pub(super) fn file(db: &Connection, digest: Digest) -> Result<Option<Arc<[u8]>>> {
    let mut select = db.prepare_cached("SELECT bytes FROM files WHERE digest = ?")?;
    select.query_row([digest.0], |row| Ok(row.get_ref(0)?.as_blob()?.into())).optional()
}

pub(super) fn file_digests(db: &Connection) -> Result<Vec<Digest>> {
    db.prepare("SELECT digest FROM files")?.query_map([], |row| row.get(0).map(Digest))?.collect()
}

/// A listing with only the conditions that apply, so that SQLite can pick the right index.
struct Query {
    sql: String,
    values: Vec<String>,
}

impl Query {
    fn new(select: &str) -> Self {
        Self { sql: format!("{select} WHERE true"), values: Vec::new() }
    }

    fn require<const N: usize>(&mut self, condition: &str, values: [String; N]) {
        self.sql += &format!(" AND {condition}");
        self.values.extend(values);
    }

    fn equals(&mut self, column: &str, value: &Option<String>) {
        if let Some(value) = value {
            self.require(&format!("{column} = ?"), [value.clone()]);
        }
    }

    fn id_starts_with(&mut self, column: &str, prefix: &Option<String>) {
        if let Some(prefix) = prefix {
            // Ids are hexadecimal, so `g` sorts after every way to go on.
            self.require(
                &format!("{column} >= ? AND {column} < ?"),
                [prefix.clone(), format!("{prefix}g")],
            );
        }
    }

    /// `read` may pass over a row, which then does not count towards the limit.
    fn run<T>(
        self,
        db: &Connection,
        order: &str,
        limit: Option<usize>,
        read: impl FnMut(&Row) -> Result<Option<T>>,
    ) -> Result<Vec<T>> {
        let mut select = db.prepare_cached(&format!("{} ORDER BY {order}", self.sql))?;
        let rows = select.query_map(rusqlite::params_from_iter(&self.values), read)?;
        rows.filter_map(Result::transpose).take(limit.unwrap_or(usize::MAX)).collect()
    }
}
