//! The lesson, run as its README says.

use pk_testing::{Program, assert_readme_is_true, masked};

fn lesson() -> Program {
    Program::new(env!("CARGO_BIN_EXE_01_hello_world"))
}

#[test]
fn the_sample_needs_no_key() {
    let printed = lesson().run(&[]).stdout;
    insta::assert_snapshot!(masked(&printed));
    assert_readme_is_true(include_str!("../README.md"), &printed);
}

#[test]
fn other_units_give_the_same_model() {
    let (lesson, sample) = (lesson(), include_str!("../../../data/sample_paper.md"));
    lesson.write("mine.md", sample.replace("0.35 L/h", "5.83 mL/min").replace("4.8 L", "4800 mL"));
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
