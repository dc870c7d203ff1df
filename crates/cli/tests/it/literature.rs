//! `research`, and `extract` by id, with a mock in the place of Europe PMC.

use pk_config::Provider;
use pk_llm_provider::mock::{Act, INPUT_TOKENS, MockServer};
use pk_testing::field;
use pk_tools::mock::MockServices;
use serde_json::json;

use crate::{SAMPLE, parameter, pk_agent};

#[tokio::test(flavor = "multi_thread")]
async fn a_paper_is_fetched_by_its_id() {
    let services = MockServices::start().await;
    let program = pk_agent().with(services.variables());
    let printed = program
        .fail(&["extract", "--json", "PMC1234567", "pmc7654321", "PMC999"], "only its abstract");
    let [whole, closed, missing] = &printed.lines()[..] else { panic!("{printed:?}") };

    assert_eq!(
        (field(whole, "file"), &parameter(whole, "V")["value"]),
        ("PMC1234567", &json!(5.2))
    );
    assert_eq!(closed["fetched"], "PMC7654321 (abstract only).txt");
    assert!(field(missing, "error").contains("check the id"));
    assert_eq!(program.json(&["extract", "PMC1234567"])["thread"], whole["thread"]);

    program.write("PMC1234567", SAMPLE);
    assert_eq!(parameter(&program.json(&["extract", "PMC1234567"]), "V")["value"], 4.8);
}

#[tokio::test(flavor = "multi_thread")]
async fn research_needs_a_model_and_is_resumed_after_an_outage() {
    let services = MockServices::start().await;
    let program = pk_agent().with(services.variables());
    program.fail(&["research", "Why?"], "LLM_MODEL=");

    let plan = |action| Act::text(json!({ "reason": "", "action": action, "query": "drugamab" }));
    let acts = [plan("search"), plan("answer"), Act::text("It is 0.35 L/h [S1].")];
    let model = MockServer::start(Provider::Anthropic, acts).await;
    let program = program.with(model.variables());
    services.answer_next(403, "");
    let failed = program.fail(&["research", "--json", "Clearance", "of", "drugamab?"], "").line();
    assert!(field(&failed, "error").contains("Europe PMC failed: HTTP 403"));

    let done = program.json(&["resume", field(&failed, "thread")]);
    assert_eq!(
        done["answer"],
        json!({ "text": "It is 0.35 L/h [S1].", "cited": [0], "warning": null })
    );
    assert_eq!(done["usage"]["input_tokens"], 3 * INPUT_TOKENS);
    assert!(program.run(&["show", field(&done, "thread")]).stdout.contains("PMC1234567"));
}
