//! The lesson, run as its README says. Every command is a new process.

#[path = "../solution.rs"]
mod solution;

use pk_config::{Overrides, Settings, Sources};
use pk_graph_builder::Resources;
use pk_nodes::study::{self, Paper, Study};
use pk_runtime::prelude::*;
use pk_testing::{Program, Readme, field};

const LESSON: &str = env!("CARGO_BIN_EXE_02_human_review");

#[test]
fn a_draft_waits_for_its_edit() {
    let lesson = Program::new(LESSON);
    let drafted = lesson.run(&[]).stdout;
    assert!(!drafted.contains("Executive summary"));

    let inbox = lesson.json(&["inbox"]);
    let ask = &field(&inbox, "ask")[..4];
    let refused = lesson
        .fail(&["edit", ask, "--set", "CL=0.4 L", "--reason", "Erratum"], "nothing has changed");
    let edited = lesson.run(&["edit", ask, "--set", "CL=0.4 L/h", "--reason", "Erratum"]).stdout;
    lesson.fail(&["approve", ask], "already answered");

    Readme::of(env!("CARGO_MANIFEST_DIR"))
        .assert_output(&[drafted, refused.stderr, edited].concat());
}

#[test]
fn the_readme_draws_the_graph_and_quotes_its_code() {
    let readme = Readme::of(env!("CARGO_MANIFEST_DIR"));
    readme.assert_diagram(&Program::new(LESSON).run(&["graph"]).stdout);
    readme.assert_code();
}

#[tokio::test]
async fn the_solution_warns_of_a_short_half_life() -> Result<()> {
    let settings = Settings::load_from(Sources::default(), &Overrides::default())?;
    let (deps, store) = (Resources::new(&settings)?.study()?, MemoryStore::shared());
    let input = Study::new(Paper::sample(&*store).await?, &deps);
    let mut g = Graph::builder("solution", deps);
    let extractor = g.node("extractor", study::extract);
    let rule = g.node("short_half_life", solution::short_half_life);
    g.edge(START, extractor);
    g.edge(extractor, rule);
    g.edge(rule, END);

    let printed = g.build(store)?.invoke(input).await?.state.to_string();
    assert!(printed.contains("a half-life of 9.5 h is under a day"), "{printed}");
    Ok(())
}
