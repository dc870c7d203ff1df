//! Finding threads and questions without reading their logs.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Store;
use crate::{AskId, Error, ThreadId};

/// Where a thread stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// A process is advancing it.
    Running,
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

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl std::str::FromStr for Status {
    type Err = serde::de::value::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::deserialize(serde::de::value::StrDeserializer::new(text))
    }
}

/// One line of a list of threads.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ThreadInfo {
    /// The thread.
    #[serde(rename = "thread")]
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
    pub updated: Timestamp,
}

/// One line of a list of questions.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct AskInfo {
    /// The question.
    #[serde(rename = "ask")]
    pub id: AskId,
    /// Its thread.
    pub thread: ThreadId,
    /// That thread's graph.
    pub workflow: String,
    /// That thread's title.
    pub title: String,
    /// Its [`Question::KIND`](crate::Question::KIND).
    pub kind: String,
    /// When it was asked.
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
    /// At most this many.
    pub limit: Option<usize>,
}

/// Which entries of long-term memory to list.
#[derive(Clone, Debug)]
pub struct MemoryFilter {
    /// Their collection.
    pub shelf: String,
    /// Lower-case pieces of text, all of which must be in an entry's words.
    pub pieces: Vec<String>,
    /// At most this many.
    pub limit: usize,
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
