//! Agents: a language model that chooses what to do next, and code that does it.
//!
//! - A [`Tool`] is a function with typed arguments, which may need a person's approval.
//! - An [`Agent`] is a model with tools. Its [loop](agent) is a graph of two nodes over a [`Chat`].
//! - [`research`] and [`publishing`] are whole workflows.
//!
//! Text leaves a thread by two doors only: [`Model`] for prompts, and [`Searcher`] for queries.
//! Both enforce a thread's [`Privacy`].

pub mod agent;
pub mod calculator;
mod citations;
pub mod library;
mod model;
mod privacy;
pub mod publishing;
pub mod research;
mod searcher;
mod spending;
mod text;
mod tool;

pub use agent::{Agent, Chat};
pub use model::{Caller, Model};
pub use privacy::{Disclosure, DisclosureDecision, Privacy, Recipient, Withheld};
pub use searcher::Searcher;
pub use spending::Spending;
pub use tool::{Ran, Tool, ToolApproval, ToolDecision};
