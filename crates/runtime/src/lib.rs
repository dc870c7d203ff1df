//! A durable graph runtime for workflows that wait for people.
//!
//! A **graph** is made of **nodes**: plain async functions that read the **state** and return an
//! update to it. One run of a graph is a **thread**, kept in a [`Store`] as an append-only
//! [log](log::Log). After each round of nodes the thread has a **checkpoint**, from which it can
//! be resumed or forked, in this process or another.
//!
//! ```
//! use pk_runtime::prelude::*;
//!
//! #[derive(State, Clone, Default)]
//! struct Order {
//!     dose_mg: f64,
//!     #[state(append)]
//!     notes: Vec<String>,
//! }
//!
//! async fn confirm(ctx: Ctx, order: Arc<Order>) -> Result<OrderUpdate> {
//!     let question = Confirm::new(format!("Give {} mg?", order.dose_mg));
//!     let reply = ctx.ask("dose", &question).await?; // may wait for weeks
//!     Ok(Order::update().notes([format!("{} said {}", reply.by.name, reply.answer)]))
//! }
//!
//! # #[tokio::main] async fn main() -> Result<()> {
//! let mut g = Graph::builder("order", ());
//! let confirm = g.node("confirm", confirm);
//! g.edge(START, confirm);
//! g.edge(confirm, END);
//! let graph = g.build(MemoryStore::shared())?;
//!
//! let paused = graph.invoke(Order { dose_mg: 10.0, notes: vec![] }).await?;
//! assert_eq!(paused.status, Status::Waiting);
//!
//! let done = graph.answer(paused.questions[0].id, true, Actor::unverified("reviewer")).await?;
//! assert_eq!(done.state.notes, ["reviewer said true"]);
//! # Ok(()) }
//! ```
//!
//! A node starts again from its first line whenever its thread is resumed. So it wraps what must
//! not happen twice: costly or random work in [`Ctx::step`], and acts on the outside world in
//! [`Ctx::effect`].

// The derive macros name this crate, and the conformance suite uses them.
extern crate self as pk_runtime;

mod actor;
#[cfg(feature = "conformance")]
pub mod conformance;
mod ctx;
mod engine;
mod error;
mod file;
mod graph;
mod id;
mod json;
pub mod log;
mod long_term;
mod question;
mod route;
mod run;
mod state;
pub mod store;
mod thread;
mod workflow;

pub use actor::Actor;
pub use ctx::{Ctx, Effect, EffectDecision, EffectKey, EffectQuestion};
pub use error::{BuildError, Error, Fatal};
pub use file::StoredFile;
pub use graph::{
    END, EdgeSource, Graph, GraphBuilder, Migration, Node, NodeOutput, NodeSettings, REJECTED,
    Retry, START, Start, Subgraph, Target,
};
pub use id::{AskId, Digest, ThreadId};
pub use json::{Json, ValueError};
pub use long_term::{Recalled, recall, recall_key};
pub use pk_runtime_derive::{Route, State};
pub use question::{Breakpoint, Confirm, Proceed, Question, Reply};
pub use route::{NoRoute, Route};
pub use run::{Outcome, Run, RunEvent, RunStream};
pub use state::{Change, Field, ListField, MapField, Op, State, Update};
pub use store::{MemoryStore, SharedStore, Status, Store};
pub use thread::{CheckpointView, cancel};
pub use workflow::{Presentation, Workflow};

/// The name of a node, route or field: borrowed from the program, or owned when read from a log.
pub type Name = std::borrow::Cow<'static, str>;

/// Everything that a workflow usually needs: `use pk_runtime::prelude::*;`
pub mod prelude {
    pub use std::sync::Arc;

    pub use anyhow::{Context as _, Result, anyhow, bail};

    pub use crate::{
        Actor, Confirm, Ctx, END, Graph, MemoryStore, Outcome, Question, REJECTED, Retry, Route,
        RunEvent, START, SharedStore, State, Status,
    };
}
