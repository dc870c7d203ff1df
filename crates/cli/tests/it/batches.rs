//! Many papers at once.

use pk_testing::field;

use crate::{SAMPLE, parameter, pk_agent};

#[test]
fn a_folder_is_read_in_order_past_bad_files() {
    let pk = pk_agent();
    pk.write("études 1/a.md", SAMPLE.replace("0.35 L/h", "8.4 L/day"));
    pk.write("études 1/b empty.txt", "");
    pk.write("études 1/c.xml", "<article><body><p>Cut off");
    pk.write("études 1/deeper/d.TXT", "Nothing was measured.");
    for ignored in ["data.csv", ".hidden.md", "~$a.md"] {
        pk.write(&format!("études 1/{ignored}"), SAMPLE);
    }
    let lines = pk
        .fail(&["extract", "études 1", "missing.pdf", "--json"], "cannot read missing.pdf")
        .lines();
    let statuses: Vec<_> = lines.iter().map(|line| field(line, "status")).collect();
    assert_eq!(statuses, ["waiting", "failed", "failed", "waiting", "failed"]);
    assert_eq!(parameter(&lines[0], "CL")["value"], 0.35);
    assert!(
        field(&lines[1], "error").contains("empty") && field(&lines[2], "error").contains("c.xml")
    );
    assert_eq!(lines[3]["models"], serde_json::json!([]));

    std::fs::create_dir(pk.file("bare")).unwrap();
    pk.fail(&["extract", "bare"], "holds no PDF");
}

#[test]
fn a_rerun_reads_only_what_has_changed() {
    let pk = pk_agent();
    let first = pk.json(&["extract", "paper.md"]);
    pk.run(&["approve", field(&first, "ask")]);
    pk.write("moved/paper.md", SAMPLE);
    let rerun = pk.run(&["extract", "moved/paper.md", "--json"]);
    assert!(rerun.stderr.contains("--again"));
    let line = rerun.line();
    assert_eq!(
        (&line["thread"], field(&line, "status"), field(&line, "file")),
        (&first["thread"], "done", "moved/paper.md")
    );

    assert_ne!(pk.json(&["extract", "paper.md", "--again"])["thread"], first["thread"]);
    pk.write("paper.md", SAMPLE.replace("4.8 L", "5.2 L"));
    assert_eq!(parameter(&pk.json(&["extract", "*.md"]), "V")["value"], 5.2);
    assert_eq!(pk.run(&["threads", "--json"]).lines().len(), 3);
}

#[test]
fn estimates_are_listed_without_a_thread() {
    let pk = pk_agent();
    pk.write("note.txt", "The µ-dose gave a Cmax of 3.1 ± 0.4 ng/mL.");
    let estimate = &pk.json(&["estimates", "note.txt"])["estimates"][0];
    assert_eq!((field(estimate, "unit"), field(estimate, "deviation")), ("ng/mL", "0.4"));
    assert_eq!(estimate["value_span"], serde_json::json!([26, 29]));
    assert!(pk.run(&["estimates", "paper.md"]).stdout.contains("73.2"));
    assert!(!pk.file("threads.db").exists());
}

#[test]
fn a_batch_that_a_closed_pipe_cuts_short_is_no_success() {
    let (pk, (reader, closed)) = (pk_agent(), std::io::pipe().unwrap());
    drop(reader);
    let status = pk.command(&["extract", "paper.md", "--json"]).stdout(closed).status().unwrap();
    assert_eq!(status.code(), Some(141));
}
