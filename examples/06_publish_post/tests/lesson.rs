//! The lesson, run as its README says. Every command is a new process.

use std::process::Stdio;
use std::time::Duration;

use pk_testing::{Program, Readme, field};
use pk_tools::mock::{HANDLE, MockServices, PASSWORD};
use serde_json::{Value, json};

const LESSON: &str = env!("CARGO_BIN_EXE_06_publish_post");
const ACCOUNT: [(&str, &str); 2] = [("BLUESKY_HANDLE", HANDLE), ("BLUESKY_APP_PASSWORD", PASSWORD)];

fn lesson(services: &MockServices) -> Program {
    Program::new(LESSON).with(services.variables())
}

/// Picks a source, redrafts twice and approves. Gives the last confirmation, and all that was printed.
fn up_to_the_last_gate(lesson: &Program) -> (Value, String) {
    let mut printed = lesson.run(&["--scripted", "drugamab"]).stdout;
    for (command, rest) in [
        ("answer", &["1"][..]),
        ("send-back", &["--reason", "Livelier"]),
        ("send-back", &["--reason", "Name a unit"]),
        ("approve", &[]),
    ] {
        let waiting = lesson.json(&["inbox"]);
        printed += &lesson.run(&[&[command, field(&waiting, "ask")], rest].concat()).stdout;
    }
    (lesson.json(&["inbox"]), printed)
}

#[tokio::test(flavor = "multi_thread")]
async fn without_an_account_the_post_goes_to_a_file() {
    let services = MockServices::start().await;
    let lesson = lesson(&services);
    lesson.fail(&[], "ollama pull");
    let (gate, printed) = up_to_the_last_gate(&lesson);
    let file = lesson.file(&format!("post-{}.txt", field(&gate, "thread")));
    assert!(!file.exists());

    let saved = lesson.run(&["approve", field(&gate, "ask")]).stdout;
    assert!(std::fs::read_to_string(file).unwrap().starts_with("(Scripted) From µg to meaning"));

    // The exercise.
    let history = lesson.run(&["history", field(&gate, "thread")]).stdout;
    let checkpoint = history.lines().find(|line| line.ends_with("next: publish")).unwrap();
    let number = checkpoint.split([' ', ',']).skip_while(|word| *word != "Checkpoint").nth(1);
    let fork = lesson.json(&["fork", field(&gate, "thread"), "--at", number.unwrap()]);
    let asked_again = lesson.run(&["approve", field(&fork, "ask")]).stdout;

    Readme::of(env!("CARGO_MANIFEST_DIR")).assert_output(&[printed, saved, asked_again].concat());
}

#[tokio::test(flavor = "multi_thread")]
async fn one_search_three_drafts_and_a_kill_give_one_post() {
    let services = MockServices::start().await;
    let lesson = lesson(&services).with(ACCOUNT);
    let (gate, _) = up_to_the_last_gate(&lesson);

    services.hang_after_next_post();
    let mut approve = lesson.command(&["approve", field(&gate, "ask")]);
    let mut sender = approve.stdout(Stdio::null()).spawn().unwrap();
    while services.posts().is_empty() {
        assert_eq!(sender.try_wait().unwrap(), None, "it ended without posting");
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    sender.kill().unwrap();
    sender.wait().unwrap();

    let done = lesson.json(&["resume", field(&gate, "thread")]);
    assert_eq!((&done["status"], done["drafts"].as_array().unwrap().len()), (&json!("done"), 3));
    assert_eq!((services.queries().len(), services.posts().len()), (1, 1));
    assert_eq!(services.posts()[0]["text"], done["drafts"][2]["text"]);

    let record = lesson.run(&["history", field(&gate, "thread"), "--json"]).stdout;
    assert!(
        record.contains("did:plc:mock")
            && !record.contains(PASSWORD)
            && !record.contains("access-token")
    );
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Bluesky's server, from scripts/with-pds.sh; run by make test-real"]
async fn real_pds_takes_the_post() {
    let address = std::env::var("PK_TEST_PDS_URL").expect("run this through scripts/with-pds.sh");
    let services = MockServices::start().await;
    let lesson = lesson(&services).with(ACCOUNT);
    let lesson =
        lesson.with([("BLUESKY_BASE_URL", &*address), ("BLUESKY_HANDLE", "pk-lesson.test")]);
    let (gate, _) = up_to_the_last_gate(&lesson);
    let done = lesson.json(&["approve", field(&gate, "ask")]);
    assert!(field(&done["ending"]["posted"], "uri").starts_with("at://did:plc:"));
    assert!(services.posts().is_empty());
}

#[test]
fn the_readme_draws_the_graph_and_quotes_its_code() {
    let readme = Readme::of(env!("CARGO_MANIFEST_DIR"));
    readme.assert_diagram(&Program::new(LESSON).run(&["graph"]).stdout);
    readme.assert_code();
}
