//! The ways out of a node.

/// An enum of the ways out of a node. Derive it, return it beside the node's update, and map it
/// to nodes with [`GraphBuilder::route`](crate::GraphBuilder::route).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a route",
    note = "a node that chooses its way returns `(update, route)`, where the route is an enum \
            with `#[derive(Route)]`; a node that does not is wired with `edge`"
)]
pub trait Route: Sized + Send + 'static {
    /// Every variant, so that a graph can be checked and drawn before it runs.
    fn all() -> Vec<Self>;

    /// The variant's name.
    fn name(&self) -> &'static str;
}

/// Marks a [`Node`](crate::Node) that returns only an update, and leaves by its edges.
#[derive(Debug)]
pub enum NoRoute {}
