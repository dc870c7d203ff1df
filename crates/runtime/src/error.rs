//! What can go wrong, in words that say what to do next.

use jiff::Timestamp;

use crate::store::StoreError;
use crate::{Actor, AskId, Status, ThreadId, ValueError};

/// Why a request was refused, or a thread failed.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Error {
    /// The thread keeps all that it had recorded, and can be resumed.
    #[error("thread {thread} failed: {message}")]
    Failed { thread: ThreadId, message: String, cause: anyhow::Error },

    #[error("there is no thread {0} in this store")]
    UnknownThread(String),

    #[error("there is no question {0} in this store")]
    UnknownQuestion(String),

    #[error("{prefix} starts more than one id, such as {first} and {second}: give more digits")]
    AmbiguousId { prefix: String, first: String, second: String },

    #[error("question {ask} was already answered by {by} at {at:.0}")]
    AlreadyAnswered { ask: AskId, by: Actor, at: Timestamp },

    #[error("question {ask} has changed since it was asked: it is now question {replaced_by}")]
    QuestionChanged { ask: AskId, replaced_by: AskId },

    #[error("the answer was refused, and nothing has changed: {0}")]
    BadAnswer(String),

    #[error("thread {0} is being advanced by another process: wait for it, or cancel the thread")]
    Busy(ThreadId),

    #[error("thread {thread} is {status}, so it cannot be {action}")]
    WrongStatus { thread: ThreadId, status: Status, action: &'static str },

    #[error("thread {thread} has no checkpoint {wanted}: its checkpoints are 0 to {last}")]
    UnknownCheckpoint { thread: ThreadId, wanted: u64, last: u64 },

    #[error("thread {thread} does not fit this program's graph: {reason}")]
    Incompatible { thread: ThreadId, reason: String },

    #[error(
        "the record of thread {thread} is damaged or was altered: {problem}. Restore a backup, or start again"
    )]
    Tampered { thread: ThreadId, problem: String },

    #[error(transparent)]
    Value(#[from] ValueError),

    #[error(transparent)]
    Store(#[from] StoreError),
}

/// Everything that is wrong with a graph's wiring.
#[derive(Debug, thiserror::Error)]
#[error("the graph `{graph}` cannot be built: {}", problems.join("; "))]
pub struct BuildError {
    /// The graph's name.
    pub graph: String,
    /// One sentence for each fault.
    pub problems: Vec<String>,
}

/// An error that trying again cannot mend. A node's [`Retry`](crate::Retry) policy passes it by.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Fatal(pub String);
