//! The one way to a language model.
//!
//! An [`Llm`] answers a [`Request`] with text, with tool calls, or with a value of your own type.
//! A reply is always whole: a token limit, a refusal or a cut stream is an [`LlmError`].
//! Tests use a [`ScriptedModel`].

mod error;
mod llm;
mod message;
mod request;
mod schema;
mod scripted;
mod usage;

pub use error::{ErrorKind, LlmError};
pub use llm::{Llm, Typed};
pub use message::{AssistantTurn, Message, Reply, ToolCall, ToolResult};
pub use request::{Request, ToolSpec};
pub use scripted::{Scripted, ScriptedModel};
pub use usage::{Usage, estimate_tokens};
