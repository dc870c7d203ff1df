//! The turns of a conversation. They are stored in thread logs, so their JSON is a promise.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Request, Usage};

/// One turn of a conversation. Only ever append: signed thinking is tied to what came before it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Message {
    /// What a person or a workflow said.
    User(String),
    /// What the model said.
    Assistant(AssistantTurn),
    /// The answers to every tool call of the turn before.
    ToolResults(Vec<ToolResult>),
}

/// What a model said in one turn.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct AssistantTurn {
    /// The answer, without any thinking.
    pub text: String,
    /// The tools that the model wants run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tool_calls: Vec<ToolCall>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) raw: Option<RawTurn>,
}

impl AssistantTurn {
    /// The text, unless it is blank.
    pub(crate) fn spoken(&self) -> Option<&str> {
        Some(self.text.as_str()).filter(|text| !text.trim().is_empty())
    }

    /// Gives each call that came without an id one that is new to the conversation.
    pub(crate) fn name_unnamed_calls(&mut self, request: &Request) {
        for (index, call) in self.tool_calls.iter_mut().enumerate() {
            if call.id.is_empty() {
                call.id = format!("call_{}_{index}", request.messages.len());
            }
        }
    }
}

/// A turn in its provider's own JSON, signatures and unknown fields included.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct RawTurn {
    /// The `provider:model` that wrote it, and the only one that gets it back.
    pub model: String,
    pub items: Vec<Value>,
}

/// A model's wish to run a tool.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    /// Pairs the call with its result.
    pub id: String,
    /// The tool's name, as the model gave it: there may be no such tool.
    pub name: String,
    /// Unchecked: read them with [`crate::ToolSpec::parse_arguments`].
    pub arguments: Value,
}

/// What came of a [`ToolCall`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolResult {
    /// The [`ToolCall::id`] that this answers.
    pub call_id: String,
    /// The tool's name.
    pub name: String,
    /// The tool's output, or what went wrong.
    pub content: String,
    /// Whether the tool failed or was denied.
    pub is_error: bool,
}

impl ToolCall {
    /// Answers this call with the tool's output.
    pub fn result(&self, content: impl Into<String>) -> ToolResult {
        let (call_id, name) = (self.id.clone(), self.name.clone());
        ToolResult { call_id, name, content: content.into(), is_error: false }
    }

    /// Answers this call with what went wrong.
    pub fn error(&self, message: impl Into<String>) -> ToolResult {
        ToolResult { is_error: true, ..self.result(message) }
    }
}

/// A model's whole answer to one request.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    /// The `provider:model` that answered, which may be a fallback.
    pub model: String,
    /// What it said. Append it as [`Message::Assistant`] to go on.
    pub turn: AssistantTurn,
    /// What the call used. An answer from the cache used nothing.
    pub usage: Usage,
}

impl Reply {
    /// The answer's text.
    pub fn text(&self) -> &str {
        &self.turn.text
    }
}
