//! Wiring a graph.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::Result;

use super::handles::{NodeId, To};
use super::migration::Migrate;
use super::wiring::{Edge, When, WiredNode};
use super::{
    Body, EdgeSource, Graph, Migration, Node, NodeOutput, NodeSettings, Plan, Questions, Subgraph,
    Target, Wiring, validate,
};
use crate::question::QuestionKind;
use crate::{
    Breakpoint, BuildError, Confirm, Ctx, EffectQuestion, Name, NoRoute, Question, Route,
    SharedStore, State,
};

/// A graph over the state `S` with the dependencies `D`, while it is being wired.
///
/// The graph runs in rounds. All the nodes of a round see the same state and run at once; their
/// updates are then merged in the order of their names, and their edges pick the next round.
pub struct GraphBuilder<S, D = ()> {
    id: u64,
    deps: Arc<D>,
    wiring: Wiring,
    bodies: Vec<Body<S>>,
    settings: Vec<NodeSettings>,
    questions: Questions,
    migrations: BTreeMap<u32, Migrate>,
    problems: Vec<String>,
}

impl<S: State, D: Send + Sync + 'static> GraphBuilder<S, D> {
    pub(super) fn new(name: &str, deps: D) -> Self {
        static BUILDERS: AtomicU64 = AtomicU64::new(0);
        let (name, nodes, edges) = (name.to_owned(), Vec::new(), Vec::new());
        let mut builder = Self {
            id: BUILDERS.fetch_add(1, Ordering::Relaxed),
            deps: Arc::new(deps),
            wiring: Wiring { name, version: 1, fields: S::FIELDS, nodes, edges },
            bodies: Vec::new(),
            settings: Vec::new(),
            questions: Questions::new(),
            migrations: BTreeMap::new(),
            problems: Vec::new(),
        };
        builder.question::<Confirm>();
        builder.question::<Breakpoint>();
        builder.question::<EffectQuestion>();
        builder
    }

    /// Sets the version, which starts at 1. Raise it when you change the fields, nodes or edges of
    /// a graph that has stored threads, and say how to [`migrate`](Self::migrate) them.
    pub fn version(mut self, version: u32) -> Self {
        self.wiring.version = version;
        self
    }

    /// Adds a node: `async fn name(ctx: Ctx<D>, state: Arc<S>) -> Result<Update>`, or
    /// `-> Result<(Update, Route)>` if it chooses where to go next.
    pub fn node<Fut, O>(
        &mut self,
        name: impl Into<Name>,
        node: impl Fn(Ctx<D>, Arc<S>) -> Fut + Send + Sync + 'static,
    ) -> Node<O::Route>
    where
        Fut: Future<Output = Result<O>> + Send + 'static,
        O: NodeOutput<S>,
    {
        self.add(name.into(), Body::single(self.deps.clone(), node))
    }

    /// Adds a node that runs once for each `(key, item)` that `items` finds in the state:
    /// `async fn name(ctx: Ctx<D>, item: I) -> Result<Update>`.
    ///
    /// Keys must differ, and must be the same whenever the state is. Updates merge in their order.
    /// The node's edges are followed once, when every item is done, even if there were none.
    pub fn fan_out<K, I, Items, Fut, O>(
        &mut self,
        name: impl Into<Name>,
        items: impl Fn(&S) -> Items + Send + Sync + 'static,
        node: impl Fn(Ctx<D>, I) -> Fut + Send + Sync + 'static,
    ) -> Node
    where
        Items: IntoIterator<Item = (K, I)>,
        K: Ord + Display,
        I: Clone + Send + Sync + 'static,
        Fut: Future<Output = Result<O>> + Send + 'static,
        O: NodeOutput<S, Route = NoRoute>,
    {
        let items = move |state: &S| items(state).into_iter().collect();
        self.add(name.into(), Body::fan_out(self.deps.clone(), items, node))
    }

    /// Adds another graph as a node. See [`Graph::as_node`].
    pub fn subgraph<C: State, O: NodeOutput<S> + 'static>(
        &mut self,
        name: impl Into<Name>,
        subgraph: Subgraph<C, Arc<S>, O>,
    ) -> Node<O::Route> {
        let inner = subgraph.plan.clone();
        let node = self.node(name, move |ctx, state| subgraph.run(ctx, state));
        self.nest(node, &inner)
    }

    /// Adds another graph as a node that runs once for each item, as in [`fan_out`](Self::fan_out).
    pub fn fan_out_subgraph<C, K, I, Items, O>(
        &mut self,
        name: impl Into<Name>,
        items: impl Fn(&S) -> Items + Send + Sync + 'static,
        subgraph: Subgraph<C, I, O>,
    ) -> Node
    where
        C: State,
        Items: IntoIterator<Item = (K, I)>,
        K: Ord + Display,
        I: Clone + Send + Sync + 'static,
        O: NodeOutput<S, Route = NoRoute> + 'static,
    {
        let inner = subgraph.plan.clone();
        let node = self.fan_out(name, items, move |ctx, item| subgraph.run(ctx, item));
        self.nest(node, &inner)
    }

    /// After `from`, run `to`. Several edges from one node start parallel branches.
    pub fn edge(&mut self, from: impl EdgeSource, to: impl Into<Target>) {
        self.connect(from.node().map(|node| node.id), to.into(), When::Always);
    }

    /// Says where each route that `from` can return leads. `lead` is called once for each, now.
    pub fn route<R: Route>(&mut self, from: Node<R>, lead: impl Fn(R) -> Target) {
        if self.wiring.edges.iter().any(|edge| edge.from == Some(from.id.index)) {
            self.problems.push("a node was given its routes twice".to_owned());
        }
        for route in R::all() {
            let when = When::Chosen(route.name());
            self.connect(Some(from.id), lead(route), when);
        }
    }

    /// Runs `to` once, when all of `branches` have run, however many rounds each takes.
    pub fn join<R>(&mut self, branches: impl IntoIterator<Item = Node>, to: Node<R>) {
        for branch in branches {
            self.connect(Some(branch.id), to.to(), When::AllArrived);
        }
    }

    /// A node's retries, timeout, limits and breakpoints.
    ///
    /// # Panics
    /// If the node belongs to another graph.
    pub fn settings<R>(&mut self, node: Node<R>) -> &mut NodeSettings {
        assert_eq!(node.id.builder, self.id, "this node belongs to another graph");
        &mut self.settings[node.id.index]
    }

    /// Declares a type of question that the nodes ask.
    pub fn question<Q: Question>(&mut self) {
        self.declare(Q::KIND, QuestionKind::of::<Q>());
    }

    /// Says how a thread of version `from` becomes one of version `from + 1`. Migrations are
    /// chained, run once when the thread next advances, and appear in its history.
    pub fn migrate(
        &mut self,
        from: u32,
        migrate: impl Fn(&mut Migration) -> Result<()> + Send + Sync + 'static,
    ) {
        if from >= self.wiring.version {
            self.problems.push(format!("a migration from version {from} needs a higher `version`"));
        }
        if self.migrations.insert(from, Box::new(migrate)).is_some() {
            self.problems.push(format!("there are two migrations from version {from}"));
        }
    }

    /// Checks the wiring, and ties the graph to the store for its threads.
    pub fn build(self, store: SharedStore) -> Result<Graph<S>, BuildError> {
        let Self { wiring, bodies, settings, questions, migrations, mut problems, .. } = self;
        problems.extend(validate::problems(&wiring));
        for (node, _) in wiring.nodes.iter().zip(&settings).filter(|(_, s)| s.concurrency == 0) {
            problems.push(format!("`{}` has a concurrency of 0, so it would never run", node.name));
        }
        if !problems.is_empty() {
            return Err(BuildError { graph: wiring.name, problems });
        }
        let (shape, wiring, questions) = (wiring.shape(), Arc::new(wiring), Arc::new(questions));
        let plan = Plan { wiring, shape, bodies, settings, questions, migrations };
        Ok(Graph { plan: Arc::new(plan), store })
    }

    fn add<R>(&mut self, name: Name, body: Body<S>) -> Node<R> {
        let fans_out = matches!(body, Body::FanOut(_));
        self.wiring.nodes.push(WiredNode { name, fans_out, inner: None });
        self.bodies.push(body);
        self.settings.push(NodeSettings::default());
        Node::new(NodeId { builder: self.id, index: self.bodies.len() - 1 })
    }

    fn nest<R, C>(&mut self, node: Node<R>, inner: &Plan<C>) -> Node<R> {
        self.wiring.nodes[node.id.index].inner = Some(inner.wiring.clone());
        inner.questions.iter().for_each(|(name, kind)| self.declare(name, *kind));
        node
    }

    fn declare(&mut self, name: &'static str, kind: QuestionKind) {
        if self.questions.insert(name, kind).is_some_and(|other| other.type_id != kind.type_id) {
            self.problems.push(format!("two types of question have the kind `{name}`"));
        }
    }

    fn connect(&mut self, from: Option<NodeId>, Target(to): Target, when: When) {
        let (to_node, to) = match to {
            To::Node(node) => (Some(node), To::Node(node.index)),
            To::End => (None, To::End),
            To::Rejected => (None, To::Rejected),
        };
        if from.iter().chain(&to_node).any(|node| node.builder != self.id) {
            self.problems.push("an edge names a node of another graph".to_owned());
        } else {
            self.wiring.edges.push(Edge { from: from.map(|node| node.index), to, when });
        }
    }
}
