//! A disk that fills, backups and traces, and a team on Postgres.

#[cfg(feature = "postgres")]
mod desks;
#[cfg(feature = "postgres")]
mod support;
#[cfg(feature = "postgres")]
mod workers;

use std::process::Command;

use pk_testing::field;

use crate::{SAMPLE, pk_agent};

/// A limit on the size of its files is what a process sees of a full disk.
#[test]
fn a_full_disk_gives_a_clear_error_and_a_store_that_goes_on() {
    let pk = pk_agent();
    for number in 0..40 {
        pk.write(&format!("papers/{number}.md"), format!("{SAMPLE}\n\nStudy {number}."));
    }
    let first = pk.json(&["extract", "paper.md"]);

    let extract = pk.command(&["extract", "papers"]);
    let mut limited = Command::new("/bin/sh");
    limited.args(["-c", "trap '' XFSZ; ulimit -f 400; exec \"$@\"", "sh"]);
    limited.arg(extract.get_program()).args(extract.get_args()).current_dir(pk.file(""));
    limited.env_clear().envs(extract.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let output = limited.output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(1), "{message}");
    assert!(message.contains("cannot use the store") && message.contains("disk"), "{message}");

    // Threads that could not even give their leases back are free once those have lapsed.
    let threads = || pk.run(&["threads", "--json"]).lines();
    while threads().iter().any(|thread| field(thread, "status") == "running") {
        std::thread::sleep(std::time::Duration::from_millis(200));
    }
    let drafts = pk.run(&["extract", "papers", "--json"]).lines();
    assert_eq!((drafts.len(), threads().len()), (40, 41));
    assert!(drafts.iter().all(|draft| field(draft, "status") == "waiting"));
    assert_eq!(field(&pk.json(&["approve", field(&first, "ask")]), "status"), "done");
}

#[test]
fn a_sqlite_store_is_restored_from_a_copy_at_rest_or_a_backup_in_use() {
    let (pk, from_copy, from_backup) = (pk_agent(), pk_agent(), pk_agent());
    let first = pk.json(&["extract", "paper.md"]);
    std::fs::copy(pk.file("threads.db"), from_copy.file("threads.db")).unwrap();

    // While another process has the store open, new commits are only in its write-ahead log.
    let other = rusqlite::Connection::open(pk.file("threads.db")).unwrap();
    other.execute_batch("PRAGMA user_version").unwrap();
    pk.write("second.md", format!("{SAMPLE}\n\nA second study."));
    let second = pk.json(&["extract", "second.md"]);
    assert!(pk.file("threads.db-wal").metadata().unwrap().len() > 0);
    // This is what `sqlite3 FILE ".backup COPY"` calls.
    other.backup(rusqlite::MAIN_DB, from_backup.file("threads.db"), None::<fn(_)>).unwrap();

    for (restored, draft) in [(from_copy, first), (from_backup, second)] {
        restored.run(&["verify"]);
        assert_eq!(restored.json(&["show", field(&draft, "thread")]), draft);
        assert_eq!(field(&restored.json(&["approve", field(&draft, "ask")]), "status"), "done");
    }
}

#[test]
fn only_postgres_has_a_queue() {
    pk_agent().fail(&["extract", "paper.md", "--queue"], "--queue needs Postgres");
}

#[test]
fn a_trace_names_the_thread_and_its_nodes_but_nothing_of_the_paper() {
    use std::io::{BufRead, BufReader, Read, Write};

    let collector = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = format!("http://{}", collector.local_addr().unwrap());
    let (send, received) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        for socket in collector.incoming().flatten() {
            let mut request = BufReader::new(&socket);
            let head = request.by_ref().lines().map_while(Result::ok);
            let head: Vec<_> = head.take_while(|line| !line.is_empty()).collect();
            let length = head.iter().find_map(|line| line.strip_prefix("content-length: "));
            let mut body = vec![0; length.unwrap().parse().unwrap()];
            request.read_exact(&mut body).unwrap();
            send.send(head[0].clone() + &String::from_utf8_lossy(&body)).unwrap();
            (&socket).write_all(b"HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n").unwrap();
        }
    });

    let pk = pk_agent().with([("OTEL_EXPORTER_OTLP_ENDPOINT", endpoint)]);
    let draft = pk.json(&["extract", "paper.md"]);
    let trace: String = received.try_iter().collect();
    for expected in ["POST /v1/traces", field(&draft, "thread"), "extractor#1"] {
        assert!(trace.contains(expected), "{trace}");
    }
    assert!(!trace.contains("Drugamab") && !trace.contains("paper.md"), "{trace}");
}
