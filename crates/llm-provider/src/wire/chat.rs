//! Chat Completions, as Mistral and OpenAI-compatible servers speak it.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{
    parts::{append, append_block, at, update},
    *,
};
use crate::{Message, ToolSpec, http::failure};

#[derive(PartialEq)]
pub(super) enum ChatCompletions {
    /// Rejects any field that it does not know.
    Mistral,
    Compatible,
}

impl Wire for ChatCompletions {
    fn path(&self, _: &Call, base_path: &str) -> String {
        // Mistral's address is written both with its version and without.
        let lacks_version = *self == Self::Mistral && !base_path.ends_with("/v1");
        format!("{}/chat/completions", if lacks_version { "/v1" } else { "" })
    }

    fn is_passing(&self, status: u16) -> bool {
        matches!(status, 408 | 429 | 500 | 502..=504)
    }

    fn body(&self, call: &Call) -> Value {
        let request = call.request;
        let system = match self {
            Self::Mistral => request.system.clone(),
            Self::Compatible => call.system_with_schema(),
        };
        let system = system.map(|text| json!({"role": "system", "content": text}));
        let turns = request.messages.iter().flat_map(|turn| self.messages(call, turn));
        let must_ask_for_usage = call.is_streamed && *self == Self::Compatible;
        json!({
            "model": call.model.name,
            "max_tokens": call.max_output_tokens,
            "temperature": call.temperature,
            "stream": call.is_streamed,
            "stream_options": must_ask_for_usage.then(|| json!({"include_usage": true})),
            "messages": system.into_iter().chain(turns).collect::<Value>(),
            "tools": call.tools(|tool| function_tool(tool, tool.arguments.portable())),
            "tool_choice": call.forbids_tools().then_some("none"),
            "response_format": request.output_schema.as_ref().map(|schema| json!({
                "type": "json_schema",
                "json_schema": {"name": SCHEMA_NAME, "schema": schema, "strict": true},
            })),
        })
    }

    fn read(&self, reply: &Value) -> Answer {
        let choice = &reply["choices"][0];
        let message = &choice["message"];
        let outcome = match (text(&choice["finish_reason"]), text(&message["refusal"])) {
            _ if !reply["error"].is_null() => Err(failure::in_reply(reply)),
            ("stop" | "tool_calls", "") => Ok(()),
            ("stop" | "tool_calls", reason) | (reason @ "content_filter", _) => {
                Err(refused(reason))
            }
            ("length" | "model_length", _) => Err(truncated()),
            ("error", _) => {
                Err(LlmError::new(ErrorKind::Unavailable, "the server failed in mid-answer"))
            }
            _ => Err(stopped_badly(&choice["finish_reason"])),
        };
        Answer {
            outcome,
            text: content_text(&message["content"]),
            tool_calls: function_calls(message),
            raw: vec![without_nulls(message.clone())],
            tokens: Tokens::read(&reply["usage"], &["prompt_tokens"], &["completion_tokens"]),
        }
    }

    fn absorb(&self, event: Value, parts: &mut Parts) -> Result<(), LlmError> {
        if !event["error"].is_null() {
            return Err(failure::in_reply(&event));
        }
        parts.has_ended |= event == "[DONE]";
        let choice = &event["choices"][0];
        update(
            &mut parts.head,
            &json!({"usage": event["usage"], "finish_reason": choice["finish_reason"]}),
        );
        for (field, piece) in choice["delta"].as_object().into_iter().flatten() {
            match field.as_str() {
                "role" | "index" => {}
                "tool_calls" => list(piece).iter().for_each(|piece| absorb_tool_call(parts, piece)),
                "content" => {
                    append_content(at(&mut parts.head, &["message", "content"]), piece);
                    parts.news += &content_text(piece);
                }
                _ => append(at(&mut parts.head, &["message", field]), piece),
            }
        }
        Ok(())
    }

    fn assemble(&self, Parts { mut head, items, .. }: Parts) -> Value {
        let mut calls: Vec<Value> = items.into_values().map(|item| item.value).collect();
        for call in calls.iter_mut().filter_map(Value::as_object_mut) {
            call.remove("index");
        }
        let rest = json!({"role": "assistant", "tool_calls": (!calls.is_empty()).then_some(calls)});
        update(at(&mut head, &["message"]), &rest);
        json!({"usage": head["usage"], "choices": [head]})
    }
}

impl ChatCompletions {
    fn messages(&self, call: &Call, message: &Message) -> Vec<Value> {
        match message {
            Message::User(text) => vec![json!({"role": "user", "content": text})],
            Message::Assistant(turn) => call.own_items(turn).unwrap_or_else(|| {
                let calls = turn.tool_calls.iter().map(|used| {
                    json!({
                        "id": self.call_id(call, &used.id),
                        "type": "function",
                        "function": {
                            "name": used.name, "arguments": arguments_object(used).to_string(),
                        },
                    })
                });
                let calls = (!turn.tool_calls.is_empty()).then(|| calls.collect::<Value>());
                vec![without_nulls(json!({
                    "role": "assistant", "content": turn.text, "tool_calls": calls,
                }))]
            }),
            Message::ToolResults(results) => {
                let message = |result: &ToolResult| {
                    without_nulls(json!({
                        "role": "tool",
                        "tool_call_id": self.call_id(call, &result.call_id),
                        "name": (*self == Self::Mistral).then_some(&result.name),
                        "content": labelled_content(result),
                    }))
                };
                results.iter().map(message).collect()
            }
        }
    }

    /// Mistral takes only ids of nine letters and digits, which another model's are not.
    fn call_id(&self, call: &Call, id: &str) -> String {
        let issued_it = |message: &Message| {
            let Message::Assistant(turn) = message else { return false };
            turn.tool_calls.iter().any(|used| used.id == id) && call.own_items(turn).is_some()
        };
        if *self == Self::Compatible || call.request.messages.iter().any(issued_it) {
            return id.into();
        }
        hex::encode(Sha256::digest(id))[..9].into()
    }
}

pub(super) fn function_tool(tool: &ToolSpec, parameters: &Value) -> Value {
    json!({
        "type": "function",
        "function": {"name": tool.name, "description": tool.description, "parameters": parameters},
    })
}

pub(super) fn function_calls(message: &Value) -> Vec<ToolCall> {
    let read = |call: &Value| {
        tool_call(&call["id"], &call["function"]["name"], &call["function"]["arguments"])
    };
    list(&message["tool_calls"]).iter().map(read).collect()
}

/// Content is a string, or from Mistral's thinking models a list of chunks.
fn content_text(content: &Value) -> String {
    content.as_str().map_or_else(|| text_blocks(content), String::from)
}

/// One Mistral stream may use both forms of content.
fn append_content(whole: &mut Value, piece: &Value) {
    if !whole.is_array() && !piece.is_array() {
        return append(whole, piece);
    }
    let as_chunks = |content: &Value| match text(content) {
        "" => list(content).to_vec(),
        said => vec![json!({"type": "text", "text": said})],
    };
    if !whole.is_array() {
        *whole = as_chunks(whole).into();
    }
    for mut chunk in as_chunks(piece) {
        match whole.as_array_mut().and_then(|chunks| chunks.last_mut()) {
            // A signature covers the whole thought, so its pieces must become one chunk again.
            Some(last) if last["type"] == "thinking" && chunk["type"] == "thinking" => {
                for thought in list(&chunk["thinking"].take()) {
                    append_block(&mut last["thinking"], thought);
                }
                update(last, &chunk);
            }
            _ => append_block(whole, &chunk),
        }
    }
}

/// A call begins with its id. Some servers give every call the index 0, or no index at all.
fn absorb_tool_call(parts: &mut Parts, piece: &Value) {
    let known =
        parts.items.values_mut().rev().map(|item| &mut item.value).find(|call| {
            match text(&piece["id"]) {
                "" => call["index"] == piece["index"],
                id => call["id"] == id,
            }
        });
    match known {
        Some(call) => append(at(call, &["function", "arguments"]), &piece["function"]["arguments"]),
        None => parts.item(&parts.items.len().into()).value = piece.clone(),
    }
}
