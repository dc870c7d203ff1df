//! Where threads are kept.
//!
//! A store persists rows and runs transactions. The rules of who may write what are in
//! [`ThreadRow::admit`] and [`reviewers`], once for all stores, and `conformance` holds the tests
//! that each must pass.

/// Gives an enum the `Display` and `FromStr` of its name in JSON, which is how stores keep it.
macro_rules! spelt_as_in_json {
    ($name:ident) => {
        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.serialize(f)
            }
        }

        impl std::str::FromStr for $name {
            type Err = serde::de::value::Error;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                Self::deserialize(serde::de::value::StrDeserializer::new(text))
            }
        }
    };
}

mod commit;
mod listing;
mod memory;
pub mod reviewers;

use std::sync::Arc;
use std::time::Duration;

pub use commit::{Access, Commit, Lease, Leave, Receipt, ThreadRow, now_micros};
use futures::future::{BoxFuture, Either, Ready};
use futures::stream::BoxStream;
pub use listing::{
    AskFilter, AskInfo, MemoryFilter, MemoryInfo, Status, ThreadFilter, ThreadInfo, find_ask,
    find_thread,
};
pub use memory::MemoryStore;

use self::reviewers::{Credential, CredentialFilter};
use crate::log::Sealed;
use crate::{AskId, Digest, ThreadId};

/// A store that graphs and commands share.
pub type SharedStore = Arc<dyn Store>;

/// What a store returns later.
pub type StoreFuture<'a, T> = BoxFuture<'a, Result<T, StoreError>>;

/// The receipt of a commit: at hand already, or to be awaited.
pub type Queued = Either<Ready<Result<Receipt, StoreError>>, StoreFuture<'static, Receipt>>;

/// Keeps threads, indexes of their questions and memories, and the files that they refer to.
pub trait Store: Send + Sync + 'static {
    /// How long a lease lasts without a commit from its holder.
    fn lease_time(&self) -> Duration;

    /// Whether this process only records requests, and leaves their threads
    /// [queued](Status::Queued) for workers.
    fn leaves_work_to_workers(&self) -> bool {
        false
    }

    /// Whether it is on a server, where other people can read what it keeps.
    fn is_shared(&self) -> bool {
        false
    }

    /// Applies a commit whole, or not at all. The receipt comes once it is as durable as this
    /// store can make it.
    ///
    /// Commits take effect in the order of the calls, whether or not their receipts are awaited.
    fn commit(&self, commit: Commit) -> Queued;

    /// Like [`commit`](Self::commit), for a writer who tells nobody of it, and acts on nothing,
    /// until a later commit of theirs has its receipt.
    ///
    /// If it leaves them holding the lease, the two may share one wait for the disk. A crash of the
    /// store in between loses it together with the lease, so the later commit is refused.
    fn commit_provisionally(&self, commit: Commit) -> Queued {
        self.commit(commit)
    }

    /// A thread's events as stored, unverified. Read threads with [`Log::load`](crate::log::Log::load).
    fn read(&self, thread: ThreadId) -> StoreFuture<'_, Option<StoredLog>>;

    /// Like [`read`](Self::read), for the thread that asked this question.
    fn read_by_ask(&self, ask: AskId) -> StoreFuture<'_, Option<StoredLog>> {
        Box::pin(async move {
            let filter = AskFilter { prefix: Some(ask.to_string()), ..AskFilter::default() };
            let Some(found) = self.asks(filter).await?.pop() else { return Ok(None) };
            self.read(found.thread).await
        })
    }

    /// Lists threads, newest first.
    fn threads(&self, filter: ThreadFilter) -> StoreFuture<'_, Vec<ThreadInfo>>;

    /// Lists questions: those with more doubts first, and then the oldest.
    fn asks(&self, filter: AskFilter) -> StoreFuture<'_, Vec<AskInfo>>;

    /// Lists entries of long-term memory, newest first. Read them with [`recall`](crate::recall).
    fn memories(&self, filter: MemoryFilter) -> StoreFuture<'_, Vec<MemoryInfo>>;

    /// Keeps a file under its [`Digest`], so that a state can refer to it without holding it.
    fn put_file(&self, bytes: Arc<[u8]>) -> StoreFuture<'_, Digest>;

    /// A file that was kept, unverified. Read files with [`StoredFile`](crate::StoredFile).
    fn file(&self, digest: Digest) -> StoreFuture<'_, Option<Arc<[u8]>>>;

    /// Keeps a credential. Make one with [`reviewers::issue`].
    fn add_credential(&self, credential: Credential) -> StoreFuture<'_, ()>;

    /// Lists credentials, expired ones too. Check a secret with [`reviewers::authenticate`].
    fn credentials(&self, filter: CredentialFilter) -> StoreFuture<'_, Vec<Credential>>;

    /// Removes a credential, and says whether it was there.
    fn remove_credential(&self, digest: Digest) -> StoreFuture<'_, bool>;

    /// From now on, every answer must pass [`reviewers::admit_second_person`]. There is no way
    /// back, since whoever could turn the rule off for a moment could get round it.
    fn require_second_person(&self) -> StoreFuture<'_, ()>;

    /// Whether that rule is in force.
    fn requires_second_person(&self) -> StoreFuture<'_, bool>;

    /// Passes a node's word of progress on to [`progress`](Self::progress) in every process. It
    /// never waits, so a word may be dropped.
    fn tell_progress(&self, _thread: ThreadId, _message: &str) {}

    /// What the nodes of all threads say from now on, if this store passes that on.
    fn progress(&self) -> Option<BoxStream<'static, (ThreadId, String)>> {
        None
    }
}

/// A thread as one consistent read found it.
#[derive(Clone, Debug)]
pub struct StoredLog {
    /// Its row in the index.
    pub info: ThreadInfo,
    /// The digest of the last event written, kept apart so that a lost tail shows.
    pub digest: Digest,
    /// Its events, oldest first.
    pub events: Vec<Sealed>,
}

/// Why a store refused or failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum StoreError {
    #[error("thread {0} is not in the store")]
    Missing(ThreadId),

    #[error("thread {0} is already in the store")]
    Exists(ThreadId),

    #[error("thread {0} was taken over by another process")]
    LeaseLost(ThreadId),

    #[error("thread {0} is {1}")]
    Ended(ThreadId, Status),

    #[error("thread {0} has events that its holder has not seen")]
    Behind(ThreadId),

    #[error("question {0} is not open")]
    NotOpen(AskId),

    #[error("thread {0} was already started with this key")]
    KeyTaken(ThreadId),

    #[error("this store takes answers only from reviewers who are logged in to its review desk")]
    NotLoggedIn,

    #[error("{0} started this thread, and this store needs a second person to answer")]
    OwnThread(String),

    #[error("{0}")]
    Backend(String),
}
