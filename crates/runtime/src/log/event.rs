//! The events of a thread. These types are the storage format: see `docs/storage.md`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Actor, AskId, Change, Digest, Json, Name, ThreadId};

/// The version of the event format, stored in each thread's first event.
pub const FORMAT: u32 = 1;

/// Something that happened in a thread.
///
/// A **task** is one visit to one node, named by a path such as `review#2`. An item of a fan-out
/// adds its key, and a subgraph adds its own nodes: `read#1[smith-2020]/review#2`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "the variants describe their fields")]
pub enum Event {
    /// Always first.
    Started(Box<Started>),
    /// A round of nodes ended, or input arrived.
    Checkpoint(Checkpoint),
    /// A task recorded the value of a step.
    Step { task: String, name: String, value: Json },
    /// A task asked a person.
    Asked(Box<Asked>),
    /// A person answered.
    Answered(Box<Answered>),
    /// A task is about to act on the outside world.
    EffectIntended { task: String, name: String, key: String, input: Json },
    /// The act is known to have happened.
    EffectDone { task: String, name: String, result: Json },
    /// A task put something into long-term memory.
    Remembered(Box<Remembered>),
    /// One of several parallel tasks returned. Its update waits here for the checkpoint.
    Returned { task: String, update: Box<NodeUpdate> },
    /// A task failed, and its policy tries it again.
    Retried { task: String, error: String },
    /// The thread stopped on an error: in a task, or else between tasks.
    Failed { task: Option<String>, error: String },
    /// The thread was taken up again after a failure or an interruption.
    Resumed { by: Option<Actor> },
    /// A finished thread was given new input.
    Continued { by: Option<Actor> },
    /// The thread moved to a newer version of its graph.
    Migrated(Box<Migrated>),
    /// A person ended the thread.
    Cancelled { by: Actor },
    /// The thread reached `END`, or `REJECTED`.
    Finished { rejected: bool },
}

/// How a thread began.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Started {
    /// The [`FORMAT`] that it was written in.
    pub format: u32,
    /// The graph's name.
    pub workflow: String,
    /// The graph's version.
    pub version: u32,
    /// The graph's fields, nodes and edges, one a line, to notice when they change.
    pub shape: Vec<String>,
    /// What lists call the thread.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub title: String,
    /// A caller's own key, by which the thread can be found.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// The digest of the request that started it, if no other thread may have its key.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub request: Option<Digest>,
    /// Who started it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub by: Option<Actor>,
    /// Where it was forked from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
}

/// The source of a fork.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    /// The original thread.
    pub thread: ThreadId,
    /// Its checkpoint.
    pub checkpoint: u64,
    /// The nodes that had just run, whose breakpoints hold for the fork too.
    pub after: Vec<Name>,
    /// Its digest at that checkpoint.
    pub digest: Digest,
    /// The last result of each effect that it had finished after that checkpoint, by name.
    pub later_effects: BTreeMap<String, Json>,
}

/// What a round of nodes changed, and what runs next.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Checkpoint {
    /// The task whose subgraph this belongs to, or nothing for the thread's own graph.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scope: Option<Box<str>>,
    /// The updates, in the order in which they were applied.
    pub updates: Vec<NodeUpdate>,
    /// The nodes of the next round.
    pub next: Vec<Name>,
    /// Branches that wait at a join, as `(branch, join)`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub arrived: Vec<(Name, Name)>,
    /// Whether a node led to `REJECTED`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub rejected: bool,
}

/// What one task returned. Input from outside appears under the name `START`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NodeUpdate {
    /// The node.
    pub node: Name,
    /// The item's key, in a fan-out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub item: Option<Box<str>>,
    /// The way that it chose.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub route: Option<Name>,
    /// Its changes to the state.
    pub changes: Vec<Change>,
}

impl NodeUpdate {
    /// The name that input goes by.
    pub const INPUT: &'static str = "START";

    /// The node, with the item's key if it has one: `read[smith-2020]`.
    pub fn writer(&self) -> String {
        match &self.item {
            Some(item) => format!("{}[{item}]", self.node),
            None => self.node.to_string(),
        }
    }

    pub(crate) fn input(changes: Vec<Change>) -> Self {
        Self { node: Self::INPUT.into(), item: None, route: None, changes }
    }
}

/// A question, as it was put.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Asked {
    /// What an answer must name.
    pub id: AskId,
    /// The task that asked.
    pub task: String,
    /// The question's name within that task.
    pub name: String,
    /// Its [`Question::KIND`](crate::Question::KIND).
    pub kind: Name,
    /// What the person is shown.
    pub shown: Json,
    /// The digest of `shown`.
    pub digest: Digest,
    /// Its [`Question::doubts`](crate::Question::doubts).
    #[serde(default)]
    pub doubts: u16,
    /// The earlier asking that this one voids, because what it showed has changed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replaces: Option<AskId>,
}

/// An answer that passed its checks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answered {
    /// The question.
    pub ask: AskId,
    /// The digest of what the person was shown.
    pub saw: Digest,
    /// What they said.
    pub answer: Json,
    /// Who they are.
    pub by: Actor,
}

/// An entry of long-term memory. It lives in its thread's log, and stores only index it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Remembered {
    /// The collection that it belongs to.
    pub shelf: String,
    /// What it is about. It supersedes an earlier entry with this key on the shelf, from any thread.
    pub key: String,
    /// The words by which it is found, in lower case.
    pub words: String,
    /// The entry, or `null` if it is forgotten.
    pub value: Json,
}

/// The outcome of a [`Migration`](crate::Migration).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Migrated {
    /// The graph's new version.
    pub version: u32,
    /// Its new shape.
    pub shape: Vec<String>,
    /// The whole new state.
    pub state: Vec<Change>,
    /// Nodes that changed their names, as `(old, new)`, in order.
    pub renamed: Vec<(String, String)>,
}
