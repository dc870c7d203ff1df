//! The lesson, run as its README says.

use pk_config::{Overrides, Settings, Sources};
use pk_graph_builder::{Resources, hello_world};
use pk_runtime::prelude::*;
use pk_testing::{Program, Readme, masked};

const SAMPLE: &str = include_str!("../../../data/sample_paper.md");

fn lesson() -> Program {
    Program::new(env!("CARGO_BIN_EXE_01_hello_world"))
}

#[test]
fn the_sample_needs_no_key() {
    insta::assert_snapshot!(masked(&lesson().run(&[]).stdout));
}

#[test]
fn the_readme_shows_the_sample_and_the_exercise() {
    let lesson = lesson();
    let paper = SAMPLE.replace("0.35 L/h", "5.83 mL/min");
    lesson.write("mine.md", paper.replace("one-compartment", "two-compartment"));
    let printed = lesson.run(&[]).stdout + &lesson.run(&["mine.md"]).stdout;
    Readme::of(env!("CARGO_MANIFEST_DIR")).assert_output(&printed);
}

#[test]
fn the_readme_draws_the_graph_and_quotes_its_code() -> Result<()> {
    let settings = Settings::load_from(Sources::default(), &Overrides::default())?;
    let graph = hello_world(Resources::new(&settings)?.study()?, MemoryStore::shared())?;
    let readme = Readme::of(env!("CARGO_MANIFEST_DIR"));
    readme.assert_diagram(&graph.mermaid());
    readme.assert_code();
    Ok(())
}

#[test]
fn other_units_give_the_same_model() {
    let lesson = lesson();
    lesson.write("mine.md", SAMPLE.replace("0.35 L/h", "5.83 mL/min").replace("4.8 L", "4800 mL"));
    let printed = lesson.run(&["mine.md"]).stdout;
    for value in
        ["0.35 L/h  (printed as 5.83 mL/min)", "4.8 L  (printed as 4800 mL)", "9.51 h, derived"]
    {
        assert!(printed.contains(value), "{printed}");
    }
}

#[test]
fn mistakes_get_a_clear_error() {
    let lesson = lesson();
    lesson.write("empty.md", "");
    lesson.write("binary.md", [0, 1, 2, 255].repeat(100));
    lesson.fail(&["empty.md"], "empty");
    lesson.fail(&["binary.md"], "binary");
    lesson.fail(&["missing.md"], "cannot read missing.md");
    lesson.fail(&["--model", "antropic:claude"], "anthropic");
    lesson.fail(&["--model", "openai:gpt-6-luna"], "OPENAI_API_KEY");
}

/// The model is tiny and often wrong, so this shows the guards more than the model.
#[test]
#[ignore = "needs Ollama; run by make test-real"]
fn real_servers_a_small_model_cannot_spoil_the_numbers() {
    let variable =
        |name| std::env::var(name).expect("run this through scripts/with-llm-servers.sh");
    let (host, model) = (variable("PK_TEST_OLLAMA_HOST"), variable("PK_TEST_OLLAMA_MODEL"));
    let limits = [("LLM_CONTEXT_TOKENS", "8192"), ("LLM_MAX_OUTPUT_TOKENS", "300")];
    let printed =
        lesson().with([("OLLAMA_HOST", host)]).with(limits).run(&["--model", &model]).stdout;
    let (parameters, summary) = printed.split_once("Executive summary").expect("a summary");
    assert!(parameters.contains(&format!("read by built-in and {model}")), "{printed}");
    assert!(
        parameters.contains("CL          0.35 L/h") && parameters.contains("V           4.8 L"),
        "{printed}"
    );
    assert!(["0.35", "4.8", "9.5"].iter().all(|number| summary.contains(number)), "{printed}");
}
