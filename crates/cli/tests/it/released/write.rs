//! Writes the fixture of a new format, once. Mocks stand in for the model, the search and R.

use pk_config::Provider;
use pk_llm_provider::mock::{Act, MockServer};
use pk_testing::field;
use pk_tools::mock::MockServices;
use serde_json::{Value, json};

use super::{FORMATS, folder};
use crate::SAMPLE;
use crate::fits::support::{CONVERGES, run_script, with_shell_for_r};

const TWO_COMPARTMENTS: &str = include_str!("two_compartments.md");

#[tokio::test(flavor = "multi_thread")]
#[ignore = "run it by name, after adding a new format to FORMATS"]
async fn write_the_fixture_of_the_newest_format() {
    let folder = folder(FORMATS[FORMATS.len() - 1]);
    std::fs::create_dir(&folder).expect("a fixture is written only once");

    let pk = with_shell_for_r();
    let draft = |name: &str, text: &str| {
        pk.write(name, text);
        pk.json(&["extract", name])
    };
    let decide = |waiting: Value, command: &str, flags: &[&str]| {
        pk.json(&[&[command, field(&waiting, "ask")], flags].concat())
    };
    let done = decide(draft("done.md", SAMPLE), "approve", &[]);
    let fork = pk.json(&["fork", field(&done, "thread"), "--at", "1"]);
    let forked = decide(fork, "edit", &["--set", "CL=0.4 L/h", "--reason", "An erratum"]);
    let rejected = decide(draft("rejected.md", SAMPLE), "reject", &["--reason", "A duplicate"]);
    let cancelled = pk.json(&["cancel", field(&draft("cancelled.md", SAMPLE), "thread")]);
    let waiting = draft("waiting.md", TWO_COMPARTMENTS);
    let fit = run_script(&pk, CONVERGES);
    pk.run(&["reviewers", "token", "second"]);

    let plan = |action| Act::text(json!({ "reason": "", "action": action, "query": "drugamab" }));
    let acts = [Act::http(400, "{}"), plan("search"), plan("answer"), Act::text("0.35 L/h [S1].")];
    let (model, services) =
        (MockServer::start(Provider::Ollama, acts).await, MockServices::start().await);
    let pk = pk.with(model.variables()).with(services.variables());
    let failed = pk.fail(&["extract", "paper.md", "--json"], "").line();
    let research = pk.json(&["research", "What is the clearance of drugamab?"]);

    let mut shown = json!({
        "done": done, "forked": forked, "rejected": rejected, "cancelled": cancelled,
        "waiting": waiting, "failed": failed, "fit": fit, "research": research,
    });
    for thread in shown.as_object_mut().unwrap().values_mut() {
        *thread = pk.json(&["show", field(thread, "thread")]);
    }
    std::fs::write(folder.join("shown.json"), format!("{shown:#}\n")).unwrap();
    assert!(!pk.file("threads.db-wal").exists(), "the file must hold everything");
    std::fs::copy(pk.file("threads.db"), folder.join("threads.db")).unwrap();
}
