//! The main loop: run a round, merge its updates, store a checkpoint.

use std::sync::Arc;

use tokio::sync::mpsc::Sender;

use super::task::{self, TaskId};
use super::{Journal, Stop, Task, merge, parallel};
use crate::graph::{Body, Plan};
use crate::log::position::Position;
use crate::log::{Checkpoint, Event, NodeUpdate};
use crate::{Breakpoint, Change, Json, Name, Question, RunEvent, State};

/// A graph at work in a thread: the thread's own, or a subgraph.
pub(super) struct Frame<'a, S> {
    pub plan: &'a Plan<S>,
    pub journal: &'a Arc<Journal>,
    /// The path of the task that runs this subgraph.
    pub scope: Option<Arc<str>>,
    pub state: Arc<S>,
    pub position: Position,
    /// Whoever streams the states.
    pub listener: Option<&'a Sender<Arc<S>>>,
}

impl<'a, S: State> Frame<'a, S> {
    pub fn new(plan: &'a Plan<S>, journal: &'a Arc<Journal>) -> Self {
        let (state, position) = (Arc::default(), Position::default());
        Self { plan, journal, scope: None, state, position, listener: None }
    }

    /// Applies input from outside, and goes to the nodes after `START`, or else to `place`.
    pub fn take_input(&mut self, input: Vec<Change>, place: Option<Position>) -> Result<(), Stop> {
        let mut checkpoint = self.merge(vec![NodeUpdate::input(input)])?;
        match place {
            Some(Position { previous, next, arrived, rejected, .. }) => {
                self.position.next = previous;
                checkpoint = Checkpoint { next, arrived, rejected, ..checkpoint };
            }
            None => self.plan.wiring.follow(&[], &mut checkpoint),
        }
        self.position.advance(&checkpoint);
        self.journal.defer(Event::Checkpoint(checkpoint));
        Ok(())
    }

    /// Runs rounds until no node is left.
    pub async fn run(&mut self) -> Result<(), Stop> {
        let mut visits = vec![0; self.plan.bodies.len()];
        let has_breakpoints = self.plan.settings.iter().any(|s| s.pause_before || s.pause_after);
        loop {
            if let Some(listener) = self.listener {
                let _ = listener.send(self.state.clone()).await;
            }
            if has_breakpoints {
                self.stop_at_breakpoints()?;
            }
            if self.position.next.is_empty() {
                return self.require_answers();
            }
            self.count_visits(&mut visits)?;
            let updates = self.run_tasks().await?;
            self.require_answers()?;
            self.end_round(updates).await?;
        }
    }

    async fn run_tasks(&self) -> Result<Vec<NodeUpdate>, Stop> {
        if let [node] = self.position.next.as_slice()
            && let index = self.index_of(node)?
            && let Body::Single(start) = &self.plan.bodies[index]
        {
            // A lone task needs no spawning, and the checkpoint records what it returns.
            let (id, settings) = (self.task_id(node, None), &self.plan.settings[index]);
            let start = |task| start(task, self.state.clone());
            return Ok(vec![task::run(self.journal, id, settings, start).await?]);
        }
        Box::pin(parallel::run(self)).await
    }

    async fn end_round(&mut self, updates: Vec<NodeUpdate>) -> Result<(), Stop> {
        let mut checkpoint = self.merge(updates)?;
        checkpoint.arrived.clone_from(&self.position.arrived);
        self.plan.wiring.follow(&self.position.next, &mut checkpoint);
        let is_last = checkpoint.next.is_empty();
        if is_last && let Some((branch, join)) = checkpoint.arrived.first() {
            return Err(Stop::because(format!(
                "`{branch}` waits at the join `{join}` for a branch that has gone another way"
            )));
        }
        self.position.advance(&checkpoint);

        let to_tell = self.journal.listener.as_ref().map(|_| checkpoint.updates.clone());
        if is_last && to_tell.is_none() && self.listener.is_none() {
            // Nothing depends on it before the commit that ends the thread or the parent's round.
            self.journal.defer(Event::Checkpoint(checkpoint));
            return Ok(());
        }
        self.journal.record(Event::Checkpoint(checkpoint)).await?;
        for update in to_tell.into_iter().flatten() {
            let scope = self.scope.as_deref().map(str::to_owned);
            self.journal.tell(|| RunEvent::Updated { scope, update }).await;
        }
        Ok(())
    }

    fn merge(&mut self, mut updates: Vec<NodeUpdate>) -> Result<Checkpoint, Stop> {
        // The tasks have let go of the state by now, so this changes it in place.
        merge::apply(Arc::make_mut(&mut self.state), &mut updates)?;
        Ok(Checkpoint {
            scope: self.scope.as_deref().map(Box::from),
            updates,
            ..Checkpoint::default()
        })
    }

    /// A question stays open until it is answered, even if changed code no longer waits for it.
    fn require_answers(&self) -> Result<(), Stop> {
        if self.scope.is_none() && self.journal.memo(|memo| memo.has_open_questions()) {
            return Err(Stop::Paused);
        }
        Ok(())
    }

    fn stop_at_breakpoints(&self) -> Result<(), Stop> {
        let settings = |node: &Name| self.plan.wiring.index_of(node).map(|i| self.plan.settings[i]);
        let Position { previous, next, .. } = &self.position;
        let after = previous.iter().filter(|node| settings(node).is_some_and(|s| s.pause_after));
        let before = next.iter().filter(|node| settings(node).is_some_and(|s| s.pause_before));
        for (side, node) in
            after.map(|node| ("after", node)).chain(before.map(|node| ("before", node)))
        {
            let shown = Json::encode(&Breakpoint { prompt: format!("Paused {side} `{node}`.") })?;
            let (task, name) = (self.task_id(node, None).path(), format!("breakpoint {side}"));
            self.journal.ask(&task, &name, Breakpoint::KIND, shown, 0)?.ok_or(Stop::Paused)?;
        }
        Ok(())
    }

    fn count_visits(&self, visits: &mut [u32]) -> Result<(), Stop> {
        for node in &self.position.next {
            let index = self.index_of(node)?;
            let limit = self.plan.settings[index].max_visits;
            if visits[index] == limit {
                return Err(Stop::because(format!(
                    "`{node}` has reached its limit of {limit} visits: the graph may be going in \
                     circles. Resuming allows as many again, and `max_visits` changes the limit"
                )));
            }
            visits[index] += 1;
        }
        Ok(())
    }

    pub fn index_of(&self, node: &str) -> Result<usize, Stop> {
        let missing = || Stop::because(format!("the graph has no node `{node}`"));
        self.plan.wiring.index_of(node).ok_or_else(missing)
    }

    pub fn task_id(&self, node: &Name, item: Option<Box<str>>) -> TaskId {
        TaskId {
            scope: self.scope.clone(),
            node: node.clone(),
            visit: self.position.visit(node),
            item,
        }
    }
}

/// Runs a graph inside `task`, from its last checkpoint if an earlier attempt left any.
pub(crate) async fn run_subgraph<S: State>(
    plan: &Plan<S>,
    task: &Task,
    input: S,
) -> anyhow::Result<S> {
    let path = task.id.path();
    let earlier =
        task.journal.recall(&path, |memo| Some(memo.checkpoints.clone())).unwrap_or_default();
    let mut frame = Frame { scope: Some(path.into()), ..Frame::new(plan, &task.journal) };
    let ended = async {
        if earlier.is_empty() {
            frame.take_input(input.snapshot()?, None)?;
        }
        for checkpoint in &earlier {
            let state = Arc::make_mut(&mut frame.state);
            checkpoint.changes().try_for_each(|change| state.apply(change))?;
            frame.position.advance(checkpoint);
        }
        frame.run().await
    };
    match ended.await {
        Ok(()) => Ok(Arc::unwrap_or_clone(frame.state)),
        Err(Stop::Paused) => task.park().await,
        Err(Stop::Failed(Some(inner), error)) => Err(error.context(inner)),
        Err(Stop::Failed(None, error)) => {
            // As in the thread's own graph, this lets mended nodes return new updates.
            task.journal.defer(Event::Failed { task: None, error: format!("{error:#}") });
            Err(error)
        }
        Err(Stop::Store(error)) => Err(error.into()),
    }
}
