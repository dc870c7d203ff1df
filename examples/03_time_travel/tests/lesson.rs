//! The lesson, run as its README says. Every command is a new process.

use pk_testing::{Program, Readme, field};

const LESSON: &str = env!("CARGO_BIN_EXE_03_time_travel");

#[test]
fn a_thread_fails_resumes_and_forks() {
    let lesson = Program::new(LESSON);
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

    lesson.fail(&["what-if", thread, "--dose=-3"], "above 0");

    // The exercise.
    lesson.write("weight.txt", "80");
    assert!(lesson.run(&["fork", thread, "--at", "2"]).stdout.contains("at 70 kg"));
    let reweighed = lesson.run(&["fork", thread, "--at", "1"]);
    assert!(!reweighed.stderr.contains("Reading the paper."));

    let printed =
        [failed.stdout, failed.stderr, resumed.stdout, history, forked, verified, reweighed.stdout]
            .concat();
    Readme::of(env!("CARGO_MANIFEST_DIR")).assert_output(&printed);
}

#[test]
fn the_readme_draws_the_graph_and_quotes_its_code() {
    let readme = Readme::of(env!("CARGO_MANIFEST_DIR"));
    readme.assert_diagram(&Program::new(LESSON).run(&["graph"]).stdout);
    readme.assert_code();
}
