//! OpenAI's Responses API. Its newer models take no tools on Chat Completions.

use serde_json::{Value, json};

use super::*;
use crate::{Message, http::failure};

pub(super) struct Responses;

impl Wire for Responses {
    fn path(&self, _: &Call, _: &str) -> String {
        "/responses".into()
    }

    fn body(&self, call: &Call) -> Value {
        let request = call.request;
        json!({
            "model": call.model.name,
            "max_output_tokens": call.max_output_tokens,
            "temperature": call.temperature,
            "stream": call.is_streamed,
            // OpenAI would otherwise keep the paper for 30 days or more.
            "store": false,
            "instructions": request.system,
            "input": request.messages.iter().flat_map(|turn| items(call, turn)).collect::<Value>(),
            "tools": call.tools(|tool| json!({
                "type": "function",
                "name": tool.name,
                "description": tool.description,
                "parameters": tool.arguments,
                "strict": true,
            })),
            "tool_choice": call.forbids_tools().then_some("none"),
            "text": request.output_schema.as_ref().map(|schema| json!({
                "format": {
                    "type": "json_schema", "name": SCHEMA_NAME, "schema": schema, "strict": true,
                },
            })),
        })
    }

    fn read(&self, reply: &Value) -> Answer {
        let output = &reply["output"];
        let messages = || of_type(output, "message").filter(|message| !is_commentary(message));
        let content = |kind| messages().flat_map(move |message| of_type(&message["content"], kind));
        let outcome = match (text(&reply["status"]), text(&reply["incomplete_details"]["reason"])) {
            ("completed", _) => content("refusal")
                .next()
                .map_or(Ok(()), |part| Err(refused(text(&part["refusal"])))),
            ("incomplete", reason @ "content_filter") => Err(refused(reason)),
            ("incomplete", _) => Err(truncated()),
            ("failed", _) => Err(failure::in_reply(&reply["error"])),
            _ => Err(stopped_badly(&reply["status"])),
        };
        Answer {
            outcome,
            text: content("output_text").map(|part| text(&part["text"])).collect(),
            tool_calls: of_type(output, "function_call")
                .map(|call| tool_call(&call["call_id"], &call["name"], &call["arguments"]))
                .collect(),
            raw: list(output).to_vec(),
            tokens: Tokens::read(&reply["usage"], &["input_tokens"], &["output_tokens"]),
        }
    }

    fn absorb(&self, mut event: Value, parts: &mut Parts) -> Result<(), LlmError> {
        match text(&event["type"]) {
            "response.output_item.added" => {
                parts.item(&event["output_index"]).value = event["item"].clone()
            }
            "response.output_text.delta"
                if !is_commentary(&parts.item(&event["output_index"]).value) =>
            {
                parts.news += text(&event["delta"]);
            }
            // Each of these carries the whole reply.
            "response.completed" | "response.incomplete" | "response.failed" => {
                parts.head = event["response"].take();
                parts.has_ended = true;
            }
            "error" => return Err(failure::in_reply(&event)),
            _ => {}
        }
        Ok(())
    }

    fn assemble(&self, parts: Parts) -> Value {
        parts.head
    }
}

/// A remark on the way to the answer, which is not part of it.
fn is_commentary(message: &Value) -> bool {
    message["phase"] == "commentary"
}

fn items(call: &Call, message: &Message) -> Vec<Value> {
    match message {
        Message::User(text) => vec![json!({"role": "user", "content": text})],
        Message::Assistant(turn) => call.own_items(turn).unwrap_or_else(|| {
            let said = turn.spoken().map(|text| json!({"role": "assistant", "content": text}));
            let calls = turn.tool_calls.iter().map(|call| {
                json!({
                    "type": "function_call",
                    "call_id": call.id,
                    "name": call.name,
                    "arguments": arguments_object(call).to_string(),
                })
            });
            said.into_iter().chain(calls).collect()
        }),
        Message::ToolResults(results) => {
            let item = |result: &ToolResult| {
                json!({
                    "type": "function_call_output",
                    "call_id": result.call_id,
                    "output": labelled_content(result),
                })
            };
            results.iter().map(item).collect()
        }
    }
}
