//! Finding threads and questions without reading their logs.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Store;
use crate::{AskId, Error, ThreadId};

/// Where a thread stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// A process is advancing it.
    Running,
    /// It waits for a worker to advance it.
    Queued,
    /// It needs an answer.
    Waiting,
    /// It reached `END`.
    Done,
    /// It reached `REJECTED`.
    Rejected,
    /// A person ended it.
    Cancelled,
    /// It stopped on an error, and can be resumed.
    Failed,
    /// Its process stopped, and it can be resumed.
    Interrupted,
}

impl Status {
    /// Whether the thread has nothing left to do.
    pub fn is_over(self) -> bool {
        matches!(self, Self::Done | Self::Rejected | Self::Cancelled)
    }
}

spelt_as_in_json!(Status);

/// One line of a list of threads.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct ThreadInfo {
    /// The thread.
    #[serde(rename = "thread")]
    #[schemars(with = "String")]
    pub id: ThreadId,
    /// Its graph's name.
    pub workflow: String,
    /// What it is about.
    pub title: String,
    /// Where it stands.
    pub status: Status,
    /// How many events it has.
    pub events: u64,
    /// When the last of them was stored.
    #[schemars(with = "String")]
    pub updated: Timestamp,
}

/// One line of a list of questions.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct AskInfo {
    /// The question.
    #[serde(rename = "ask")]
    #[schemars(with = "String")]
    pub id: AskId,
    /// Its thread.
    #[schemars(with = "String")]
    pub thread: ThreadId,
    /// That thread's graph.
    pub workflow: String,
    /// That thread's title.
    pub title: String,
    /// Its type of question, such as `confirm`.
    pub kind: String,
    /// How many doubts it puts to the person.
    pub doubts: u16,
    /// When it was asked.
    #[schemars(with = "String")]
    pub asked: Timestamp,
}

/// Which threads to list. The default is all.
#[derive(Clone, Debug, Default)]
pub struct ThreadFilter {
    /// Only ids that start with these lower-case digits.
    pub prefix: Option<String>,
    /// Only threads of this graph.
    pub workflow: Option<String>,
    /// Only threads started with this key.
    pub key: Option<String>,
    /// Only threads that stand so.
    pub status: Option<Status>,
    /// Only these threads. One call then tells which of many have new events.
    pub among: Option<Vec<ThreadId>>,
    /// Only those that are listed after this one, which ended the page before.
    pub after: Option<ThreadId>,
    /// At most this many.
    pub limit: Option<usize>,
}

/// Which questions to list. The default is all, answered ones too.
#[derive(Clone, Debug, Default)]
pub struct AskFilter {
    /// Only ids that start with these lower-case digits.
    pub prefix: Option<String>,
    /// Only questions of this graph.
    pub workflow: Option<String>,
    /// Only those that wait for an answer.
    pub open: bool,
    /// Only those that are listed after this one, even if it has been answered since.
    pub after: Option<AskId>,
    /// At most this many.
    pub limit: Option<usize>,
}

/// Which entries of long-term memory to list.
#[derive(Clone, Debug)]
pub struct MemoryFilter {
    /// Their collection.
    pub shelf: String,
    /// Only the entry with this key.
    pub key: Option<String>,
    /// Lower-case pieces of text, all of which must be in an entry's words.
    pub pieces: Vec<String>,
    /// At most this many.
    pub limit: usize,
}

impl MemoryFilter {
    /// The one entry with this key.
    pub fn of_key(shelf: &str, key: &str) -> Self {
        Self { shelf: shelf.to_owned(), key: Some(key.to_owned()), pieces: Vec::new(), limit: 1 }
    }
}

/// Where an entry of long-term memory is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MemoryInfo {
    /// Its key.
    pub key: String,
    /// The thread whose log holds it.
    pub thread: ThreadId,
}

/// The one thread whose id starts with `prefix`.
pub async fn find_thread(store: &dyn Store, prefix: &str) -> Result<ThreadInfo, Error> {
    let filter =
        ThreadFilter { prefix: Some(as_stored(prefix)), limit: Some(2), ..Default::default() };
    let found = only(store.threads(filter).await?, prefix, |thread| thread.id.to_string())?;
    found.ok_or_else(|| Error::UnknownThread(format!("{prefix:?}")))
}

/// The one question whose id starts with `prefix`. Answered questions count, so that a repeated
/// command meets its own question again and never another.
pub async fn find_ask(store: &dyn Store, prefix: &str) -> Result<AskInfo, Error> {
    let filter =
        AskFilter { prefix: Some(as_stored(prefix)), limit: Some(2), ..Default::default() };
    let found = only(store.asks(filter).await?, prefix, |ask| ask.id.to_string())?;
    found.ok_or_else(|| Error::UnknownQuestion(format!("{prefix:?}")))
}

fn as_stored(prefix: &str) -> String {
    prefix.trim().to_ascii_lowercase()
}

fn only<T>(mut found: Vec<T>, prefix: &str, id: fn(&T) -> String) -> Result<Option<T>, Error> {
    match found.as_slice() {
        // An unset shell variable must not approve whatever happens to be there.
        _ if prefix.trim().is_empty() => Ok(None),
        [first, second, ..] => Err(Error::AmbiguousId {
            prefix: prefix.to_owned(),
            first: id(first),
            second: id(second),
        }),
        _ => Ok(found.pop()),
    }
}
