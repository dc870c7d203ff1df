//! What a mock must know of its provider. None of it is shared with the code under test.

use bytes::Bytes;
use hyper::HeaderMap;
use serde_json::{Value, json};

use super::{BadStop, KEY};

pub(super) type Verdict = Result<(), String>;

pub(super) trait Imitation: Send + Sync {
    /// A model that the provider has.
    fn model(&self) -> &'static str;

    /// Whether a request asks for a stream, or `None` if there is no such path.
    fn route(&self, path: &str, body: &Value) -> Option<bool>;

    /// Applies the service's rules to a request.
    fn check(&self, headers: &HeaderMap, body: &Value) -> Verdict;

    /// A turn as one body.
    fn reply(&self, turn: &Turn) -> Value;

    /// A turn as a stream. The last event is the terminal one.
    fn events(&self, turn: &Turn) -> Vec<Value>;

    /// The event by which a stream says that the server is overloaded.
    fn error_event(&self) -> Value;

    fn is_authorised(&self, headers: &HeaderMap) -> bool {
        headers.get("authorization").is_some_and(|value| *value == format!("Bearer {KEY}"))
    }

    fn error_body(&self, message: &str) -> Value {
        json!({"error": {"type": "invalid_request_error", "message": message}})
    }

    /// An event's bytes.
    fn frame(&self, event: &Value) -> Bytes {
        let name =
            event["type"].as_str().map(|name| format!("event: {name}\n")).unwrap_or_default();
        let data = event.as_str().map_or_else(|| event.to_string(), String::from);
        format!("{name}data: {data}\n\n").into()
    }

    /// What follows the terminal event.
    fn trailer(&self) -> Option<Value> {
        None
    }
}

/// What the imitated model says.
#[derive(Default)]
pub(super) struct Turn {
    pub text: String,
    pub calls: Vec<MockCall>,
    pub stop: Option<BadStop>,
}

pub(super) struct MockCall {
    /// `mock`, the turn's number in four digits, then the call's place in the turn.
    pub id: String,
    pub name: String,
    pub arguments: Value,
}

impl Turn {
    /// A turn with tool calls has signed thinking before them.
    pub fn signature(&self) -> Option<String> {
        self.calls.first().map(|call| signature_of(&call.id))
    }

    pub fn said(&self) -> Option<&str> {
        Some(self.text.as_str()).filter(|text| !text.is_empty())
    }

    /// Picks the provider's word for how this turn stopped.
    pub fn stop_reason(
        &self,
        [finished, tools, limit, refusal]: [&'static str; 4],
    ) -> &'static str {
        match self.stop {
            Some(BadStop::TokenLimit) => limit,
            Some(BadStop::Refusal) => refusal,
            Some(BadStop::Unknown) => "something_new",
            _ if self.calls.is_empty() => finished,
            _ => tools,
        }
    }
}

/// Valid base64, which Gemini's signatures are.
fn signature_of(first_call_id: &str) -> String {
    format!("sig{first_call_id}")
}

/// Cuts text into the small pieces in which it is streamed.
pub(super) fn pieces(text: &str) -> Vec<String> {
    text.chars().collect::<Vec<_>>().chunks(5).map(String::from_iter).collect()
}

pub(super) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn require(holds: bool, complaint: &str) -> Verdict {
    if holds { Ok(()) } else { Err(complaint.into()) }
}

/// Refuses any field that is not among `known`, which has spaces between its names.
pub(super) fn only_fields(object: &Value, known: &str) -> Verdict {
    let mut fields = object.as_object().ok_or("expected an object")?.keys();
    match fields.find(|field| !known.split(' ').any(|name| name == *field)) {
        Some(extra) => Err(format!("{extra}: Extra inputs are not permitted")),
        None => Ok(()),
    }
}

/// The values at a JSON pointer in those items that have one.
pub(super) fn pluck<'a>(
    items: impl IntoIterator<Item = &'a Value>,
    pointer: &str,
) -> Vec<&'a Value> {
    items.into_iter().filter_map(|item| item.pointer(pointer)).collect()
}

pub(super) fn typed<'a>(
    items: impl IntoIterator<Item = &'a Value>,
    kind: &'a str,
) -> impl Iterator<Item = &'a Value> {
    items.into_iter().filter(move |item| item["type"] == kind)
}

/// Every call must be answered, and each turn of ours must come back with its signature.
pub(super) fn check_tool_history(
    calls: &[&Value],
    results: &[&Value],
    signatures: &[&Value],
) -> Verdict {
    let is_answered = calls.len() == results.len() && calls.iter().all(|id| results.contains(id));
    require(is_answered, "tool calls and tool results do not match")?;
    let ids = calls.iter().filter_map(|id| id.as_str());
    let mut expected =
        ids.filter(|id| id.starts_with("mock") && id.ends_with('0')).map(signature_of);
    require(
        expected.all(|signature| signatures.iter().any(|given| **given == signature)),
        "a tool call is missing its thinking signature",
    )
}
