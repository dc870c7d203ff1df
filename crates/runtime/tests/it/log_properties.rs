//! Whatever nodes write, the live state, the replayed state and the untyped state agree.

use std::collections::BTreeMap;

use pk_runtime::log::Log;
use pk_runtime::prelude::*;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde::Serialize;

#[derive(State, Clone, Debug, Default, PartialEq, Serialize)]
struct Sheet {
    done: usize,
    r#type: Option<String>,
    #[state(append)]
    numbers: Vec<f64>,
    #[state(merge)]
    cells: BTreeMap<String, i64>,
    #[state(reduce = highest)]
    peak: i64,
}

fn highest(current: &i64, offered: i64) -> i64 {
    offered.max(*current)
}

#[derive(Clone, Debug)]
enum Write {
    Type(Option<String>),
    Number(f64),
    Cell(String, i64),
    Peak(i64),
    Pause,
}

#[derive(Route)]
enum Next {
    More,
    Stop,
}

fn write() -> impl Strategy<Value = Write> {
    let text = || prop::collection::vec(any::<char>(), 0..6).prop_map(String::from_iter);
    prop_oneof![
        prop::option::of(text()).prop_map(Write::Type),
        (prop::num::f64::NORMAL | prop::num::f64::SUBNORMAL).prop_map(Write::Number),
        (text(), any::<i64>()).prop_map(|(key, value)| Write::Cell(key, value)),
        any::<i64>().prop_map(Write::Peak),
        Just(Write::Pause),
    ]
}

async fn next_write(ctx: Ctx<Vec<Write>>, sheet: Arc<Sheet>) -> Result<(SheetUpdate, Next)> {
    let update = Sheet::update().done(sheet.done + 1);
    let update = match ctx.deps()[sheet.done].clone() {
        Write::Type(text) => update.r#type(text),
        Write::Number(number) => update.numbers([number]),
        Write::Cell(key, value) => update.cells(key, value),
        Write::Peak(value) => update.peak(value),
        Write::Pause => ctx.ask("pause", &Confirm::new("Go on?")).await.map(|_| update)?,
    };
    Ok((update, if sheet.done + 1 < ctx.deps().len() { Next::More } else { Next::Stop }))
}

fn expected_states(writes: &[Write]) -> Vec<Sheet> {
    let mut sheet = Sheet::default();
    let mut states = vec![sheet.clone()];
    for write in writes.iter().cloned() {
        match write {
            Write::Type(text) => sheet.r#type = text,
            Write::Number(number) => sheet.numbers.push(number),
            Write::Cell(key, value) => drop(sheet.cells.insert(key, value)),
            Write::Peak(value) => sheet.peak = sheet.peak.max(value),
            Write::Pause => {}
        }
        sheet.done += 1;
        states.push(sheet.clone());
    }
    states
}

#[tokio::main(flavor = "current_thread")]
async fn check(writes: Vec<Write>) -> Result<()> {
    let expected = expected_states(&writes);
    let mut g = Graph::builder("sheet", writes);
    let node = g.node("write", next_write);
    g.edge(START, node);
    g.route(node, |next| if matches!(next, Next::More) { node.to() } else { END });
    let graph = g.build(MemoryStore::shared())?;

    let mut outcome = graph.invoke(Sheet::default()).await?;
    while let Some(question) = outcome.questions.first() {
        outcome = graph.answer(question.id, true, Actor::unverified("reviewer")).await?;
    }
    assert_eq!(Some(&outcome.state), expected.last());
    assert_eq!(graph.history(outcome.thread, |at| at.state.clone()).await?, expected);
    let untyped = Log::load(&**graph.store(), outcome.thread).await?.state_json()?;
    assert_eq!(serde_json::Value::from(untyped), serde_json::to_value(&outcome.state)?);
    Ok(())
}

proptest! {
    #![proptest_config(Config { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_log_rebuilds_every_state(writes in prop::collection::vec(write(), 1..24)) {
        check(writes).unwrap();
    }
}
