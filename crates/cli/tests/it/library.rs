//! What approvals leave for later threads.

use pk_config::Provider;
use pk_llm_provider::mock::{Act, MockServer};
use pk_testing::{Program, field};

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
    assert!(exported(original, "nonmem").contains(&format!("thread {corrected} replaced")));
    assert!(pk.run(&["simulate", original, "--dose", "100"]).stdout.contains("SUPERSEDED"));

    let rejected = review_again(&["reject", "--reason", "Retracted"]);
    assert!(pk.run(&["library", "--json"]).lines().is_empty());
    assert!(exported(&corrected, "nonmem").contains(&format!("thread {rejected} withdrew")));
}

#[test]
fn rejecting_a_second_copy_of_a_paper_leaves_the_approved_model() {
    let pk = pk_agent();
    let draft = pk.json(&["extract", "paper.md"]);
    pk.run(&["approve", field(&draft, "ask")]);
    let again = pk.json(&["extract", "--again", "paper.md"]);
    let told = pk.run(&["reject", field(&again, "ask"), "--reason", "A duplicate"]).stderr;
    assert!(told.contains("stays approved"), "{told}");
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

/// Reopens a thread's review, makes changes, and gives the new thread.
fn correct(pk: &Program, thread: &str, changes: &[&str]) -> String {
    let fork = pk.json(&["fork", thread]);
    let mut edit = vec!["edit", field(&fork, "ask"), "--reason", "Erratum"];
    edit.extend(changes.iter().flat_map(|change| ["--set", change]));
    field(&pk.json(&edit), "thread").to_owned()
}

fn approved(pk: &Program, paper: &str) -> String {
    field(&pk.json(&["approve", field(&pk.json(&["extract", paper]), "ask")]), "thread").to_owned()
}

#[test]
fn a_correction_replaces_its_original_whatever_it_renames() {
    let pk = pk_agent();
    let original = approved(&pk, "paper.md");
    let renamed = correct(&pk, &original, &["drug=Othermab", "CL=0.4 L/h"]);
    assert_eq!(pk.json(&["library"])["thread"], renamed);
    assert!(field(&pk.json(&["show", &original]), "superseded").contains(&renamed));
    assert!(pk.run(&["show", &original]).stdout.contains("SUPERSEDED"));
    assert_eq!(pk.json(&["show", &renamed]).get("superseded"), None);

    // Neither a copy of the old approval nor a cancelled review hides the correction.
    let copy = pk.json(&["fork", &original, "--at", "2"]);
    pk.run(&["cancel", field(&pk.json(&["fork", field(&copy, "thread")]), "thread")]);
    assert_eq!(pk.json(&["extract", "paper.md"])["thread"], renamed);

    pk.run(&["reject", field(&pk.json(&["fork", &original]), "ask"), "--reason", "Retracted"]);
    assert!(pk.run(&["library", "--json"]).lines().is_empty());
}

#[test]
fn a_new_review_is_told_of_the_edit_or_withdrawal_that_it_would_undo() {
    let pk = pk_agent();
    let corrected = correct(&pk, &approved(&pk, "paper.md"), &["CL=0.4 L/h"]);
    pk.write("copy.md", SAMPLE);
    for command in [["fork", &corrected], ["extract", "copy.md"]] {
        let shown = pk.run(&command).stdout;
        assert!(shown.contains(r#"approved it with CL=0.4 L/h ("Erratum")"#), "{shown}");
    }
    let twice = correct(&pk, &corrected, &["CL=0.4 L/h", "V=5 L"]);
    assert!(!pk.run(&["export", &twice, "--to", "nonmem"]).stdout.contains("earlier review"));

    pk.run(&["reject", field(&pk.json(&["fork", &twice]), "ask"), "--reason", "Retracted"]);
    let again = pk.json(&["extract", "--again", "copy.md"]);
    assert!(field(&again["findings"][0], "message").contains("withdrew its model"));
    let done = pk.json(&["approve", field(&again, "ask")]);
    assert_eq!((field(&done, "status"), &done["findings"]), ("done", &serde_json::json!([])));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_correction_that_is_cancelled_half_way_does_not_clear_the_old_model() {
    let pk = pk_agent();
    let original = approved(&pk, "paper.md");
    let fork = pk.json(&["fork", &original]);
    let reporter = MockServer::start(Provider::Ollama, [Act::http(400, "{}")]).await;
    let pk = pk.with(reporter.variables());
    pk.fail(&["edit", field(&fork, "ask"), "--set", "CL=0.4 L/h", "--reason", "Erratum"], "");
    pk.run(&["cancel", field(&fork, "thread")]);
    assert!(pk.run(&["export", &original, "--to", "csv"]).stdout.contains("SUPERSEDED"));
}

#[test]
fn a_fit_never_starts_from_a_model_whose_name_only_resembles_the_query() {
    let pk = pk_agent();
    pk.write("study.csv", include_str!("../../../../data/sample_study.csv"));
    for paper in ["one.md", "two.md"] {
        pk.write(paper, SAMPLE.replace("Drugamab", "Esdrugamab") + paper);
        approved(&pk, paper);
    }
    pk.fail(&["fit", "study.csv", "--from", "drugamab"], "no approved model");
    pk.fail(&["fit", "study.csv", "--from", "esdrugamab"], "2 models fit");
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
