//! A graph as an SVG image. `dagre`, the layout that Mermaid uses, says where everything goes.

use dagre::graph::{Graph, GraphOptions};
use dagre::layout::types::{EdgeLabel, GraphLabel, LabelPos, LayoutOptions, NodeLabel, Point};

use crate::Name;
use crate::graph::wiring::{Edge, When, Wiring};

/// The font is monospaced, so that a text's width is known without the font at hand.
const CHARACTER_WIDTH: f64 = 8.0;
const LINE_HEIGHT: f64 = 18.0;
const PADDING: f64 = 10.0;
const BEND_LENGTH: f64 = 24.0;

/// Draws `wiring`, with the nodes in `present` in colour.
pub(super) fn image(wiring: &Wiring, present: &[Name]) -> String {
    let Picture { width, height, markup } = flowchart(wiring, present);
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0}" height="{height:.0}" viewBox="0 0 {width:.0} {height:.0}" font-family="Menlo, Consolas, monospace" font-size="13" text-anchor="middle">
<marker id="arrow" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="9" markerHeight="9" markerUnits="userSpaceOnUse" orient="auto"><path d="M0 0L8 4L0 8z" fill="#475569"/></marker>
<rect width="100%" height="100%" fill="white"/>
{markup}</svg>
"##
    )
}

/// A part of the image, whose top left corner is at the origin.
#[derive(Default)]
struct Picture {
    width: f64,
    height: f64,
    markup: String,
}

fn flowchart(wiring: &Wiring, present: &[Name]) -> Picture {
    let (boxes, edges) = (boxes(wiring, present), &wiring.edges);
    let mut graph =
        Graph::with_options(GraphOptions { directed: true, multigraph: true, compound: false });
    for &(name, Picture { width, height, .. }) in &boxes {
        graph.set_node(name, Some(NodeLabel { width, height, ..NodeLabel::default() }));
    }
    for edge in edges {
        let Picture { width, height, .. } = route_label(edge);
        let room = EdgeLabel { width, height, labelpos: LabelPos::Center, ..EdgeLabel::default() };
        graph.set_edge(wiring.source_name(edge), wiring.target_name(edge), Some(room), route(edge));
    }
    let spacing =
        LayoutOptions { ranksep: 44.0, marginx: PADDING, marginy: PADDING, ..Default::default() };
    dagre::layout(&mut graph, Some(spacing));

    let (mut arrows, mut labels) = (String::new(), String::new());
    for edge in edges {
        let laid_out = graph.edge(wiring.source_name(edge), wiring.target_name(edge), route(edge));
        let EdgeLabel { points, x, y, .. } = laid_out.expect("the edge was added above");
        arrows += &arrow(points, edge.when);
        labels += &route_label(edge).centred_at(*x, *y);
    }
    for (name, picture) in &boxes {
        let NodeLabel { x, y, .. } = graph.node(name).expect("the node was added above");
        labels += &picture.centred_at(*x, *y);
    }
    let &GraphLabel { width, height, .. } = graph.graph_label().expect("the layout sets it");
    Picture { width, height, markup: arrows + &labels }
}

/// A box for each node, and a pill for `START` and for each ending that the graph has.
fn boxes<'a>(wiring: &'a Wiring, present: &[Name]) -> Vec<(&'a str, Picture)> {
    let pill = |name| (name, Picture::text(name).framed("#f1f5f9", LINE_HEIGHT));
    let nodes = wiring.nodes.iter().map(|node| {
        let title = Picture::text(&super::label(node));
        let content = match &node.inner {
            Some(inner) => title.above(&flowchart(inner, &[])),
            None => title,
        };
        let fill = if present.contains(&node.name) { "#fde68a" } else { "#eff6ff" };
        (&*node.name, content.framed(fill, 4.0))
    });
    let endings = super::endings(wiring).map(|edge| pill(wiring.target_name(edge)));
    [pill("START")].into_iter().chain(nodes).chain(endings).collect()
}

fn route(edge: &Edge) -> Option<&'static str> {
    if let When::Chosen(route) = edge.when { Some(route) } else { None }
}

fn route_label(edge: &Edge) -> Picture {
    route(edge).map(|route| Picture::text(route).on(r#"fill="white" rx="4""#)).unwrap_or_default()
}

/// A line through `points`, with its corners rounded.
fn arrow(points: &[Point], when: When) -> String {
    let [first, .., last] = points else { return String::new() };
    let bend = |points: &[Point]| {
        let corner = &points[1];
        let (enter, leave) = (near(corner, &points[0]), near(corner, &points[2]));
        format!("L{enter}Q{:.1} {:.1} {leave}", corner.x, corner.y)
    };
    let bends: String = points.windows(3).map(bend).collect();
    let path = format!("M{:.1} {:.1}{bends}L{:.1} {:.1}", first.x, first.y, last.x, last.y);
    let style = match when {
        When::Always => "",
        When::Chosen(_) => r#"stroke-dasharray="4 3""#,
        When::AllArrived => r#"stroke-width="3""#,
    };
    format!(r##"<path d="{path}" fill="none" stroke="#475569" marker-end="url(#arrow)" {style}/>"##)
}

/// The place where a bend meets the straight line from `corner` to `other`.
fn near(corner: &Point, other: &Point) -> String {
    let (across, down) = (other.x - corner.x, other.y - corner.y);
    let share = (BEND_LENGTH / across.hypot(down)).min(0.5);
    format!("{:.1} {:.1}", corner.x + share * across, corner.y + share * down)
}

impl Picture {
    fn text(text: &str) -> Self {
        let width = text.chars().count() as f64 * CHARACTER_WIDTH;
        let text = text.replace('&', "&amp;").replace('<', "&lt;");
        let markup = format!(r#"<text x="{}" y="13">{text}</text>"#, width / 2.0);
        Self { width, height: LINE_HEIGHT, markup }
    }

    fn above(&self, below: &Self) -> Self {
        let (width, height) = (self.width.max(below.width), self.height + below.height);
        let middle = Some(width / 2.0);
        let markup = self.centred_at(middle, Some(self.height / 2.0))
            + &below.centred_at(middle, Some(height - below.height / 2.0));
        Self { width, height, markup }
    }

    fn framed(&self, fill: &str, corner_radius: f64) -> Self {
        let (width, height) = (self.width + 2.0 * PADDING, self.height + 2.0 * PADDING);
        let markup = self.centred_at(Some(width / 2.0), Some(height / 2.0));
        Self { width, height, markup }
            .on(&format!(r##"fill="{fill}" stroke="#64748b" rx="{corner_radius}""##))
    }

    /// Puts a rectangle with these attributes behind it.
    fn on(self, attributes: &str) -> Self {
        let Self { width, height, markup } = self;
        let markup = format!(r#"<rect width="{width}" height="{height}" {attributes}/>{markup}"#);
        Self { width, height, markup }
    }

    /// The layout gives no place to what is empty.
    fn centred_at(&self, x: Option<f64>, y: Option<f64>) -> String {
        let (Some(x), Some(y)) = (x, y) else { return String::new() };
        let (left, top) = (x - self.width / 2.0, y - self.height / 2.0);
        format!("<g transform=\"translate({left:.1} {top:.1})\">{}</g>\n", self.markup)
    }
}
