//! Typed handles to nodes, so that wiring needs no strings.

use std::marker::PhantomData;

use crate::NoRoute;

/// Where every thread begins.
pub const START: Start = Start;

/// Where a branch ends. The thread is done when all its branches are.
pub const END: Target = Target(To::End);

/// Ends the whole thread as rejected: the workflow ran as it should, and the answer was no.
pub const REJECTED: Target = Target(To::Rejected);

/// The type of [`START`].
#[derive(Clone, Copy, Debug)]
pub struct Start;

/// A node of a graph. `R` is the [`Route`](crate::Route) that it returns, if any.
#[derive(Debug)]
#[must_use = "a node runs only if an edge leads to it"]
pub struct Node<R = NoRoute> {
    pub(super) id: NodeId,
    route: PhantomData<fn() -> R>,
}

/// Where an edge or route leads: a node, [`END`] or [`REJECTED`].
#[derive(Clone, Copy, Debug)]
pub struct Target(pub(super) To<NodeId>);

#[derive(Clone, Copy, Debug)]
pub(super) struct NodeId {
    /// Tells the nodes of one builder from those of another.
    pub builder: u64,
    pub index: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum To<N> {
    Node(N),
    End,
    Rejected,
}

/// What a plain edge can start from.
#[diagnostic::on_unimplemented(
    message = "a plain edge cannot start from `{Self}`",
    label = "not `START`, nor a node that returns only an update",
    note = "a node that returns a route is wired with `route(node, |way| match way {{ ... }})`"
)]
pub trait EdgeSource {
    /// The node, or nothing for `START`.
    #[doc(hidden)]
    fn node(self) -> Option<Node>;
}

impl EdgeSource for Start {
    fn node(self) -> Option<Node> {
        None
    }
}

impl EdgeSource for Node {
    fn node(self) -> Option<Node> {
        Some(self)
    }
}

impl<R> Node<R> {
    pub(super) fn new(id: NodeId) -> Self {
        Self { id, route: PhantomData }
    }

    /// This node as a destination, for the arms of a route.
    pub fn to(self) -> Target {
        Target(To::Node(self.id))
    }
}

impl<R> From<Node<R>> for Target {
    fn from(node: Node<R>) -> Self {
        node.to()
    }
}

impl<R> Clone for Node<R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<R> Copy for Node<R> {}
