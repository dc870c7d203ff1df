//! The stores in `tests/fixtures`, which released versions wrote. Every later version must open,
//! verify and resume them. If a test here fails, add a migration: never write a fixture again.

#[cfg(unix)]
mod write;

use std::path::PathBuf;

use pk_config::Provider;
use pk_llm_provider::mock::{Act, MockServer};
use pk_testing::{Program, field};
use serde_json::Value;

use crate::{parameter, pk_agent};

const FORMATS: [&str; 1] = ["format-1"];

fn folder(format: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests", "fixtures", format].iter().collect()
}

/// A copy of a fixture's store, with what `show --json` printed of each thread when it was written.
struct Released {
    pk: Program,
    shown: serde_json::Map<String, Value>,
}

impl Released {
    fn open(format: &str) -> Self {
        let (pk, read) = (pk_agent(), |name| std::fs::read(folder(format).join(name)).unwrap());
        pk.write("threads.db", read("threads.db"));
        Self { pk, shown: serde_json::from_slice(&read("shown.json")).unwrap() }
    }

    fn thread(&self, name: &str) -> &str {
        field(&self.shown[name], "thread")
    }
}

/// A later version may add fields, but must keep every value.
fn assert_keeps(now: &Value, then: &Value, place: &str) {
    match (now, then) {
        (_, Value::Object(fields)) => {
            for (name, then) in fields {
                assert_keeps(&now[name], then, &format!("{place}.{name}"));
            }
        }
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => {
            now.iter().zip(then).for_each(|(now, then)| assert_keeps(now, then, place));
        }
        _ => assert_eq!(now, then, "{place}"),
    }
}

#[test]
fn every_thread_opens_whole_and_verifies() {
    for Released { pk, shown } in FORMATS.map(Released::open) {
        assert_eq!(pk.run(&["verify", "--json"]).lines().len(), shown.len());
        for (name, then) in &shown {
            let thread = field(then, "thread");
            assert_keeps(&pk.json(&["show", thread]), then, name);
            pk.run(&["verify", thread, "--digest", field(then, "digest")]);
            pk.run(&["history", thread, "--full"]);
        }
    }
}

#[test]
fn the_library_the_inbox_and_the_reviewers_are_there() {
    for released in FORMATS.map(Released::open) {
        let Released { pk, shown } = &released;
        assert_eq!(
            pk.json(&["library", "#model", "drugamab"])["thread"],
            released.thread("forked")
        );
        assert_eq!(pk.json(&["library", "#analysis"])["thread"], released.thread("fit"));
        assert_eq!(pk.json(&["inbox"])["ask"], shown["waiting"]["ask"]);
        assert_eq!(pk.json(&["reviewers"])["kind"], "token");

        let exported = |name| pk.run(&["export", released.thread(name), "--to", "csv"]).stdout;
        assert!(exported("forked").contains("approved,parameter,CL,0.4,L/h"));
        assert!(exported("done").contains("SUPERSEDED,parameter,CL,0.35,L/h"));
    }
}

#[test]
fn a_waiting_thread_takes_its_answer_and_a_finished_one_forks() {
    for released in FORMATS.map(Released::open) {
        let Released { pk, shown } = &released;
        let approved = pk.json(&["approve", field(&shown["waiting"], "ask")]);
        assert_eq!(field(&approved, "status"), "done", "the same question must not be asked again");
        assert_keeps(&approved["models"], &shown["waiting"]["models"], "models");
        pk.run(&["export", released.thread("waiting"), "--to", "html"]);

        let fork = pk.json(&["fork", released.thread("done"), "--at", "0"]);
        assert_eq!(parameter(&fork, "CL")["value"], 0.35, "the stored paper is read again");
        pk.run(&["verify"]);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_failed_thread_resumes() {
    for released in FORMATS.map(Released::open) {
        let answer = Act::text(r#"{"drug": "Drugamab", "models": []}"#);
        let model = MockServer::start(Provider::Ollama, [answer]).await;
        let thread = released.thread("failed").to_owned();
        let draft = released.pk.with(model.variables()).json(&["resume", &thread]);
        assert_eq!(field(&draft, "status"), "waiting");
        assert_eq!(parameter(&draft, "V")["value"], 4.8);
    }
}
