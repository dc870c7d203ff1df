//! Many tasks, many threads, and a whole process.

use std::time::Duration;

use pk_runtime::prelude::*;
use serde::{Deserialize, Serialize};

use crate::case::{Case, Measured, Stopwatch};

#[derive(State, Clone, Default)]
struct Tally {
    count: usize,
    #[state(append)]
    results: Vec<usize>,
}

#[derive(Serialize, Deserialize)]
struct Approve(String);

impl Question for Approve {
    const KIND: &'static str = "approve";
    type Answer = usize;
}

/// Runs `n` tasks in one round, and gathers their results in a list.
pub async fn fanout(case: &Case) -> Result<Measured> {
    let n = case.n;
    let mut g = Graph::builder("fanout", ());
    let items = move |_: &Tally| (0..n).map(|item| (item, item));
    let work =
        g.fan_out("work", items, |_, item| async move { Ok(Tally::update().results([item])) });
    g.edge(START, work);
    g.edge(work, END);
    g.settings(work).concurrency(n);
    let graph = g.build(case.open_store()?)?;

    let stopwatch = Stopwatch::start();
    let done = graph.invoke(Tally::default()).await?;
    let measured = stopwatch.stop(n);

    assert!(done.state.results.into_iter().eq(0..n));
    Ok(measured)
}

/// Runs `n` threads to a question, one after another, then answers each. An operation is both halves.
pub async fn pause(case: &Case) -> Result<Measured> {
    let mut g = Graph::builder("pause", ());
    g.question::<Approve>();
    let gate = g.node("gate", |ctx, _| async move {
        Ok(Tally::update().count(ctx.ask("gate", &Approve("approve?".into())).await?.answer))
    });
    g.edge(START, gate);
    g.edge(gate, END);
    let graph = g.build(case.open_store()?)?;

    let stopwatch = Stopwatch::start();
    let mut asks = Vec::new();
    for _ in 0..case.n {
        asks.push(graph.invoke(Tally::default()).await?.questions[0].id);
    }
    for (answer, ask) in asks.into_iter().enumerate() {
        let done = graph.answer(ask, answer, Actor::unverified("reviewer")).await?;
        assert_eq!((done.status, done.state.count), (Status::Done, answer));
    }
    Ok(stopwatch.stop(case.n))
}

/// Two nodes in a row, each of which waits and then counts.
fn two_nodes(case: &Case, wait: Duration) -> Result<Graph<Tally>> {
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
    Ok(g.build(case.open_store()?)?)
}

/// Runs `n` threads at once, each two nodes that sleep 50 ms. The ideal is 0.1 s.
pub async fn concurrent(case: &Case) -> Result<Measured> {
    let graph = two_nodes(case, Duration::from_millis(50))?;
    let stopwatch = Stopwatch::start();
    let runs = (0..case.n).map(|_| tokio::spawn(graph.invoke(Tally::default()).into_future()));
    let outcomes = futures::future::try_join_all(runs).await?;
    let measured = stopwatch.stop(case.n);
    for outcome in outcomes {
        assert_eq!(outcome?.state.count, 2);
    }
    Ok(measured)
}

/// Builds and runs two nodes. The parent process times this one from its start to its exit.
pub async fn cold(case: &Case) -> Result<Measured> {
    let stopwatch = Stopwatch::since_process_start();
    assert_eq!(two_nodes(case, Duration::ZERO)?.invoke(Tally::default()).await?.state.count, 2);
    Ok(stopwatch.stop(1))
}
