//! Threads in one SQLite file, which several processes can share.

mod access;
mod open;
mod read;
mod rows;
mod write;
mod writer;

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use futures::future::Either;
use parking_lot::Mutex;
use pk_runtime::store::reviewers::{Credential, CredentialFilter};
use pk_runtime::store::{
    Access, AskFilter, AskInfo, Commit, MemoryFilter, MemoryInfo, Queued, StoreError, StoreFuture,
    StoredLog, ThreadFilter, ThreadInfo,
};
use pk_runtime::{Digest, SharedStore, Store, ThreadId};
use rusqlite::Connection;
use tokio::sync::Semaphore;

use self::writer::Writer;

/// A store in one SQLite file. A commit is on the disk before it is acknowledged, and commits that
/// arrive together share one write.
///
/// Keep the file on a local disk: SQLite's locks do not hold on network drives or synced folders.
///
/// ```
/// # use pk_runtime::prelude::*;
/// # #[derive(State, Clone, Default)] struct Order { dose_mg: f64 }
/// # #[tokio::main] async fn main() -> Result<()> {
/// # let folder = tempfile::tempdir()?;
/// let mut g = Graph::builder("order", ());
/// let dose = g.node("dose", |_, _: Arc<Order>| async { Ok(Order::update().dose_mg(10.0)) });
/// g.edge(START, dose);
/// g.edge(dose, END);
/// let graph = g.build(pk_store::SqliteStore::open(folder.path().join("threads.db"))?.shared())?;
///
/// let thread = graph.invoke(Order::default()).await?.thread;
/// assert_eq!(graph.load(thread).await?.state.dose_mg, 10.0); // here, or in any later process
/// # Ok(()) }
/// ```
pub struct SqliteStore {
    readers: Arc<Readers>,
    writer: Writer,
    lease_time: Duration,
}

/// Connections for reading, opened as they are needed. A reader never waits for a writer.
struct Readers {
    path: PathBuf,
    idle: Mutex<Vec<Connection>>,
    /// Each connection has a cache and open files, so a rush of requests must not get one each.
    turns: Semaphore,
}

impl SqliteStore {
    /// Opens the store, creating the file and its folder if need be, for this user's eyes only.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, StoreError> {
        let path = path.as_ref();
        // An absolute path cannot be taken for a URI or for `:memory:`.
        let path = std::path::absolute(path).map_err(|error| failed(path, error))?;
        let connection = open::for_writing(&path).map_err(|error| failed(&path, error))?;
        let turns = Semaphore::new(2 * std::thread::available_parallelism().map_or(2, usize::from));
        Ok(Self {
            writer: Writer::start(connection, path.clone())
                .map_err(|error| failed(&path, error))?,
            readers: Arc::new(Readers { path, idle: Mutex::default(), turns }),
            lease_time: Duration::from_secs(5),
        })
    }

    /// How long a thread stays reserved for a process that has died. The default is 5 seconds.
    pub fn with_lease_time(self, lease_time: Duration) -> Self {
        Self { lease_time, ..self }
    }

    /// The store, ready to hand to a graph.
    pub fn shared(self) -> SharedStore {
        Arc::new(self)
    }

    /// The digest of every file that it keeps, for a copy to another store.
    pub async fn file_digests(&self) -> Result<Vec<Digest>, StoreError> {
        self.query(|db| read::file_digests(db)).await
    }

    fn query<T: Send + 'static>(
        &self,
        query: impl FnOnce(&mut Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> StoreFuture<'_, T> {
        let readers = self.readers.clone();
        let run = move || {
            let idle = readers.idle.lock().pop();
            let mut connection = idle.map_or_else(|| open::connect(&readers.path), Ok)?;
            let found = query(&mut connection);
            readers.idle.lock().push(connection);
            found
        };
        Box::pin(async {
            let path = &self.readers.path;
            let _turn = self.readers.turns.acquire().await;
            match tokio::task::spawn_blocking(run).await {
                Ok(found) => found.map_err(|error| failed(path, error)),
                // The program is stopping. An error would be recorded as the thread's failure.
                Err(error) if error.is_cancelled() => std::future::pending().await,
                Err(error) => Err(failed(path, error)),
            }
        })
    }
}

impl Store for SqliteStore {
    fn lease_time(&self) -> Duration {
        self.lease_time
    }

    fn commit(&self, commit: Commit) -> Queued {
        let lease_time = self.lease_time;
        // A commit with no events may still give a spoilt lease back.
        let lease = match commit.access {
            Access::Create(lease) | Access::Hold(lease) if !commit.events.is_empty() => Some(lease),
            _ => None,
        };
        let write = move |db: &Connection| write::commit(db, &commit, lease_time);
        Either::Right(self.writer.submit_under(lease, write))
    }

    fn read(&self, thread: ThreadId) -> StoreFuture<'_, Option<StoredLog>> {
        self.query(move |db| read::log(db, thread))
    }

    fn threads(&self, filter: ThreadFilter) -> StoreFuture<'_, Vec<ThreadInfo>> {
        self.query(move |db| read::threads(db, &filter))
    }

    fn asks(&self, filter: AskFilter) -> StoreFuture<'_, Vec<AskInfo>> {
        self.query(move |db| read::asks(db, &filter))
    }

    fn memories(&self, filter: MemoryFilter) -> StoreFuture<'_, Vec<MemoryInfo>> {
        self.query(move |db| read::memories(db, filter))
    }

    fn put_file(&self, bytes: Arc<[u8]>) -> StoreFuture<'_, Digest> {
        let digest = Digest::of(&bytes);
        self.writer.submit(move |db| write::file(db, digest, &bytes).map(|()| Ok(digest)))
    }

    fn file(&self, digest: Digest) -> StoreFuture<'_, Option<Arc<[u8]>>> {
        self.query(move |db| read::file(db, digest))
    }

    fn add_credential(&self, credential: Credential) -> StoreFuture<'_, ()> {
        self.writer.submit(move |db| access::add_credential(db, &credential).map(Ok))
    }

    fn credentials(&self, filter: CredentialFilter) -> StoreFuture<'_, Vec<Credential>> {
        self.query(move |db| access::credentials(db, filter))
    }

    fn remove_credential(&self, digest: Digest) -> StoreFuture<'_, bool> {
        self.writer.submit(move |db| access::remove_credential(db, digest).map(Ok))
    }

    fn require_second_person(&self) -> StoreFuture<'_, ()> {
        self.writer.submit(|db| access::require_second_person(db).map(Ok))
    }

    fn requires_second_person(&self) -> StoreFuture<'_, bool> {
        self.query(|db| access::requires_second_person(db))
    }
}

fn failed(path: &Path, cause: impl Display) -> StoreError {
    StoreError::Backend(format!("cannot use the store {}: {cause}", path.display()))
}
