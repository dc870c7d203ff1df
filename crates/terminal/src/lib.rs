//! Any workflow on a terminal: progress, questions, results, and the thread commands.
//!
//! It knows nothing of what a workflow is about. A state is shown through its `Display` and
//! `Serialize`, a question through its text, and the prompts for an answer come from its schema.
//! Results go to standard output, and everything else to standard error.

mod commands;
mod form;
mod history;
mod listing;
mod options;
pub mod output;
mod process;
mod progress;
mod terminal;

pub use commands::ThreadCommand;
pub use history::describe;
pub use options::Options;
pub use process::{AlreadyReported, main};
pub use progress::bar;
pub use terminal::{Terminal, Workflows, question_text};
