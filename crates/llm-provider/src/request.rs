//! What we ask of a model.

use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};

use crate::{AssistantTurn, ErrorKind, LlmError, Message, ToolCall, schema::Schema};

/// A conversation that waits for the model's next turn.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Request {
    /// Standing instructions.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub system: Option<String>,
    /// The turns so far. The last is a user's, or tool results.
    pub messages: Vec<Message>,
    /// The tools on offer.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tools: Vec<ToolSpec>,
    /// A limit on the answer. Thinking counts against it, so the model's own is usually best.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_output_tokens: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) output_schema: Option<Schema>,
}

impl Request {
    /// Starts a conversation with one user message.
    pub fn new(prompt: impl Into<String>) -> Self {
        Self::from_messages([Message::User(prompt.into())])
    }

    /// Goes on with a conversation.
    pub fn from_messages(messages: impl IntoIterator<Item = Message>) -> Self {
        Self { messages: messages.into_iter().collect(), ..Self::default() }
    }

    /// Sets the standing instructions.
    pub fn system(mut self, instructions: impl Into<String>) -> Self {
        self.system = Some(instructions.into());
        self
    }

    /// Offers tools.
    pub fn tools(mut self, tools: impl IntoIterator<Item = ToolSpec>) -> Self {
        self.tools.extend(tools);
        self
    }

    /// Appends the model's turn and our answer to it.
    pub fn followed_by(mut self, turn: AssistantTurn, answer: Message) -> Self {
        self.messages.extend([Message::Assistant(turn), answer]);
        self
    }

    /// Refuses a conversation that no provider would take, before it costs anything.
    pub(crate) fn check(&self) -> Result<(), LlmError> {
        let refuse = |why: &str| Err(LlmError::new(ErrorKind::BadRequest, why));
        if matches!(self.messages.last(), None | Some(Message::Assistant(_))) {
            return refuse("a conversation must end with a user message or with tool results");
        }
        let mut open_calls: Vec<&str> = Vec::new();
        for message in &self.messages {
            let mut answered = match message {
                Message::ToolResults(results) => results.iter().map(|r| &*r.call_id).collect(),
                _ => Vec::new(),
            };
            answered.sort_unstable();
            open_calls.sort_unstable();
            if answered != open_calls {
                return refuse(&format!(
                    "each tool call needs one result in the next message, \
                     but the calls {open_calls:?} got results for {answered:?}"
                ));
            }
            open_calls = match message {
                Message::Assistant(turn) => turn.tool_calls.iter().map(|call| &*call.id).collect(),
                _ => Vec::new(),
            };
        }
        Ok(())
    }
}

/// A tool as the model sees it. Its schema comes from the type of its arguments.
#[derive(Debug, Clone, Serialize)]
pub struct ToolSpec {
    pub(crate) name: String,
    pub(crate) description: String,
    pub(crate) arguments: Schema,
}

impl ToolSpec {
    /// Describes a tool that takes an `A`. Fails if a provider would reject the name or the type.
    pub fn new<A: JsonSchema + 'static>(name: &str, description: &str) -> Result<Self, LlmError> {
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
        if !(1..=64).contains(&name.len()) || !name.chars().all(is_allowed) {
            let why = format!("the tool name {name:?} must be 1 to 64 letters, digits, _ or -");
            return Err(LlmError::new(ErrorKind::BadRequest, why));
        }
        let arguments = Schema::of::<A>()?;
        Ok(Self { name: name.into(), description: description.into(), arguments })
    }

    /// The name by which the model calls it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Checks and reads a call's arguments. The error is written to be sent back to the model.
    pub fn parse_arguments<A: DeserializeOwned>(&self, call: &ToolCall) -> Result<A, String> {
        self.arguments.read(call.arguments.clone())
    }
}
