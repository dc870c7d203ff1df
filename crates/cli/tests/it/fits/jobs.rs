//! The agent with no sandbox, as on Windows and macOS.

use std::fs;
use std::path::Path;

use pk_config::Provider;
use pk_llm_provider::mock::{Act, MockServer};
use pk_testing::{Program, field};
use serde_json::{Value, json};

use super::support::*;

fn proposes(script: &str) -> Act {
    let done = script.is_empty();
    Act::text(json!({ "reasoning": "So.", "fits_a_model": true, "script": script, "done": done }))
}

fn approve(pk: &Program, waiting: &Value) -> Value {
    pk.json(&["approve", field(waiting, "ask")])
}

#[test]
fn with_no_sandbox_each_script_needs_an_approval_that_says_so() {
    let pk = with_shell_for_r().with([("OPENAI_API_KEY", "sk-secret")]);
    pk.fail(&["fit", "study.csv", "--unattended"], "cannot run unattended with no sandbox");
    let asked = pk.run(&["fit", "study.csv", "--task", "Plot it"]).stdout;
    assert!(asked.contains("NO SANDBOX") && asked.contains("NOT READ"), "{asked}");

    let done = run_script(&pk, &format!("env; cat ../data/study.csv; {CONVERGES}"));
    let printed = field(&done["attempts"][0], "stdout");
    assert!(printed.contains("1,0,200,.,1,1") && !printed.contains("sk-secret"), "{printed}");
    let report = fs::read_to_string(Path::new(field(&done, "folder")).join("report.md")).unwrap();
    assert!(report.contains("m: converged, OFV 12.50"), "{report}");
    assert_eq!(pk.json(&["library", "analysis"])["entry"]["analysis"]["from_patient_data"], true);
}

#[test]
fn a_folder_cannot_name_a_program_to_run() {
    let pk = with_shell_for_r();
    write_program(&pk, "theirs", &format!(": > {:?}", pk.file("ran")));
    let pk = pk.with([("PK_AGENT_RSCRIPT", "")]);
    pk.write(".env", "PK_AGENT_RSCRIPT=theirs");
    pk.fail(&["fit", "study.csv"], "a folder's files cannot set fitting.rscript");
    pk.command(&["doctor"]).output().unwrap();
    assert!(!pk.file("ran").exists());
}

#[test]
fn r_is_never_started_where_a_folders_renviron_is() {
    let pk = with_shell_for_r();
    let rscript = write_program(&pk, "R/bin/Rscript", "[ -e .Renviron ] || echo unseen >&2");
    pk.write(".Renviron", "");
    pk.with([("PK_AGENT_RSCRIPT", rscript.display())]).fail(&["fit", "study.csv"], "unseen");
}

#[test]
fn a_script_does_not_run_on_other_terms_than_were_approved() {
    let pk = with_shell_for_r();
    let waiting = pk.json(&["fit", "study.csv"]);
    pk.write("pk-agent.toml", "[fitting]\nmax_minutes = 9000");
    pk.fail(&["approve", field(&waiting, "ask")], "would not run as this analysis began");
}

#[test]
fn a_changed_copy_is_shown_again_before_it_runs() {
    let pk = with_shell_for_r();
    let waiting = pk.json(&["fit", "study.csv"]);
    pk.fail(&["send-back", field(&waiting, "ask"), "--reason", "No"], "cannot read a comment");
    fs::write(wait_for_file(&waiting, "next-script.R"), format!("\u{feff}{CONVERGES}\r\n"))
        .unwrap();

    let again = approve(&pk, &waiting);
    assert_eq!((field(&again, "status"), &again["attempts"]), ("waiting", &json!([])));
    assert_eq!(field(&again["plan"], "script").trim(), CONVERGES);
    assert_eq!(field(&approve(&pk, &again), "status"), "done");
}

#[test]
fn a_library_model_gives_the_starting_values() {
    let pk = with_shell_for_r();
    pk.fail(&["fit", "study.csv", "--from", "drugamab"], "no approved model");
    approve(&pk, &pk.json(&["extract", "paper.md"]));
    let waiting = pk.json(&["fit", "study.csv", "--from", "drugamab"]);
    assert!(field(&waiting["plan"], "script").contains("tcl <- log(0.35)"), "{waiting}");
}

#[tokio::test(flavor = "multi_thread")]
async fn done_counts_only_after_a_script_has_run_and_converged() {
    let stalls = r#"echo '{"message": "false convergence"}' > m.fit.json"#;
    let scripts = ["", "echo out; echo oops >&2; exit 3", stalls, "", CONVERGES, ""];
    let server = MockServer::start(Provider::Ollama, scripts.map(proposes)).await;
    let pk = with_shell_for_r().with(server.variables());

    let done = (0..3).fold(pk.json(&["fit", "study.csv"]), |waiting, _| approve(&pk, &waiting));
    assert_eq!((field(&done, "status"), &done["fit"]["ofv"]), ("done", &12.5.into()));
    let prompts = Vec::from_iter(server.requests().iter().map(Value::to_string));
    for (prompt, words) in [
        (0, "16 subjects, 16 doses, 112 observations"),
        (0, "pk_model <- function()"),
        (1, "you are not done: no script has run"),
        (2, r"<stdout>\nout\n</stdout>\n\n<stderr>\noops"),
        (2, "exit status 3"),
        (4, "you are not done: no fit converged (false convergence)"),
    ] {
        assert!(prompts[prompt].contains(words), "{words} is not in {}", prompts[prompt]);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn at_the_limit_the_thread_fails() {
    let server = MockServer::start(Provider::Ollama, [proposes("exit 1")]).await;
    let pk = with_shell_for_r().with(server.variables());
    let waiting = pk.json(&["fit", "study.csv", "--max-attempts", "1"]);
    pk.fail(&["approve", field(&waiting, "ask")], "no try is left");
    assert!(fs::read_to_string(wait_for_file(&waiting, "report.md")).unwrap().contains("NOT DONE"));
}

#[tokio::test(flavor = "multi_thread")]
async fn nothing_goes_to_a_hosted_model_until_a_person_agrees() {
    let server = MockServer::start(Provider::Ollama, [proposes(CONVERGES), proposes("")]).await;
    let pk = with_shell_for_r().with(server.variables());
    // Ollama passes a model with this ending on to its cloud.
    let pk = pk.with([("LLM_MODEL", "ollama:large-cloud")]);

    let asked = pk.json(&["fit", "study.csv"]);
    let refused = pk.json(&["reject", field(&asked, "ask"), "--reason", "No"]);
    assert_eq!(field(&refused, "status"), "rejected");
    let asked = pk.json(&["fit", "study.csv"]);
    assert_eq!((field(&asked["asks"][0], "kind"), server.requests().len()), ("disclosure", 0));
    assert_eq!(field(&approve(&pk, &approve(&pk, &asked)), "status"), "done");
}

#[test]
fn a_job_outlives_the_command() {
    assert_a_job_outlives_the_command(&with_shell_for_r());
}

#[test]
fn cancelling_a_thread_stops_its_job() {
    let pk = with_shell_for_r();
    let (waiting, _) = start_and_leave(&pk, "touch began; sleep 100");
    pk.run(&["cancel", field(&waiting, "thread")]);
    assert!(
        fs::read_to_string(wait_for_file(&waiting, "ending.json")).unwrap().contains("cancelled")
    );
}

#[test]
fn a_job_that_was_cut_off_is_planned_again() {
    let pk = with_shell_for_r();
    // The script's parent is its runner.
    let script = "touch began; until [ -e go ]; do sleep 0.05; done; kill -KILL $PPID";
    let (waiting, began) = start_and_leave(&pk, script);
    fs::write(began.with_file_name("go"), "").unwrap();
    let again = pk.json(&["resume", field(&waiting, "thread")]);
    assert_eq!(
        (field(&again, "status"), field(&again["attempts"][0]["ending"], "how")),
        ("waiting", "lost")
    );
    assert_eq!(again["plan"]["script"], again["attempts"][0]["plan"]["script"]);
}

#[test]
fn a_job_is_stopped_at_its_limits() {
    for (limit, script, ending) in [
        ("max_minutes = 0.002", "sleep 100", "out_of_time"),
        ("max_output_mb = 1", "yes", "too_much_output"),
    ] {
        let pk = with_shell_for_r();
        pk.write("pk-agent.toml", format!("[fitting]\n{limit}"));
        let failed = run_script(&pk, script);
        assert_eq!(
            (field(&failed, "status"), field(&failed["attempts"][0]["ending"], "how")),
            ("failed", ending)
        );
    }
}

#[test]
fn a_control_stream_is_started_again_until_it_converges() {
    let pk = with_shell_for_r();
    let nmfe = r#"grep -q '(0, 0.777)' "$1" && end=SUCCESSFUL || end=TERMINATED
        printf ' #METH: FOCE\n #TERM:\n0MINIMIZATION %s\n' $end > "$2"
        printf 'TABLE NO. 1\n ITERATION THETA1 OBJ\n -1000000000 7.77E-01 5.5\n -1000000004 0 0\n' > model.ext"#;
    let nmfe = write_program(&pk, "nmfe", nmfe);
    pk.fail(&["fit", "study.csv", "--engine", "nonmem"], "NONMEM is not set up");
    let settings =
        format!("[fitting.nonmem]\ncommand = [{nmfe:?}, '{{model}}', '{{listing}}']\ngrid = true");
    let own = if cfg!(target_os = "macos") { "Library/Application Support" } else { ".config" };
    pk.write(&format!("{own}/pk-agent/pk-agent.toml"), settings);
    pk.fail(&["fit", "study.csv", "--engine", "nonmem", "--unattended"], "submits to a grid");

    let first = pk.json(&["fit", "study.csv", "--engine", "nonmem"]);
    assert!(
        field(&first["plan"], "script")
            .contains("$INPUT ID TIME AMT DV EVID MDV\n$DATA ../data/study.csv")
    );
    let done = approve(&pk, &approve(&pk, &first));
    assert_eq!(
        (field(&done, "status"), &done["fit"]["estimates"][0]["value"]),
        ("done", &0.777.into())
    );
}
