//! Google's Interactions API.

use serde_json::{Value, json};

use super::{
    parts::{append, append_block, at},
    *,
};
use crate::{Message, http::failure};

pub(super) struct Interactions;

impl Wire for Interactions {
    fn path(&self, _: &Call, _: &str) -> String {
        "/v1/interactions".into()
    }

    fn key_header(&self, key: &str) -> (&'static str, String) {
        ("x-goog-api-key", key.into())
    }

    fn is_passing(&self, status: u16) -> bool {
        matches!(status, 408 | 429 | 500..)
    }

    fn body(&self, call: &Call) -> Value {
        let request = call.request;
        json!({
            "model": call.model.name,
            "stream": call.is_streamed,
            "store": false,
            "system_instruction": request.system,
            "input": request.messages.iter().flat_map(|turn| steps(call, turn)).collect::<Value>(),
            "generation_config": without_nulls(json!({
                "max_output_tokens": call.max_output_tokens,
                "temperature": call.temperature,
                "tool_choice": call.forbids_tools().then_some("none"),
            })),
            "tools": call.tools(|tool| json!({
                "type": "function",
                "name": tool.name,
                "description": tool.description,
                "parameters": tool.arguments,
            })),
            "response_format": request.output_schema.as_ref().map(|schema| {
                json!({"type": "text", "mime_type": "application/json", "schema": schema})
            }),
        })
    }

    fn read(&self, reply: &Value) -> Answer {
        let steps = &reply["steps"];
        let step_error =
            list(steps).iter().map(|step| &step["error"]).find(|error| error.is_object());
        let outcome = match (text(&reply["status"]), step_error) {
            ("incomplete" | "budget_exceeded" | "requires_continuation", _) => Err(truncated()),
            (_, Some(error)) => Err(failure::in_reply(error)),
            ("completed" | "requires_action", _) => Ok(()),
            ("failed", _) => Err(failure::in_reply(&reply["errors"][0])),
            _ => Err(stopped_badly(&reply["status"])),
        };
        let outputs = ["total_output_tokens", "total_thought_tokens"];
        Answer {
            outcome,
            text: of_type(steps, "model_output")
                .map(|step| text_blocks(&step["content"]))
                .collect(),
            tool_calls: of_type(steps, "function_call")
                .map(|call| tool_call(&call["id"], &call["name"], &call["arguments"]))
                .collect(),
            raw: list(steps).to_vec(),
            tokens: Tokens::read(&reply["usage"], &["total_input_tokens"], &outputs),
        }
    }

    fn absorb(&self, event: Value, parts: &mut Parts) -> Result<(), LlmError> {
        let delta = &event["delta"];
        match text(&event["event_type"]) {
            "step.start" => {
                if event["step"]["type"] == "model_output" {
                    parts.news += &text_blocks(&event["step"]["content"]);
                }
                parts.item(&event["index"]).value = event["step"].clone();
            }
            "step.delta" => {
                let step = parts.item(&event["index"]);
                match text(&delta["type"]) {
                    "text" => {
                        append_block(at(&mut step.value, &["content"]), delta);
                        parts.news += text(&delta["text"]);
                    }
                    "thought_summary" => {
                        append_block(at(&mut step.value, &["summary"]), &delta["content"])
                    }
                    "thought_signature" => {
                        append(at(&mut step.value, &["signature"]), &delta["signature"])
                    }
                    "arguments_delta" => step.arguments += text(&delta["arguments"]),
                    _ => {}
                }
            }
            "interaction.completed" => {
                parts.head = event["interaction"].clone();
                parts.has_ended = true;
            }
            "error" => return Err(failure::in_reply(&event)),
            _ => {}
        }
        Ok(())
    }

    fn assemble(&self, mut parts: Parts) -> Value {
        if list(&parts.head["steps"]).is_empty() {
            *at(&mut parts.head, &["steps"]) = parts.finish_items(&["arguments"]).into();
        }
        parts.head
    }
}

fn steps(call: &Call, message: &Message) -> Vec<Value> {
    let saying = |kind, text| json!({"type": kind, "content": [{"type": "text", "text": text}]});
    match message {
        Message::User(text) => vec![saying("user_input", text.as_str())],
        Message::Assistant(turn) => call.own_items(turn).unwrap_or_else(|| {
            let said = turn.spoken().map(|text| saying("model_output", text));
            let calls = turn.tool_calls.iter().map(|call| {
                json!({
                    "type": "function_call",
                    "id": call.id,
                    "name": call.name,
                    "arguments": arguments_object(call),
                })
            });
            said.into_iter().chain(calls).collect()
        }),
        Message::ToolResults(results) => {
            let step = |result: &ToolResult| {
                json!({
                    "type": "function_result",
                    "call_id": result.call_id,
                    "name": result.name,
                    "result": result.content,
                    "is_error": result.is_error,
                })
            };
            results.iter().map(step).collect()
        }
    }
}
