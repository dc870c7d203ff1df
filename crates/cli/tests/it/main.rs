//! The command, run as users run it. Every call is a new process.

mod batches;
mod exports;
mod fits;
mod library;
mod literature;
mod models;
mod released;
mod review;
mod reviewers;
#[cfg(unix)]
mod teams;
mod usage;

use pk_testing::Program;
use serde_json::Value;

const SAMPLE: &str = include_str!("../../../../data/sample_paper.md");

/// The command, in a folder that holds the sample as `paper.md`.
fn pk_agent() -> Program {
    let program = Program::new(env!("CARGO_BIN_EXE_pk-agent"));
    program.write("paper.md", SAMPLE);
    program
}

#[track_caller]
fn parameter<'a>(line: &'a Value, kind: &str) -> &'a Value {
    let parameters = line["models"][0]["parameters"].as_array().expect("a model");
    parameters.iter().find(|parameter| parameter["kind"] == kind).expect("the parameter")
}
