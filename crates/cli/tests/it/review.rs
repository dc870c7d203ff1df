//! From a draft to a decision, and the record of it.

use pk_testing::{field, masked};

use crate::{parameter, pk_agent};

#[test]
fn a_draft_waits_and_is_reported_once_approved() {
    let pk = pk_agent();
    let draft = pk.json(&["extract", "paper.md"]);
    insta::assert_snapshot!(masked(&format!("{draft:#}")));
    assert_eq!(pk.json(&["inbox"])["ask"], draft["ask"]);

    // The thread has its own copy of the paper.
    std::fs::remove_file(pk.file("paper.md")).unwrap();
    let done = pk.json(&["approve", &field(&draft, "ask")[..3]]);
    assert_eq!((field(&done, "status"), &done["models"]), ("done", &draft["models"]));
    assert!(field(&done, "report").contains("9.5"));
    assert_eq!(done["decision"]["by"]["authenticated"], false);
    assert_eq!(pk.json(&["show", field(&draft, "thread")]), done);
    assert!(pk.run(&["inbox", "--json"]).lines().is_empty());
    pk.fail(&["reject", field(&draft, "ask"), "--reason", "Too late"], "already answered");
}

#[test]
fn an_edit_is_checked_converted_and_recorded() {
    let pk = pk_agent();
    let draft = pk.json(&["extract", "paper.md"]);
    let (ask, thread) = (field(&draft, "ask"), field(&draft, "thread"));
    for (setting, words) in
        [("CL=0.4", "unit"), ("CL=-1 L/h", "positive"), ("Cl2=1 L/h", "cannot be set")]
    {
        pk.fail(&["edit", ask, "--set", setting, "--reason", "Erratum"], words);
    }
    pk.fail(&["edit", ask, "--set", "CL=0.4 L/h", "--reason", " "], "give a reason");
    pk.fail(&["edit", ask, "--choose", "2", "--reason", "Erratum"], "no model 2");
    assert_eq!(pk.json(&["show", thread]), draft);

    let done = pk.json(&["edit", ask, "--set", "CL=9.6 L/day", "--reason", "Erratum"]);
    let clearance = parameter(&done, "CL");
    assert_eq!(
        (&clearance["value"], field(&clearance["origin"], "reason")),
        (&0.4.into(), "Erratum")
    );
    assert!(field(&done, "report").contains("8.3"), "the half-life follows the edit");

    let history = pk.run(&["history", thread, "--full"]).stdout;
    for fact in [
        field(&draft, "sha256"),
        "(not authenticated) answered",
        "CL=9.6 L/day",
        "Erratum",
        "built-in",
        "0.35 L/h",
    ] {
        assert!(history.contains(fact), "{fact} is not in\n{history}");
    }
}

#[test]
fn a_draft_can_be_sent_back_rejected_forked_and_cancelled() {
    let pk = pk_agent();
    let draft = pk.json(&["extract", "paper.md"]);
    let thread = field(&draft, "thread");
    let again = pk.json(&["send-back", field(&draft, "ask"), "--reason", "Use Table 2"]);
    assert_ne!(again["ask"], draft["ask"]);

    let rejected =
        pk.json(&["answer", field(&again, "ask"), r#"{"decision": "reject", "reason": "No"}"#]);
    assert_eq!((field(&rejected, "status"), rejected["report"].is_null()), ("rejected", true));

    let fork = pk.json(&["fork", thread, "--at", "1"]);
    assert_eq!((field(&fork, "status"), fork["decision"].is_null()), ("waiting", true));
    assert_eq!(pk.json(&["cancel", field(&fork, "thread")])["status"], "cancelled");
    pk.fail(&["approve", field(&fork, "ask")], "is cancelled");

    let statuses: Vec<_> =
        pk.run(&["threads", "--json"]).lines().iter().map(|line| line["status"].clone()).collect();
    assert_eq!(statuses, ["cancelled", "rejected"]);
}

#[test]
fn mistaken_requests_say_what_to_do() {
    let pk = pk_agent();
    let draft = pk.json(&["extract", "paper.md"]);
    let (ask, thread) = (field(&draft, "ask"), field(&draft, "thread"));
    pk.fail(&["approve", thread], "is a thread");
    pk.fail(&["approve", ""], "there is no question");
    pk.fail(&["show", "xyz"], "there is no thread");
    pk.fail(&["answer", ask], "no terminal to prompt on");
    pk.fail(&["answer", ask, "yes"], "not JSON");
    pk.fail(&["answer", ask, "true"], r#"It takes {"decision": "approve"} or"#);
    pk.fail(&["answer", ask, r#"{"decision": "approve", "set": ["CL=1 L/h"]}"#], "`set`");
    pk.fail(&["fork", thread, "--at", "7"], "its checkpoints are 0 to 1");
    pk.fail(&["graph", "other"], "name one of the workflows: extract");
    pk.fail(&["threads", "--store", "paper.md"], "not a database");
    assert_eq!(pk.json(&["show", thread]), draft);
}

#[test]
fn verify_finds_an_altered_record_and_nothing_else_will_use_it() {
    let pk = pk_agent();
    let draft = pk.json(&["extract", "paper.md"]);
    let (thread, digest) = (field(&draft, "thread"), field(&draft, "digest"));
    assert_eq!(pk.json(&["verify", thread, "--digest", digest])["intact"], true);
    pk.fail(&["verify", thread, "--digest", field(&draft, "sha256")], "");

    let db = rusqlite::Connection::open(pk.file("threads.db")).unwrap();
    db.execute("UPDATE events SET body = replace(body, '0.35', '3.5')", []).unwrap();
    assert_eq!(pk.fail(&["verify", "--json"], "").line()["intact"], false);
    pk.fail(&["approve", field(&draft, "ask")], "was altered");
    pk.fail(&["show", thread], "was altered");
}

#[test]
fn a_paper_cannot_steer_the_terminal() {
    let pk = pk_agent();
    pk.write(
        "sly.txt",
        "The clearance was 3 L/h \u{202e} in\u{9b}2K adults. The volume of distribution was 9 L.",
    );
    let printed = pk.run(&["extract", "sly.txt"]).stdout;
    assert!(printed.contains("3 L/h") && !printed.contains(['\u{202e}', '\u{9b}']), "{printed}");
}

#[test]
fn the_workflow_draws_itself() {
    let pk = pk_agent();
    assert!(pk.run(&["graph", "extract"]).stdout.contains("-.->|SentBack|"));
    assert!(pk.run(&["graph", "extract", "--svg"]).stdout.contains(">reviewer<"));
}

#[test]
fn an_edit_that_looks_like_a_slip_is_asked_about() {
    let pk = pk_agent();
    let slip = |draft: &serde_json::Value| {
        pk.json(&["edit", field(draft, "ask"), "--set", "CL=400 L/h", "--reason", "Erratum"])
    };
    let doubted = slip(&pk.json(&["extract", "paper.md"]));
    assert!(
        pk.run(&["show", field(&doubted, "thread")]).stdout.contains("from 0.35 L/h to 400 L/h")
    );
    let again = pk.json(&["answer", field(&doubted, "ask"), "false"]);
    assert_eq!(
        (field(&again, "status"), &parameter(&again, "CL")["value"]),
        ("waiting", &0.35.into())
    );
    let done = pk.json(&["approve", field(&slip(&again), "ask")]);
    assert_eq!((field(&done, "status"), &parameter(&done, "CL")["value"]), ("done", &400.0.into()));
}

#[test]
fn verify_checks_files_and_listed_statuses_too() {
    for damage in ["UPDATE files SET bytes = x'41'", "UPDATE threads SET status = 'done'"] {
        let pk = pk_agent();
        pk.fail(&["verify"], "no threads");
        pk.run(&["extract", "paper.md"]);
        rusqlite::Connection::open(pk.file("threads.db")).unwrap().execute(damage, []).unwrap();
        assert!(pk.fail(&["verify"], "").stdout.contains("BROKEN"), "{damage}");
    }
}
