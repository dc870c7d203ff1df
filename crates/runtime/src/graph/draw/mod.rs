//! Pictures of a graph.

#[cfg(feature = "svg")]
mod svg;

use super::Graph;
use super::handles::To;
use super::wiring::{Edge, When, WiredNode, Wiring};
#[cfg(feature = "svg")]
use crate::log::Log;

impl<S> Graph<S> {
    /// The graph as a Mermaid flowchart. Routes are dotted and labelled, joins are thick, and a
    /// fan-out has a double border.
    pub fn mermaid(&self) -> String {
        let mut lines = vec!["flowchart TD".to_owned()];
        draw(&self.plan.wiring, "", &mut lines);
        lines.join("\n    ") + "\n"
    }

    /// The graph as an SVG image.
    #[cfg(feature = "svg")]
    pub fn svg(&self) -> String {
        svg::image(&self.plan.wiring, &[])
    }

    /// The same image, with the nodes at which a thread stands in colour.
    #[cfg(feature = "svg")]
    pub fn svg_at(&self, log: &Log) -> String {
        let next = log.checkpoints().last().map_or(&[][..], |(_, checkpoint)| &checkpoint.next);
        svg::image(&self.plan.wiring, if log.status().is_over() { &[] } else { next })
    }
}

fn label(WiredNode { name, fans_out, .. }: &WiredNode) -> String {
    if *fans_out { format!("{name}, for each item") } else { name.to_string() }
}

/// One edge to each ending that the graph has.
fn endings(wiring: &Wiring) -> impl Iterator<Item = &Edge> {
    let edge_to = |ending| wiring.edges.iter().find(|edge| edge.to == ending);
    [To::End, To::Rejected].into_iter().filter_map(edge_to)
}

/// Nodes get numbered ids, since a name such as `end` means something to Mermaid.
fn draw(wiring: &Wiring, scope: &str, lines: &mut Vec<String>) {
    let id = |to: To<usize>| match to {
        To::Node(index) => format!("{scope}n{index}"),
        To::End => format!("{scope}done"),
        To::Rejected => format!("{scope}rejected"),
    };
    lines.push(format!("{scope}start([START])"));
    for (index, node) in wiring.nodes.iter().enumerate() {
        let (id, label) = (id(To::Node(index)), label(node));
        match &node.inner {
            Some(inner) => {
                lines.push(format!("subgraph {id} [\"{label}\"]"));
                draw(inner, &format!("{id}_"), lines);
                lines.push("end".to_owned());
            }
            None if node.fans_out => lines.push(format!("{id}[[\"{label}\"]]")),
            None => lines.push(format!("{id}[\"{label}\"]")),
        }
    }
    for edge in endings(wiring) {
        lines.push(format!("{}([{}])", id(edge.to), wiring.target_name(edge)));
    }
    for edge in &wiring.edges {
        let from = edge.from.map_or_else(|| format!("{scope}start"), |index| id(To::Node(index)));
        let arrow = match edge.when {
            When::Always => "-->".to_owned(),
            When::Chosen(route) => format!("-.->|{route}|"),
            When::AllArrived => "==>".to_owned(),
        };
        lines.push(format!("{from} {arrow} {}", id(edge.to)));
    }
}
