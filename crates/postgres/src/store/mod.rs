//! Threads in a Postgres database, which many machines can share.

mod access;
mod batch;
mod connect;
mod copy;
mod migrate;
mod progress;
mod read;
mod reader;
mod recent;
mod records;
mod rows;
mod writer;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures::TryFutureExt;
use futures::future::Either;
use futures::stream::BoxStream;
use parking_lot::Mutex;
use pk_runtime::store::reviewers::{Credential, CredentialFilter};
use pk_runtime::store::{
    AskFilter, AskInfo, Commit, MemoryFilter, MemoryInfo, Queued, StoreError, StoreFuture,
    StoredLog, ThreadFilter, ThreadInfo,
};
use pk_runtime::{AskId, Digest, SharedStore, Store, ThreadId};
use sqlx::PgPool;

use self::batch::Terms;
pub use self::copy::Copied;
pub(crate) use self::migrate::JOBS_SCHEMA;
use self::progress::Herald;
use self::read::By;
use self::reader::Reader;
use self::recent::Recent;
use self::writer::Writer;

/// A store in Postgres. A commit is durable before it is acknowledged, and commits that arrive
/// together share one transaction. Leases run by the database's clock.
///
/// A commit that leaves its thread queued also adds a job for the
/// [workers](crate::Worker). Clones share their connections.
#[derive(Clone)]
pub struct PostgresStore {
    pub(crate) pool: PgPool,
    /// Whether a worker runs on this store or a clone of it.
    pub(crate) has_worker: Arc<AtomicBool>,
    reader: Arc<Reader>,
    writer: Arc<Writer>,
    recent: Arc<Mutex<Recent>>,
    herald: Herald,
    lease_time: Duration,
    leaves_work_to_workers: bool,
}

impl PostgresStore {
    /// Connects to a `postgres://` URL, and creates or updates the store's tables there.
    ///
    /// A server on another machine must use TLS and prove its name, unless `sslmode` asks for less.
    pub async fn open(url: &str) -> Result<Self, StoreError> {
        let options = connect::options(url).map_err(failed)?;
        migrate::migrate(&options).await.map_err(failed)?;
        let (pool, recent) = (connect::pool(&options), Arc::default());
        Ok(Self {
            pool: pool.clone(),
            has_worker: Arc::default(),
            reader: Arc::new(Reader::new(pool.clone())),
            writer: Arc::new(Writer::start(options, Arc::clone(&recent)).map_err(failed)?),
            recent,
            herald: Herald::start(pool),
            lease_time: Duration::from_secs(15),
            leaves_work_to_workers: false,
        })
    }

    /// How long a thread stays reserved for a process that has died. The default is 15 seconds.
    pub fn with_lease_time(self, lease_time: Duration) -> Self {
        Self { lease_time, ..self }
    }

    /// See [`Store::leaves_work_to_workers`].
    pub fn leaving_work_to_workers(self, leaves_work_to_workers: bool) -> Self {
        Self { leaves_work_to_workers, ..self }
    }

    /// The store, ready to hand to a graph.
    pub fn shared(self) -> SharedStore {
        Arc::new(self)
    }

    fn submit(&self, commit: Commit, is_provisional: bool) -> Queued {
        let hands_on_interrupted =
            self.leaves_work_to_workers || self.has_worker.load(Ordering::Relaxed);
        let terms = Terms { lease_time: self.lease_time, hands_on_interrupted, is_provisional };
        Either::Right(self.writer.submit(commit, terms))
    }
}

impl Store for PostgresStore {
    fn lease_time(&self) -> Duration {
        self.lease_time
    }

    fn leaves_work_to_workers(&self) -> bool {
        self.leaves_work_to_workers
    }

    fn is_shared(&self) -> bool {
        true
    }

    fn commit(&self, commit: Commit) -> Queued {
        self.submit(commit, false)
    }

    fn commit_provisionally(&self, commit: Commit) -> Queued {
        self.submit(commit, true)
    }

    fn read(&self, thread: ThreadId) -> StoreFuture<'_, Option<StoredLog>> {
        boxed(read::log(&self.reader, &self.recent, By::Id(thread)))
    }

    fn read_by_ask(&self, ask: AskId) -> StoreFuture<'_, Option<StoredLog>> {
        boxed(read::log(&self.reader, &self.recent, By::Ask(ask)))
    }

    fn threads(&self, filter: ThreadFilter) -> StoreFuture<'_, Vec<ThreadInfo>> {
        boxed(read::threads(&self.reader, filter))
    }

    fn asks(&self, filter: AskFilter) -> StoreFuture<'_, Vec<AskInfo>> {
        boxed(read::asks(&self.reader, filter))
    }

    fn memories(&self, filter: MemoryFilter) -> StoreFuture<'_, Vec<MemoryInfo>> {
        boxed(read::memories(&self.reader, filter))
    }

    fn put_file(&self, bytes: Arc<[u8]>) -> StoreFuture<'_, Digest> {
        boxed(async move {
            let digest = Digest::of(&bytes);
            let insert = "INSERT INTO pk_agent.files VALUES ($1, $2) ON CONFLICT (digest)
                DO UPDATE SET bytes = excluded.bytes WHERE files.bytes <> excluded.bytes";
            sqlx::query(insert).bind(digest.0).bind(&*bytes).execute(&self.pool).await?;
            Ok(digest)
        })
    }

    fn file(&self, digest: Digest) -> StoreFuture<'_, Option<Arc<[u8]>>> {
        boxed(read::file(&self.pool, digest))
    }

    fn add_credential(&self, credential: Credential) -> StoreFuture<'_, ()> {
        boxed(access::add_credential(&self.pool, credential))
    }

    fn credentials(&self, filter: CredentialFilter) -> StoreFuture<'_, Vec<Credential>> {
        boxed(access::credentials(&self.reader, filter))
    }

    fn remove_credential(&self, digest: Digest) -> StoreFuture<'_, bool> {
        boxed(access::remove_credential(&self.pool, digest))
    }

    fn require_second_person(&self) -> StoreFuture<'_, ()> {
        boxed(access::require_second_person(&self.pool))
    }

    fn requires_second_person(&self) -> StoreFuture<'_, bool> {
        boxed(access::requires_second_person(&self.pool))
    }

    fn tell_progress(&self, thread: ThreadId, message: &str) {
        self.herald.tell(thread, message);
    }

    fn progress(&self) -> Option<BoxStream<'static, (ThreadId, String)>> {
        Some(progress::listen(&self.pool))
    }
}

fn boxed<'a, T>(query: impl Future<Output = sqlx::Result<T>> + Send + 'a) -> StoreFuture<'a, T> {
    Box::pin(query.map_err(failed))
}

fn failed(cause: impl Into<anyhow::Error>) -> StoreError {
    StoreError::Backend(format!("cannot use the Postgres store: {}", in_words(&cause.into())))
}

/// sqlx would add a line number in Postgres's own source, which users take for one of theirs.
fn in_words(error: &anyhow::Error) -> String {
    let from_server = error.downcast_ref().and_then(sqlx::Error::as_database_error);
    from_server.map_or_else(|| error.to_string(), |error| error.message().to_owned())
}
