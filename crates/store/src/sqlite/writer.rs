//! The one thread that writes. Whatever has queued up while it waited for the disk goes into its
//! next transaction, so a thousand threads at once cost few more waits than one.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;

use pk_runtime::store::{Lease, StoreError, StoreFuture};
use rusqlite::Connection;
use tokio::sync::oneshot;

use super::failed;

/// Keeps a transaction short enough for other processes to get their turn.
const LARGEST_BATCH: usize = 1000;

/// What a write gives. The outer error fails the whole transaction. The inner one refuses only this
/// write, which must then have changed nothing.
pub(super) type Written<T> = rusqlite::Result<Result<T, StoreError>>;

trait Job: Send {
    fn lease(&self) -> Option<Lease>;
    fn refuse(&mut self, error: StoreError);
    fn write(&mut self, db: &Connection) -> rusqlite::Result<()>;
    fn reply(self: Box<Self>, committed: Result<(), StoreError>);
}

/// The leases that have lost events in a failed transaction, each with the cause. A holder may have
/// queued more before it hears of that, and they must not be stored after a hole.
type Spoilt = HashMap<i64, StoreError>;

struct Write<F, T> {
    lease: Option<Lease>,
    write: F,
    result: Option<Result<T, StoreError>>,
    reply: oneshot::Sender<Result<T, StoreError>>,
}

impl<F: Fn(&Connection) -> Written<T> + Send, T: Send> Job for Write<F, T> {
    fn lease(&self) -> Option<Lease> {
        self.lease
    }

    fn refuse(&mut self, error: StoreError) {
        self.result = Some(Err(error));
    }

    fn write(&mut self, db: &Connection) -> rusqlite::Result<()> {
        self.result = Some((self.write)(db)?);
        Ok(())
    }

    fn reply(self: Box<Self>, committed: Result<(), StoreError>) {
        if let Some(result) = committed.err().map(Err).or(self.result) {
            // The caller need not be listening.
            let _ = self.reply.send(result);
        }
    }
}

pub(super) struct Writer {
    queue: Option<Sender<Box<dyn Job>>>,
    thread: Option<JoinHandle<()>>,
}

impl Writer {
    pub fn start(db: Connection, path: PathBuf) -> io::Result<Self> {
        let (queue, jobs) = channel();
        let thread = std::thread::Builder::new().name("store-writer".into());
        let thread = thread.spawn(move || write_batches(&db, &path, &jobs))?;
        Ok(Self { queue: Some(queue), thread: Some(thread) })
    }

    /// Queues a write now. The future only waits for its result.
    pub fn submit<T: Send + 'static>(
        &self,
        write: impl Fn(&Connection) -> Written<T> + Send + 'static,
    ) -> StoreFuture<'static, T> {
        self.submit_under(None, write)
    }

    /// The same, for events that must follow all that were queued under `lease` before.
    pub fn submit_under<T: Send + 'static>(
        &self,
        lease: Option<Lease>,
        write: impl Fn(&Connection) -> Written<T> + Send + 'static,
    ) -> StoreFuture<'static, T> {
        let (reply, result) = oneshot::channel();
        if let Some(queue) = &self.queue {
            let _ = queue.send(Box::new(Write { lease, write, result: None, reply }));
        }
        Box::pin(async {
            result.await.unwrap_or_else(|_| {
                Err(StoreError::Backend("the store's writer has stopped".into()))
            })
        })
    }
}

impl Drop for Writer {
    /// Finishes what is queued, such as giving back the lease of a run that was interrupted.
    fn drop(&mut self) {
        drop(self.queue.take());
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}

fn write_batches(db: &Connection, path: &Path, jobs: &Receiver<Box<dyn Job>>) {
    let mut spoilt = Spoilt::new();
    while let Ok(first) = jobs.recv() {
        let mut batch = vec![first];
        let committed =
            transact(db, &mut batch, jobs, &spoilt).map_err(|error| failed(path, error));
        if let Err(error) = &committed {
            let leases = batch.iter().filter_map(|job| job.lease());
            spoilt.extend(leases.map(|lease| (lease.0, error.clone())));
        }
        if !db.is_autocommit() {
            let _ = db.execute_batch("ROLLBACK");
        }
        batch.into_iter().for_each(|job| job.reply(committed.clone()));
    }
}

fn transact(
    db: &Connection,
    batch: &mut Vec<Box<dyn Job>>,
    jobs: &Receiver<Box<dyn Job>>,
    spoilt: &Spoilt,
) -> rusqlite::Result<()> {
    db.prepare_cached("BEGIN IMMEDIATE")?.execute([])?;
    let mut written = 0;
    while let Some(job) = batch.get_mut(written) {
        match job.lease().and_then(|lease| spoilt.get(&lease.0)) {
            Some(error) => job.refuse(error.clone()),
            None => job.write(db)?,
        }
        written += 1;
        if written < LARGEST_BATCH {
            batch.extend(jobs.try_recv());
        }
    }
    db.prepare_cached("COMMIT")?.execute([])?;
    Ok(())
}
