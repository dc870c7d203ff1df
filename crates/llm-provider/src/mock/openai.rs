//! Imitates OpenAI's Responses API.

use hyper::HeaderMap;
use serde_json::{Value, json};

use super::{BadStop, INPUT_TOKENS, OUTPUT_TOKENS, imitation::*, schema_rules::*};

pub(super) struct OpenAi;

impl Imitation for OpenAi {
    fn model(&self) -> &'static str {
        "gpt-6.2-sol"
    }

    fn route(&self, path: &str, body: &Value) -> Option<bool> {
        (path == "/v1/responses").then(|| body["stream"] == true)
    }

    fn check(&self, _: &HeaderMap, body: &Value) -> Verdict {
        only_fields(
            body,
            "model input instructions max_output_tokens store stream text tools \
             tool_choice temperature",
        )?;
        require(
            body["temperature"].is_null() || body["model"] != self.model(),
            "temperature is not supported with this model",
        )?;
        require(
            body["max_output_tokens"].as_u64() >= Some(16),
            "max_output_tokens must be at least 16",
        )?;
        for tool in list(&body["tools"]) {
            only_fields(tool, "type name description parameters strict")?;
            check_schema(&tool["parameters"], Dialect::OpenAiStrict)?;
        }
        if let Some(format) = body["text"].get("format") {
            require(format["name"].is_string(), "text.format.name is required")?;
            check_schema(&format["schema"], Dialect::OpenAiStrict)?;
        }
        let input = list(&body["input"]);
        let ids = |kind| pluck(typed(input, kind), "/call_id");
        check_tool_history(
            &ids("function_call"),
            &ids("function_call_output"),
            &pluck(input, "/encrypted_content"),
        )
    }

    fn reply(&self, turn: &Turn) -> Value {
        let message = |phase, part| {
            json!({
                "type": "message",
                "id": "msg_1",
                "role": "assistant",
                "status": "completed",
                "phase": phase,
                "content": [part],
            })
        };
        let saying = |text: &str| json!({"type": "output_text", "text": text, "annotations": []});
        let mut output = vec![message("commentary", saying("Let me see."))];
        output.extend(turn.signature().map(|signature| {
            json!({
                "type": "reasoning",
                "id": "rs_1",
                "summary": [],
                "encrypted_content": signature,
                "x_future": 1,
            })
        }));
        output.extend(turn.said().map(|text| message("final_answer", saying(text))));
        output.extend(turn.calls.iter().map(|call| {
            json!({
                "type": "function_call",
                "id": "fc_1",
                "call_id": call.id,
                "name": call.name,
                "arguments": call.arguments.to_string(),
            })
        }));
        if turn.stop == Some(BadStop::Refusal) {
            output
                .push(message("final_answer", json!({"type": "refusal", "refusal": "I cannot."})));
        }
        let status = turn.stop_reason(["completed", "completed", "incomplete", "completed"]);
        json!({
            "id": "resp_1", "object": "response", "created_at": 1, "model": self.model(),
            "parallel_tool_calls": true, "tool_choice": "auto", "tools": [],
            "output": output,
            "status": status,
            "incomplete_details": (status == "incomplete").then(|| json!({
                "reason": "max_output_tokens",
            })),
            "usage": {
                "input_tokens": INPUT_TOKENS,
                "input_tokens_details": {"cached_tokens": 30, "cache_write_tokens": 0},
                "output_tokens": OUTPUT_TOKENS, "output_tokens_details": {"reasoning_tokens": 5},
                "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
            },
        })
    }

    fn events(&self, turn: &Turn) -> Vec<Value> {
        let response = self.reply(turn);
        let mut events = Vec::new();
        for (index, item) in list(&response["output"]).iter().enumerate() {
            events.push(
                json!({"type": "response.output_item.added", "output_index": index, "item": item}),
            );
            for piece in pieces(item["content"][0]["text"].as_str().unwrap_or_default()) {
                events.push(json!({
                    "type": "response.output_text.delta", "delta": piece,
                    "item_id": item["id"],
                    "output_index": index,
                    "content_index": 0,
                    "logprobs": [],
                }));
            }
        }
        let is_incomplete = response["status"] == "incomplete";
        let terminal = if is_incomplete { "response.incomplete" } else { "response.completed" };
        events.push(json!({"type": terminal, "response": response}));
        for (number, event) in events.iter_mut().enumerate() {
            event["sequence_number"] = json!(number);
        }
        events
    }

    fn error_event(&self) -> Value {
        json!({
            "type": "error", "code": "server_error", "message": "Overloaded", "sequence_number": 99,
        })
    }
}
