//! A disk that fills, and a team on Postgres.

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
fn only_postgres_has_a_queue() {
    pk_agent().fail(&["extract", "paper.md", "--queue"], "--queue needs Postgres");
}

#[cfg(feature = "postgres")]
mod on_postgres {
    use std::process::{Child, Command, Stdio};
    use std::time::{Duration, Instant};

    use pk_testing::{Program, field};
    use serde_json::Value;

    use crate::pk_agent;

    /// The command on a machine of its own, with a new database.
    fn with_database(name: &str) -> impl Fn() -> Program {
        let variable = |name| std::env::var(name).expect("scripts/with-postgres.sh sets it");
        let server = variable("PK_TEST_POSTGRES_URL");
        let mut psql = Command::new(variable("PK_TEST_POSTGRES_BIN") + "/psql");
        psql.args(["-Xq", "--dbname", &server, "--command", &format!("CREATE DATABASE {name}")]);
        assert!(psql.status().unwrap().success());
        move || pk_agent().with([("PK_AGENT_STORE", format!("{server}?dbname={name}"))])
    }

    fn once(pk: &Program, thread: &str, status: &str) -> Value {
        let began = Instant::now();
        loop {
            let line = pk.json(&["show", thread]);
            if line["status"] == status {
                return line;
            }
            assert!(began.elapsed().as_secs() < 30, "it is not {status}: {line}");
            std::thread::sleep(Duration::from_millis(100));
        }
    }

    struct Worker(Child);

    impl Drop for Worker {
        fn drop(&mut self) {
            let _ = self.0.kill().and_then(|()| self.0.wait());
        }
    }

    #[test]
    #[ignore = "needs Postgres; run by make test-real"]
    fn real_postgres_a_worker_reads_a_paper_from_another_machine_and_logs_none_of_it() {
        let machine = with_database("team");
        let logging = [("PK_AGENT_LOG", "trace"), ("PK_AGENT_LOG_FORMAT", "json")];
        let (laptop, server) = (machine(), machine().with(logging));
        std::fs::remove_file(server.file("paper.md")).unwrap();
        let queued = laptop.json(&["extract", "paper.md", "--queue"]);
        let thread = field(&queued, "thread");
        assert_eq!(field(&queued, "status"), "queued");

        server.fail(&["worker", "--workflow", "fit_nonmem"], "cannot run here");
        let mut command = server.command(&["worker"]);
        let mut worker = Worker(command.stderr(Stdio::piped()).spawn().unwrap());
        let draft = once(&laptop, thread, "waiting");
        laptop.run(&["approve", field(&draft, "ask"), "--queue"]);
        assert!(field(&once(&laptop, thread, "done"), "report").contains("9.5"));
        assert_eq!(machine().json(&["library"])["thread"], thread);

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
        let (alone, team) = (pk_agent(), with_database("copied")());
        let draft = alone.json(&["extract", "paper.md"]);
        let file = alone.file("threads.db");
        alone.fail(&["copy-store", "threads.db"], "needs Postgres");
        team.fail(&["copy-store", "threads.db"], "no such file");

        assert_eq!(team.json(&["copy-store", file.to_str().unwrap()])["threads"], 1);
        assert_eq!(team.json(&["show", field(&draft, "thread")]), draft);
        assert_eq!(field(&team.json(&["approve", field(&draft, "ask")]), "status"), "done");
    }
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
