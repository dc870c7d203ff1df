//! The lesson, run as its README says. Every command is a new process.

use std::path::Path;

use pk_testing::{Program, Readme, field};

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

    // The exercise. The second model is cut off, to save time.
    let waiting = lesson.json(&[]);
    let (script, _) = field(&waiting["plan"], "script").rsplit_once("pk_model <-").unwrap();
    let script = script
        .replace("ini({", "ini({\nadd.sd <- 0.1")
        .replace("cp ~ prop(prop.sd)", "cp ~ add(add.sd) + prop(prop.sd)");
    std::fs::write(Path::new(field(&waiting, "folder")).join("next-script.R"), script).unwrap();
    let (_shown_again, combined) = (approve(), approve());

    let printed =
        [first.stdout, second.stderr, second.stdout, done.stdout, combined.stdout].concat();
    Readme::of(env!("CARGO_MANIFEST_DIR")).assert_output(&printed);
}

#[test]
fn the_readme_draws_the_graph_and_quotes_its_code() {
    let readme = Readme::of(env!("CARGO_MANIFEST_DIR"));
    readme.assert_diagram(&Program::new(LESSON).run(&["graph"]).stdout);
    readme.assert_code();
}
