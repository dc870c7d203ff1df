//! Times the runtime through its public API, on the workloads of `bench/langgraph_baseline.py`.
//!
//! It prints one JSON line for each case. A case runs in a fresh process, asserts its result, and
//! is timed without building its graph (except `cold`). Databases go in the temporary folder.

mod case;
mod chat;
mod payload;
mod steps;

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use case::{Case, StoreKind, Workload};
use clap::{Parser, ValueEnum};
use pk_bench::{Measured, threads};

#[derive(Parser)]
#[command(about)]
struct Arguments {
    /// The groups of cases to run [default: all]
    groups: Vec<Group>,
    /// Multiply every size by this
    #[arg(long, default_value_t = 1.0)]
    scale: f64,
    #[arg(long, hide = true)]
    case: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Group {
    Loop,
    Chat,
    Paper,
    Fanout,
    Pause,
    Concurrent,
    Cold,
    History,
    Floor,
}

impl Group {
    fn cases(self) -> Vec<(Workload, StoreKind, usize)> {
        use StoreKind::{Memory, Sqlite};
        let on_both = |workload, n| vec![(workload, Memory, n), (workload, Sqlite, n)];
        match self {
            Self::Loop => {
                [vec![(Workload::Loop, StoreKind::None, 1000)], on_both(Workload::Loop, 1000)]
                    .concat()
            }
            Self::Chat => [on_both(Workload::Chat, 100), on_both(Workload::Chat, 1000)].concat(),
            Self::Paper => vec![(Workload::Paper, Sqlite, 50)],
            Self::Fanout => on_both(Workload::Fanout, 1000),
            Self::Pause => vec![(Workload::Pause, Sqlite, 1000)],
            Self::Concurrent => on_both(Workload::Concurrent, 1000),
            Self::Cold => vec![(Workload::Cold, StoreKind::None, 1)],
            Self::History => [Workload::Latest, Workload::History, Workload::Listing]
                .map(|read| (read, Sqlite, 1000))
                .into(),
            Self::Floor => vec![(Workload::Floor, Sqlite, 1000)],
        }
    }
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    if let Some(case) = arguments.case {
        println!("{}", serde_json::to_string(&run(serde_json::from_str(&case)?)?)?);
        return Ok(());
    }
    let groups =
        if arguments.groups.is_empty() { Group::value_variants() } else { &arguments.groups };
    for (name, store, size) in groups.iter().flat_map(|group| group.cases()) {
        let folder = tempfile::tempdir()?;
        let n = if name == Workload::Cold {
            1
        } else {
            (size as f64 * arguments.scale).round().max(1.0) as usize
        };
        let case = Case { name, store, n, db: folder.path().join("bench.db") };
        if matches!(name, Workload::Latest | Workload::History | Workload::Listing) {
            in_fresh_process(&Case { name: Workload::Chat, ..case.clone() })?;
        }
        let began = std::time::Instant::now();
        let mut measured = in_fresh_process(&case)?;
        if name == Workload::Cold {
            measured.set_wall(began.elapsed(), 1);
        }
        println!("{}", line(&case, measured)?);
    }
    Ok(())
}

#[tokio::main]
async fn run(case: Case) -> Result<Measured> {
    match case.name {
        Workload::Loop => steps::count_up(&case, String::new()).await,
        Workload::Paper => steps::count_up(&case, payload::text(0, 200 * 1024 * case.n / 50)).await,
        Workload::Floor => steps::floor(&case),
        Workload::Chat => chat::chat(&case).await,
        Workload::Latest => chat::latest(&case).await,
        Workload::History => chat::history(&case).await,
        Workload::Listing => chat::listing(&case).await,
        Workload::Fanout => threads::fanout(case.open_store()?, case.n).await,
        Workload::Pause => threads::pause(case.open_store()?, case.n).await,
        Workload::Concurrent => threads::concurrent(case.open_store()?, case.n).await,
        Workload::Cold => threads::cold(case.open_store()?).await,
    }
}

fn in_fresh_process(case: &Case) -> Result<Measured> {
    let mut command = Command::new(std::env::current_exe()?);
    let output = command
        .args(["--case", &serde_json::to_string(case)?])
        .stderr(Stdio::inherit())
        .output()?;
    ensure!(output.status.success(), "the case {case:?} failed");
    Ok(serde_json::from_slice(&output.stdout)?)
}

#[derive(serde::Serialize)]
struct Line {
    name: Workload,
    store: StoreKind,
    n: usize,
    #[serde(flatten)]
    measured: Measured,
    #[serde(skip_serializing_if = "Option::is_none")]
    journal_mode: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    synchronous: Option<&'static str>,
    db_bytes: Option<u64>,
}

fn line(case: &Case, measured: Measured) -> Result<String> {
    let on_disk =
        (case.store == StoreKind::Sqlite).then(|| closed_database(&case.db)).transpose()?;
    let (journal_mode, db_bytes) = on_disk.unzip();
    // The file does not remember this one. The store has no other setting.
    let synchronous = db_bytes.map(|_| "FULL");
    let Case { name, store, n, .. } = *case;
    Ok(serde_json::to_string(&Line {
        name,
        store,
        n,
        measured,
        journal_mode,
        synchronous,
        db_bytes,
    })?)
}

fn closed_database(path: &Path) -> Result<(String, u64)> {
    let db = rusqlite::Connection::open(path)?;
    db.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?;
    Ok((db.query_row("PRAGMA journal_mode", [], |row| row.get(0))?, path.metadata()?.len()))
}
