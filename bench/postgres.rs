//! Times the Postgres store and its workers. `bench/postgres.py` runs it, and prints the tables.
//!
//! `postgres-bench WORKLOAD N` uses the empty database at `BENCH_URL`, asserts its result, and
//! prints its figures as one line of JSON.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use futures::FutureExt;
use pk_bench::threads::{self, answer, ask_in_turn, gate, run_at_once, two_nodes};
use pk_bench::{Measured, Stopwatch};
use pk_postgres::{PostgresStore, Worker};
use pk_runtime::prelude::*;
use pk_runtime::store::{AskFilter, ThreadFilter, find_ask};
use serde_json::{Value, json};
use sqlx::{Connection, Executor, PgConnection};

/// What a call to a model takes, in the workload `workers`.
const MODEL_TIME: Duration = Duration::from_millis(250);
/// The default of `pk-agent worker`.
const CONCURRENCY: usize = 8;

#[tokio::main]
async fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [workload, n] = arguments.as_slice() else { bail!("usage: postgres-bench WORKLOAD N") };
    let (url, n) = (std::env::var("BENCH_URL").context("BENCH_URL")?, n.parse()?);
    let store = PostgresStore::open(&url).await?;
    let figures = match workload.as_str() {
        "pause" => json!(threads::pause(store.shared(), n).await?),
        "concurrent" => json!(threads::concurrent(store.shared(), n).await?),
        "floor" => json!(floor(&url, n).await?),
        "workers" => json!(workers(store, n).await?),
        "waiting" => waiting(store, &url, n).await?,
        "one-worker" => return one_worker(store).await,
        _ => bail!("the workloads are pause, concurrent, floor, workers and waiting"),
    };
    println!("{figures}");
    Ok(())
}

/// The least that anything durable costs: one small row in each commit, with no engine.
async fn floor(url: &str, n: usize) -> Result<Measured> {
    let mut db = PgConnection::connect(url).await?;
    db.execute("CREATE TABLE floor (number bigint PRIMARY KEY)").await?;
    let stopwatch = Stopwatch::start();
    for number in 0..i64::try_from(n)? {
        sqlx::query("INSERT INTO floor VALUES ($1)").bind(number).execute(&mut db).await?;
    }
    Ok(stopwatch.stop(n))
}

/// `n` worker processes work off a queue of threads that each wait twice for a model.
async fn workers(store: PostgresStore, n: usize) -> Result<Measured> {
    let workers = (0..n).map(|_| spawn_worker()).collect::<Result<Vec<_>>>()?;
    let graph = two_nodes(store.leaving_work_to_workers(true).shared(), MODEL_TIME)?;
    let (threads, began, stopwatch) = (20 * CONCURRENCY * n, Instant::now(), Stopwatch::start());
    let started = run_at_once(&graph, threads).await?;
    // In this order, no thread can slip between the two lists.
    for status in [Status::Queued, Status::Running] {
        let any = ThreadFilter { status: Some(status), limit: Some(1), ..ThreadFilter::default() };
        while !graph.store().threads(any.clone()).await?.is_empty() {
            anyhow::ensure!(began.elapsed().as_secs() < 300, "the workers are stuck");
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    }
    let measured = stopwatch.stop(threads);
    for mut worker in workers {
        drop(worker.stdin.take());
        assert!(worker.wait()?.success());
    }
    for outcome in started {
        assert_eq!(graph.load(outcome.thread).await?.state.count, 2);
    }
    Ok(measured)
}

fn spawn_worker() -> Result<Child> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args(["one-worker", "1"]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut worker = command.spawn()?;
    BufReader::new(worker.stdout.as_mut().context("no output")?).read_line(&mut String::new())?;
    Ok(worker)
}

/// Works until its input is closed.
async fn one_worker(store: PostgresStore) -> Result<()> {
    let shared = store.clone().shared();
    let worker = Worker {
        workflows: vec![Arc::new(move || Ok(Arc::new(two_nodes(shared.clone(), MODEL_TIME)?)))],
        store,
        concurrency: CONCURRENCY,
        retries: 1,
        is_final: |_| false,
        on_cancel: |_| Ok(()),
        drain_time: Duration::from_secs(5),
        probes: None,
    };
    let closed = tokio::task::spawn_blocking(|| std::io::read_to_string(std::io::stdin()));
    println!("ready");
    worker.run(closed.map(drop)).await
}

/// An answer by the first digits of its question, and a page of the inbox, beside `n` waiting threads.
async fn waiting(store: PostgresStore, url: &str, n: usize) -> Result<Value> {
    const TIMES: usize = 500;
    let graph = gate(store.shared())?;
    ask_in_turn(&graph, 1).await?;
    // The others are that thread's rows under new ids. Their chains do not verify, and nothing reads them.
    let multiply = format!(
        "CREATE TEMPORARY TABLE ids AS
         SELECT left(md5('t' || i), 16) COLLATE \"C\" AS thread, left(md5('a' || i), 16) AS ask
         FROM generate_series(2, {n}) AS i;
         INSERT INTO pk_agent.threads (id, workflow, title, is_key_unique, starters, status,
                                       events, digest, updated, lease_until, written)
         SELECT thread, workflow, title, false, starters, status, events, digest, updated, 0, 0
         FROM ids, pk_agent.threads;
         INSERT INTO pk_agent.events
         SELECT ids.thread, number, at, digest, body FROM ids, pk_agent.events;
         INSERT INTO pk_agent.asks (id, thread, kind, doubts, asked, open)
         SELECT ask, ids.thread, kind, doubts, asked, open FROM ids, pk_agent.asks"
    );
    let mut db = PgConnection::connect(url).await?;
    db.execute(sqlx::AssertSqlSafe(multiply)).await?;
    for settle in ["VACUUM ANALYZE", "CHECKPOINT"] {
        db.execute(settle).await?;
    }
    let (store, asks) = (&**graph.store(), ask_in_turn(&graph, TIMES).await?);

    let stopwatch = Stopwatch::start();
    for _ in 0..TIMES {
        let page = AskFilter { open: true, limit: Some(50), ..AskFilter::default() };
        assert_eq!(store.asks(page).await?.len(), 50);
    }
    let (inbox_us, stopwatch) = (stopwatch.stop(TIMES).per_op_us, Stopwatch::start());
    for ask in asks {
        answer(&graph, find_ask(store, &ask.to_string()[..12]).await?.id, 1).await?;
    }
    Ok(json!({ "inbox_us": inbox_us, "answer_us": stopwatch.stop(TIMES).per_op_us }))
}
