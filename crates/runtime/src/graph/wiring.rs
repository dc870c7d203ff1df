//! The nodes and edges of a graph, without any code.

use std::sync::Arc;

use super::handles::To;
use crate::log::Checkpoint;
use crate::{Field, Name};

#[derive(Debug)]
pub(crate) struct Wiring {
    pub name: String,
    pub version: u32,
    pub(super) fields: &'static [Field],
    pub(super) nodes: Vec<WiredNode>,
    pub(super) edges: Vec<Edge>,
}

#[derive(Debug)]
pub(super) struct WiredNode {
    pub name: Name,
    pub fans_out: bool,
    pub inner: Option<Arc<Wiring>>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Edge {
    /// A node's index, or nothing for `START`.
    pub from: Option<usize>,
    pub to: To<usize>,
    pub when: When,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum When {
    Always,
    /// The node returned this route.
    Chosen(&'static str),
    /// Every other branch with such an edge to the same node has finished too.
    AllArrived,
}

impl Wiring {
    /// How the lines of a shape that describe the state begin.
    pub const FIELD: &'static str = "field ";

    pub fn index_of(&self, node: &str) -> Option<usize> {
        self.nodes.iter().position(|candidate| candidate.name == node)
    }

    /// Follows the edges out of the nodes that `ran` (or out of `START`, if none did), given the
    /// checkpoint's updates and earlier arrivals. Fills in what runs next.
    pub fn follow(&self, ran: &[Name], checkpoint: &mut Checkpoint) {
        let Checkpoint { updates, next, arrived, rejected, .. } = checkpoint;
        // Most rounds have one node, and the memory store keeps whatever room is made here.
        next.reserve_exact(1);
        for edge in &self.edges {
            let from = edge.from.map(|index| &self.nodes[index].name);
            let taken = match (from, edge.when) {
                (None, _) => ran.is_empty(),
                (Some(node), When::Chosen(route)) => {
                    updates.iter().any(|u| u.node == *node && u.route.as_deref() == Some(route))
                }
                (Some(node), _) => ran.contains(node),
            };
            match (edge.to, from) {
                _ if !taken => {}
                (To::Node(join), Some(branch)) if edge.when == When::AllArrived => {
                    arrived.push((branch.clone(), self.nodes[join].name.clone()));
                }
                (To::Node(node), _) => next.push(self.nodes[node].name.clone()),
                (To::Rejected, _) => *rejected = true,
                (To::End, _) => {}
            }
        }
        if !arrived.is_empty() {
            self.release_joins(arrived, next);
        }
        if *rejected {
            next.clear();
            arrived.clear();
        }
        // The order of names is the order of merging, whatever the order of the wiring.
        next.sort_unstable();
        next.dedup();
    }

    fn release_joins(&self, arrived: &mut Vec<(Name, Name)>, next: &mut Vec<Name>) {
        arrived.sort_unstable();
        arrived.dedup();
        for (index, join) in self.nodes.iter().enumerate() {
            let joins_here =
                |edge: &&Edge| edge.when == When::AllArrived && edge.to == To::Node(index);
            let has_arrived = |edge: &Edge| {
                arrived.iter().any(|(from, to)| *to == join.name && from == self.source_name(edge))
            };
            let mut branches = self.edges.iter().filter(joins_here).peekable();
            if branches.peek().is_some() && branches.all(has_arrived) {
                arrived.retain(|(_, to)| *to != join.name);
                next.push(join.name.clone());
            }
        }
    }

    /// One sorted line for each thing that a stored thread relies on.
    pub fn shape(&self) -> Vec<String> {
        let field = |field: &Field| {
            format!("{}{}: {} ({:?})", Self::FIELD, field.name, field.type_name, field.op)
        };
        let edge = |edge: &Edge| {
            let (from, to) = (self.source_name(edge), self.target_name(edge));
            match edge.when {
                When::Always => format!("{from} -> {to}"),
                When::Chosen(route) => format!("{from} -> {to} on {route}"),
                When::AllArrived => format!("{from} -> {to} as a join"),
            }
        };
        let mut lines: Vec<_> =
            self.fields.iter().map(field).chain(self.edges.iter().map(edge)).collect();
        for WiredNode { name, fans_out, inner } in &self.nodes {
            lines.extend(fans_out.then(|| format!("{name} fans out")));
            if let Some(inner) = inner {
                lines.push(format!("{name} runs {} version {}", inner.name, inner.version));
                lines.extend(inner.shape().iter().map(|line| format!("{name}: {line}")));
            }
        }
        lines.sort_unstable();
        lines
    }

    pub(super) fn source_name(&self, edge: &Edge) -> &str {
        edge.from.map_or("START", |index| &self.nodes[index].name)
    }

    pub(super) fn target_name(&self, edge: &Edge) -> &str {
        match edge.to {
            To::Node(index) => &self.nodes[index].name,
            To::End => "END",
            To::Rejected => "REJECTED",
        }
    }
}
