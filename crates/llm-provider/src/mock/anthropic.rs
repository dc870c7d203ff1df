//! Imitates Anthropic's Messages API.

use hyper::HeaderMap;
use serde_json::{Value, json};

use super::{INPUT_TOKENS, OUTPUT_TOKENS, imitation::*, schema_rules::*};

pub(super) struct Anthropic;

impl Imitation for Anthropic {
    fn model(&self) -> &'static str {
        "claude-sonnet-4-6"
    }

    fn route(&self, path: &str, body: &Value) -> Option<bool> {
        (path == "/v1/messages").then(|| body["stream"] == true)
    }

    fn check(&self, headers: &HeaderMap, body: &Value) -> Verdict {
        only_fields(
            body,
            "model max_tokens messages system stream tools tool_choice output_config temperature",
        )?;
        let version = headers.get("anthropic-version").ok_or("anthropic-version is required")?;
        let takes_temperature = version == "2023-06-01" && body["model"] == self.model();
        require(
            takes_temperature || body["temperature"].is_null(),
            "temperature is not supported",
        )?;
        require(body["max_tokens"].is_u64(), "max_tokens is required")?;
        require(
            !matches!(body["tool_choice"]["type"].as_str(), Some("any" | "tool")),
            "a tool cannot be forced",
        )?;
        let messages = list(&body["messages"]);
        require(
            messages.last().is_some_and(|last| last["role"] == "user"),
            "a reply cannot be prefilled",
        )?;
        if let Some(format) = body["output_config"].get("format") {
            check_schema(&format["schema"], Dialect::Claude)?;
        }
        let blocks = || messages.iter().flat_map(|message| list(&message["content"]));
        require(
            pluck(blocks(), "/text").iter().all(|text| *text != ""),
            "text blocks must not be empty",
        )?;
        check_tool_history(
            &pluck(blocks(), "/id"),
            &pluck(blocks(), "/tool_use_id"),
            &pluck(blocks(), "/signature"),
        )
    }

    fn reply(&self, turn: &Turn) -> Value {
        let thinking = turn.signature().map(|signature| {
            json!({"type": "thinking", "thinking": "", "signature": signature, "x_future": 1})
        });
        let text = turn.said().map(|text| json!({"type": "text", "text": text}));
        let calls = turn.calls.iter().map(|call| {
            json!({
                "type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments,
            })
        });
        let stop_reason = turn.stop_reason(["end_turn", "tool_use", "max_tokens", "refusal"]);
        json!({
            "id": "msg_1", "type": "message", "role": "assistant", "model": self.model(),
            "content": thinking.into_iter().chain(text).chain(calls).collect::<Value>(),
            "stop_reason": stop_reason,
            "stop_details": (stop_reason == "refusal").then(|| json!({
                "type": "refusal", "category": "bio",
            })),
            "usage": {
                "input_tokens": INPUT_TOKENS - 30, "cache_read_input_tokens": 30,
                "cache_creation_input_tokens": null, "output_tokens": OUTPUT_TOKENS,
            },
        })
    }

    fn events(&self, turn: &Turn) -> Vec<Value> {
        let mut message = self.reply(turn);
        let blocks = std::mem::replace(&mut message["content"], json!([]));
        let stop = json!({
            "stop_reason": message["stop_reason"].take(),
            "stop_details": message["stop_details"].take(),
        });
        message["usage"]["output_tokens"] = json!(1);
        let mut events =
            vec![json!({"type": "message_start", "message": message}), json!({"type": "ping"})];
        for (index, mut block) in list(&blocks).iter().cloned().enumerate() {
            let (field, empty, kind, carrier) = match block["type"].as_str() {
                Some("thinking") => ("signature", json!(""), "signature_delta", "signature"),
                Some("text") => ("text", json!(""), "text_delta", "text"),
                _ => ("input", json!({}), "input_json_delta", "partial_json"),
            };
            let whole = std::mem::replace(&mut block[field], empty);
            events.push(
                json!({"type": "content_block_start", "index": index, "content_block": block}),
            );
            for piece in pieces(&whole.as_str().map_or_else(|| whole.to_string(), String::from)) {
                events.push(json!({
                    "type": "content_block_delta",
                    "index": index,
                    "delta": {"type": kind, carrier: piece},
                }));
            }
            events.push(json!({"type": "content_block_stop", "index": index}));
        }
        let usage = json!({"input_tokens": null, "output_tokens": OUTPUT_TOKENS});
        events.extend([
            json!({"type": "message_delta", "delta": stop, "usage": usage}),
            json!({"type": "message_stop"}),
        ]);
        events
    }

    fn error_event(&self) -> Value {
        json!({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}})
    }
}
