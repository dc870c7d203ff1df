//! A graph: how it is built, checked and drawn.

mod builder;
mod draw;
mod handles;
mod migration;
mod node;
mod settings;
mod subgraph;
mod validate;
mod wiring;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use builder::GraphBuilder;
pub use handles::{END, EdgeSource, Node, REJECTED, START, Start, Target};
pub use migration::Migration;
pub use node::NodeOutput;
pub(crate) use node::{Body, Job, NodeFuture, Output};
pub use settings::{NodeSettings, Retry};
pub use subgraph::Subgraph;
pub(crate) use wiring::Wiring;

use crate::question::QuestionKind;
use crate::{SharedStore, State};

/// A workflow over the state `S`, ready to run. Clones are cheap and share everything.
pub struct Graph<S> {
    pub(crate) plan: Arc<Plan<S>>,
    pub(crate) store: SharedStore,
}

/// All that a graph knows. `bodies` and `settings` are in the order of the wiring's nodes.
pub(crate) struct Plan<S> {
    pub wiring: Arc<Wiring>,
    pub shape: Vec<String>,
    pub bodies: Vec<Body<S>>,
    pub settings: Vec<NodeSettings>,
    pub questions: Arc<Questions>,
    /// By the version that each starts from.
    pub migrations: BTreeMap<u32, migration::Migrate>,
}

pub(crate) type Questions = BTreeMap<&'static str, QuestionKind>;

impl<S: State> Graph<S> {
    /// Starts a graph. Every node can reach `deps` (models, clients, settings) through
    /// [`Ctx::deps`](crate::Ctx::deps); pass `()` if there are none. They are never stored.
    pub fn builder<D: Send + Sync + 'static>(name: &str, deps: D) -> GraphBuilder<S, D> {
        GraphBuilder::new(name, deps)
    }

    /// The name that its threads are stored under.
    pub fn name(&self) -> &str {
        &self.plan.wiring.name
    }

    /// The store that holds its threads.
    pub fn store(&self) -> &SharedStore {
        &self.store
    }
}

impl<S> Clone for Graph<S> {
    fn clone(&self) -> Self {
        Self { plan: self.plan.clone(), store: self.store.clone() }
    }
}
