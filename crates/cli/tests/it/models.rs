//! With a language model set: a strict mock on loopback.

use pk_config::Provider;
use pk_llm_provider::mock::{Act, MockServer};
use pk_testing::field;

use crate::{parameter, pk_agent};

#[tokio::test(flavor = "multi_thread")]
async fn a_model_that_fails_never_gives_way_to_the_built_in_reader() {
    let no_models = r#"{"drug": "Drugamab", "models": []}"#;
    let server =
        MockServer::start(Provider::Anthropic, [Act::http(400, "{}"), Act::text(no_models)]).await;
    let pk = pk_agent().with(server.variables());

    let failed = pk.fail(&["extract", "paper.md", "--json"], "").line();
    assert_eq!(
        (field(&failed, "status"), failed["models"].as_array().map(Vec::len)),
        ("failed", Some(0))
    );
    let thread = field(&failed, "thread");
    pk.fail(&["resume", thread, "--model", "none"], "no model is set");

    let draft = pk.json(&["resume", thread]);
    assert_eq!(
        (field(&draft, "status"), &parameter(&draft, "CL")["value"]),
        ("waiting", &0.35.into())
    );
    assert!(draft["usage"]["input_tokens"].as_u64() > Some(0));
    let history = pk.run(&["history", thread]).stdout;
    let model = &draft["read_by"][1];
    assert!(
        history.contains(field(model, "name")) && history.contains(field(model, "prompt_hash")),
        "{history}"
    );
}

#[test]
fn a_model_without_its_key_stops_only_what_needs_it() {
    let pk = pk_agent();
    let draft = pk.json(&["extract", "paper.md"]);
    let pk = pk.with([("LLM_MODEL", "openai:gpt-6-luna")]);
    pk.fail(&["approve", field(&draft, "ask")], "OPENAI_API_KEY");
    assert_eq!(pk.json(&["show", field(&draft, "thread")]), draft);
    let broken: Vec<_> = pk
        .run(&["doctor", "--json"])
        .lines()
        .into_iter()
        .filter(|line| line["health"] == "broken")
        .collect();
    assert!(
        matches!(&broken[..], [only] if field(only, "finding").contains("OPENAI_API_KEY")),
        "{broken:?}"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_paper_that_was_to_stay_private_is_not_sent_when_it_is_read_again() {
    let pk = pk_agent();
    let draft = pk.json(&["extract", "paper.md"]);
    let server = MockServer::start(Provider::Anthropic, []).await;
    let fork = pk.with(server.variables()).json(&["fork", field(&draft, "thread"), "--at", "0"]);
    assert_eq!((&fork["read_by"], server.requests().len()), (&draft["read_by"], 0));
}
