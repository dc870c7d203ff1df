//! One suite that every provider must pass, against its strict mock.

use std::collections::BTreeSet;

use pk_config::Provider;
use pk_llm_provider::{
    ErrorKind, Message, Reply, Request,
    mock::{self, Act, BadStop, MockServer},
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::support::*;

const NO_RETRIES: (&str, &str) = ("LLM_RETRIES", "0");

/// Holds everything that some provider's schema rules reject as schemars writes it.
#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
struct Study {
    subjects: u32,
    #[schemars(range(min = 0.0, max = 1.0))]
    bioavailability: Option<f64>,
    #[schemars(length(min = 2, max = 20))]
    drug: String,
    route: Option<Route>,
    #[schemars(length(min = 1, max = 3))]
    doses: Vec<Dose>,
    sites: BTreeSet<u8>,
    /// Named like a keyword, on purpose.
    minimum: Option<Dose>,
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
enum Route {
    /// By mouth.
    Oral,
    Intravenous,
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(tag = "kind")]
enum Dose {
    Flat { amount: f64 },
    Placebo,
}

fn study(bioavailability: f64) -> Value {
    json!({
        "subjects": 24, "bioavailability": bioavailability, "drug": "examplinib", "route": "oral",
        "doses": [{"kind": "Flat", "amount": 0.35}, {"kind": "placebo"}],
        "sites": [1],
        "minimum": null,
    })
}

/// The request that answers a reply's calls, as a new process would rebuild it from a log.
fn answering(request: Request, reply: &Reply) -> Request {
    let [first, second] = reply.turn.tool_calls.as_slice() else { panic!("{reply:?}") };
    let results = Message::ToolResults(vec![first.result("15.5"), second.error("denied")]);
    let log =
        serde_json::to_string(&request.followed_by(reply.turn.clone(), results).messages).unwrap();
    Request::from_messages(serde_json::from_str::<Vec<Message>>(&log).unwrap()).tools([add_tool()])
}

#[tokio::test]
async fn text_comes_whole_or_streamed_with_its_usage() {
    let text = "CL is 0.35 L/h;\n\nCmax is \"73.2 µg/mL\" 💊";
    for provider in Provider::ALL {
        for is_streamed in [false, true] {
            let mock = Recorded::start(provider, [Act::text(text)]).await;
            let reply = ask(&mock.llm(), &question(), is_streamed).await.unwrap();
            assert_eq!((reply.text(), &reply.model), (text, &mock.model()));
            let tokens = (reply.usage.input_tokens, reply.usage.output_tokens);
            assert_eq!(tokens, (mock::INPUT_TOKENS, mock::OUTPUT_TOKENS), "{provider}");

            let request = &mock.requests()[0];
            let sent = request.to_string();
            assert!(sent.contains("Be brief.") && !sent.contains("temperature"), "{sent}");
            if matches!(provider, Provider::OpenAi | Provider::Gemini) {
                assert_eq!(request["store"], false);
            }
        }
    }
}

#[tokio::test]
async fn typed_output_is_checked_in_full_and_repaired_once() {
    for provider in Provider::ALL {
        let mock =
            Recorded::start(provider, [80.0, 0.8, 80.0, 80.0].map(|f| Act::text(study(f)))).await;
        let typed = mock.llm().typed::<Study>(&question()).await.unwrap();
        let expected = Study {
            subjects: 24,
            bioavailability: Some(0.8),
            drug: "examplinib".into(),
            route: Some(Route::Oral),
            doses: vec![Dose::Flat { amount: 0.35 }, Dose::Placebo],
            sites: [1].into(),
            minimum: None,
        };
        assert_eq!(typed.value, expected);
        assert_eq!(typed.reply.usage.input_tokens, 2 * mock::INPUT_TOKENS);
        assert!(mock.requests()[0].to_string().contains("By mouth."), "{provider}");
        assert!(mock.requests()[1].to_string().contains("at /bioavailability"), "{provider}");

        let error = mock.llm().typed::<Study>(&question()).await.unwrap_err();
        assert_eq!((error.kind, mock.requests().len()), (ErrorKind::InvalidOutput, 4), "{error}");
        assert_eq!(error.usage.input_tokens, 2 * mock::INPUT_TOKENS);
    }
}

#[tokio::test]
async fn signed_tool_calls_survive_streaming_and_a_new_process() {
    for provider in Provider::ALL {
        let mut replays = Vec::new();
        for is_streamed in [false, true] {
            let request = question().tools([add_tool()]);
            let before = Recorded::start(provider, [two_calls()]).await;
            let reply = ask(&before.llm(), &request, is_streamed).await.unwrap();
            let arguments =
                reply.turn.tool_calls.iter().map(|call| add_tool().parse_arguments(call).unwrap());
            assert_eq!(
                arguments.collect::<Vec<Addends>>(),
                [Addends { a: 12, b: Some(3.5) }, Addends { a: 22, b: None }]
            );

            let after = Recorded::start(provider, [Act::text("15.5")]).await;
            assert_eq!(
                after.llm().complete(&answering(request, &reply)).await.unwrap().text(),
                "15.5"
            );
            let (answered, replayed) =
                (json!(before.exchanges()).to_string(), after.requests()[0].to_string());
            assert_eq!(answered.contains("x_future"), replayed.contains("x_future"), "{replayed}");
            replays.push(replayed);
        }
        assert_eq!(replays[0], replays[1], "a stream must add up to the whole reply");
    }
}

#[tokio::test]
async fn a_mock_refuses_a_turn_that_lost_its_signature() {
    for provider in Provider::ALL {
        let mock = MockServer::start(provider, [two_calls(), Act::text("15.5")]).await;
        let stored = json!(mock.llm().complete(&question()).await.unwrap()).to_string();
        let stripped = serde_json::from_str(&stored.replace("sigmock", "")).unwrap();
        let error = mock.llm().complete(&answering(question(), &stripped)).await.unwrap_err();
        assert!(error.message.contains("thinking signature"), "{error}");
    }
}

#[tokio::test]
async fn a_conversation_goes_on_with_another_provider() {
    let history = json!([
        {"user": "Add them."},
        {"assistant": {
            "text": "Adding.",
            "tool_calls": [{"id": "toolu_01-long", "name": "add", "arguments": "{not json"}],
            "raw": {
                "model": "openai:retired",
                "items": [{"type": "reasoning", "encrypted_content": "foreign"}],
            },
        }},
        {
            "tool_results": [{
                "call_id": "toolu_01-long",
                "name": "add",
                "content": "bad arguments",
                "is_error": true,
            }],
        },
        {"user": "Never mind."},
    ]);
    let request = Request::from_messages(serde_json::from_value::<Vec<Message>>(history).unwrap());
    for provider in Provider::ALL {
        let mock = Recorded::start(provider, [Act::text("Fine.")]).await;
        mock.llm().complete(&request).await.unwrap();
        let sent = mock.requests()[0].to_string();
        assert!(
            sent.contains("Adding.") && sent.contains("bad arguments") && !sent.contains("foreign"),
            "{sent}"
        );
    }
}

#[tokio::test]
async fn a_tool_loop_can_end_in_a_typed_answer() {
    for provider in Provider::ALL {
        let mock =
            Recorded::start(provider, [two_calls(), two_calls(), Act::text(json!({"value": 37}))])
                .await;
        let request = question().tools([add_tool()]);
        let reply = mock.llm().complete(&request).await.unwrap();
        assert_eq!(mock.llm().typed::<u32>(&answering(request, &reply)).await.unwrap().value, 37);
    }
}

#[tokio::test]
async fn half_an_answer_is_never_an_answer() {
    for provider in Provider::ALL {
        for (stop, is_streamed, mut expected) in [
            (BadStop::TokenLimit, false, ErrorKind::Truncated),
            (BadStop::TokenLimit, true, ErrorKind::Truncated),
            (BadStop::Refusal, false, ErrorKind::Refused),
            (BadStop::Refusal, true, ErrorKind::Refused),
            (BadStop::Unknown, false, ErrorKind::InvalidOutput),
            (BadStop::Unknown, true, ErrorKind::InvalidOutput),
            (BadStop::Disconnect, false, ErrorKind::Unavailable),
            (BadStop::Disconnect, true, ErrorKind::Unavailable),
            (BadStop::EarlyEnd, false, ErrorKind::ServerFault),
            (BadStop::EarlyEnd, true, ErrorKind::Unavailable),
            (BadStop::ErrorEvent, true, ErrorKind::Unavailable),
        ] {
            if (provider, stop) == (Provider::Ollama, BadStop::Refusal) {
                // Ollama has no word for a refusal, so its mock stops with `unload`.
                expected = ErrorKind::InvalidOutput;
            }
            let acts = [Act::text("CL is 0.3"), two_calls()].map(|act| act.stopping(stop));
            let mock = MockServer::start(provider, acts).await;
            let llm = llm(&settings(&[&mock], [NO_RETRIES], ""));
            for _ in 0..2 {
                let error = ask(&llm, &question(), is_streamed).await.unwrap_err();
                assert_eq!(error.kind, expected, "{stop:?}, streamed {is_streamed}: {error}");
            }
        }
    }
}

#[tokio::test]
async fn an_odd_reply_is_an_error_and_no_panic() {
    let odd =
        ["", "null", "[]", "<html>Sign in</html>", r#"{"choices": 1, "content": 2, "message": 3}"#];
    let odd_events = [
        r#"{"type": "message_start", "message": 1}"#,
        r#"{"type": "content_block_delta", "index": 18446744073709551615, "delta": {"text": []}}"#,
        r#"{"type": "message_delta", "delta": {"usage": 1}, "usage": {"a": 1}}"#,
        r#"{"event_type": "step.delta", "delta": {"type": "text"}}"#,
        r#"{"choices": [{"delta": {"content": [{"type": "thinking"}], "tool_calls": [1, 2]}}]}"#,
        r#"{"choices": [{"delta": {"content": [{"type": "thinking", "thinking": [1]}]}}]}"#,
        r#"{"type": "message_stop", "event_type": "interaction.completed", "interaction": 1}"#,
        "[DONE]",
    ];
    let stream = odd_events.map(|event| format!("data: {event}\n\n")).concat();
    for provider in Provider::ALL {
        for body in odd.into_iter().chain([stream.as_str()]) {
            let mock = MockServer::from_fn(provider, {
                let act = Act::http(200, body);
                move |_| act.clone()
            })
            .await;
            let llm = llm(&settings(&[&mock], [NO_RETRIES], ""));
            for is_streamed in [false, true] {
                let error = ask(&llm, &question(), is_streamed).await.unwrap_err();
                assert!(
                    matches!(error.kind, ErrorKind::ServerFault | ErrorKind::Unavailable),
                    "{body}: {error:?}"
                );
            }
        }
    }
}

#[tokio::test]
async fn an_empty_answer_is_an_error() {
    for provider in Provider::ALL {
        let mock = MockServer::start(provider, [Act::text(" \n")]).await;
        assert_eq!(
            mock.llm().complete(&question()).await.unwrap_err().kind,
            ErrorKind::InvalidOutput
        );
    }
}

#[tokio::test]
async fn a_temperature_is_sent_or_its_rejection_explained() {
    for provider in Provider::ALL {
        let mock = MockServer::start(provider, [Act::text("Fine.")]).await;
        let outcome =
            llm(&settings(&[&mock], [("LLM_TEMPERATURE", "0.25")], "")).complete(&question()).await;
        assert!(mock.requests()[0].to_string().contains(r#""temperature":0.25"#));
        let remedy = outcome.err().map(|error| error.remedy.unwrap());
        let expected =
            (provider == Provider::OpenAi).then_some("remove the temperature from the settings");
        assert_eq!(remedy.as_deref(), expected);
    }
}

#[tokio::test]
async fn ollama_neither_cuts_prompts_nor_penalises_digits_nor_mixes_tools_with_a_schema() {
    let mock =
        Recorded::start(Provider::Ollama, [two_calls(), Act::text(json!({"value": 1}))]).await;
    let error = mock.llm().complete(&Request::new("word ".repeat(40_000))).await.unwrap_err();
    assert_eq!(error.kind, ErrorKind::PromptTooLong);

    let request = question().tools([add_tool()]);
    mock.llm().complete(&request).await.unwrap();
    mock.llm().typed::<u8>(&request).await.unwrap();
    let [_, with_tools, typed] = &mock.requests()[..] else { panic!() };
    assert_eq!(
        typed["options"],
        json!({"num_ctx": 32768, "num_predict": 8192, "repeat_penalty": 1.0})
    );
    assert_eq!(typed["shift"], false);
    assert!(with_tools["format"].is_null() && typed["tools"].is_null());
}

#[tokio::test]
async fn bedrock_takes_an_arn_and_puts_the_schema_in_the_prompt_of_an_unknown_model() {
    let mock =
        Recorded::start(Provider::Bedrock, [Act::text("```json\n{\"value\": 7}\n```")]).await;
    let arn = "bedrock:arn:aws:bedrock:eu-central-1:1:inference-profile/eu.example-v1:0";
    let typed = llm(&settings(&[&mock], [("LLM_MODEL", arn)], "")).typed::<u8>(&question()).await;
    assert_eq!(typed.unwrap().value, 7);
    let sent = &mock.requests()[0];
    assert!(sent["outputConfig"].is_null() && sent["system"].to_string().contains("JSON Schema"));
}
