//! A round with several tasks, run on all cores.

use std::collections::BTreeSet;
use std::sync::Arc;

use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use tracing::Instrument;

use super::Stop;
use super::rounds::Frame;
use super::task::{self, catch_panic};
use crate::State;
use crate::graph::{Body, Job};
use crate::log::{Event, NodeUpdate};

/// Runs every task of the round that has not returned yet, and gives all updates in key order.
///
/// A task that fails or pauses does not stop the others: what they return is kept for the resume.
pub(super) async fn run<S: State>(frame: &Frame<'_, S>) -> Result<Vec<NodeUpdate>, Stop> {
    let mut results = Vec::new();
    let mut running = JoinSet::new();
    for node in &frame.position.next {
        let index = frame.index_of(node)?;
        let settings = frame.plan.settings[index];
        let permits = Arc::new(Semaphore::new(settings.concurrency.min(Semaphore::MAX_PERMITS)));
        for (item, job) in jobs(node, &frame.plan.bodies[index], &frame.state)? {
            let (slot, id) = (results.len(), frame.task_id(node, item));
            let path = id.path();
            let returned = frame.journal.recall(&path, |task| task.returned.clone());
            if returned.is_none() {
                let (journal, permits) = (frame.journal.clone(), permits.clone());
                let task = async move {
                    let _permit = permits.acquire().await;
                    let result = task::run(&journal, id, &settings, job).await;
                    if let Ok(update) = &result {
                        journal.defer(Event::Returned {
                            task: path,
                            update: Box::new(update.clone()),
                        });
                    }
                    (slot, result)
                };
                running.spawn(task.in_current_span());
            }
            results.push(returned.ok_or(Stop::Paused));
        }
    }
    loop {
        // Whatever has finished by now shares one commit.
        let joined = match running.try_join_next() {
            Some(joined) => joined,
            None if running.is_empty() => break,
            None => {
                frame.journal.flush();
                let Some(joined) = running.join_next().await else { break };
                joined
            }
        };
        let (slot, result) = joined.map_err(|error| Stop::because(error.to_string()))?;
        results[slot] = result;
    }
    // A failure needs attention even while another task waits for a person.
    match results.iter().position(|result| matches!(result, Err(Stop::Failed(..) | Stop::Store(_))))
    {
        Some(failed) => results.swap_remove(failed).map(|update| vec![update]),
        None => results.into_iter().collect(),
    }
}

type KeyedJob = (Option<Box<str>>, Job);

fn jobs<S: State>(node: &str, body: &Body<S>, state: &Arc<S>) -> Result<Vec<KeyedJob>, Stop> {
    match body {
        Body::Single(start) => {
            let (start, state) = (start.clone(), state.clone());
            Ok(vec![(None, Box::new(move |task| start(task, state.clone())))])
        }
        Body::FanOut(list) => {
            let jobs = catch_panic(|| list(state)).map_err(|panic| {
                Stop::because(format!("listing the items of `{node}`: {panic}"))
            })?;
            let mut keys = BTreeSet::new();
            if let Some((key, _)) = jobs.iter().find(|(key, _)| !keys.insert(key)) {
                return Err(Stop::because(format!("two items of `{node}` have the key `{key}`")));
            }
            Ok(jobs.into_iter().map(|(key, job)| (Some(key.into()), job)).collect())
        }
    }
}
