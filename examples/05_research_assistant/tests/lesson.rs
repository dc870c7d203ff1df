//! The lesson, run as its README says, with a mock in the place of Europe PMC.

use pk_testing::{Program, assert_readme_is_true, field};
use pk_tools::mock::MockServices;

const QUESTION: &str = "What is the clearance of drugamab?";

fn lesson(services: &MockServices) -> Program {
    Program::new(env!("CARGO_BIN_EXE_05_research_assistant")).with(services.variables())
}

#[tokio::test(flavor = "multi_thread")]
async fn it_streams_its_steps_and_a_failed_search_is_resumed() {
    let services = MockServices::start().await;
    let lesson = lesson(&services);
    let answered = lesson.run(&["--scripted", QUESTION]);

    services.answer_next(200, r#"{"errCode": 500, "errMsg": "Service unavailable"}"#);
    let failed = lesson.fail(&["--scripted", "--json", QUESTION], "Searching Europe PMC").line();
    let shown = lesson.run(&["show", field(&failed, "thread")]).stderr;
    let resumed = lesson.json(&["resume", field(&failed, "thread")]);
    assert_eq!(resumed["answer"]["cited"], serde_json::json!([0, 1, 2]));

    assert_readme_is_true(
        include_str!("../README.md"),
        &[answered.stderr, answered.stdout, shown].concat(),
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn with_no_model_it_says_how_to_get_one() {
    let services = MockServices::start().await;
    lesson(&services).fail(&[], "ollama pull");
    assert!(services.queries().is_empty());
}
