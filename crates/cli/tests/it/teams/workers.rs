//! Commands, lessons and workers on one database.

use std::path::Path;
use std::process::{Command, Stdio};

use pk_config::Provider;
use pk_llm_provider::mock::MockServer;
use pk_testing::{Program, field};
use serde_json::Value;

use super::support::{Background, Team, once, until};
use crate::{parameter, pk_agent};

#[test]
#[ignore = "needs Postgres; run by make test-real"]
fn real_postgres_a_worker_reads_a_paper_from_another_machine_and_logs_none_of_it() {
    let team = Team::new("paper");
    let logging = [("PK_AGENT_LOG", "trace"), ("PK_AGENT_LOG_FORMAT", "json")];
    let (laptop, server) = (team.machine(), team.machine().with(logging));
    std::fs::remove_file(server.file("paper.md")).unwrap();
    let queued = laptop.json(&["extract", "paper.md", "--queue"]);
    let thread = field(&queued, "thread");
    assert_eq!(field(&queued, "status"), "queued");

    server.fail(&["worker", "--workflow", "fit_nonmem"], "cannot run here");
    server.fail(&["worker", "--workflow", "research"], "needs a language model");
    server.fail(&["worker", "--workflow", "extarct"], "choose from extract, ");
    let mut worker = Background::start(server.command(&["worker"]).stderr(Stdio::piped()));
    let draft = once(&laptop, thread, "waiting");
    laptop.run(&["approve", field(&draft, "ask"), "--queue"]);
    assert!(field(&once(&laptop, thread, "done"), "report").contains("9.5"));
    assert_eq!(team.machine().json(&["library"])["thread"], thread);

    Command::new("sh").args(["-c", &format!("kill {}", worker.0.id())]).status().unwrap();
    let log = std::io::read_to_string(worker.0.stderr.take().unwrap()).unwrap();
    assert!(worker.0.wait().unwrap().success(), "{log}");
    assert!(log.lines().all(|line| serde_json::from_str::<Value>(line).is_ok()), "{log}");
    assert!(log.contains(thread) && log.contains("draining"), "{log}");
    assert!(!log.contains("Drugamab") && !log.contains("postgres://"), "{log}");
}

#[test]
#[ignore = "needs Postgres; run by make test-real"]
fn real_postgres_goes_on_from_a_copied_store() {
    let (alone, team) = (pk_agent(), Team::new("copied").machine());
    let draft = alone.json(&["extract", "paper.md"]);
    let file = alone.file("threads.db");
    alone.fail(&["copy-store", "threads.db"], "needs Postgres");
    team.fail(&["copy-store", "threads.db"], "no such file");

    assert_eq!(team.json(&["copy-store", file.to_str().unwrap()])["threads"], 1);
    assert_eq!(team.json(&["show", field(&draft, "thread")]), draft);
    assert_eq!(field(&team.json(&["approve", field(&draft, "ask")]), "status"), "done");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres; run by make test-real"]
async fn real_postgres_a_job_that_is_over_its_budget_is_not_given_another() {
    let (team, model) = (Team::new("budget"), MockServer::start(Provider::Anthropic, []).await);
    let tiny = [("PK_AGENT_BUDGET_USD", "0.0001"), ("PK_AGENT_BUDGET_TOKENS", "10")];
    let pk = team.machine().with(model.variables()).with(tiny);
    let queued = pk.json(&["extract", "paper.md", "--queue"]);
    let _worker = Background::start(&mut pk.command(&["worker", "--workflow", "extract"]));
    until("no job is left", || team.sql("SELECT count(*) FROM pk_agent_jobs.jobs") == "0");

    let history = pk.run(&["history", field(&queued, "thread")]).stdout;
    assert!(history.contains("budget") && !history.contains("pk-agent worker"), "{history}");
}

/// The lesson is the one that `cargo test --workspace` has built beside the command.
#[test]
#[ignore = "needs Postgres; run by make test-real"]
fn real_postgres_serves_a_lesson_unchanged() {
    let team = Team::new("lesson");
    let path = Path::new(env!("CARGO_BIN_EXE_pk-agent")).with_file_name("02_human_review");
    let (here, there) = (team.admit(Program::new(&path)), team.admit(Program::new(&path)));
    here.run(&[]);

    let inbox = there.json(&["inbox"]);
    let ask = field(&inbox, "ask");
    let edited = there.json(&["edit", ask, "--set", "CL=0.4 L/h", "--reason", "Erratum"]);
    assert_eq!(
        (field(&edited, "status"), &parameter(&edited, "CL")["value"]),
        ("done", &0.4.into())
    );
    here.fail(&["approve", ask], "already answered");
    assert!(team.machine().run(&["verify"]).stdout.contains(field(&inbox, "thread")));
    assert!(!here.file("threads.db").exists());
}
