//! A run's format, which it may state itself or take from a named style.

use std::collections::HashMap;

use super::{property, value};
use crate::markup::tree::Node;

/// Real documents go a few deep, and a damaged one may go in a circle.
const LONGEST_DESCENT: usize = 16;

/// A document's styles, by their ids.
pub(super) struct Styles<'a>(HashMap<&'a str, Node<'a>>);

impl<'a> Styles<'a> {
    pub fn new(root: Node<'a>) -> Self {
        let styles = root.descendants("style");
        Self(styles.filter_map(|style| Some((style.attribute("w:styleId")?, style))).collect())
    }

    /// One property of a run: its own, or else that of its style or the nearest one behind it.
    pub fn of_run<'r>(&self, run: Node<'r>, name: &str) -> Option<Node<'r>>
    where
        'a: 'r,
    {
        let named = |reference: Option<Node<'_>>| self.0.get(value(reference?)?).copied();
        property(run, "rPr", name).or_else(|| {
            let own = named(property(run, "rPr", "rStyle"));
            let descent = std::iter::successors(own, |style| named(style.child("basedOn")));
            descent.take(LONGEST_DESCENT).find_map(|style| style.child("rPr")?.child(name))
        })
    }
}
