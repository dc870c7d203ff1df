//! Pictures of a graph.

use super::Graph;
use super::handles::To;
use super::wiring::{When, Wiring};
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
    pub fn svg(&self) -> anyhow::Result<String> {
        render(&self.mermaid())
    }

    /// The same image, with the nodes at which a thread stands in colour.
    #[cfg(feature = "svg")]
    pub fn svg_at(&self, log: &Log) -> anyhow::Result<String> {
        let next = log.checkpoints().last().map_or(&[][..], |(_, checkpoint)| &checkpoint.next);
        let mut text = self.mermaid();
        for (index, node) in self.plan.wiring.nodes.iter().enumerate() {
            if next.contains(&node.name) && !log.status().is_over() {
                text += &format!("    style n{index} fill:#fde68a,stroke:#b45309\n");
            }
        }
        render(&text)
    }
}

#[cfg(feature = "svg")]
fn render(mermaid: &str) -> anyhow::Result<String> {
    // This renderer leaves dotted arrows out when it ranks nodes, which tangles the picture.
    mermaid_rs_renderer::render(&mermaid.replace("-.->", "-->"))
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
        let (id, name) = (id(To::Node(index)), &node.name);
        let label = if node.fans_out { format!("{name}, for each item") } else { name.to_string() };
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
    for ending in [To::End, To::Rejected] {
        if let Some(edge) = wiring.edges.iter().find(|edge| edge.to == ending) {
            lines.push(format!("{}([{}])", id(ending), wiring.target_name(edge)));
        }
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
