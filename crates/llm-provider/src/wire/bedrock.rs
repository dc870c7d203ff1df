//! Amazon Bedrock's Converse API.

use std::collections::BTreeSet;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{
    parts::{append, at, update},
    *,
};
use crate::{Message, http::failure};

/// A model's id may be an ARN, with colons and slashes.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

/// Models known to take a schema here. Any other reads it in its prompt.
const TAKE_A_SCHEMA: [&str; 2] = ["claude-sonnet-4-6", "claude-haiku-4-5"];

pub(super) struct Converse;

impl Wire for Converse {
    fn path(&self, call: &Call, _: &str) -> String {
        let action = if call.is_streamed { "converse-stream" } else { "converse" };
        format!("/model/{}/{action}", utf8_percent_encode(&call.model.name, RESERVED))
    }

    fn framing(&self) -> Framing {
        Framing::AwsEventStream
    }

    fn is_passing(&self, status: u16) -> bool {
        matches!(status, 408 | 429 | 500 | 503)
    }

    fn body(&self, call: &Call) -> Value {
        let request = call.request;
        let takes_schema = TAKE_A_SCHEMA.iter().any(|name| call.model.name.contains(name));
        let system = if takes_schema { request.system.clone() } else { call.system_with_schema() };
        json!({
            "system": system.map(|text| json!([{"text": text}])),
            "messages": alternating_messages(call),
            "inferenceConfig": without_nulls(json!({
                "maxTokens": call.max_output_tokens,
                "temperature": call.temperature,
            })),
            "toolConfig": tools(call).map(|tools| json!({"tools": tools})),
            "outputConfig": request.output_schema.as_ref().filter(|_| takes_schema).map(|schema| {
                let as_text = schema::to_wire_text(schema.for_claude());
                let structure = json!({"jsonSchema": {"name": SCHEMA_NAME, "schema": as_text}});
                json!({"textFormat": {"type": "json_schema", "structure": structure}})
            }),
        })
    }

    fn read(&self, reply: &Value) -> Answer {
        let outcome = match text(&reply["stopReason"]) {
            "end_turn" | "tool_use" | "stop_sequence" => Ok(()),
            "max_tokens" | "model_context_window_exceeded" => Err(truncated()),
            reason @ ("guardrail_intervened" | "content_filtered") => Err(refused(reason)),
            _ => Err(stopped_badly(&reply["stopReason"])),
        };
        let content = list(&reply["output"]["message"]["content"]);
        let calls = content.iter().filter_map(|block| block.get("toolUse"));
        let inputs = ["inputTokens", "cacheReadInputTokens", "cacheWriteInputTokens"];
        Answer {
            outcome,
            text: content.iter().map(|block| text(&block["text"])).collect(),
            tool_calls: calls
                .map(|call| tool_call(&call["toolUseId"], &call["name"], &call["input"]))
                .collect(),
            raw: content.to_vec(),
            tokens: Tokens::read(&reply["usage"], &inputs, &["outputTokens"]),
        }
    }

    fn absorb(&self, event: Value, parts: &mut Parts) -> Result<(), LlmError> {
        for (kind, payload) in event.as_object().into_iter().flatten() {
            match kind.as_str() {
                "contentBlockStart" => {
                    let block = &mut parts.item(&payload["contentBlockIndex"]).value;
                    *block = payload["start"].clone();
                    if block.get("toolUse").is_some() {
                        *at(block, &["toolUse", "input"]) = json!({});
                    }
                }
                "contentBlockDelta" => {
                    let (block, delta) =
                        (parts.item(&payload["contentBlockIndex"]), &payload["delta"]);
                    block.arguments += text(&delta["toolUse"]["input"]);
                    absorb_reasoning(&mut block.value, &delta["reasoningContent"]);
                    if let said @ Value::String(piece) = &delta["text"]
                        && !piece.is_empty()
                    {
                        append(at(&mut block.value, &["text"]), said);
                        parts.news += piece;
                    }
                }
                "messageStop" | "metadata" => {
                    update(&mut parts.head, payload);
                    parts.has_ended |= kind == "messageStop";
                }
                _ if kind.ends_with("Exception") => {
                    return Err(failure::in_reply(
                        &json!({"type": kind, "message": payload["message"]}),
                    ));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn assemble(&self, mut parts: Parts) -> Value {
        let blocks = parts.finish_items(&["toolUse", "input"]);
        let content = blocks.into_iter().filter(|block| !block.is_null()).collect();
        *at(&mut parts.head, &["output", "message", "content"]) = content;
        parts.head
    }
}

fn absorb_reasoning(block: &mut Value, delta: &Value) {
    if let Some(piece) = delta.get("redactedContent") {
        append(at(block, &["reasoningContent", "redactedContent"]), piece);
    } else if delta.is_object() {
        let reasoning = at(block, &["reasoningContent", "reasoningText"]);
        // The text is required on replay, even when only a signature came.
        append(at(reasoning, &["text"]), &text(&delta["text"]).into());
        if let Some(piece) = delta.get("signature") {
            append(at(reasoning, &["signature"]), piece);
        }
    }
}

/// Bedrock wants tools declared whenever the history used them, even if none is on offer now.
fn tools(call: &Call) -> Option<Vec<Value>> {
    let offered = call.tools(|tool| {
        json!({"toolSpec": {
            "name": tool.name,
            "description": tool.description,
            "inputSchema": {"json": tool.arguments.for_claude()},
        }})
    });
    offered.or_else(|| {
        let results = call.request.messages.iter().flat_map(|message| match message {
            Message::ToolResults(results) => results.as_slice(),
            _ => &[],
        });
        let used: BTreeSet<_> = results.map(|result| &result.name).collect();
        let withdrawn = |name| {
            json!({"toolSpec": {
                "name": name,
                "description": "No longer available.",
                "inputSchema": {
                    "json": {
                        "type": "object",
                        "properties": {},
                        "required": [],
                        "additionalProperties": false,
                    },
                },
            }})
        };
        (!used.is_empty()).then(|| used.into_iter().map(withdrawn).collect())
    })
}

/// Bedrock rejects two messages in a row from one side, so they are joined.
fn alternating_messages(call: &Call) -> Vec<Value> {
    let mut messages: Vec<Value> = Vec::new();
    for message in &call.request.messages {
        let role = if matches!(message, Message::Assistant(_)) { "assistant" } else { "user" };
        let content = blocks(call, message).into();
        match messages.last_mut().filter(|last| last["role"] == role) {
            Some(last) => append(&mut last["content"], &content),
            None => messages.push(json!({"role": role, "content": content})),
        }
    }
    messages
}

fn blocks(call: &Call, message: &Message) -> Vec<Value> {
    match message {
        Message::User(text) => vec![json!({"text": text})],
        Message::Assistant(turn) => call.own_items(turn).unwrap_or_else(|| {
            let said = turn.spoken().map(|text| json!({"text": text}));
            let calls = turn.tool_calls.iter().map(|call| {
                json!({
                    "toolUse": {
                        "toolUseId": call.id, "name": call.name, "input": arguments_object(call),
                    },
                })
            });
            said.into_iter().chain(calls).collect()
        }),
        Message::ToolResults(results) => {
            let block = |result: &ToolResult| {
                json!({"toolResult": {
                    "toolUseId": result.call_id,
                    "content": [{"text": labelled_content(result)}],
                }})
            };
            results.iter().map(block).collect()
        }
    }
}
