//! The text of an element, with its scripts, references and formulas.

use super::{mathml, symbol_font, tex, tree::Node};
use crate::{MarkKind, Text, text::TextBuilder};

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
            "tex-math" | "span" if node.name() != "span" || has_class(node, &["tex"]) => {
                tex::write(&node.texts().collect::<String>(), &mut self.text)
            }
            "alternatives" => {
                let best = node.child("math").or_else(|| node.child("tex-math"));
                best.or_else(|| node.elements().next())
                    .into_iter()
                    .for_each(|best| self.node(best));
            }
            // A symbol set as a picture may be a minus sign or a µ.
            "inline-graphic" | "private-char" => self.text.push(char::REPLACEMENT_CHARACTER),
            "img" if self.keeps_breaks => self.text.push(char::REPLACEMENT_CHARACTER),
            _ if is_in_symbol_font(node) => node
                .texts()
                .flat_map(str::chars)
                .for_each(|c| self.text.push(symbol_font::printed(c))),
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
    match node.name() {
        "alt-text" | "long-desc" | "object-id" | "permissions" | "index-term" => true,
        "script" | "style" | "head" | "nav" | "button" | "select" | "svg" | "template"
        | "noscript" | "del" | "s" | "strike" => true,
        // MathJax draws a formula beside its MathML.
        "mjx-math" | "nobr" if node.attribute("aria-hidden").is_some() => true,
        // A table may be hidden only until it is clicked.
        "div" | "span" => {
            let is_unseen = node.attribute("hidden").is_some()
                || node.attribute("class").is_some_and(|class| {
                    ["sr-only", "visually-hidden"].iter().any(|name| class.contains(name))
                });
            is_unseen && node.descendants("table").next().is_none()
        }
        _ => false,
    }
}

fn is_in_symbol_font(node: Node<'_>) -> bool {
    let family = match node.name() {
        "font" => node.attribute("face"),
        "span" => node.attribute("style").and_then(|style| {
            style.split(';').find_map(|rule| rule.trim_start().strip_prefix("font-family:"))
        }),
        _ => None,
    };
    family.is_some_and(|family| {
        family.trim_start_matches([' ', '"', '\'', '\r', '\n']).starts_with("Symbol")
    })
}

/// Whether one of `words` is in an element's class, as `table` is in `article-table-content`.
pub(super) fn has_class(node: Node<'_>, words: &[&str]) -> bool {
    node.attribute("class").is_some_and(|class| has_word(class, words))
}

fn has_word(value: &str, words: &[&str]) -> bool {
    value
        .split(|c: char| !c.is_alphabetic())
        .any(|part| words.iter().any(|word| part.eq_ignore_ascii_case(word)))
}

/// The mark that a link or a styled span stands for.
fn mark_of(node: Node<'_>) -> Option<MarkKind> {
    let hints: &[&str] = match node.name() {
        "xref" => &["ref-type"],
        "a" => &["class", "role", "data-test", "href"],
        "span" => {
            let alignment = node
                .attribute("style")
                .and_then(|style| Some(style.split_once("vertical-align")?.1));
            let says = |words| {
                has_class(node, words)
                    || alignment.is_some_and(|alignment| has_word(alignment, words))
            };
            let raised = says(&["sup", "super", "superscript"]).then_some(MarkKind::Superscript);
            let is_lowered =
                says(&["sub", "subscript"]) && !has_class(node, &["title", "heading", "section"]);
            return raised.or(is_lowered.then_some(MarkKind::Subscript));
        }
        _ => return None,
    };
    hints.iter().filter_map(|hint| node.attribute(hint)?.rsplit('#').next()).find_map(|value| {
        let footnote = has_word(value, &["fn", "tfn", "tblfn", "footnote", "noteref"])
            .then_some(MarkKind::Footnote);
        footnote.or(has_word(value, &["bibr", "bib", "biblioref", "citation", "ref", "cr"])
            .then_some(MarkKind::Citation))
    })
}
