//! Each provider's JSON. These modules only translate: they do no I/O.

mod anthropic;
mod bedrock;
mod chat;
mod gemini;
mod ollama;
mod openai;
mod parts;

use pk_config::{ModelId, Provider};
use serde_json::{Value, json};

use crate::{AssistantTurn, ErrorKind, LlmError, Request, ToolCall, ToolResult, schema};
pub(crate) use parts::Parts;

/// The name under which an output schema is sent.
const SCHEMA_NAME: &str = "answer";

/// One provider's wire format.
pub(crate) trait Wire: Sync {
    /// What follows the base URL, whose own path is `base_path`.
    fn path(&self, call: &Call, base_path: &str) -> String;

    /// The request's JSON. Its top-level nulls are not sent.
    fn body(&self, call: &Call) -> Value;

    /// Reads a whole reply.
    fn read(&self, reply: &Value) -> Answer;

    /// Takes in one event of a stream.
    fn absorb(&self, event: Value, parts: &mut Parts) -> Result<(), LlmError>;

    /// The reply that a finished stream amounts to, so that [`Wire::read`] serves both.
    fn assemble(&self, parts: Parts) -> Value;

    /// The header that carries the key.
    fn key_header(&self, key: &str) -> (&'static str, String) {
        ("authorization", format!("Bearer {key}"))
    }

    /// The header that chooses a version of the API, if there is one.
    fn version_header(&self, _call: &Call) -> Option<(&'static str, &'static str)> {
        None
    }

    /// How a stream is cut into events.
    fn framing(&self) -> Framing {
        Framing::ServerSentEvents
    }

    /// Whether this HTTP status means "try again".
    fn is_passing(&self, status: u16) -> bool {
        matches!(status, 408 | 409 | 429 | 500..)
    }
}

pub(crate) fn of(provider: Provider) -> &'static dyn Wire {
    match provider {
        Provider::Anthropic => &anthropic::Messages,
        Provider::OpenAi => &openai::Responses,
        Provider::Gemini => &gemini::Interactions,
        Provider::Mistral => &chat::ChatCompletions::Mistral,
        Provider::Ollama => &ollama::Chat,
        Provider::Bedrock => &bedrock::Converse,
        Provider::OpenAiCompatible => &chat::ChatCompletions::Compatible,
    }
}

pub(crate) enum Framing {
    ServerSentEvents,
    JsonLines,
    AwsEventStream,
}

/// A request, as put to one particular model.
pub(crate) struct Call<'a> {
    pub model: &'a ModelId,
    pub request: &'a Request,
    pub temperature: Option<f64>,
    pub max_output_tokens: u32,
    pub context_window: u32,
    pub is_streamed: bool,
}

impl Call<'_> {
    /// The bytes to send.
    pub fn encode(&self) -> String {
        schema::to_wire_text(&without_nulls(of(self.model.provider).body(self)))
    }

    /// A turn as its provider wrote it, if this model did. No other could check its signatures.
    fn own_items(&self, turn: &AssistantTurn) -> Option<Vec<Value>> {
        let raw = turn.raw.as_ref().filter(|raw| raw.model == self.model.to_string())?;
        Some(raw.items.clone())
    }

    /// The tools, each as `describe` writes it, or `None` if there are none.
    fn tools(&self, describe: impl Fn(&crate::ToolSpec) -> Value) -> Option<Vec<Value>> {
        let tools = &self.request.tools;
        (!tools.is_empty()).then(|| tools.iter().map(describe).collect())
    }

    /// A typed answer ends a tool loop: the tools stay declared for the history's sake, unused.
    fn forbids_tools(&self) -> bool {
        self.request.output_schema.is_some() && !self.request.tools.is_empty()
    }

    /// The instructions followed by the output schema. Local servers use a schema only to restrict
    /// sampling, so the model would never see its descriptions.
    fn system_with_schema(&self) -> Option<String> {
        let Some(schema) = &self.request.output_schema else {
            return self.request.system.clone();
        };
        let schema = schema::to_wire_text(schema.portable());
        let demand =
            format!("Answer with only a JSON object that fits this JSON Schema:\n{schema}");
        Some(match &self.request.system {
            Some(system) => format!("{system}\n\n{demand}"),
            None => demand,
        })
    }
}

/// What a reply holds, whether or not it may be used.
pub(crate) struct Answer {
    /// Why the model stopped, if it was not because it had finished.
    pub outcome: Result<(), LlmError>,
    pub text: String,
    pub tool_calls: Vec<ToolCall>,
    /// What to send back as this turn in later requests.
    pub raw: Vec<Value>,
    pub tokens: Option<Tokens>,
}

#[derive(Clone, Copy)]
pub(crate) struct Tokens {
    pub input: u64,
    pub output: u64,
}

impl Tokens {
    /// Sums the named counts. With none of them there, the usage is unknown rather than zero.
    fn read(usage: &Value, inputs: &[&str], outputs: &[&str]) -> Option<Self> {
        let sum = |names: &[&str]| {
            names.iter().filter_map(|&name| usage[name].as_u64()).reduce(u64::saturating_add)
        };
        let (input, output) = (sum(inputs), sum(outputs));
        input.or(output)?;
        Some(Self { input: input.unwrap_or(0), output: output.unwrap_or(0) })
    }
}

fn truncated() -> LlmError {
    LlmError::new(ErrorKind::Truncated, "the answer reached a limit before it ended")
}

pub(crate) fn refused(reason: &str) -> LlmError {
    let message = match reason {
        "bio" | "bio_policy" => "the provider's biology filter declined this request. It can \
            misfire on ordinary pharmacology; ask the provider about it, or use another model"
            .into(),
        _ => format!("the model declined to answer ({reason:.300})"),
    };
    LlmError::new(ErrorKind::Refused, message)
}

/// Any stop reason that we do not know to be good.
fn stopped_badly(reason: &Value) -> LlmError {
    let Some(reason) = reason.as_str() else {
        let message = "the reply does not say that the answer is finished; check the base URL";
        return LlmError::new(ErrorKind::ServerFault, message);
    };
    let message = format!("the answer cannot be trusted, since it stopped with `{reason:.100}`");
    LlmError::new(ErrorKind::InvalidOutput, message)
}

fn tool_call(id: &Value, name: &Value, arguments: &Value) -> ToolCall {
    let arguments = match arguments {
        Value::String(text) => parse_arguments(text),
        Value::Null => json!({}),
        given => given.clone(),
    };
    ToolCall { id: text(id).into(), name: text(name).into(), arguments }
}

/// Arguments that are not JSON stay a string, which fails the tool's check.
fn parse_arguments(text: &str) -> Value {
    match text.trim() {
        "" => json!({}),
        json => serde_json::from_str(json).unwrap_or_else(|_| text.into()),
    }
}

/// For replaying another model's call to a provider that takes nothing but an object.
fn arguments_object(call: &ToolCall) -> Value {
    if call.arguments.is_object() { call.arguments.clone() } else { json!({}) }
}

/// For providers that have no flag for a failed tool.
fn labelled_content(result: &ToolResult) -> String {
    format!("{}{}", if result.is_error { "Error: " } else { "" }, result.content)
}

fn without_nulls(mut object: Value) -> Value {
    if let Value::Object(fields) = &mut object {
        fields.retain(|_, value| !value.is_null());
    }
    object
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn of_type<'a>(items: &'a Value, name: &'a str) -> impl Iterator<Item = &'a Value> {
    list(items).iter().filter(move |item| item["type"] == name)
}

/// The text of a list of `{"type": "text", "text": …}` blocks, skipping all others.
fn text_blocks(blocks: &Value) -> String {
    of_type(blocks, "text").map(|block| text(&block["text"])).collect()
}
