//! The one way to a language model.
//!
//! A [`Gateway`] turns the settings into an [`Llm`] for each role.
//! An [`Llm`] answers a [`Request`] with text, with tool calls, or with a value of your own type.
//! A reply is always whole: a token limit, a refusal or a cut stream is an [`LlmError`].
//! Tests use a [`ScriptedModel`].
//!
//! ```
//! use pk_llm_provider::{Request, Scripted, ScriptedModel};
//!
//! #[derive(serde::Deserialize, schemars::JsonSchema)]
//! struct Clearance {
//!     /// As the paper prints it.
//!     value: f64,
//!     unit: String,
//! }
//!
//! # #[tokio::main] async fn main() -> Result<(), pk_llm_provider::LlmError> {
//! // A real one comes from `Gateway::new(&settings).model_for(Role::Extractor)`.
//! let llm = ScriptedModel::new([Scripted::text(r#"{"value": 4.2, "unit": "L/h"}"#)]).llm();
//! let request = Request::new("Clearance was 4.2 L/h.").system("Copy the clearance.");
//! let clearance = llm.typed::<Clearance>(&request).await?.value;
//! assert_eq!((clearance.value, &*clearance.unit), (4.2, "L/h"));
//! # Ok(()) }
//! ```

mod budget;
mod cache;
mod catalog;
mod doctor;
mod endpoint;
mod error;
mod gateway;
mod http;
mod listener;
mod llm;
mod message;
#[cfg(feature = "mock")]
pub mod mock;
mod remote;
mod request;
mod schema;
mod scripted;
pub mod transport;
mod usage;
mod wire;

pub use doctor::{Diagnosis, Health};
pub use error::{ErrorKind, LlmError};
pub use gateway::Gateway;
pub use llm::{Llm, Typed};
pub use message::{AssistantTurn, Message, Reply, ToolCall, ToolResult};
pub use request::{Request, ToolSpec};
pub use scripted::{Scripted, ScriptedModel};
pub use usage::{Usage, estimate_tokens};
