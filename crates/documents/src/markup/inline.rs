//! The text of an element, with its scripts, references and formulas.

use super::{mathml, tex, tree::Node};
use crate::{DoubtKind, MarkKind, Text, text::TextBuilder};

/// The text of an element, on one line.
pub(super) fn line(node: Node<'_>) -> Text {
    Inline::default().finish_with(node)
}

/// The text of a cell, with its line breaks.
pub(super) fn lines(node: Node<'_>) -> Text {
    Inline { keeps_breaks: true, ..Inline::default() }.finish_with(node)
}

/// Writes JATS and HTML elements as text. The two share few names, and mean the same by those.
#[derive(Default)]
pub(super) struct Inline {
    pub text: TextBuilder,
    keeps_breaks: bool,
}

impl Inline {
    fn finish_with(mut self, node: Node<'_>) -> Text {
        self.children(node);
        self.text.finish()
    }

    /// The text so far, leaving this empty.
    pub fn take(&mut self) -> Text {
        std::mem::take(&mut self.text).finish()
    }

    pub fn node(&mut self, node: Node<'_>) {
        if let Some(text) = node.as_text() {
            return self.text.push_str(text);
        }
        match node.name() {
            _ if is_hidden(node) => {}
            "sup" => self.marked(MarkKind::Superscript, node),
            "sub" => self.marked(MarkKind::Subscript, node),
            "break" | "br" | "hr" => self.line_break(),
            "p" | "div" | "li" | "list-item" | "def-item" | "title" | "tr" | "disp-formula" => {
                self.line_break();
                self.children(node);
                self.line_break();
            }
            "label" | "term" | "td" | "th" | "dt" => {
                self.children(node);
                self.text.space();
            }
            "math" => mathml::write(node, &mut self.text),
            "tex-math" => tex::write(&node.texts().collect::<String>(), &mut self.text),
            "alternatives" => {
                let best = node.child("math").or_else(|| node.child("tex-math"));
                best.or_else(|| node.elements().next())
                    .into_iter()
                    .for_each(|best| self.node(best));
            }
            // A symbol set as a picture may be a minus sign or a µ.
            "inline-graphic" | "private-char" => {
                let start = self.text.len();
                self.text.push(char::REPLACEMENT_CHARACTER);
                self.text.doubt(DoubtKind::ImageOnly, start);
            }
            _ => match mark_of(node) {
                Some(kind) => self.marked(kind, node),
                None => self.children(node),
            },
        }
    }

    fn children(&mut self, node: Node<'_>) {
        node.children().for_each(|child| self.node(child));
    }

    fn marked(&mut self, kind: MarkKind, node: Node<'_>) {
        let start = self.text.len();
        self.children(node);
        self.text.mark(kind, start);
    }

    fn line_break(&mut self) {
        if self.keeps_breaks { self.text.line_break() } else { self.text.space() }
    }
}

/// Whether an element is no part of what a person reads as the paper.
pub(super) fn is_hidden(node: Node<'_>) -> bool {
    matches!(
        node.name(),
        "alt-text" | "long-desc" | "object-id" | "permissions" | "index-term" // JATS
            | "script" | "style" | "head" | "nav" | "button" | "select" | "svg" | "template" // HTML
            | "noscript" | "del" | "s" | "strike"
    )
}

/// The mark that a link or a styled span stands for.
fn mark_of(node: Node<'_>) -> Option<MarkKind> {
    let hints: &[&str] = match node.name() {
        "xref" => &["ref-type"],
        "a" => &["class", "role", "data-test", "href"],
        "span" => &["class", "style"],
        _ => return None,
    };
    hints.iter().filter_map(|hint| node.attribute(hint)).find_map(|value| {
        let value = value.rsplit('#').next().unwrap_or(value).to_ascii_lowercase();
        let has = |words: &[&str]| {
            value.split(|c: char| !c.is_alphabetic()).any(|word| words.contains(&word))
        };
        match node.name() {
            "span" if has(&["sup", "super", "superscript"]) => Some(MarkKind::Superscript),
            "span"
                if has(&["subscript"])
                    || value == "sub"
                    || (has(&["vertical"]) && has(&["sub"])) =>
            {
                Some(MarkKind::Subscript)
            }
            "span" => None,
            _ if has(&["fn", "tfn", "tblfn", "footnote", "noteref"]) => Some(MarkKind::Footnote),
            _ if has(&["bibr", "bib", "biblioref", "citation", "ref", "cr"]) => {
                Some(MarkKind::Citation)
            }
            _ => None,
        }
    })
}
