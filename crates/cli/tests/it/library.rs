//! What approvals leave for later threads.

use pk_config::Provider;
use pk_llm_provider::mock::{Act, MockServer};
use pk_testing::field;

use crate::{SAMPLE, pk_agent};

#[test]
fn only_the_latest_approval_of_a_model_is_found() {
    let pk = pk_agent();
    let draft = pk.json(&["extract", "paper.md"]);
    assert!(pk.run(&["library", "--json"]).lines().is_empty());
    pk.run(&["approve", field(&draft, "ask")]);
    assert_eq!(pk.json(&["library", "DRUGAMAB", "human"])["thread"], draft["thread"]);

    let fork = pk.json(&["fork", field(&draft, "thread"), "--at", "1"]);
    pk.run(&["edit", field(&fork, "ask"), "--set", "CL=0.4 L/h", "--reason", "Erratum"]);
    let listed = pk.run(&["library", "drugamab"]).stdout;
    assert!(listed.contains("CL 0.4 L/h") && !listed.contains("0.35"), "{listed}");
    let rerun = pk.run(&["extract", "paper.md", "paper.md", "--json"]).line();
    assert_eq!(rerun["thread"], fork["thread"], "a rerun shows the correction");
    assert!(pk.run(&["library", "warfarin"]).stderr.contains("Nothing was found"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_model_is_shown_other_papers_as_examples_but_not_its_own() {
    let pk = pk_agent();
    pk.run(&["approve", field(&pk.json(&["extract", "paper.md"]), "ask")]);
    pk.write("other.md", SAMPLE.replace("0.35 L/h", "0.5 L/h"));
    let answer = || Act::text(r#"{"drug": "Drugamab", "models": []}"#);
    let server = MockServer::start(Provider::Ollama, [answer(), answer()]).await;
    let pk = pk.with(server.variables());
    pk.run(&["extract", "other.md"]);
    pk.run(&["extract", "paper.md"]);

    let shown =
        |request: &serde_json::Value| request.to_string().contains("was read as CL, 0.35 L/h");
    assert_eq!(server.requests().iter().map(shown).collect::<Vec<_>>(), [true, false]);
}
