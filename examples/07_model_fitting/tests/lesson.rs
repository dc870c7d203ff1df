//! The lesson, run as its README says. Every command is a new process.

use pk_testing::{Program, assert_readme_is_true, field};

const LESSON: &str = env!("CARGO_BIN_EXE_07_model_fitting");

#[test]
fn without_r_it_says_what_to_install() {
    // The settings name no R, and the program is given no PATH.
    Program::new(LESSON).fail(&[], "install.packages('nlmixr2'");
}

#[test]
#[ignore = "needs R, nlmixr2 and bubblewrap; run by make test-real"]
fn real_fits_repair_a_broken_script() {
    let lesson = Program::new(LESSON).with_components(&["with-r.sh", "with-sandbox.sh"]);
    let approve = || lesson.run(&["approve", field(&lesson.json(&["inbox"]), "ask")]);

    let first = lesson.run(&["--scripted"]);
    let (second, done) = (approve(), approve());

    let analysis = lesson.json(&["show", field(&lesson.json(&["threads"]), "thread")]);
    assert!(
        field(&analysis["attempts"][0], "stderr").contains("could not find function \"read_csv\"")
    );
    assert_eq!((field(&analysis, "status"), &analysis["fit"]["converged"]), ("done", &true.into()));
    // The sample was simulated with these values.
    for (estimate, truth) in
        analysis["fit"]["estimates"].as_array().unwrap().iter().zip([0.35, 4.8])
    {
        assert!((estimate["value"].as_f64().unwrap() / truth - 1.0).abs() < 0.15, "{estimate}");
    }
    let printed = [first.stdout, second.stderr, second.stdout, done.stdout].concat();
    assert_readme_is_true(include_str!("../README.md"), &printed);
}
