//! Who writes the scripts: built-in code, or a language model.

pub(crate) mod built_in;
pub(crate) mod model;
mod profiles;
mod route;
mod scripts;
mod start;

pub use model::lesson_script;
pub use route::Dosing;
use serde::{Deserialize, Serialize};
pub(crate) use start::Start;

use crate::Plan;

/// Who writes a thread's scripts. It stays the same however the thread is resumed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Planner {
    /// Code, which fits compartmental models and reads no words.
    #[default]
    BuiltIn,
    /// The language model of the settings.
    Model,
    /// A script that plays a model's part, for a lesson.
    Scripted,
}

/// What a planner wants to happen next.
pub(crate) enum Move {
    Run(Plan),
    /// The task is met. This is a claim, which the workflow checks.
    Conclude(String),
    GiveUp(String),
}
