//! Desks that leave their work to workers.

use std::io::read_to_string;

use pk_testing::field;
use serde_json::json;

use super::support::{Background, Desk, Team, once};
use crate::{SAMPLE, parameter};

#[test]
#[ignore = "needs Postgres; run by make test-real"]
fn real_postgres_two_desks_share_their_papers_threads_and_reviewers() {
    let team = Team::new("desks");
    let (ann, bob) = (Desk::open(&team, "ann"), Desk::open(&team, "bob"));
    let paper = ann.json("POST /api/files?name=upload.md", SAMPLE);
    let start = json!({ "workflow": "extract", "input": { "paper": paper } });
    // With no worker, the wait runs out.
    let queued = bob.json("POST /api/threads?wait=1", &start);
    assert_eq!(field(&queued, "status"), "queued");
    let thread = field(&queued, "thread");
    let (_, stream) = ann.send(&format!("GET /api/threads/{thread}/events"), "");

    let machine = team.machine();
    let _worker = Background::start(&mut machine.command(&["worker", "--workflow", "extract"]));
    let draft = ann.json("POST /api/threads?wait=300", &start);
    assert_eq!((field(&draft, "thread"), field(&draft, "status")), (thread, "waiting"));
    assert_eq!(parameter(&draft, "CL")["value"], 0.35);

    let answer = format!("POST /api/asks/{}/answer?wait=300", field(&draft, "ask"));
    let approve = json!({ "decision": "approve" });
    assert_eq!(field(&bob.json(&answer, &approve), "status"), "done");
    let (status, late) = ann.send(&answer, &approve);
    assert_eq!((status, read_to_string(late).unwrap().contains("bob")), (409, true));

    let stream = read_to_string(stream).unwrap();
    for news in [r#""status":"queued""#, r#""asked""#, r#""name":"bob""#, r#""status":"done""#] {
        assert!(stream.contains(news), "{news} is not in {stream}");
    }
    assert!(ann.text(&format!("GET /threads/{thread}"), "").contains("upload.md"));
    assert!(ann.text(&format!("GET /api/threads/{thread}/export?to=csv"), "").contains("0.35"));
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs Postgres, R, nlmixr2 and bubblewrap; run by make test-real"]
fn real_postgres_a_fit_runs_on_the_worker_with_r_and_is_followed_and_read_elsewhere() {
    let team = Team::new("fit");
    let (laptop, plain, desk) = (team.machine(), team.machine(), Desk::open(&team, "ann"));
    let _without_r = Background::start(&mut plain.command(&["worker"]));
    laptop.write("study.csv", include_str!("../../../../../data/sample_study.csv"));
    let refused = laptop.fail(&["fit", "study.csv", "--queue"], "--share-data").stderr;
    assert!(!refused.contains("postgres://"), "{refused}");
    assert_eq!(team.sql("SELECT count(*) FROM pk_agent.files"), "0");
    let queued = laptop.json(&["fit", "study.csv", "--queue", "--share-data", "--unattended"]);
    let thread = field(&queued, "thread");
    let (_, stream) = desk.send(&format!("GET /api/threads/{thread}/events"), "");

    let with_r = team.machine().with_components(&["with-r.sh", "with-sandbox.sh"]);
    let worker = Background::start(&mut with_r.command(&["worker", "--workflow", "fit"]));
    let done = once(&laptop, thread, "done");
    assert!(!laptop.run(&["history", thread]).stdout.contains("pk-agent worker"), "it was retried");
    let stream = read_to_string(stream).unwrap();
    assert!(stream.contains("event: progress") && stream.contains("Script 1 is running"));

    // The worker's disk is gone.
    drop((worker, with_r));
    assert_eq!(done["fit"]["observations"], 112);
    let plot = format!("{}_gof.svg", field(&done["fit"], "name"));
    let files = done["attempts"][0]["files"].as_array().unwrap();
    let stored = files.iter().find(|file| file["file"] == plot).unwrap();
    let svg = desk.text(&format!("GET /api/files/{}?name={plot}", field(stored, "sha256")), "");
    assert_eq!(svg.matches("<circle").count(), 4 * 112);
}
