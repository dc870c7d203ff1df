//! With real R, nlmixr2 and bubblewrap, which the project's scripts install.

use std::fs;
use std::net::TcpListener;
use std::process::Command;

use pk_testing::{Program, field};

use super::STUDY;
use super::support::*;
use crate::pk_agent;

fn with_components(pk: Program) -> Program {
    pk.with_components(&["with-r.sh", "with-sandbox.sh"])
}

#[test]
#[ignore = "needs R, nlmixr2 and bubblewrap; run by make test-real"]
fn real_fits_of_theophylline_give_the_known_values() {
    let pk = with_components(pk_agent());
    let write = "write.csv(nlmixr2data::theo_sd, commandArgs(TRUE), row.names = FALSE)";
    let with_r = concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/with-r.sh");
    assert!(
        Command::new(with_r)
            .args(["Rscript", "-e", write])
            .arg(pk.file("theo.csv"))
            .status()
            .unwrap()
            .success()
    );

    let done = pk.json(&["fit", "theo.csv", "--unattended"]);
    let fit = &done["fit"];
    assert_eq!((field(fit, "name"), &fit["observations"]), ("one_compartment", &132.into()));
    assert!((fit["ofv"].as_f64().unwrap() - 117.0).abs() < 0.3, "{fit}");
    for (name, known) in [("ka", 1.61), ("cl", 2.75), ("v", 32.0)] {
        let estimate =
            fit["estimates"].as_array().unwrap().iter().find(|e| e["name"] == name).unwrap();
        assert!((estimate["value"].as_f64().unwrap() / known - 1.0).abs() < 0.02, "{estimate}");
        assert!(
            estimate["interval"][0].as_f64() < Some(known)
                && estimate["interval"][1].as_f64() > Some(known)
        );
    }
    assert_eq!(field(&done["attempts"][0]["fits"][1], "name"), "two_compartments");
    let plots = fs::read_to_string(wait_for_file(&done, "one_compartment_gof.svg")).unwrap();
    assert_eq!(plots.matches("<circle").count(), 4 * 132);
}

#[test]
#[ignore = "needs R, nlmixr2 and bubblewrap; run by make test-real"]
fn real_fits_converge_from_a_library_model_that_is_far_off() {
    let pk = with_components(pk_agent());
    pk.write("study.csv", STUDY);
    pk.write("pk-agent.toml", "[fitting]\nmax_minutes = 5");
    pk.write("far.md", crate::SAMPLE.replace("0.35 L/h", "2.57 L/h").replace("4.8 L", "8.8 L"));
    pk.run(&["approve", field(&pk.json(&["extract", "far.md"]), "ask")]);

    let done = pk.json(&["fit", "study.csv", "--from", "drugamab", "--unattended"]);
    let clearance = &done["fit"]["estimates"][0];
    assert!((clearance["value"].as_f64().unwrap() - 0.351).abs() < 0.005, "{clearance}");
}

#[test]
#[ignore = "needs R and nlmixr2; run by make test-real"]
fn real_fits_run_where_paths_have_spaces_and_accents() {
    for components in [&["with-r.sh"][..], &["with-r.sh", "with-sandbox.sh"]] {
        let pk = pk_agent().with_components(components).with([("PK_AGENT_RUNS", "mes études")]);
        pk.write("study.csv", STUDY);
        let script = r#"cat(nrow(read.csv("../data/study.csv", na.strings = ".")))"#;
        assert_eq!(run_script(&pk, script)["attempts"][0]["stdout"], "128");
    }
}

#[test]
#[ignore = "needs R, nlmixr2 and bubblewrap; run by make test-real"]
fn real_fits_are_confined_by_the_sandbox() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let guarded = with_components(pk_agent()).with([("OPENAI_API_KEY", "sk-secret")]);
    guarded.write("study.csv", STUDY);
    guarded.write("secret.txt", "secret");
    guarded.write("pk-agent.toml", "[fitting]\nmax_memory_mb = 1000");
    let script = format!(
        r#"works <- function(act) cat(!inherits(try(suppressWarnings(act), silent = TRUE), "try-error"), "")
        works(readLines("../data/study.csv"))
        works(writeLines("x", "mine.txt"))
        works(writeLines("x", "../data/study.csv"))
        works(writeLines("x", "../beside.txt"))
        works(readLines({secret:?}))
        works(socketConnection("127.0.0.1", {port}, timeout = 5))
        works(stopifnot(nzchar(Sys.getenv("OPENAI_API_KEY"))))
        works(numeric(2e8))
        invisible(file.symlink({secret:?}, "link.txt"))"#,
        secret = guarded.file("secret.txt"),
        port = listener.local_addr().unwrap().port(),
    );
    let attempt = &run_script(&guarded, &script)["attempts"][0];
    assert_eq!(attempt["stdout"], "TRUE TRUE FALSE FALSE FALSE FALSE FALSE FALSE", "{attempt}");
    let files = attempt["files"].to_string();
    assert!(files.contains("mine.txt") && !files.contains("link.txt"), "{files}");
    listener.set_nonblocking(true).unwrap();
    assert!(listener.accept().is_err());
}

#[test]
#[ignore = "needs bubblewrap; run by make test-real"]
fn real_fits_outlive_the_command_in_the_sandbox() {
    let pk = with_components(with_shell_for_r());
    assert_eq!(pk.json(&["fit", "study.csv"])["setup"]["terms"]["sandbox"]["kind"], "bubblewrap");
    assert_a_job_outlives_the_command(&pk);
}
