//! A database of its own for each test.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use pk_postgres::PostgresStore;
use pk_runtime::prelude::*;
use tokio::sync::{RwLock, RwLockReadGuard};

/// Tests share the server, except those that crash it.
pub static SERVER: RwLock<()> = RwLock::const_new(());

pub fn variable(name: &str) -> Result<String> {
    let name = format!("PK_TEST_POSTGRES_{name}");
    std::env::var(&name).with_context(|| format!("{name} is set by scripts/with-postgres.sh"))
}

/// Runs one of Postgres's own programs, and gives its output.
pub fn client(program: &str, arguments: &[&str]) -> Result<String> {
    let output =
        Command::new(Path::new(&variable("BIN")?).join(program)).args(arguments).output()?;
    anyhow::ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?.trim().to_owned())
}

/// Why the store at this URL does not open.
pub async fn refusal(url: &str) -> Result<String> {
    Ok(PostgresStore::open(url).await.err().context("the store opened")?.to_string())
}

fn sql(url: &str, statement: &str) -> Result<String> {
    client("psql", &["-XAt", "--dbname", url, "--command", statement])
}

pub struct Database {
    pub url: String,
    name: String,
    shared: Option<RwLockReadGuard<'static, ()>>,
}

impl Database {
    pub async fn create() -> Result<Self> {
        let shared = SERVER.read().await;
        let mut database = Self::create_unguarded()?;
        database.shared = Some(shared);
        Ok(database)
    }

    /// For a test that holds [`SERVER`] already.
    pub fn create_unguarded() -> Result<Self> {
        let (server, name) = (variable("URL")?, format!("test_{}", fastrand::u64(..)));
        sql(&server, &format!("CREATE DATABASE {name}"))?;
        let url = format!("{}/{name}", server.rsplit_once('/').context("no database in URL")?.0);
        Ok(Self { url, name, shared: None })
    }

    pub async fn open(&self) -> Result<PostgresStore> {
        Ok(PostgresStore::open(&self.url).await?)
    }

    /// Its tables and rows, as text.
    pub fn dump(&self) -> Result<String> {
        client("pg_dump", &["--restrict-key=fixed", &self.url])
    }

    pub fn sql(&self, statement: &str) -> Result<String> {
        sql(&self.url, statement)
    }
}

impl Drop for Database {
    /// Recovery from a crash would otherwise have every test's files to flush.
    fn drop(&mut self) {
        let _ = variable("URL")
            .and_then(|url| sql(&url, &format!("DROP DATABASE {} (FORCE)", self.name)));
    }
}

/// Waits until something holds, for at most a minute.
pub async fn until(what: &str, holds: impl AsyncFn() -> Result<bool>) -> Result<()> {
    let began = Instant::now();
    while !holds().await? {
        anyhow::ensure!(began.elapsed() < Duration::from_secs(60), "gave up waiting until {what}");
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    Ok(())
}
