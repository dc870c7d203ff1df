//! Many tasks, many threads, and a whole process.

use std::time::Duration;

use pk_runtime::AskId;
use pk_runtime::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{Measured, Stopwatch};

/// The state of every workload here.
#[derive(State, Clone, Default, Serialize)]
pub struct Tally {
    /// An answer, or how many nodes have run.
    pub count: usize,
    #[state(append)]
    results: Vec<usize>,
}

impl std::fmt::Display for Tally {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.count.fmt(f)
    }
}

#[derive(Serialize, Deserialize)]
struct Approve(String);

impl Question for Approve {
    const KIND: &'static str = "approve";
    type Answer = usize;
}

/// Runs `n` tasks in one round, and gathers their results in a list.
pub async fn fanout(store: SharedStore, n: usize) -> Result<Measured> {
    let mut g = Graph::builder("fanout", ());
    let items = move |_: &Tally| (0..n).map(|item| (item, item));
    let work =
        g.fan_out("work", items, |_, item| async move { Ok(Tally::update().results([item])) });
    g.edge(START, work);
    g.edge(work, END);
    g.settings(work).concurrency(n);
    let graph = g.build(store)?;

    let stopwatch = Stopwatch::start();
    let done = graph.invoke(Tally::default()).await?;
    let measured = stopwatch.stop(n);

    assert!(done.state.results.into_iter().eq(0..n));
    Ok(measured)
}

/// One node, which asks for a number.
pub fn gate(store: SharedStore) -> Result<Graph<Tally>> {
    let mut g = Graph::builder("pause", ());
    g.question::<Approve>();
    let gate = g.node("gate", |ctx, _| async move {
        Ok(Tally::update().count(ctx.ask("gate", &Approve("approve?".into())).await?.answer))
    });
    g.edge(START, gate);
    g.edge(gate, END);
    Ok(g.build(store)?)
}

/// Runs `n` threads of [`gate`] to their questions, one after another.
pub async fn ask_in_turn(graph: &Graph<Tally>, n: usize) -> Result<Vec<AskId>> {
    let mut asks = Vec::new();
    for _ in 0..n {
        asks.push(graph.invoke(Tally::default()).await?.questions[0].id);
    }
    Ok(asks)
}

/// Answers a question of [`gate`], and checks that its thread ends with that number.
pub async fn answer(graph: &Graph<Tally>, ask: AskId, number: usize) -> Result<()> {
    let done = graph.answer(ask, number, Actor::unverified("reviewer")).await?;
    assert_eq!((done.status, done.state.count), (Status::Done, number));
    Ok(())
}

/// Runs `n` threads to a question, one after another, then answers each. An operation is both halves.
pub async fn pause(store: SharedStore, n: usize) -> Result<Measured> {
    let (graph, stopwatch) = (gate(store)?, Stopwatch::start());
    for (number, ask) in ask_in_turn(&graph, n).await?.into_iter().enumerate() {
        answer(&graph, ask, number).await?;
    }
    Ok(stopwatch.stop(n))
}

/// Two nodes in a row, each of which waits and then counts.
pub fn two_nodes(store: SharedStore, wait: Duration) -> Result<Graph<Tally>> {
    let count = |ctx: Ctx<Duration>, tally: Arc<Tally>| async move {
        if !ctx.deps().is_zero() {
            tokio::time::sleep(*ctx.deps()).await;
        }
        Ok(Tally::update().count(tally.count + 1))
    };
    let mut g = Graph::builder("two", wait);
    let (a, b) = (g.node("a", count), g.node("b", count));
    g.edge(START, a);
    g.edge(a, b);
    g.edge(b, END);
    Ok(g.build(store)?)
}

/// Runs `n` threads at once, each as far as it goes.
pub async fn run_at_once(graph: &Graph<Tally>, n: usize) -> Result<Vec<Outcome<Tally>>> {
    let runs = (0..n).map(|_| tokio::spawn(graph.invoke(Tally::default()).into_future()));
    Ok(futures::future::try_join_all(runs).await?.into_iter().collect::<Result<_, _>>()?)
}

/// Runs `n` threads at once, each two nodes that sleep 50 ms. The ideal is 0.1 s.
pub async fn concurrent(store: SharedStore, n: usize) -> Result<Measured> {
    let (graph, stopwatch) = (two_nodes(store, Duration::from_millis(50))?, Stopwatch::start());
    assert!(run_at_once(&graph, n).await?.iter().all(|done| done.state.count == 2));
    Ok(stopwatch.stop(n))
}

/// Builds and runs two nodes. The parent process times this one from its start to its exit.
pub async fn cold(store: SharedStore) -> Result<Measured> {
    let stopwatch = Stopwatch::since_process_start();
    assert_eq!(two_nodes(store, Duration::ZERO)?.invoke(Tally::default()).await?.state.count, 2);
    Ok(stopwatch.stop(1))
}
