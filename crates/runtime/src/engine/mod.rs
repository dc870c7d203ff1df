//! Advancing a thread.
//!
//! A [`session`] takes the thread's lease, [`restore`]s its state, and runs [`rounds`] until it
//! stops. A round runs one [`task`] for each node and item, [`parallel`] if there are several, and
//! [`merge`]s their updates. All of them write through the [`journal`].

mod journal;
mod merge;
mod open;
mod parallel;
mod restore;
mod rounds;
mod session;
mod task;
mod watch;

pub(crate) use journal::Journal;
pub(crate) use open::{Options, Request};
pub(crate) use restore::{Purpose, checkpoint_end, restore};
pub(crate) use rounds::run_subgraph;
pub(crate) use session::{Listeners, run};
pub(crate) use task::Task;
pub(crate) use watch::Watch;

use crate::ValueError;
use crate::store::StoreError;

/// Why a task, or a whole graph, stopped short of its end.
#[derive(Debug)]
enum Stop {
    /// It waits for a person.
    Paused,
    /// In the task with this path, or else between tasks.
    Failed(Option<String>, anyhow::Error),
    /// Nothing more can be recorded.
    Store(StoreError),
}

impl Stop {
    fn because(message: String) -> Self {
        Self::Failed(None, crate::Fatal(message).into())
    }
}

impl From<StoreError> for Stop {
    fn from(error: StoreError) -> Self {
        Self::Store(error)
    }
}

impl From<ValueError> for Stop {
    fn from(error: ValueError) -> Self {
        Self::because(error.to_string())
    }
}
