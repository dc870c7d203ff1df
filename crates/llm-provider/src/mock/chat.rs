//! Imitates Chat Completions, at Mistral and on a compatible server.

use hyper::HeaderMap;
use serde_json::{Value, json};

use super::{INPUT_TOKENS, OUTPUT_TOKENS, imitation::*, schema_rules::*};

#[derive(PartialEq)]
pub(super) enum Chat {
    Mistral,
    Compatible,
}

impl Imitation for Chat {
    fn model(&self) -> &'static str {
        if *self == Self::Mistral { "mistral-large-4" } else { "local-model" }
    }

    fn route(&self, path: &str, body: &Value) -> Option<bool> {
        (path == "/v1/chat/completions").then(|| body["stream"] == true)
    }

    fn check(&self, _: &HeaderMap, body: &Value) -> Verdict {
        let messages = list(&body["messages"]);
        let calls = pluck(messages.iter().flat_map(|message| list(&message["tool_calls"])), "/id");
        let mut signatures = pluck(messages, "/reasoning_content");
        if *self == Self::Mistral {
            only_fields(
                body,
                "model messages max_tokens temperature stream tools tool_choice response_format",
            )?;
            for message in messages {
                only_fields(message, "role content tool_calls tool_call_id name prefix")?;
            }
            let is_valid =
                |id: &str| id.len() == 9 && id.chars().all(|c| c.is_ascii_alphanumeric());
            require(
                calls.iter().all(|id| id.as_str().is_some_and(is_valid)),
                "a tool call's id must be 9 letters or digits",
            )?;
            signatures = pluck(messages, "/content/0/signature");
        }
        if let Some(format) = body["response_format"].get("json_schema") {
            check_schema(&format["schema"], Dialect::OpenAiStrict)?;
        }
        check_tool_history(&calls, &pluck(messages, "/tool_call_id"), &signatures)
    }

    fn error_body(&self, message: &str) -> Value {
        match self {
            Self::Mistral => json!({"object": "error", "message": {"detail": [{"msg": message}]}}),
            Self::Compatible => json!({"error": {"message": message}}),
        }
    }

    fn reply(&self, turn: &Turn) -> Value {
        let mut message = json!({"role": "assistant", "content": turn.text});
        if let Some(signature) = turn.signature() {
            match self {
                Self::Mistral => message["content"] = thinking("Let me see.", Some(signature)),
                Self::Compatible => message["reasoning_content"] = json!(signature),
            }
            message["tool_calls"] = turn.calls.iter().map(tool_call).collect();
        }
        let choice = json!({"index": 0, "message": message, "finish_reason": finish_reason(turn)});
        self.envelope("chat.completion", vec![choice], true)
    }

    fn events(&self, turn: &Turn) -> Vec<Value> {
        let mut deltas = vec![json!({"role": "assistant", "content": ""})];
        deltas.extend(pieces(&turn.text).iter().map(|piece| json!({"content": piece})));
        match (self, turn.signature()) {
            (_, None) => {}
            // Mistral sends calls whole, and may leave out their index.
            (Self::Mistral, signature) => deltas.extend([
                json!({"content": thinking("Let me ", None)}),
                json!({"content": thinking("see.", signature)}),
                json!({"tool_calls": turn.calls.iter().map(tool_call).collect::<Value>()}),
            ]),
            (Self::Compatible, Some(signature)) => {
                deltas.extend(
                    pieces(&signature).iter().map(|piece| json!({"reasoning_content": piece})),
                );
                deltas.extend(turn.calls.iter().enumerate().flat_map(call_in_pieces));
            }
        }
        let chunk = |choices, has_usage| self.envelope("chat.completion.chunk", choices, has_usage);
        let choice = |delta, reason: Option<&str>| {
            vec![json!({"index": 0, "delta": delta, "finish_reason": reason})]
        };
        let mut events: Vec<_> =
            deltas.into_iter().map(|delta| chunk(choice(delta, None), false)).collect();
        events.push(chunk(choice(json!({}), Some(finish_reason(turn))), *self == Self::Mistral));
        events.extend((*self == Self::Compatible).then(|| chunk(Vec::new(), true)));
        events.push(json!("[DONE]"));
        events
    }

    fn error_event(&self) -> Value {
        match self {
            Self::Mistral => {
                let choice = json!({"index": 0, "delta": {}, "finish_reason": "error"});
                self.envelope("chat.completion.chunk", vec![choice], false)
            }
            Self::Compatible => json!({"error": {"type": "server_error", "message": "Overloaded"}}),
        }
    }
}

impl Chat {
    fn envelope(&self, object: &str, choices: Vec<Value>, has_usage: bool) -> Value {
        let mut body = json!({
            "id": "c1", "object": object, "created": 1, "model": self.model(), "choices": choices,
        });
        if has_usage {
            let total = INPUT_TOKENS + OUTPUT_TOKENS;
            body["usage"] = json!({
                "prompt_tokens": INPUT_TOKENS,
                "completion_tokens": OUTPUT_TOKENS,
                "total_tokens": total,
            });
        }
        body
    }
}

fn finish_reason(turn: &Turn) -> &'static str {
    turn.stop_reason(["stop", "tool_calls", "length", "content_filter"])
}

fn thinking(text: &str, signature: Option<String>) -> Value {
    json!([{
        "type": "thinking", "thinking": [{"type": "text", "text": text}], "signature": signature,
    }])
}

fn tool_call(call: &MockCall) -> Value {
    json!({
        "id": call.id,
        "type": "function",
        "function": {"name": call.name, "arguments": call.arguments.to_string()},
    })
}

fn call_in_pieces((index, call): (usize, &MockCall)) -> Vec<Value> {
    let opening = json!({
        "index": index,
        "id": call.id,
        "type": "function",
        "function": {"name": call.name, "arguments": ""},
    });
    let rest = pieces(&call.arguments.to_string())
        .into_iter()
        .map(|piece| json!({"index": index, "function": {"arguments": piece}}));
    [opening].into_iter().chain(rest).map(|piece| json!({"tool_calls": [piece]})).collect()
}
