//! Times the Postgres store and its workers. `bench/postgres.py` runs it, and prints the tables.
//!
//! `postgres-bench WORKLOAD N` uses the empty database at `BENCH_URL`, asserts its result, and
//! prints its figures as one line of JSON.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use futures::FutureExt;
use futures::future::try_join_all;
use pk_postgres::{PostgresStore, Worker};
use pk_runtime::AskId;
use pk_runtime::prelude::*;
use pk_runtime::store::{AskFilter, ThreadFilter, find_ask};
use serde_json::{Value, json};
use sqlx::{Connection, Executor, PgConnection};

/// What a call to a model takes, in the workload `workers`.
const MODEL_TIME: Duration = Duration::from_millis(250);
/// The default of `pk-agent worker`.
const CONCURRENCY: usize = 8;

#[derive(State, Clone, Default, serde::Serialize)]
struct Tally {
    count: usize,
}

impl std::fmt::Display for Tally {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.count.fmt(f)
    }
}

#[tokio::main]
async fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [workload, n] = arguments.as_slice() else { bail!("usage: postgres-bench WORKLOAD N") };
    let (url, n) = (std::env::var("BENCH_URL").context("BENCH_URL")?, n.parse()?);
    let store = PostgresStore::open(&url).await?;
    let figures = match workload.as_str() {
        "pause" => pause(store, n).await?,
        "concurrent" => concurrent(store, n).await?,
        "workers" => workers(store, n).await?,
        "waiting" => waiting(store, &url, n).await?,
        "one-worker" => return one_worker(store).await,
        _ => bail!("the workloads are pause, concurrent, workers and waiting"),
    };
    println!("{figures}");
    Ok(())
}

fn per_operation(began: Instant, operations: usize) -> f64 {
    began.elapsed().as_secs_f64() * 1e6 / operations as f64
}

fn gate(store: PostgresStore) -> Result<Graph<Tally>> {
    let mut g = Graph::builder("pause", ());
    let gate = g.node("gate", |ctx, _| async move {
        let reply = ctx.ask("gate", &Confirm::new("approve?")).await?;
        Ok(Tally::update().count(usize::from(reply.answer)))
    });
    g.edge(START, gate);
    g.edge(gate, END);
    Ok(g.build(store.shared())?)
}

async fn ask_in_turn(graph: &Graph<Tally>, n: usize) -> Result<Vec<AskId>> {
    let mut asks = Vec::new();
    for _ in 0..n {
        asks.push(graph.invoke(Tally::default()).await?.questions[0].id);
    }
    Ok(asks)
}

async fn answer_in_turn(graph: &Graph<Tally>, asks: Vec<AskId>) -> Result<()> {
    for ask in asks {
        let done = graph.answer(ask, true, Actor::unverified("reviewer")).await?;
        assert_eq!((done.status, done.state.count), (Status::Done, 1));
    }
    Ok(())
}

/// Runs `n` threads to a question, one after another, then answers each. An operation is both halves.
async fn pause(store: PostgresStore, n: usize) -> Result<Value> {
    let (graph, began) = (gate(store)?, Instant::now());
    answer_in_turn(&graph, ask_in_turn(&graph, n).await?).await?;
    Ok(json!({ "per_op_us": per_operation(began, n) }))
}

/// Two nodes in a row, each of which waits and then counts.
fn two_nodes(store: PostgresStore, wait: Duration) -> Result<Graph<Tally>> {
    let count = |ctx: Ctx<Duration>, tally: Arc<Tally>| async move {
        tokio::time::sleep(*ctx.deps()).await;
        Ok(Tally::update().count(tally.count + 1))
    };
    let mut g = Graph::builder("two", wait);
    let (a, b) = (g.node("a", count), g.node("b", count));
    g.edge(START, a);
    g.edge(a, b);
    g.edge(b, END);
    Ok(g.build(store.shared())?)
}

async fn start_at_once(graph: &Graph<Tally>, n: usize) -> Result<Vec<Outcome<Tally>>> {
    let runs = (0..n).map(|_| tokio::spawn(graph.invoke(Tally::default()).into_future()));
    Ok(try_join_all(runs).await?.into_iter().collect::<Result<_, _>>()?)
}

/// Runs `n` threads at once, each two nodes that sleep 50 ms.
async fn concurrent(store: PostgresStore, n: usize) -> Result<Value> {
    let (graph, began) = (two_nodes(store, Duration::from_millis(50))?, Instant::now());
    assert!(start_at_once(&graph, n).await?.iter().all(|done| done.state.count == 2));
    Ok(json!({ "per_op_us": per_operation(began, n) }))
}

/// `n` worker processes work off a queue of threads that each wait twice for a model.
async fn workers(store: PostgresStore, n: usize) -> Result<Value> {
    let workers = (0..n).map(|_| spawn_worker()).collect::<Result<Vec<_>>>()?;
    let graph = two_nodes(store.leaving_work_to_workers(true), MODEL_TIME)?;
    let (threads, began) = (20 * CONCURRENCY * n, Instant::now());
    let started = start_at_once(&graph, threads).await?;
    // In this order, no thread can slip between the two lists.
    for status in [Status::Queued, Status::Running] {
        let any = ThreadFilter { status: Some(status), limit: Some(1), ..ThreadFilter::default() };
        while !graph.store().threads(any.clone()).await?.is_empty() {
            anyhow::ensure!(began.elapsed().as_secs() < 300, "the workers are stuck");
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    }
    let per_op_us = per_operation(began, threads);
    for mut worker in workers {
        drop(worker.stdin.take());
        assert!(worker.wait()?.success());
    }
    for outcome in started {
        assert_eq!(graph.load(outcome.thread).await?.state.count, 2);
    }
    Ok(json!({ "per_op_us": per_op_us }))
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
    let worker = Worker {
        workflows: vec![Arc::new(two_nodes(store.clone(), MODEL_TIME)?)],
        store,
        concurrency: CONCURRENCY,
        retries: 1,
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
    let graph = gate(store)?;
    ask_in_turn(&graph, 1).await?;
    // The others are that thread's rows under new ids. Their chains do not verify, and nothing reads them.
    let multiply = format!(
        "CREATE TEMPORARY TABLE ids AS
         SELECT left(md5('t' || i), 16) COLLATE \"C\" AS thread, left(md5('a' || i), 16) AS ask
         FROM generate_series(2, {n}) AS i;
         INSERT INTO pk_agent.threads (id, workflow, title, is_key_unique, starters, status,
                                       events, digest, updated, lease_until, revision)
         SELECT thread, workflow, title, false, starters, status, events, digest, updated, 0, 0
         FROM ids, pk_agent.threads;
         INSERT INTO pk_agent.events
         SELECT ids.thread, number, at, digest, body FROM ids, pk_agent.events;
         INSERT INTO pk_agent.asks (id, thread, kind, doubts, asked)
         SELECT ask, ids.thread, kind, doubts, asked FROM ids, pk_agent.asks"
    );
    let mut db = PgConnection::connect(url).await?;
    db.execute(sqlx::AssertSqlSafe(multiply)).await?;
    for settle in ["VACUUM ANALYZE", "CHECKPOINT"] {
        db.execute(settle).await?;
    }
    let (store, asks) = (&**graph.store(), ask_in_turn(&graph, TIMES).await?);

    let began = Instant::now();
    for _ in 0..TIMES {
        let page = AskFilter { open: true, limit: Some(50), ..AskFilter::default() };
        assert_eq!(store.asks(page).await?.len(), 50);
    }
    let (inbox_us, began) = (per_operation(began, TIMES), Instant::now());
    for ask in asks {
        answer_in_turn(&graph, vec![find_ask(store, &ask.to_string()[..12]).await?.id]).await?;
    }
    Ok(json!({ "inbox_us": inbox_us, "answer_us": per_operation(began, TIMES) }))
}
