//! The gateway on real Ollama and llama-server, as `scripts/with-llm-servers.sh` starts them.
//! Their model is tiny, so these test protocols and guards, not wit.

use std::env;

use pk_config::Settings;
use pk_llm_provider::{ErrorKind, Gateway, Health, Message, Request};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::support::*;

fn given(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("{name} is unset; use scripts/with-llm-servers.sh"))
}

fn on(model: &str, address: (&str, &str)) -> Settings {
    let limits =
        [("LLM_CONTEXT_TOKENS", "1024"), ("LLM_MAX_OUTPUT_TOKENS", "80"), ("LLM_TEMPERATURE", "0")];
    settings(&[], limits.into_iter().chain([("LLM_MODEL", model), address]), "")
}

fn ollama(model: &str) -> Settings {
    on(model, ("OLLAMA_HOST", &given("PK_TEST_OLLAMA_HOST")))
}

#[derive(Debug, Deserialize, JsonSchema)]
struct Clearance {
    litres_per_day: f64,
    route: Option<Route>,
}

#[derive(Debug, Deserialize, JsonSchema)]
enum Route {
    Oral,
    Intravenous,
}

async fn conforms(settings: &Settings) {
    let findings = Gateway::new(settings).diagnose().await;
    assert!(findings.iter().all(|found| found.health != Health::Broken), "{findings:?}");
    let llm = llm(settings);

    let greeting = Request::new("Hello!");
    let reply = ask(&llm, &greeting, true).await.unwrap();
    assert!(reply.usage.input_tokens > 0 && reply.usage.output_tokens > 0, "{reply:?}");
    let mut second =
        greeting.followed_by(reply.turn, Message::User("Tell me a long story.".into()));
    second.max_output_tokens = Some(3);
    for is_streamed in [false, true] {
        let error = ask(&llm, &second, is_streamed).await.unwrap_err();
        assert_eq!((error.kind, error.usage.output_tokens), (ErrorKind::Truncated, 3), "{error}");
    }

    let paper = Request::new(r#"Repeat this: {"litres_per_day": 8.4, "route": "Oral"}"#);
    let clearance = llm.typed::<Clearance>(&paper).await.unwrap().value;
    assert_eq!(clearance.litres_per_day, 8.4, "with the route {:?}", clearance.route);

    for is_streamed in [false, true] {
        let error = ask(&llm, &Request::new("word ".repeat(3000)), is_streamed).await.unwrap_err();
        assert_eq!(error.kind, ErrorKind::PromptTooLong, "{error}");
    }
}

#[tokio::test]
#[ignore = "needs Ollama; run by make test-real"]
async fn ollama_conforms() {
    let settings = ollama(&given("PK_TEST_OLLAMA_MODEL"));
    conforms(&settings).await;

    let error = llm(&settings).complete(&question().tools([add_tool()])).await.unwrap_err();
    assert!(
        error.kind == ErrorKind::BadRequest && error.message.contains("does not support tools"),
        "{error}"
    );
    let error = llm(&ollama("ollama:absent")).complete(&question()).await.unwrap_err();
    assert_eq!(error.remedy.as_deref(), Some("run `ollama pull absent`"));
}

#[tokio::test]
#[ignore = "needs llama-server; run by make test-real"]
async fn llama_server_conforms() {
    let url = given("PK_TEST_LLAMA_SERVER_URL");
    conforms(&on("openai_compatible:smol", ("OPENAI_COMPATIBLE_BASE_URL", &url))).await;
}

/// Both servers also speak these two APIs, so they are a second opinion on our adapters.
#[tokio::test]
#[ignore = "needs Ollama and llama-server; run by make test-real"]
async fn the_anthropic_and_openai_adapters_talk_to_both() {
    let ollama = format!("http://{}/v1", given("PK_TEST_OLLAMA_HOST"));
    for url in [ollama, given("PK_TEST_LLAMA_SERVER_URL")] {
        let variables = [
            ("OPENAI_BASE_URL", url.as_str()),
            ("ANTHROPIC_BASE_URL", url.trim_end_matches("/v1")),
            ("OPENAI_API_KEY", "unused"),
            ("ANTHROPIC_API_KEY", "unused"),
            ("LLM_MAX_OUTPUT_TOKENS", "80"),
            ("LLM_TEMPERATURE", "0"),
        ];
        for model in ["anthropic:smol", "openai:smol"] {
            let llm = llm(&settings(&[], variables.into_iter().chain([("LLM_MODEL", model)]), ""));
            for is_streamed in [false, true] {
                let reply = ask(&llm, &Request::new("Hello!"), is_streamed).await.unwrap();
                assert!(reply.usage.output_tokens > 0, "{url}: {reply:?}");
            }
        }
    }
}
