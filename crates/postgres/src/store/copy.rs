//! Bringing another store's contents over, byte for byte.

use anyhow::{Context, Result, ensure};
use futures::future::try_join_all;
use futures::{StreamExt, TryStreamExt, stream};
use pk_runtime::log::{Log, Sealed};
use pk_runtime::store::reviewers::CredentialFilter;
use pk_runtime::store::{Access, Commit, Lease, ThreadFilter, ThreadRow};
use pk_runtime::{Digest, Status, Store, ThreadId};
use serde::Serialize;

use super::PostgresStore;
use super::batch::Batch;
use super::connect::POOL_SIZE;

/// How many threads share a transaction.
const BATCH: usize = 64;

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
        let copy_file = async |digest: &Digest| {
            let bytes = source.file(*digest).await?.filter(|bytes| Digest::of(bytes) == *digest);
            self.put_file(bytes.with_context(|| format!("the file {digest} is damaged"))?).await?;
            anyhow::Ok(())
        };
        stream::iter(files).map(Ok).try_for_each_concurrent(POOL_SIZE, copy_file).await?;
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
        for batch in threads.rchunks(BATCH) {
            let oldest_first = batch.iter().rev().map(|thread| Original::read(source, thread.id));
            copied.threads += self.copy_threads(try_join_all(oldest_first).await?).await?;
        }
        Ok(Copied { already_there: threads.len() - copied.threads, ..copied })
    }

    /// Says how many of them were not here already.
    async fn copy_threads(&self, originals: Vec<Original>) -> Result<usize> {
        let digests = Vec::from_iter(originals.iter().map(|o| (o.commit.thread, o.digest)));
        let commits = Vec::from_iter(originals.iter().map(|original| &original.commit));
        let (mut db, mut added) = (self.pool.acquire().await?, 0);
        let mut batch = Batch::read(&mut db, &commits).await?;
        for Original { commit, sealed, row, .. } in originals {
            let thread = commit.thread;
            if !batch.has(thread) {
                batch.require_free_key(&commit).with_context(|| format!("cannot copy {thread}"))?;
                batch.add(&commit, sealed, row);
                added += 1;
            }
        }
        let is_written = batch.write(&mut db, &self.recent).await?;
        ensure!(is_written, "another process wrote the same threads: copy again");
        drop(db);

        let verify = async |(thread, digest): (ThreadId, Digest)| {
            let copy = Log::load(self, thread).await?;
            ensure!(
                copy.records().iter().any(|record| record.digest == digest),
                "thread {thread} was copied before, and has gone on in the old store since"
            );
            Ok(())
        };
        try_join_all(digests.into_iter().map(verify)).await?;
        Ok(added)
    }
}

/// A verified thread of the source, as one commit.
struct Original {
    commit: Commit,
    sealed: Vec<Sealed>,
    row: ThreadRow,
    digest: Digest,
}

impl Original {
    async fn read(source: &dyn Store, thread: ThreadId) -> Result<Self> {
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
        Ok(Self { commit, sealed: stored.events, row, digest: stored.digest })
    }
}

fn require_at_rest(thread: ThreadId, status: Status) -> Result<()> {
    ensure!(status != Status::Running, "thread {thread} is running: let it stop, then copy again");
    Ok(())
}
