//! Imitates Google's Interactions API.

use hyper::HeaderMap;
use serde_json::{Value, json};

use super::{INPUT_TOKENS, KEY, OUTPUT_TOKENS, imitation::*, schema_rules::*};

pub(super) struct Gemini;

impl Imitation for Gemini {
    fn model(&self) -> &'static str {
        "gemini-4-hydrogen"
    }

    fn route(&self, path: &str, body: &Value) -> Option<bool> {
        (path == "/v1/interactions").then(|| body["stream"] == true)
    }

    fn is_authorised(&self, headers: &HeaderMap) -> bool {
        headers.get("x-goog-api-key").is_some_and(|key| key == KEY)
    }

    fn check(&self, _: &HeaderMap, body: &Value) -> Verdict {
        only_fields(
            body,
            "model input system_instruction store stream generation_config response_format tools",
        )?;
        only_fields(&body["generation_config"], "max_output_tokens temperature tool_choice")?;
        let schemas = pluck(list(&body["tools"]), "/parameters")
            .into_iter()
            .chain(body["response_format"].get("schema"));
        for schema in schemas {
            check_schema(schema, Dialect::Lenient)?;
        }
        let steps = list(&body["input"]);
        check_tool_history(
            &pluck(steps, "/id"),
            &pluck(steps, "/call_id"),
            &pluck(steps, "/signature"),
        )
    }

    fn reply(&self, turn: &Turn) -> Value {
        let thought = turn
            .signature()
            .map(|signature| json!({"type": "thought", "signature": signature, "x_future": 1}));
        let text = turn.said().map(
            |text| json!({"type": "model_output", "content": [{"type": "text", "text": text}]}),
        );
        let calls = turn.calls.iter().map(|call| {
            json!({
                "type": "function_call",
                "id": call.id,
                "name": call.name,
                "arguments": call.arguments,
            })
        });
        let status = turn.stop_reason(["completed", "requires_action", "incomplete", "failed"]);
        let mut reply = json!({
            "id": "v1_1",
            "status": status,
            "steps": thought.into_iter().chain(text).chain(calls).collect::<Value>(),
            "usage": {
                "total_input_tokens": INPUT_TOKENS,
                "total_output_tokens": OUTPUT_TOKENS - 5,
                "total_thought_tokens": 5,
            },
        });
        if status == "failed" {
            reply["errors"] = json!([{"code": "prohibited_content", "message": "Blocked."}]);
        }
        reply
    }

    fn events(&self, turn: &Turn) -> Vec<Value> {
        let mut interaction = self.reply(turn);
        let steps = std::mem::replace(&mut interaction["steps"], json!([]));
        let mut events = Vec::new();
        for (index, mut step) in list(&steps).iter().cloned().enumerate() {
            let fields = step.as_object_mut().expect("a step is an object");
            let deltas = if let Some(signature) = fields.remove("signature") {
                vec![json!({"type": "thought_signature", "signature": signature})]
            } else if fields.remove("content").is_some() {
                pieces(&turn.text)
                    .iter()
                    .map(|text| json!({"type": "text", "text": text}))
                    .collect()
            } else {
                let arguments = std::mem::replace(&mut fields["arguments"], json!({})).to_string();
                pieces(&arguments)
                    .iter()
                    .map(|piece| json!({"type": "arguments_delta", "arguments": piece}))
                    .collect()
            };
            events.push(json!({"event_type": "step.start", "index": index, "step": step}));
            events.extend(
                deltas.iter().map(
                    |delta| json!({"event_type": "step.delta", "index": index, "delta": delta}),
                ),
            );
            events.push(json!({"event_type": "step.stop", "index": index}));
        }
        events.push(json!({"event_type": "interaction.completed", "interaction": interaction}));
        events
    }

    fn trailer(&self) -> Option<Value> {
        Some(json!("[DONE]"))
    }

    fn error_event(&self) -> Value {
        json!({"event_type": "error", "error": {"code": "unavailable", "message": "Overloaded"}})
    }
}
