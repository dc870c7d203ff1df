//! Ollama's own chat API. Its OpenAI-style one cannot be told the size of the context.

use serde_json::{Value, json};

use super::{
    chat::{function_calls, function_tool},
    parts::{append, at, update},
    *,
};
use crate::{Message, http::failure};

pub(super) struct Chat;

impl Wire for Chat {
    fn path(&self, _: &Call, _: &str) -> String {
        "/api/chat".into()
    }

    fn framing(&self) -> Framing {
        Framing::JsonLines
    }

    fn is_passing(&self, status: u16) -> bool {
        matches!(status, 429 | 502 | 503)
    }

    fn body(&self, call: &Call) -> Value {
        let request = call.request;
        let system =
            call.system_with_schema().map(|text| json!({"role": "system", "content": text}));
        let turns = request.messages.iter().flat_map(|turn| messages(call, turn));
        // Ollama drops a parameter's bounds. Claude's form has them in the description.
        let tools = call.tools(|tool| function_tool(tool, tool.arguments.for_claude()));
        json!({
            "model": call.model.name,
            "stream": call.is_streamed,
            "messages": system.into_iter().chain(turns).collect::<Value>(),
            // Ollama cannot honour tools and a schema together.
            "tools": tools.filter(|_| !call.forbids_tools()),
            "format": request.output_schema.as_ref().filter(|_| !call.model.is_ollama_cloud()),
            // Without these two, it cuts a long prompt and answers as if it had read it all.
            "truncate": false,
            "shift": false,
            "options": without_nulls(json!({
                "num_ctx": call.context_window,
                "num_predict": call.max_output_tokens,
                "temperature": call.temperature,
                // The default penalty steers a model away from digits that it should copy.
                "repeat_penalty": 1.0,
            })),
        })
    }

    fn read(&self, reply: &Value) -> Answer {
        let outcome = match text(&reply["done_reason"]) {
            _ if !reply["error"].is_null() => Err(failure::in_reply(reply)),
            "stop" => Ok(()),
            "length" => Err(truncated()),
            _ => Err(stopped_badly(&reply["done_reason"])),
        };
        let message = &reply["message"];
        Answer {
            outcome,
            text: text(&message["content"]).into(),
            tool_calls: function_calls(message),
            raw: vec![message.clone()],
            tokens: Tokens::read(reply, &["prompt_eval_count"], &["eval_count"]),
        }
    }

    fn absorb(&self, mut event: Value, parts: &mut Parts) -> Result<(), LlmError> {
        if !event["error"].is_null() {
            return Err(failure::in_reply(&event));
        }
        let message = at(&mut event, &["message"]).take();
        for (field, piece) in
            message.as_object().into_iter().flatten().filter(|(field, _)| *field != "role")
        {
            append(at(&mut parts.head, &["message", field]), piece);
        }
        parts.news += text(&message["content"]);
        if event["done"] == true {
            update(&mut parts.head, &event);
            parts.has_ended = true;
        }
        Ok(())
    }

    fn assemble(&self, mut parts: Parts) -> Value {
        *at(&mut parts.head, &["message", "role"]) = "assistant".into();
        parts.head
    }
}

fn messages(call: &Call, message: &Message) -> Vec<Value> {
    match message {
        Message::User(text) => vec![json!({"role": "user", "content": text})],
        Message::Assistant(turn) => call.own_items(turn).unwrap_or_else(|| {
            let calls = turn.tool_calls.iter().map(|call| {
                json!({
                    "id": call.id,
                    "function": {"name": call.name, "arguments": arguments_object(call)},
                })
            });
            vec![json!({
                "role": "assistant", "content": turn.text, "tool_calls": calls.collect::<Value>(),
            })]
        }),
        Message::ToolResults(results) => {
            let message = |result: &ToolResult| {
                json!({
                    "role": "tool",
                    "tool_call_id": result.call_id,
                    "tool_name": result.name,
                    "content": labelled_content(result),
                })
            };
            results.iter().map(message).collect()
        }
    }
}
