//! A database, and the processes that share it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use pk_testing::{Program, field};
use serde_json::Value;

use crate::pk_agent;

/// Long enough for a real fit on a busy machine.
const PATIENCE: Duration = Duration::from_secs(600);

/// A new database on the server of `scripts/with-postgres.sh`.
pub struct Team {
    url: String,
}

impl Team {
    pub fn new(name: &str) -> Self {
        let server = Self { url: variable("PK_TEST_POSTGRES_URL") };
        let name = format!("{name}_{}", std::process::id());
        server.sql(&format!("CREATE DATABASE {name}"));
        Self { url: format!("{}?dbname={name}", server.url) }
    }

    /// The command, in a folder that no other can see.
    pub fn machine(&self) -> Program {
        self.admit(pk_agent())
    }

    pub fn admit(&self, program: Program) -> Program {
        program.with([("PK_AGENT_STORE", &self.url)])
    }

    pub fn sql(&self, statement: &str) -> String {
        let mut psql = Command::new(variable("PK_TEST_POSTGRES_BIN") + "/psql");
        let output = psql.args(["-XAt", "-d", &self.url, "-c", statement]).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }
}

fn variable(name: &str) -> String {
    std::env::var(name).expect("scripts/with-postgres.sh sets it")
}

pub fn until(what: &str, holds: impl Fn() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(100));
    }
}

/// A thread as `show` gives it once the workers are through with it, which must be in this status.
#[track_caller]
pub fn once(pk: &Program, thread: &str, status: &str) -> Value {
    let show = || pk.json(&["show", thread]);
    until("it stops", || !matches!(field(&show(), "status"), "queued" | "running"));
    let line = show();
    assert_eq!(field(&line, "status"), status, "{line}");
    line
}

/// A process that ends with its test.
pub struct Background(pub Child);

impl Background {
    pub fn start(command: &mut Command) -> Self {
        Self(command.spawn().unwrap())
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// `pk-agent serve --queue` on a machine of its own, and a reviewer's token for it.
pub struct Desk {
    host: String,
    token: String,
    _running: (Background, Program),
}

impl Desk {
    pub fn open(team: &Team, reviewer: &str) -> Self {
        let pk = team.machine();
        let mut serve = pk.command(&["serve", "--queue", "--port", "0", "--json"]);
        let mut process = Background::start(serve.stdout(Stdio::piped()));
        let said = BufReader::new(process.0.stdout.as_mut().unwrap()).lines().next();
        let said: Value = serde_json::from_str(&said.unwrap().unwrap()).unwrap();
        let host = field(&said, "url").trim_start_matches("http://").to_owned();
        let token = field(&pk.json(&["reviewers", "token", reviewer]), "token").to_owned();
        Self { host, token, _running: (process, pk) }
    }

    /// Gives the reply's status, and its body to read as it comes. HTTP/1.0 sends that as it is.
    pub fn send(&self, request: &str, body: impl ToString) -> (u16, BufReader<TcpStream>) {
        let (Self { host, token, .. }, body) = (self, body.to_string());
        let mut socket = TcpStream::connect(host).unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        let head = format!(
            "{request} HTTP/1.0\r\nHost: {host}\r\nAuthorization: Bearer {token}\r\n\
             Content-Type: application/json\r\nContent-Length: {}\r\n\r\n",
            body.len()
        );
        socket.write_all((head + &body).as_bytes()).unwrap();
        let mut reply = BufReader::new(socket);
        let head = reply.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty());
        (Vec::from_iter(head)[0].split(' ').nth(1).unwrap().parse().unwrap(), reply)
    }

    #[track_caller]
    pub fn text(&self, request: &str, body: impl ToString) -> String {
        let (status, reply) = self.send(request, body);
        let text = std::io::read_to_string(reply).unwrap();
        assert!(status < 300, "{request}: {status} {text}");
        text
    }

    #[track_caller]
    pub fn json(&self, request: &str, body: impl ToString) -> Value {
        serde_json::from_str(&self.text(request, body)).unwrap()
    }
}
