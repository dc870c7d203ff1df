//! The state, graphs and counters that the tests share.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::sync::atomic::{AtomicUsize, Ordering};

pub use crate::prelude::*;
use crate::store::ThreadFilter;
use crate::{AskId, Error, GraphBuilder, ThreadId};

#[derive(State, Clone, Debug, Default, PartialEq)]
pub struct Trial {
    pub dose: f64,
    #[state(append)]
    pub notes: Vec<String>,
    #[state(merge)]
    pub by_arm: BTreeMap<String, f64>,
    #[state(reduce = lowest)]
    pub best: Option<f64>,
}

fn lowest(current: &Option<f64>, offered: Option<f64>) -> Option<f64> {
    current.iter().copied().chain(offered).reduce(f64::min)
}

pub fn note(text: impl ToString) -> TrialUpdate {
    Trial::update().notes([text.to_string()])
}

pub fn dose(dose: f64) -> Trial {
    Trial { dose, ..Trial::default() }
}

/// Counts how often something really ran.
#[derive(Clone, Default)]
pub struct Counter(Arc<AtomicUsize>);

impl Counter {
    /// Adds one, and gives the new count.
    pub fn hit(&self) -> usize {
        self.0.fetch_add(1, Ordering::SeqCst) + 1
    }

    pub fn count(&self) -> usize {
        self.0.load(Ordering::SeqCst)
    }
}

pub type Builder = GraphBuilder<Trial, Counter>;

/// START → `work` → END, still open to changes.
pub fn around<Fut: Future<Output = Result<TrialUpdate>> + Send + 'static>(
    counter: &Counter,
    work: impl Fn(Ctx<Counter>, Arc<Trial>) -> Fut + Send + Sync + 'static,
) -> (Builder, crate::Node) {
    let mut g = Graph::builder("trial", counter.clone());
    let work = g.node("work", work);
    g.edge(START, work);
    g.edge(work, END);
    (g, work)
}

/// START → `work` → END, with the counter that `work` gets as its dependency.
pub fn one_node<Fut: Future<Output = Result<TrialUpdate>> + Send + 'static>(
    store: &SharedStore,
    work: impl Fn(Ctx<Counter>, Arc<Trial>) -> Fut + Send + Sync + 'static,
) -> (Graph<Trial>, Counter) {
    let counter = Counter::default();
    (
        around(&counter, work).0.build(store.clone()).expect("a straight line is a valid graph"),
        counter,
    )
}

/// Asks whether to give the state's dose, and counts a yes.
pub async fn gate(ctx: Ctx<Counter>, trial: Arc<Trial>) -> Result<TrialUpdate> {
    let reply = ctx.ask("dose", &Confirm::new(format!("Give {} mg?", trial.dose))).await?;
    if reply.answer {
        ctx.deps().hit();
    }
    Ok(note(format!("{} mg: {}", trial.dose, reply.answer)))
}

pub fn reviewer() -> Actor {
    Actor::unverified("reviewer")
}

pub fn only_question<S>(outcome: &Outcome<S>) -> AskId {
    assert_eq!((outcome.status, outcome.questions.len()), (Status::Waiting, 1));
    outcome.questions[0].id
}

/// Asserts that a run failed with these words in its message, and gives its thread.
#[track_caller]
pub fn failed_with<T: Debug>(result: Result<T, Error>, words: &str) -> ThreadId {
    match result {
        Err(Error::Failed { thread, message, .. }) if message.contains(words) => thread,
        other => panic!("expected a failure that says {words:?}, got {other:?}"),
    }
}

#[track_caller]
pub fn refused_with<T: Debug>(result: Result<T, Error>, words: &str) {
    let refused =
        |error: &Error| !matches!(error, Error::Failed { .. }) && error.to_string().contains(words);
    assert!(
        result.as_ref().is_err_and(refused),
        "expected a refusal that says {words:?}, got {result:?}"
    );
}

/// Waits for the store's first thread to appear.
pub async fn first_thread(store: &SharedStore) -> Result<ThreadId> {
    loop {
        if let Some(thread) = store.threads(ThreadFilter::default()).await?.pop() {
            return Ok(thread.id);
        }
        nap(1).await;
    }
}

pub async fn nap(milliseconds: u64) {
    tokio::time::sleep(std::time::Duration::from_millis(milliseconds)).await;
}
