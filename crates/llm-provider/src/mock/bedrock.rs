//! Imitates Amazon Bedrock's Converse API.

use aws_smithy_eventstream::frame::write_message_to;
use aws_smithy_types::event_stream::{Header, HeaderValue, Message};
use bytes::Bytes;
use hyper::HeaderMap;
use serde_json::{Value, json};

use super::{INPUT_TOKENS, OUTPUT_TOKENS, imitation::*, schema_rules::*};

pub(super) struct Bedrock;

impl Imitation for Bedrock {
    fn model(&self) -> &'static str {
        "us.anthropic.claude-sonnet-4-6"
    }

    fn route(&self, path: &str, _: &Value) -> Option<bool> {
        let (model, action) = path.strip_prefix("/model/")?.split_once('/')?;
        let is_known = !model.contains(':') && matches!(action, "converse" | "converse-stream");
        is_known.then_some(action == "converse-stream")
    }

    fn check(&self, _: &HeaderMap, body: &Value) -> Verdict {
        only_fields(body, "system messages inferenceConfig toolConfig outputConfig")?;
        let messages = list(&body["messages"]);
        let alternates = messages
            .iter()
            .zip(["user", "assistant"].iter().cycle())
            .all(|(message, role)| message["role"] == *role);
        require(alternates, "roles must alternate between user and assistant")?;
        if let Some(schema) = body.pointer("/outputConfig/textFormat/structure/jsonSchema/schema") {
            let schema = schema.as_str().and_then(|text| serde_json::from_str(text).ok());
            check_schema(&schema.ok_or("the schema must be a string of JSON")?, Dialect::Claude)?;
        }
        let in_blocks =
            |pointer| pluck(messages.iter().flat_map(|message| list(&message["content"])), pointer);
        require(
            in_blocks("/text").iter().all(|text| *text != ""),
            "text blocks must not be blank",
        )?;
        let calls = in_blocks("/toolUse/toolUseId");
        require(calls.is_empty() || body["toolConfig"].is_object(), "toolConfig must be defined")?;
        check_tool_history(
            &calls,
            &in_blocks("/toolResult/toolUseId"),
            &in_blocks("/reasoningContent/reasoningText/signature"),
        )
    }

    fn error_body(&self, message: &str) -> Value {
        json!({"message": message})
    }

    fn reply(&self, turn: &Turn) -> Value {
        let reasoning = turn.signature().map(|signature| {
            json!({
                "reasoningContent": {"reasoningText": {"text": "", "signature": signature}},
            })
        });
        let text = turn.said().map(|text| json!({"text": text}));
        let calls = turn.calls.iter().map(|call| {
            json!({
                "toolUse": {"toolUseId": call.id, "name": call.name, "input": call.arguments},
            })
        });
        let content: Value = reasoning.into_iter().chain(text).chain(calls).collect();
        let mut reply = metadata();
        reply["output"] = json!({"message": {"role": "assistant", "content": content}});
        reply["stopReason"] = json!(stop_reason(turn));
        reply
    }

    fn events(&self, turn: &Turn) -> Vec<Value> {
        let delta = |index: usize, delta| {
            json!({
                "contentBlockDelta": {"contentBlockIndex": index, "delta": delta},
            })
        };
        let mut events = vec![json!({"messageStart": {"role": "assistant"}})];
        events.extend(
            turn.signature()
                .map(|signature| delta(0, json!({"reasoningContent": {"signature": signature}}))),
        );
        events.extend(pieces(&turn.text).iter().map(|piece| delta(0, json!({"text": piece}))));
        for (index, call) in (1..).zip(&turn.calls) {
            let start = json!({"toolUse": {"toolUseId": call.id, "name": call.name}});
            events.push(json!({"contentBlockStart": {"contentBlockIndex": index, "start": start}}));
            let arguments = pieces(&call.arguments.to_string());
            events.extend(
                arguments.iter().map(|piece| delta(index, json!({"toolUse": {"input": piece}}))),
            );
            events.push(json!({"contentBlockStop": {"contentBlockIndex": index}}));
        }
        events.push(json!({"messageStop": {"stopReason": stop_reason(turn)}}));
        events
    }

    fn trailer(&self) -> Option<Value> {
        Some(json!({"metadata": metadata()}))
    }

    fn error_event(&self) -> Value {
        json!({"modelStreamErrorException": {"message": "Overloaded"}})
    }

    fn frame(&self, event: &Value) -> Bytes {
        let (kind, payload) =
            event.as_object().and_then(|fields| fields.iter().next()).expect("one field");
        let class = if kind.ends_with("Exception") { "exception" } else { "event" };
        let header = |name: String, value: &str| {
            Header::new(name, HeaderValue::String(value.to_owned().into()))
        };
        let message = Message::new(payload.to_string())
            .add_header(header(":message-type".into(), class))
            .add_header(header(format!(":{class}-type"), kind));
        let mut bytes = Vec::new();
        write_message_to(&message, &mut bytes).expect("a small message");
        bytes.into()
    }
}

fn stop_reason(turn: &Turn) -> &'static str {
    turn.stop_reason(["end_turn", "tool_use", "max_tokens", "guardrail_intervened"])
}

fn metadata() -> Value {
    json!({
        "usage": {
            "inputTokens": INPUT_TOKENS - 30, "cacheReadInputTokens": 30,
            "outputTokens": OUTPUT_TOKENS, "totalTokens": INPUT_TOKENS + OUTPUT_TOKENS,
        },
        "metrics": {"latencyMs": 1},
    })
}
