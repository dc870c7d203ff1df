//! One graph as a node of another.

use std::sync::Arc;

use anyhow::Result;
use futures::future::BoxFuture;

use super::{Graph, Plan};
use crate::{Ctx, State, engine};

/// A graph with the two functions that connect it to a parent: from the node's input `I` to its
/// state `C`, and from its final state to the node's output `O`. Made by [`Graph::as_node`].
pub struct Subgraph<C, I, O> {
    pub(super) plan: Arc<Plan<C>>,
    enter: Box<dyn Fn(I) -> C + Send + Sync>,
    leave: Arc<dyn Fn(C) -> O + Send + Sync>,
}

impl<C: State> Graph<C> {
    /// Prepares this graph to run inside another, for
    /// [`GraphBuilder::subgraph`](crate::GraphBuilder::subgraph).
    ///
    /// It keeps its own dependencies. Its checkpoints and questions go into the parent's thread,
    /// so it can pause, and is resumed where it stood. Reaching `REJECTED` ends only the subgraph.
    pub fn as_node<I, O>(
        &self,
        enter: impl Fn(I) -> C + Send + Sync + 'static,
        leave: impl Fn(C) -> O + Send + Sync + 'static,
    ) -> Subgraph<C, I, O> {
        Subgraph { plan: self.plan.clone(), enter: Box::new(enter), leave: Arc::new(leave) }
    }
}

impl<C: State, I, O: 'static> Subgraph<C, I, O> {
    pub(super) fn run<D>(&self, ctx: Ctx<D>, input: I) -> BoxFuture<'static, Result<O>> {
        let (plan, leave, state) = (self.plan.clone(), self.leave.clone(), (self.enter)(input));
        let task = ctx.task().clone();
        Box::pin(async move { Ok(leave(engine::run_subgraph(&plan, &task, state).await?)) })
    }
}
