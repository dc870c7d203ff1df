//! Agents: a language model that chooses what to do next, and code that does it.
//!
//! - A [`Tool`] is a function with typed arguments, which may need a person's approval.
//! - An [`Agent`] is a model with tools. Its [loop](Agent::graph) is a graph of two nodes over a [`Chat`].
//! - [`research`] and [`publishing`] are whole workflows.
//!
//! Text leaves a thread by two doors only: [`Model`] for prompts, and [`Searcher`] for queries.
//! Both enforce a thread's [`Privacy`].
//!
//! ```
//! use pk_agents::{Agent, Chat, Model, calculator};
//! use pk_llm_provider::{Scripted, ScriptedModel};
//! use pk_runtime::MemoryStore;
//!
//! # #[tokio::main] async fn main() -> anyhow::Result<()> {
//! // A real model comes from `Model::for_agents(&gateway)`.
//! let conversion = serde_json::json!({ "value": 5, "from": "mL/min", "to": "L/h" });
//! let script = [Scripted::tool_calls([("convert_units", conversion)]), Scripted::text("Done.")];
//! let model = Model::new(Some(ScriptedModel::new(script).llm()));
//!
//! let agent = Agent::new(model, "Use the tools.").tool(calculator::convert_units()?);
//! let graph = agent.graph("calculator", MemoryStore::shared())?;
//! let chat = graph.invoke(Chat::new("What is 5 mL/min in L/h?")).await?.state;
//! assert!(chat.to_string().contains("convert_units: 0.3 L/h"));
//! # Ok(()) }
//! ```

mod agent;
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

pub use agent::{Agent, Chat, ChatUpdate};
pub use model::{Caller, Model};
pub use privacy::{Disclosure, DisclosureDecision, Privacy, Recipient, Withheld};
pub use searcher::Searcher;
pub use spending::Spending;
pub use tool::{Ran, Tool, ToolApproval, ToolDecision};
