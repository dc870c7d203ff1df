//! `data` and `fit`. Where a shell stands in for an engine, the jobs and their runner are still real.

use crate::pk_agent;

const STUDY: &str = include_str!("../../../../data/sample_study.csv");

#[test]
fn data_counts_rows_and_names_faults() {
    let pk = pk_agent();
    pk.write("study.csv", STUDY);
    let study = pk.json(&["data", "study.csv"]);
    assert_eq!([&study["subjects"], &study["doses"], &study["observations"]], [16, 16, 112]);
    assert_eq!((&study["evid"], &study["usable"]), (&"inferred".into(), &true.into()));

    pk.write("faulty.csv", "ID,TIME,DV,EVID\n1,0,.,1\n1,1,2,0\n");
    let fault = "Row 2: It is a dose, but there is no AMT column.";
    assert!(pk.run(&["data", "faulty.csv"]).stdout.contains(fault));
    pk.fail(&["fit", "faulty.csv"], fault);
    pk.fail(&["fit", "."], "more than one data set");
    pk.fail(&["data", "paper.md"], "no row names the columns");
}

#[test]
#[cfg(unix)]
fn a_folders_server_is_refused_until_the_user_trusts_it() {
    let pk = pk_agent();
    pk.write("study.csv", STUDY);
    pk.write(".env", "OLLAMA_HOST=llm.invalid");
    // With no R, the fit fails before any prompt is written.
    let pk = pk.with([("PK_AGENT_RSCRIPT", "no-such-Rscript")]);
    let fit = ["fit", "study.csv", "--model", "ollama:qwen3"];
    pk.fail(&fit, "pk-agent trust llm.invalid");
    pk.run(&["trust", "llm.invalid"]);
    pk.fail(&fit, "no-such-Rscript");
}

#[cfg(unix)]
mod jobs;
#[cfg(target_os = "linux")]
mod real;
#[cfg(unix)]
pub mod support;
