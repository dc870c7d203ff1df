//! A compact tree of elements and text.

use std::ops::Range;

use crate::{Error, error::at_most, limits};

/// Nodes in document order, with all their strings in one buffer.
#[derive(Default)]
pub(super) struct Tree {
    strings: String,
    entries: Vec<Entry>,
    /// The elements not yet closed, outermost first.
    open: Vec<usize>,
}

struct Entry {
    kind: Kind,
    /// An element's name, a text's characters, or an attribute as `name=value`.
    string: Range<usize>,
    /// The index after its last descendant.
    end: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Element,
    Attribute,
    Text,
}

const VOID_ELEMENTS: [&str; 12] =
    ["area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "wbr"];

impl Tree {
    pub fn new() -> Self {
        let mut tree = Self::default();
        tree.add(Kind::Element, &[]);
        tree.open.push(0);
        tree
    }

    /// Opens an element. A namespace prefix is dropped.
    pub fn open(&mut self, name: &str) -> Result<(), Error> {
        at_most(self.open.len(), limits::NESTING, "levels of nested elements")?;
        self.open.push(self.entries.len());
        self.add(Kind::Element, &[local(name)]);
        Ok(())
    }

    /// Gives an attribute to the element just opened.
    pub fn attribute(&mut self, name: &str, value: &str) {
        self.add(Kind::Attribute, &[name, "=", value]);
    }

    pub fn text(&mut self, text: &str) {
        self.add(Kind::Text, &[text]);
    }

    /// Closes the innermost open element.
    pub fn close(&mut self) {
        self.close_from(self.open.len().saturating_sub(1).max(1));
    }

    /// Whether every element has been closed.
    pub fn is_complete(&self) -> bool {
        self.open.len() == 1
    }

    /// Opens an HTML element, first closing those whose end tag HTML lets authors leave out.
    pub fn open_html(&mut self, name: &str) -> Result<(), Error> {
        self.close_void();
        match name {
            "td" | "th" => self.close_within(&["td", "th"], &["tr", "table"]),
            "tr" => self.close_within(&["tr"], &["table"]),
            "thead" | "tbody" | "tfoot" => {
                self.close_within(&["caption", "colgroup", "thead", "tbody", "tfoot"], &["table"]);
            }
            "li" => self.close_within(&["li"], &["ul", "ol", "table"]),
            "dt" | "dd" => self.close_within(&["dt", "dd"], &["dl", "table"]),
            "p" | "div" | "table" | "ul" | "ol" | "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => {
                self.close_within(&["p"], &["td", "th", "caption", "div", "figure", "li"]);
            }
            "a" | "option" => self.close_within(&[name], &["table"]),
            _ => {}
        }
        self.open(name)
    }

    /// Closes an HTML element and all within it. A stray end tag is ignored.
    pub fn close_html(&mut self, name: &str) {
        self.close_within(&[local(name)], &["table"]);
    }

    /// Closes the innermost element if it is one, like `<br>`, that has no content.
    pub fn close_void(&mut self) {
        if self.open.last().is_some_and(|&index| VOID_ELEMENTS.contains(&self.string(index))) {
            self.close();
        }
    }

    /// Closes what is still open, and returns the nameless element that holds everything.
    pub fn root(&mut self) -> Node<'_> {
        self.close_from(0);
        Node { tree: self, index: 0 }
    }

    fn close_within(&mut self, names: &[&str], scopes: &[&str]) {
        for depth in (1..self.open.len()).rev() {
            let name = self.string(self.open[depth]);
            if names.contains(&name) {
                return self.close_from(depth);
            } else if scopes.contains(&name) {
                return;
            }
        }
    }

    fn close_from(&mut self, depth: usize) {
        let end = self.entries.len();
        for index in self.open.drain(depth..) {
            self.entries[index].end = end;
        }
    }

    fn add(&mut self, kind: Kind, pieces: &[&str]) {
        let start = self.strings.len();
        pieces.iter().for_each(|piece| self.strings.push_str(piece));
        let end = self.entries.len() + 1;
        self.entries.push(Entry { kind, string: start..self.strings.len(), end });
    }

    fn string(&self, index: usize) -> &str {
        &self.strings[self.entries[index].string.clone()]
    }
}

fn local(name: &str) -> &str {
    name.bytes().position(|byte| byte == b':').map_or(name, |colon| &name[colon + 1..])
}

/// An element or a piece of text in a [`Tree`].
#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    tree: &'a Tree,
    index: usize,
}

impl<'a> Node<'a> {
    /// The element's name, which is empty for text.
    pub fn name(self) -> &'a str {
        self.string_if(Kind::Element).unwrap_or_default()
    }

    /// The characters, if this is text.
    pub fn as_text(self) -> Option<&'a str> {
        self.string_if(Kind::Text)
    }

    pub fn attribute(self, name: &str) -> Option<&'a str> {
        let mut attributes = self.below().map_while(|node| node.string_if(Kind::Attribute));
        attributes.find_map(|attribute| attribute.strip_prefix(name)?.strip_prefix('='))
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        let (tree, end) = (self.tree, self.end());
        let at = move |index: usize| (index < end).then_some(Self { tree, index });
        std::iter::successors(at(self.index + 1), move |node| at(node.end()))
            .filter(|node| node.tree.entries[node.index].kind != Kind::Attribute)
    }

    /// The children that are elements.
    pub fn elements(self) -> impl Iterator<Item = Self> {
        self.children().filter(|node| node.as_text().is_none())
    }

    pub fn child(self, name: &str) -> Option<Self> {
        self.children().find(|node| node.name() == name)
    }

    /// The elements of one name at any depth below this one.
    pub fn descendants(self, name: &'a str) -> impl Iterator<Item = Self> {
        self.below().filter(move |node| node.name() == name)
    }

    /// The pieces of text at any depth below this one, as they are in the file.
    pub fn texts(self) -> impl Iterator<Item = &'a str> {
        self.below().filter_map(Self::as_text)
    }

    fn below(self) -> impl Iterator<Item = Self> {
        (self.index + 1..self.end()).map(move |index| Self { tree: self.tree, index })
    }

    fn end(self) -> usize {
        self.tree.entries[self.index].end
    }

    fn string_if(self, kind: Kind) -> Option<&'a str> {
        (self.tree.entries[self.index].kind == kind).then(|| self.tree.string(self.index))
    }
}
