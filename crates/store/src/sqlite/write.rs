//! The writes, each inside the writer's transaction.

use std::time::Duration;

use pk_runtime::log::{Event, Sealed};
use pk_runtime::store::reviewers::admit_second_person;
use pk_runtime::store::{Commit, Receipt, StoreError, ThreadRow, now_micros};
use pk_runtime::{AskId, Digest, Status};
use rusqlite::{Connection, OptionalExtension, Result, params};

use super::access;
use super::rows::{Thread, parsed, position};
use super::writer::Written;

pub(super) fn commit(db: &Connection, commit: &Commit, lease_time: Duration) -> Written<Receipt> {
    let now = now_micros();
    let stored = Thread::find(db, commit.thread)?;
    let (row, receipt) =
        match ThreadRow::admit(stored.as_ref().map(|t| t.row), commit, now, lease_time) {
            Ok(admitted) => admitted,
            Err(refusal) => return Ok(Err(refusal)),
        };
    if let Some(refusal) = refusal(db, commit)? {
        return Ok(Err(refusal));
    }

    // Apart from the other columns, so that a plain step does not rewrite the index of statuses.
    if let Some(thread) = stored.as_ref().filter(|thread| thread.row.status != row.status) {
        db.prepare_cached("UPDATE threads SET status = ? WHERE number = ?")?
            .execute(params![row.status.to_string(), thread.number])?;
    }
    let (thread, mut digest, earlier) = match stored {
        Some(thread) => (thread.number, thread.digest, thread.row.events),
        None => (create(db, commit, row.status)?, Sealed::seed(commit.thread), 0),
    };
    access::keep_starters(db, thread, commit)?;
    for (number, event) in (earlier + 1..).zip(&commit.events) {
        let sealed = Sealed::new(digest, now, event);
        digest = sealed.digest;
        db.prepare_cached("INSERT INTO events (position, at, digest, body) VALUES (?, ?, ?, ?)")?
            .execute(params![position(thread, number), now, digest.0, sealed.body])?;
        index(db, thread, event, now)?;
    }
    db.prepare_cached(
        "UPDATE threads SET events = ?, digest = ?, updated = ?, lease = ?, lease_until = ?
         WHERE number = ?",
    )?
    .execute(params![
        row.events.cast_signed(),
        digest.0,
        row.updated,
        row.lease.map(|lease| lease.0),
        row.lease_until,
        thread
    ])?;
    Ok(Ok(receipt))
}

/// The checks that need more than the thread's own row. A plain commit runs none of these queries.
fn refusal(db: &Connection, commit: &Commit) -> Result<Option<StoreError>> {
    for answered in commit.answers() {
        let mut open = db.prepare_cached("SELECT thread FROM asks WHERE id = ? AND open")?;
        let thread = open.query_row([answered.ask.to_string()], |row| row.get(0)).optional()?;
        let Some(thread) = thread else { return Ok(Some(StoreError::NotOpen(answered.ask))) };
        if access::requires_second_person(db)?
            && let Err(refusal) = admit_second_person(&answered.by, &access::starters(db, thread)?)
        {
            return Ok(Some(refusal));
        }
    }
    let Some(key) = commit.unique_key() else { return Ok(None) };
    let mut taken = db.prepare_cached("SELECT id FROM threads WHERE key = ?")?;
    taken.query_row([key], |row| parsed(row, 0).map(StoreError::KeyTaken)).optional()
}

/// Adds the status and the columns that never change. The commit then fills in the others.
fn create(db: &Connection, commit: &Commit, status: Status) -> Result<i64> {
    let started =
        commit.creates().expect("only a commit that creates a thread is admitted without one");
    db.prepare_cached(
        "INSERT INTO threads (id, workflow, title, key, status, events, digest, updated, lease_until)
         VALUES (?, ?, ?, ?, ?, 0, x'', 0, 0)",
    )?
    .insert(params![commit.thread.to_string(), started.workflow, started.title, started.key, status.to_string()])
}

fn index(db: &Connection, thread: i64, event: &Event, now: i64) -> Result<()> {
    let close = |ask: AskId| {
        db.prepare_cached("UPDATE asks SET open = 0 WHERE id = ?")?.execute([ask.to_string()])
    };
    match event {
        Event::Asked(asked) => {
            db.prepare_cached(
                "INSERT INTO asks (id, thread, kind, doubts, asked, open) VALUES (?, ?, ?, ?, ?, 1)",
            )?
            .execute(params![asked.id.to_string(), thread, asked.kind, asked.doubts, now])?;
            asked.replaces.map(close).transpose()?;
        }
        Event::Answered(answered) => {
            close(answered.ask)?;
        }
        Event::Remembered(entry) => {
            db.prepare_cached(
                "INSERT OR REPLACE INTO memories (shelf, key, words, thread) VALUES (?, ?, ?, ?)",
            )?
            .execute(params![entry.shelf, entry.key, entry.words, thread])?;
        }
        Event::Cancelled { .. } => {
            // Found through the thread's own events, since questions have no index by thread.
            db.prepare_cached(
                "UPDATE asks SET open = 0 WHERE id IN
                 (SELECT body ->> '$.asked.id' FROM events WHERE position >= ? AND position < ?)",
            )?
            .execute([position(thread, 0), position(thread + 1, 0)])?;
        }
        _ => {}
    }
    Ok(())
}

pub(super) fn file(db: &Connection, digest: Digest, bytes: &[u8]) -> Result<()> {
    let mut insert = db.prepare_cached(
        // Giving a file again mends a copy that was damaged.
        "INSERT INTO files (digest, bytes) VALUES (?, ?)
         ON CONFLICT (digest) DO UPDATE SET bytes = excluded.bytes WHERE bytes <> excluded.bytes",
    )?;
    insert.execute(params![digest.0, bytes]).map(drop)
}
