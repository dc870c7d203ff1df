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

#[test]
fn every_export_of_a_model_that_was_corrected_or_withdrawn_says_so() {
    let pk = pk_agent();
    let draft = pk.json(&["extract", "paper.md"]);
    let original = field(&draft, "thread");
    pk.run(&["approve", field(&draft, "ask")]);
    let review_again = |answer: &[&str]| {
        let fork = pk.json(&["fork", original, "--at", "1"]);
        pk.run(&[&answer[..1], &[field(&fork, "ask")], &answer[1..]].concat());
        field(&fork, "thread").to_owned()
    };
    let exported = |thread: &str, format| pk.run(&["export", thread, "--to", format]).stdout;

    review_again(&["approve"]);
    assert!(!exported(original, "csv").contains("SUPERSEDED"), "the same values still stand");

    let corrected = review_again(&["edit", "--set", "CL=0.4 L/h", "--reason", "Erratum"]);
    for format in ["nlmixr2", "nonmem", "csv", "json", "html"] {
        assert!(exported(original, format).contains("SUPERSEDED"), "{format}");
        assert!(!exported(&corrected, format).contains("SUPERSEDED"), "{format}");
    }
    assert!(exported(original, "nonmem").contains(&format!("thread {corrected} approved")));
    assert!(pk.run(&["simulate", original, "--dose", "100"]).stdout.contains("SUPERSEDED"));

    let rejected = review_again(&["reject", "--reason", "Retracted"]);
    assert!(pk.run(&["library", "--json"]).lines().is_empty());
    assert!(exported(&corrected, "nonmem").contains(&format!("thread {rejected} rejected")));
}

#[test]
fn rejecting_a_second_copy_of_a_paper_leaves_the_approved_model() {
    let pk = pk_agent();
    let draft = pk.json(&["extract", "paper.md"]);
    pk.run(&["approve", field(&draft, "ask")]);
    let again = pk.json(&["extract", "--again", "paper.md"]);
    pk.run(&["reject", field(&again, "ask"), "--reason", "A duplicate"]);
    assert_eq!(pk.json(&["library"])["thread"], draft["thread"]);
}

#[test]
fn the_whole_library_or_a_part_of_it_goes_into_one_table() {
    let pk = pk_agent();
    pk.fail(&["export", "--library", "--to", "json"], "There is no store at");
    pk.write("other.md", SAMPLE.replace("Drugamab", "Examplinib"));
    for paper in ["paper.md", "other.md"] {
        pk.run(&["approve", field(&pk.json(&["extract", paper]), "ask")]);
    }
    let drugs = |query: &[&str]| {
        let table = pk.run(&[&["export", "--to", "csv", "--library"], query].concat()).stdout;
        let clearances = table.lines().filter(|row| row.contains(",parameter,CL,"));
        clearances.map(|row| row.split(',').next().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(drugs(&[]), ["Drugamab", "Examplinib"]);
    assert_eq!(drugs(&["examplinib"]), ["Examplinib"]);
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
