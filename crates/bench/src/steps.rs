//! The cost of one small step, and the least that a durable one can cost.

use pk_bench::{Measured, Stopwatch};
use pk_runtime::prelude::*;

use crate::case::Case;

#[derive(State, Clone, Debug, Default, PartialEq)]
struct Count {
    count: usize,
    paper: String,
    drug: String,
}

#[derive(Route)]
pub enum Next {
    Again,
    Stop,
}

impl Next {
    pub fn until(done: usize, wanted: usize) -> Self {
        if done < wanted { Self::Again } else { Self::Stop }
    }
}

async fn step(ctx: Ctx<usize>, state: Arc<Count>) -> Result<(CountUpdate, Next)> {
    let count = state.count + 1;
    Ok((Count::update().count(count), Next::until(count, *ctx.deps())))
}

/// One node adds one to a counter `n` times, beside a paper that never changes.
pub async fn count_up(case: &Case, paper: String) -> Result<Measured> {
    let mut g = Graph::builder("count", case.n);
    let step = g.node("step", step);
    g.edge(START, step);
    g.route(step, |next| match next {
        Next::Again => step.to(),
        Next::Stop => END,
    });
    g.settings(step).max_visits(case.n.try_into()?);
    let graph = g.build(case.open_store()?)?;
    let input = Count { count: 0, paper, drug: "warfarin".into() };
    let expected = Count { count: case.n, ..input.clone() };

    let stopwatch = Stopwatch::start();
    let done = graph.invoke(input).await?;
    let measured = stopwatch.stop(case.n);

    assert!(done.state == expected && graph.load(done.thread).await?.state == expected);
    assert!(graph.history(done.thread, |at| at.state.count).await?.into_iter().eq(0..=case.n));
    Ok(measured)
}

/// No runtime: `n` commits of one row each.
pub fn floor(case: &Case) -> Result<Measured> {
    let db = rusqlite::Connection::open(&case.db)?;
    db.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE t (v)")?;
    let mut insert = db.prepare("INSERT INTO t VALUES (?)")?;

    let stopwatch = Stopwatch::start();
    for _ in 0..case.n {
        insert.execute([[0u8; 100]])?;
    }
    let measured = stopwatch.stop(case.n);

    assert_eq!(
        db.query_row("SELECT count(*) FROM t", [], |row| row.get::<_, u32>(0))? as usize,
        case.n
    );
    Ok(measured)
}
