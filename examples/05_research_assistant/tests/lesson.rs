//! The lesson, run as its README says, with a mock in the place of Europe PMC.

#[path = "../solution.rs"]
mod solution;

use pk_agents::Model;
use pk_agents::research::{self, Research};
use pk_config::{Overrides, Settings, Sources};
use pk_runtime::prelude::*;
use pk_testing::{Program, Readme, field};
use pk_tools::mock::MockServices;

const LESSON: &str = env!("CARGO_BIN_EXE_05_research_assistant");
const QUESTION: &str = "What is the clearance of drugamab?";

fn lesson(services: &MockServices) -> Program {
    Program::new(LESSON).with(services.variables())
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

    Readme::of(env!("CARGO_MANIFEST_DIR"))
        .assert_output(&[answered.stderr, answered.stdout, shown].concat());
}

#[tokio::test(flavor = "multi_thread")]
async fn with_no_model_it_says_how_to_get_one() {
    let services = MockServices::start().await;
    lesson(&services).fail(&[], "ollama pull");
    assert!(services.queries().is_empty());
}

#[test]
fn the_readme_draws_the_graph_and_quotes_its_code() {
    let readme = Readme::of(env!("CARGO_MANIFEST_DIR"));
    readme.assert_diagram(&Program::new(LESSON).run(&["graph"]).stdout);
    readme.assert_code();
}

#[tokio::test]
async fn the_solution_is_made_to_search_and_cannot_invent_a_source() -> Result<()> {
    let services = MockServices::start().await;
    let sources = Sources { variables: services.variables().into(), ..Sources::default() };
    let settings = Settings::load_from(sources, &Overrides::default())?;
    let model = Model::new(Some(solution::model().llm()));
    let graph = research::graph(model, &settings, &Default::default(), MemoryStore::shared())?;

    let (input, mut steps) = (Research::new(QUESTION)?, Vec::new());
    let mut events = graph.stream(input);
    while let Some(event) = events.next().await {
        if let RunEvent::Progress { message, .. } = event {
            steps.push(message);
        }
    }
    assert_eq!(steps[0], "Next: search. An answer needs a search first.");
    let failure = events.outcome().await.err().context("the thread should fail")?.to_string();
    assert!(failure.contains("S99"), "{failure}");
    Ok(())
}
