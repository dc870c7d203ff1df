//! The findings behind `pk-agent doctor`.

use pk_config::{Provider, Settings};
use pk_llm_provider::{
    Gateway,
    mock::{Act, BadStop, MockServer},
};

use crate::support::settings;

async fn report(settings: &Settings, mocks: &[&MockServer]) -> String {
    let findings = Gateway::new(settings).diagnose().await;
    let lines = findings.into_iter().map(|found| {
        let remedy = found.remedy.map(|remedy| format!(" -> {remedy}")).unwrap_or_default();
        format!("{:?} {}: {}{remedy}\n", found.health, found.subject, found.finding)
    });
    mocks.iter().fold(lines.collect(), |text: String, mock| text.replace(mock.base_url(), "MOCK"))
}

#[tokio::test]
async fn a_key_without_a_model_earns_a_hint_and_no_call() {
    let mock = MockServer::start(Provider::Anthropic, []).await;
    insta::assert_snapshot!(report(&settings(&[&mock], [("LLM_MODEL", "")], ""), &[]).await);
    assert!(mock.requests().is_empty());
}

#[tokio::test]
async fn each_model_is_tried_once_and_each_fault_has_a_remedy() {
    let thinker =
        MockServer::start(Provider::Bedrock, [Act::text("").stopping(BadStop::TokenLimit)]).await;
    let unpulled =
        MockServer::start(Provider::Ollama, [Act::http(404, r#"{"error": "not found"}"#)]).await;
    let locked = MockServer::start(Provider::Gemini, []).await;
    let variables = [
        ("LLM_MODEL_REPORTER", "ollama:qwen3:8b"),
        ("LLM_MODEL_AGENT", "mistralai:mistral-large-4"),
        ("LLM_FALLBACKS", "google_genai:gemini-4-neon"),
        ("GOOGLE_API_KEY", "wrong-key"),
    ];
    let mocks = [&thinker, &unpulled, &locked];
    insta::assert_snapshot!(report(&settings(&mocks, variables, ""), &mocks).await);
    assert_eq!(mocks.map(|mock| mock.requests().len()), [1; 3]);
}
