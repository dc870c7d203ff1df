//! The queries.

use std::sync::Arc;

use parking_lot::Mutex;
use pk_runtime::log::Sealed;
use pk_runtime::store::{
    AskFilter, AskInfo, MemoryFilter, MemoryInfo, StoredLog, ThreadFilter, ThreadInfo,
};
use pk_runtime::{AskId, Digest, Status, ThreadId};
use sqlx::postgres::PgRow;
use sqlx::{Encode, PgPool, Postgres, QueryBuilder, Result, Row, Type};

use super::reader::Reader;
use super::recent::Recent;
use super::rows::{Thread, parsed, slot, storable, timestamp, undecodable};

/// How a thread is found.
pub(super) enum By {
    Id(ThreadId),
    Ask(AskId),
}

/// One statement, so that the row and the events are from the same moment.
pub(super) async fn log(db: &Reader, recent: &Mutex<Recent>, by: By) -> Result<Option<StoredLog>> {
    let mut query = Query::new(format!(
        "SELECT {}, ARRAY(SELECT (at, digest, body) FROM pk_agent.events
                          WHERE thread = threads.id ORDER BY number)
         FROM pk_agent.threads",
        Thread::COLUMNS
    ));
    match by {
        By::Id(id) => query.require("id = ", id.to_string(), ""),
        By::Ask(ask) => {
            let its_thread = "id = (SELECT thread FROM pk_agent.asks WHERE id = ";
            query.require(its_thread, ask.to_string(), ")");
        }
    }
    let read = |columns: &PgRow| {
        let (info, thread) = Thread::listed(columns)?;
        // A commit often follows.
        recent.lock().note_read(&thread);
        let sealed = |(at, digest, body): (i64, Vec<u8>, String)| {
            // A digest of another length fails the check of the chain, as any other edit does.
            Sealed { at, digest: Digest(digest.try_into().unwrap_or_default()), body }
        };
        let events = columns.try_get::<Vec<_>, _>(2)?.into_iter().map(sealed).collect();
        Ok(StoredLog { info, digest: thread.digest, events })
    };
    Ok(query.run(db, "id", None, read).await?.pop())
}

pub(super) async fn threads(db: &Reader, filter: ThreadFilter) -> Result<Vec<ThreadInfo>> {
    let mut query = Query::new(format!("SELECT {} FROM pk_agent.threads", Thread::COLUMNS));
    let is_narrow = filter.prefix.is_some()
        || filter.key.is_some()
        || filter.among.is_some()
        || filter.status == Some(Status::Interrupted);
    query.id_starts_with("id", filter.prefix);
    query.of_workflow(filter.workflow);
    if let Some(key) = filter.key {
        query.require("key = ", Digest::of(key).to_string(), "");
    }
    if let Some(ids) = filter.among {
        query.require("id = ANY(", ids.iter().map(ToString::to_string).collect::<Vec<_>>(), ")");
    }
    if let Some(last) = filter.after {
        let before = "number < (SELECT number FROM pk_agent.threads WHERE id = ";
        query.require(before, last.to_string(), ")");
    }
    // Statuses are spelt out, so that Postgres sees when its index of unsettled threads applies.
    match filter.status {
        Some(Status::Running) => query.and("status = 'running' AND lease_until > pk_agent.now()"),
        Some(Status::Interrupted) => query.and(
            "(status = 'interrupted' OR status = 'running' AND lease_until <= pk_agent.now())",
        ),
        Some(status) => query.and(&format!("status = '{status}'")),
        None => {}
    }
    // The `+ 0` keeps Postgres from walking through all threads in order to find a few.
    let order = if is_narrow { "number + 0 DESC" } else { "number DESC" };
    query.run(db, order, filter.limit, |columns| Ok(Thread::listed(columns)?.0)).await
}

pub(super) async fn asks(db: &Reader, filter: AskFilter) -> Result<Vec<AskInfo>> {
    const PLACE: &str = "-doubts, asked, asks.number";
    let mut query = Query::new(
        "SELECT asks.id, thread, workflow, title, kind, doubts, asked
         FROM pk_agent.asks JOIN pk_agent.threads ON threads.id = thread",
    );
    query.id_starts_with("asks.id", filter.prefix);
    query.of_workflow(filter.workflow);
    if filter.open {
        query.and("open");
    }
    if let Some(last) = filter.after {
        let later = format!("({PLACE}) > (SELECT {PLACE} FROM pk_agent.asks WHERE id = ");
        query.require(&later, last.to_string(), ")");
    }
    let read = |columns: &PgRow| {
        Ok(AskInfo {
            id: parsed(columns, 0)?,
            thread: parsed(columns, 1)?,
            workflow: columns.try_get(2)?,
            title: columns.try_get(3)?,
            kind: columns.try_get(4)?,
            doubts: columns.try_get::<i32, _>(5)?.try_into().map_err(undecodable)?,
            asked: timestamp(columns.try_get(6)?)?,
        })
    };
    query.run(db, PLACE, filter.limit, read).await
}

pub(super) async fn memories(db: &Reader, filter: MemoryFilter) -> Result<Vec<MemoryInfo>> {
    let mut query = Query::new("SELECT key, thread FROM pk_agent.memories");
    query.require("shelf = ", storable(&filter.shelf), "");
    if let Some(key) = &filter.key {
        query.require("slot = ", slot(&filter.shelf, key), "");
    }
    for piece in &filter.pieces {
        query.require("strpos(words, ", storable(piece), ") > 0");
    }
    let read = |columns: &PgRow| {
        let key = String::from_utf8(columns.try_get(0)?).map_err(undecodable)?;
        Ok(MemoryInfo { key, thread: parsed(columns, 1)? })
    };
    query.run(db, "at DESC, number DESC", Some(filter.limit), read).await
}

pub(super) async fn file(db: &PgPool, digest: Digest) -> Result<Option<Arc<[u8]>>> {
    let select = sqlx::query("SELECT bytes FROM pk_agent.files WHERE digest = $1").bind(digest.0);
    let found = select.fetch_optional(db).await?;
    found.map(|columns| columns.try_get::<&[u8], _>(0).map(Arc::from)).transpose()
}

/// A listing with only the conditions that apply, so that Postgres can pick the right index.
pub(super) struct Query(QueryBuilder<Postgres>);

impl Query {
    pub fn new(select: impl std::fmt::Display) -> Self {
        Self(QueryBuilder::new(format!("{select} WHERE true")))
    }

    fn and(&mut self, condition: &str) {
        self.0.push(" AND ").push(condition);
    }

    pub fn require<T>(&mut self, before: &str, value: T, after: &str)
    where
        T: for<'a> Encode<'a, Postgres> + Type<Postgres>,
    {
        self.and(before);
        self.0.push_bind(value).push(after);
    }

    fn of_workflow(&mut self, workflow: Option<String>) {
        if let Some(workflow) = workflow {
            self.require("workflow = ", storable(&workflow), "");
        }
    }

    fn id_starts_with(&mut self, column: &str, prefix: Option<String>) {
        match prefix.as_deref().map(storable) {
            Some(id) if id.parse::<ThreadId>().is_ok() => {
                self.require(&format!("{column} = "), id, "");
            }
            // Ids are hexadecimal, so `g` sorts after every way to go on.
            Some(prefix) => {
                self.require(&format!("{column} < "), format!("{prefix}g"), "");
                self.require(&format!("{column} >= "), prefix, "");
            }
            None => {}
        }
    }

    pub async fn run<T>(
        mut self,
        db: &Reader,
        order: &str,
        limit: Option<usize>,
        read: impl Fn(&PgRow) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.0.push(format!(" ORDER BY {order}"));
        if let Some(limit) = limit.and_then(|limit| i64::try_from(limit).ok()) {
            self.0.push(format!(" LIMIT {limit}"));
        }
        db.fetch(self.0.build()).await?.iter().map(read).collect()
    }
}
