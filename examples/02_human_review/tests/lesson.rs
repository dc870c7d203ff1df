//! The lesson, run as its README says. Every command is a new process.

use pk_testing::{Program, assert_readme_is_true, field};

#[test]
fn a_draft_waits_for_its_edit() {
    let lesson = Program::new(env!("CARGO_BIN_EXE_02_human_review"));
    let drafted = lesson.run(&[]).stdout;
    assert!(!drafted.contains("Executive summary"));

    let inbox = lesson.json(&["inbox"]);
    let ask = &field(&inbox, "ask")[..4];
    let refused = lesson
        .fail(&["edit", ask, "--set", "CL=0.4 L", "--reason", "Erratum"], "nothing has changed");
    let edited = lesson.run(&["edit", ask, "--set", "CL=0.4 L/h", "--reason", "Erratum"]).stdout;
    lesson.fail(&["approve", ask], "already answered");

    assert_readme_is_true(
        include_str!("../README.md"),
        &[drafted, refused.stderr, edited].concat(),
    );
}
