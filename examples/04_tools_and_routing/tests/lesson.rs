//! The lesson, run as its README says. Every command is a new process.

#[allow(dead_code, reason = "the solution needs only its `Pair`")]
#[path = "../src/calculator.rs"]
mod calculator;
#[path = "../src/script.rs"]
mod script;
#[path = "../solution.rs"]
mod solution;

use pk_agents::{Agent, Chat, Model, ToolDecision};
use pk_runtime::prelude::*;
use pk_testing::{Program, Readme, field};
use serde_json::Value;

fn lesson() -> Program {
    Program::new(env!("CARGO_BIN_EXE_04_tools_and_routing"))
}

/// What the tools gave, round by round.
fn rounds(chat: &Value) -> Vec<Vec<&str>> {
    let messages = chat["messages"].as_array().unwrap().iter();
    let batches = messages.filter_map(|message| message["tool_results"].as_array());
    batches.map(|batch| batch.iter().map(|result| field(result, "content")).collect()).collect()
}

#[test]
fn the_tools_do_the_arithmetic_and_no_result_is_doubled() {
    let lesson = lesson();
    let chats = lesson.run(&["--scripted", "--json"]).lines();
    assert_eq!(rounds(&chats[0]), [["15"], ["37"]]);
    assert_eq!(rounds(&chats[1]), [vec!["9", "14"], vec!["23"]]);
    assert!(rounds(&chats[2]).is_empty());
    assert_eq!(rounds(&chats[3]), [["0.3 L/h", "13.86 h"]]);
    assert!(chats.iter().all(|chat| chat["scripted"] == true && chat["status"] == "done"));

    let later = lesson.run(&["--thread", field(&chats[0], "thread"), "Double that."]).stdout;
    let tour = lesson.run(&["--scripted"]).stdout;
    let exercise = lesson.run(&["--scripted", "What is 1/0?"]).stdout;
    Readme::of(env!("CARGO_MANIFEST_DIR")).assert_output(&(tour + &later + &exercise));
}

#[test]
fn with_no_model_it_says_how_to_get_one() {
    let lesson = lesson();
    let printed = lesson.fail(&[], "ollama pull");
    assert!(printed.stdout.contains("part: Goodbye.") && printed.stderr.contains("--scripted"));
    assert!(lesson.run(&["threads", "--json"]).lines().is_empty());
    lesson.fail(&["--scripted", "What is 1+1?"], "the script knows only");
}

#[test]
fn the_readme_draws_the_graph_and_quotes_its_code() {
    let readme = Readme::of(env!("CARGO_MANIFEST_DIR"));
    readme.assert_diagram(&lesson().run(&["graph"]).stdout);
    readme.assert_code();
}

#[tokio::test]
async fn the_solution_asks_and_then_divides_or_says_why_not() -> Result<()> {
    let agent = Agent::new(Model::new(Some(script::model().llm())), "");
    let graph = agent.tool(solution::divide_tool()?).graph("solution", MemoryStore::shared())?;
    let edit = ToolDecision::Edit { set: vec!["b=4".into()], reason: "A slip".into() };
    for (decision, told) in [(ToolDecision::Approve, "divided by zero"), (edit, "0.25")] {
        let ask = graph.invoke(Chat::new("What is 1/0?")).await?.questions[0].id;
        let chat = graph.answer(ask, decision, Actor::unverified("learner")).await?.state;
        assert!(chat.answer().unwrap().contains(told), "{chat}");
    }
    Ok(())
}
