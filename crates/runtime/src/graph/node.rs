//! Nodes with their types erased, as the engine runs them.

use std::fmt::Display;
use std::sync::Arc;

use anyhow::Result;
use futures::future::BoxFuture;

use crate::engine::Task;
use crate::{Change, Ctx, Name, NoRoute, Route, State, Update, ValueError};

/// What a node returns inside its `Result`: an update, or `(update, route)`.
#[diagnostic::on_unimplemented(
    message = "a node of a graph over `{S}` cannot return `{Self}`",
    note = "return `Ok({S}::update())`, or `Ok(({S}::update(), route))` with a `#[derive(Route)]` enum"
)]
pub trait NodeOutput<S> {
    /// The route's type, or [`NoRoute`].
    type Route;

    /// The changes, and the name of the route.
    #[doc(hidden)]
    fn into_parts(self) -> Result<(Vec<Change>, Option<Name>), ValueError>;
}

#[diagnostic::do_not_recommend]
impl<S, U: Update<State = S>> NodeOutput<S> for U {
    type Route = NoRoute;

    fn into_parts(self) -> Result<(Vec<Change>, Option<Name>), ValueError> {
        Ok((self.into_changes()?, None))
    }
}

#[diagnostic::do_not_recommend]
impl<S, U: Update<State = S>, R: Route> NodeOutput<S> for (U, R) {
    type Route = R;

    fn into_parts(self) -> Result<(Vec<Change>, Option<Name>), ValueError> {
        Ok((self.0.into_changes()?, Some(self.1.name().into())))
    }
}

pub(crate) type Output = (Vec<Change>, Option<Name>);
pub(crate) type NodeFuture = BoxFuture<'static, Result<Output>>;

/// A node with its input, which can be started once for each attempt.
pub(crate) type Job = Box<dyn Fn(Arc<Task>) -> NodeFuture + Send + Sync>;

type OnState<S> = Arc<dyn Fn(Arc<Task>, Arc<S>) -> NodeFuture + Send + Sync>;
type ListJobs<S> = Box<dyn Fn(&S) -> Vec<(String, Job)> + Send + Sync>;

pub(crate) enum Body<S> {
    /// Runs once, on the state.
    Single(OnState<S>),
    /// Runs once for each item. The jobs come in the order of their keys.
    FanOut(ListJobs<S>),
}

impl<S: State> Body<S> {
    pub(super) fn single<D, Fut, O>(
        deps: Arc<D>,
        node: impl Fn(Ctx<D>, Arc<S>) -> Fut + Send + Sync + 'static,
    ) -> Self
    where
        D: Send + Sync + 'static,
        Fut: Future<Output = Result<O>> + Send + 'static,
        O: NodeOutput<S>,
    {
        Self::Single(Arc::new(move |task, state| erase(node(Ctx::new(task, deps.clone()), state))))
    }

    pub(super) fn fan_out<D, K, I, Fut, O>(
        deps: Arc<D>,
        items: impl Fn(&S) -> Vec<(K, I)> + Send + Sync + 'static,
        node: impl Fn(Ctx<D>, I) -> Fut + Send + Sync + 'static,
    ) -> Self
    where
        D: Send + Sync + 'static,
        K: Ord + Display,
        I: Clone + Send + Sync + 'static,
        Fut: Future<Output = Result<O>> + Send + 'static,
        O: NodeOutput<S>,
    {
        let node = Arc::new(node);
        Self::FanOut(Box::new(move |state| {
            let mut items = items(state);
            items.sort_by(|(a, _), (b, _)| a.cmp(b));
            let job_for = |(key, item): (K, I)| -> (String, Job) {
                let (node, deps) = (node.clone(), deps.clone());
                let job = move |task| erase(node(Ctx::new(task, deps.clone()), item.clone()));
                (key.to_string(), Box::new(job))
            };
            items.into_iter().map(job_for).collect()
        }))
    }
}

fn erase<S, O: NodeOutput<S>>(
    node: impl Future<Output = Result<O>> + Send + 'static,
) -> NodeFuture {
    Box::pin(async move { Ok(node.await?.into_parts()?) })
}
