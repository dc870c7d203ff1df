//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::{
    parts::{append, at, update},
    *,
};
use crate::{Message, http::failure};

const VERSION: &str = "2026-10-21";
/// The last version that takes a temperature, and then only for models before Opus 4.7.
const VERSION_WITH_TEMPERATURE: &str = "2023-06-01";

pub(super) struct Messages;

impl Wire for Messages {
    fn path(&self, _: &Call, _: &str) -> String {
        "/v1/messages".into()
    }

    fn version_header(&self, call: &Call) -> Option<(&'static str, &'static str)> {
        Some(("anthropic-version", call.temperature.map_or(VERSION, |_| VERSION_WITH_TEMPERATURE)))
    }

    fn body(&self, call: &Call) -> Value {
        let request = call.request;
        json!({
            "model": call.model.name,
            "max_tokens": call.max_output_tokens,
            "temperature": call.temperature,
            "stream": call.is_streamed,
            "system": request.system,
            "messages": request.messages.iter().map(|turn| message(call, turn)).collect::<Value>(),
            "tools": call.tools(|tool| json!({
                "name": tool.name,
                "description": tool.description,
                "input_schema": tool.arguments.for_claude(),
            })),
            "tool_choice": call.forbids_tools().then(|| json!({"type": "none"})),
            "output_config": request.output_schema.as_ref().map(|schema| json!({
                "format": {"type": "json_schema", "schema": schema.for_claude()},
            })),
        })
    }

    fn read(&self, reply: &Value) -> Answer {
        let outcome = match text(&reply["stop_reason"]) {
            "end_turn" | "stop_sequence" | "tool_use" => Ok(()),
            "max_tokens" | "model_context_window_exceeded" => Err(truncated()),
            "refusal" => {
                Err(refused(reply["stop_details"]["category"].as_str().unwrap_or("refusal")))
            }
            "pause_turn" => {
                Err(LlmError::new(ErrorKind::Unavailable, "the server paused the turn"))
            }
            _ => Err(stopped_badly(&reply["stop_reason"])),
        };
        let content = &reply["content"];
        let inputs = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
        Answer {
            outcome,
            text: text_blocks(content),
            tool_calls: of_type(content, "tool_use")
                .map(|call| tool_call(&call["id"], &call["name"], &call["input"]))
                .collect(),
            raw: list(content).to_vec(),
            tokens: Tokens::read(&reply["usage"], &inputs, &["output_tokens"]),
        }
    }

    fn absorb(&self, event: Value, parts: &mut Parts) -> Result<(), LlmError> {
        let delta = &event["delta"];
        match text(&event["type"]) {
            "message_start" => parts.head = event["message"].clone(),
            "content_block_start" => {
                parts.item(&event["index"]).value = event["content_block"].clone()
            }
            "content_block_delta" => {
                let block = parts.item(&event["index"]);
                block.arguments += text(&delta["partial_json"]);
                for field in ["text", "thinking", "signature"] {
                    if let Some(piece) = delta.get(field) {
                        append(at(&mut block.value, &[field]), piece);
                    }
                }
                if delta["type"] == "text_delta" {
                    parts.news += text(&delta["text"]);
                }
            }
            "message_delta" => {
                update(&mut parts.head, delta);
                update(at(&mut parts.head, &["usage"]), &event["usage"]);
            }
            "message_stop" => parts.has_ended = true,
            "error" => return Err(failure::in_reply(&event)),
            _ => {}
        }
        Ok(())
    }

    fn assemble(&self, mut parts: Parts) -> Value {
        *at(&mut parts.head, &["content"]) = parts.finish_items(&["input"]).into();
        parts.head
    }
}

fn message(call: &Call, message: &Message) -> Value {
    match message {
        Message::User(text) => json!({"role": "user", "content": text}),
        Message::Assistant(turn) => {
            json!({
                "role": "assistant",
                "content": call.own_items(turn).unwrap_or_else(|| blocks(turn)),
            })
        }
        Message::ToolResults(results) => {
            let block = |result: &ToolResult| {
                json!({
                    "type": "tool_result",
                    "tool_use_id": result.call_id,
                    "content": result.content,
                    "is_error": result.is_error,
                })
            };
            json!({"role": "user", "content": results.iter().map(block).collect::<Value>()})
        }
    }
}

fn blocks(turn: &AssistantTurn) -> Vec<Value> {
    let said = turn.spoken().map(|text| json!({"type": "text", "text": text}));
    let calls = turn.tool_calls.iter().map(|call| {
        json!({
            "type": "tool_use", "id": call.id, "name": call.name, "input": arguments_object(call),
        })
    });
    said.into_iter().chain(calls).collect()
}
