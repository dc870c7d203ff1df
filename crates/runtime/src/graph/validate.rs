//! The faults in wiring that types cannot catch.

use std::collections::BTreeSet;

use super::handles::To;
use super::wiring::{Edge, Wiring};

pub(super) fn problems(wiring: &Wiring) -> Vec<String> {
    let mut problems = Vec::new();
    if !wiring.edges.iter().any(|edge| edge.from.is_none()) {
        problems.push("no edge leaves START".to_owned());
    }
    let node_of = |edge: &Edge| match edge.to {
        To::Node(index) => Some(index),
        To::End | To::Rejected => None,
    };
    let reachable = spread(wiring.edges.iter().map(|edge| (edge.from, node_of(edge))));
    let can_finish = spread(wiring.edges.iter().map(|edge| (node_of(edge), edge.from)));

    for (index, node) in wiring.nodes.iter().enumerate() {
        let name = &node.name;
        if !is_valid_name(name) {
            problems.push(format!(
                "`{name}` cannot name a node: use letters, digits, `_` and `-`, and not START, END or REJECTED"
            ));
        }
        if wiring.index_of(name) != Some(index) {
            problems.push(format!("two nodes are named `{name}`"));
        }
        if !reachable.contains(&Some(index)) {
            problems.push(format!("no path leads from START to `{name}`"));
        }
        if !wiring.edges.iter().any(|edge| edge.from == Some(index)) {
            problems.push(format!(
                "`{name}` is a dead end: give it an edge or a route, to END if it is last"
            ));
        } else if !can_finish.contains(&Some(index)) {
            problems.push(format!("no path leads from `{name}` to END"));
        }
    }
    problems
}

fn is_valid_name(name: &str) -> bool {
    let allowed = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
    !name.is_empty() && name.chars().all(allowed) && !["START", "END", "REJECTED"].contains(&name)
}

/// The nodes that links lead to from `None`, which stands for one end of the graph.
fn spread(
    links: impl Iterator<Item = (Option<usize>, Option<usize>)> + Clone,
) -> BTreeSet<Option<usize>> {
    let mut reached = BTreeSet::from([None]);
    let mut frontier = vec![None];
    while let Some(node) = frontier.pop() {
        let onward = links.clone().filter(|(from, _)| *from == node).map(|(_, to)| to);
        frontier.extend(onward.filter(|to| reached.insert(*to)));
    }
    reached
}
