//! Bringing another store's contents over, byte for byte.

use anyhow::{Context, Result, ensure};
use pk_runtime::log::Log;
use pk_runtime::store::reviewers::CredentialFilter;
use pk_runtime::store::{Access, Commit, Lease, ThreadFilter, ThreadRow};
use pk_runtime::{Digest, Status, Store, ThreadId};
use serde::Serialize;

use super::PostgresStore;
use super::batch::Batch;

/// What a copy found in its source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Copied {
    /// Threads that were added.
    pub threads: usize,
    /// Threads that an earlier copy had brought.
    pub already_there: usize,
    /// Papers, data sets and outputs.
    pub files: usize,
    /// Reviewers' tokens, sessions and links.
    pub credentials: usize,
}

impl PostgresStore {
    /// Copies every thread, credential and rule of `source`, and these of its files. Each thread
    /// is verified before and after, keeps its digest, and gets no job.
    ///
    /// A copy that stopped half-way can be run again.
    pub async fn copy_from(&self, source: &dyn Store, files: &[Digest]) -> Result<Copied> {
        let threads = source.threads(ThreadFilter::default()).await?;
        for thread in &threads {
            require_at_rest(thread.id, thread.status)?;
        }
        // The rule and the files go first, so that no thread is ever here without them.
        if source.requires_second_person().await? {
            self.require_second_person().await?;
        }
        for digest in files {
            let bytes = source.file(*digest).await?.filter(|bytes| Digest::of(bytes) == *digest);
            self.put_file(bytes.with_context(|| format!("the file {digest} is damaged"))?).await?;
        }
        let mut copied = Copied { files: files.len(), ..Copied::default() };
        // Only before the oldest thread arrives: a later copy would undo what was revoked since.
        if let Some(oldest) = threads.last()
            && self.read(oldest.id).await?.is_none()
        {
            for credential in source.credentials(CredentialFilter::All).await? {
                self.add_credential(credential).await?;
                copied.credentials += 1;
            }
        }
        for thread in threads.iter().rev() {
            let is_new = self.copy_thread(source, thread.id).await?;
            *(if is_new { &mut copied.threads } else { &mut copied.already_there }) += 1;
        }
        Ok(copied)
    }

    /// False if it was here already.
    async fn copy_thread(&self, source: &dyn Store, thread: ThreadId) -> Result<bool> {
        let log = Log::load(source, thread).await?;
        let stored = source.read(thread).await?.filter(|stored| stored.digest == log.digest());
        let stored = stored.with_context(|| format!("thread {thread} changed during the copy"))?;
        require_at_rest(thread, stored.info.status)?;

        let events = log.records().iter().map(|record| record.event.clone()).collect();
        let commit = Commit { thread, access: Access::Create(Lease::fresh()), events, leave: None };
        let row = ThreadRow {
            status: log.status(),
            events: stored.info.events,
            updated: stored.info.updated.as_microsecond(),
            lease: None,
            lease_until: 0,
        };
        let mut db = self.pool.acquire().await?;
        let mut batch = Batch::read(&mut db, &[&commit]).await?;
        let is_new = !batch.has(thread);
        if is_new {
            batch.add(&commit, stored.events, row);
            let is_written = batch.write(&mut db).await?;
            ensure!(is_written, "another thread in Postgres has the key of thread {thread}");
        }
        drop(db);

        let copy = Log::load(self, thread).await?;
        ensure!(
            copy.records().iter().any(|record| record.digest == log.digest()),
            "thread {thread} was copied before, and has gone on in the old store since"
        );
        Ok(is_new)
    }
}

fn require_at_rest(thread: ThreadId, status: Status) -> Result<()> {
    ensure!(status != Status::Running, "thread {thread} is running: let it stop, then copy again");
    Ok(())
}
