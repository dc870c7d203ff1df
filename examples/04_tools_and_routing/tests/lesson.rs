//! The lesson, run as its README says. Every command is a new process.

use pk_testing::{Program, assert_readme_is_true, field};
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
    assert_readme_is_true(include_str!("../README.md"), &(tour + &later));
}

#[test]
fn with_no_model_it_says_how_to_get_one() {
    let lesson = lesson();
    let printed = lesson.fail(&[], "ollama pull");
    assert!(printed.stdout.contains("flowchart") && printed.stderr.contains("--scripted"));
    assert!(lesson.run(&["threads", "--json"]).lines().is_empty());
    lesson.fail(&["--scripted", "What is 1+1?"], "the script knows only");
}
