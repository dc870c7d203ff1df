//! The lesson, run as its README says. Every command is a new process.

use pk_testing::{Program, assert_readme_is_true, field};

#[test]
fn a_thread_fails_resumes_and_forks() {
    let lesson = Program::new(env!("CARGO_BIN_EXE_03_time_travel"));
    let failed = lesson.fail(&[], "weight.txt");
    assert!(failed.stderr.contains("Reading the paper."));
    let listed = lesson.json(&["threads"]);
    let thread = field(&listed, "thread");

    lesson.write("weight.txt", "\u{feff}70\r\n");
    let resumed = lesson.run(&["resume", thread]);
    assert!(!resumed.stderr.contains("Reading the paper."));
    let signed = lesson.json(&["approve", field(&lesson.json(&["inbox"]), "ask")]);
    let history = lesson.run(&["history", thread]).stdout;

    let forked = lesson.run(&["what-if", thread, "--dose", "10"]).stdout;
    assert_ne!(field(&lesson.json(&["inbox"]), "thread"), thread);
    let verified = lesson.run(&["verify", thread, "--digest", field(&signed, "digest")]).stdout;

    let printed =
        [failed.stdout, failed.stderr, resumed.stdout, history, forked, verified].concat();
    assert_readme_is_true(include_str!("../README.md"), &printed);
}
