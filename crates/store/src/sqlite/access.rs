//! Credentials, and what the rule of the second person needs to know.

use pk_runtime::Digest;
use pk_runtime::store::Commit;
use pk_runtime::store::reviewers::{Credential, CredentialFilter};
use rusqlite::{Connection, Result, Row, params};

use super::rows::{parsed, timestamp};

pub(super) fn add_credential(db: &Connection, credential: &Credential) -> Result<()> {
    let Credential { digest, reviewer, kind, issued } = credential;
    db.prepare_cached(
        "INSERT INTO credentials (digest, reviewer, kind, issued) VALUES (?, ?, ?, ?)",
    )?
    .execute(params![digest.0, reviewer, kind.to_string(), issued.as_microsecond()])
    .map(drop)
}

pub(super) fn credentials(db: &Connection, filter: CredentialFilter) -> Result<Vec<Credential>> {
    const SELECT: &str = "SELECT digest, reviewer, kind, issued FROM credentials";
    let read = |row: &Row| {
        Ok(Credential {
            digest: Digest(row.get(0)?),
            reviewer: row.get(1)?,
            kind: parsed(row, 2)?,
            issued: timestamp(row, 3)?,
        })
    };
    match filter {
        CredentialFilter::All => db.prepare_cached(SELECT)?.query_map([], read)?.collect(),
        CredentialFilter::Only(digest) => {
            let mut select = db.prepare_cached(&format!("{SELECT} WHERE digest = ?"))?;
            select.query_map([digest.0], read)?.collect()
        }
    }
}

pub(super) fn remove_credential(db: &Connection, digest: Digest) -> Result<bool> {
    Ok(db.prepare_cached("DELETE FROM credentials WHERE digest = ?")?.execute([digest.0])? > 0)
}

pub(super) fn require_second_person(db: &Connection) -> Result<()> {
    db.execute_batch("INSERT OR IGNORE INTO rules (name) VALUES ('second_person')")
}

pub(super) fn requires_second_person(db: &Connection) -> Result<bool> {
    db.prepare_cached("SELECT 1 FROM rules WHERE name = 'second_person'")?.exists([])
}

pub(super) fn keep_starters(db: &Connection, thread: i64, commit: &Commit) -> Result<()> {
    if let Some(original) = commit.forks() {
        db.prepare_cached(
            "INSERT INTO starters (thread, name)
             SELECT ?, name FROM starters JOIN threads ON number = thread WHERE id = ?",
        )?
        .execute(params![thread, original.to_string()])?;
    }
    for name in commit.starters() {
        db.prepare_cached("INSERT OR IGNORE INTO starters (thread, name) VALUES (?, ?)")?
            .execute(params![thread, name])?;
    }
    Ok(())
}

pub(super) fn starters(db: &Connection, thread: i64) -> Result<Vec<String>> {
    let mut select = db.prepare_cached("SELECT name FROM starters WHERE thread = ?")?;
    select.query_map([thread], |row| row.get(0))?.collect()
}
