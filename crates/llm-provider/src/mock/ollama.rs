//! Imitates Ollama's chat API.

use bytes::Bytes;
use hyper::HeaderMap;
use serde_json::{Value, json};

use super::{INPUT_TOKENS, OUTPUT_TOKENS, imitation::*, schema_rules::*};

pub(super) struct Ollama;

impl Imitation for Ollama {
    fn model(&self) -> &'static str {
        "qwen3:8b"
    }

    fn route(&self, path: &str, body: &Value) -> Option<bool> {
        (path == "/api/chat").then(|| body["stream"] != false)
    }

    fn is_authorised(&self, _: &HeaderMap) -> bool {
        true
    }

    fn check(&self, _: &HeaderMap, body: &Value) -> Verdict {
        // Like the real one, it answers an overlong prompt unless it is told not to.
        let window = body["options"]["num_ctx"].as_u64().unwrap_or(4096);
        let fits = body["messages"].to_string().len() as u64 / 4 <= window;
        require(fits || body["truncate"] != false, "the input length exceeds the context length")?;
        for schema in pluck(list(&body["tools"]), "/function/parameters")
            .into_iter()
            .chain(body.get("format"))
        {
            check_schema(schema, Dialect::Lenient)?;
        }
        let messages = list(&body["messages"]);
        let calls = || messages.iter().flat_map(|message| list(&message["tool_calls"]));
        require(
            calls().all(|call| call["function"]["arguments"].is_object()),
            "arguments must be an object",
        )?;
        check_tool_history(
            &pluck(calls(), "/id"),
            &pluck(messages, "/tool_call_id"),
            &pluck(messages, "/thinking"),
        )
    }

    fn error_body(&self, message: &str) -> Value {
        json!({"error": message})
    }

    fn reply(&self, turn: &Turn) -> Value {
        let mut message = json!({"role": "assistant", "content": turn.text});
        if let Some(thinking) = turn.signature() {
            message["thinking"] = json!(thinking);
            message["tool_calls"] = turn.calls.iter().map(tool_call).collect();
        }
        json!({
            "model": self.model(),
            "message": message,
            "done": true,
            "done_reason": turn.stop_reason(["stop", "stop", "length", "unload"]),
            "prompt_eval_count": INPUT_TOKENS,
            "eval_count": OUTPUT_TOKENS,
        })
    }

    fn events(&self, turn: &Turn) -> Vec<Value> {
        let line = |field: &str, piece: Value| {
            let mut message = json!({"role": "assistant", "content": ""});
            message[field] = piece;
            json!({"model": self.model(), "message": message, "done": false})
        };
        let thinking = pieces(&turn.signature().unwrap_or_default())
            .into_iter()
            .map(|piece| line("thinking", json!(piece)));
        let text = pieces(&turn.text).into_iter().map(|piece| line("content", json!(piece)));
        let calls = turn.calls.iter().map(|call| line("tool_calls", json!([tool_call(call)])));
        let mut last = self.reply(turn);
        last["message"] = json!({"role": "assistant", "content": ""});
        thinking.chain(text).chain(calls).chain([last]).collect()
    }

    fn frame(&self, event: &Value) -> Bytes {
        format!("{event}\n").into()
    }

    fn error_event(&self) -> Value {
        self.error_body("Overloaded")
    }
}

fn tool_call(call: &MockCall) -> Value {
    json!({"id": call.id, "function": {"name": call.name, "arguments": call.arguments}})
}
