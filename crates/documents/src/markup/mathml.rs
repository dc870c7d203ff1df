//! MathML as readable text.

use super::tree::Node;
use crate::{MarkKind, text::TextBuilder};

pub(super) fn write(node: Node<'_>, text: &mut TextBuilder) {
    if let Some(characters) = node.as_text() {
        return text.push_str(characters);
    }
    let mut parts = node.elements();
    match node.name() {
        "annotation" | "annotation-xml" | "mphantom" => {}
        "mi" | "mn" | "mo" | "mtext" | "ms" => node.texts().for_each(|piece| text.push_str(piece)),
        "mspace" => text.space(),
        "msub" | "munder" => scripted(parts, &[MarkKind::Subscript], text),
        "msup" | "mover" => scripted(parts, &[MarkKind::Superscript], text),
        "msubsup" | "munderover" | "mmultiscripts" => {
            scripted(parts, &[MarkKind::Subscript, MarkKind::Superscript], text);
        }
        "mfrac" => {
            parts.next().into_iter().for_each(|numerator| grouped(numerator, text));
            text.push('/');
            parts.for_each(|denominator| grouped(denominator, text));
        }
        "msqrt" => enclosed("sqrt(", parts, "", ")", text),
        "mroot" => enclosed("root(", parts, ", ", ")", text),
        "mfenced" => {
            let or = |name, default| node.attribute(name).unwrap_or(default);
            let separator = or("separators", ",").get(..1).unwrap_or_default();
            enclosed(or("open", "("), parts, separator, or("close", ")"), text);
        }
        "mtable" => enclosed("", parts, "; ", "", text),
        "mtr" | "mlabeledtr" => enclosed("", parts, " ", "", text),
        _ => parts.for_each(|part| write(part, text)),
    }
}

fn scripted<'a>(
    mut parts: impl Iterator<Item = Node<'a>>,
    kinds: &[MarkKind],
    text: &mut TextBuilder,
) {
    parts.next().into_iter().for_each(|base| grouped_if(base.name() == "mfrac", base, text));
    for (script, &kind) in parts.zip(kinds.iter().cycle()) {
        let start = text.len();
        write(script, text);
        text.mark(kind, start);
    }
}

/// Writes one side of a fraction, in brackets if it has an operator of its own.
fn grouped(node: Node<'_>, text: &mut TextBuilder) {
    grouped_if(node.descendants("mo").next().is_some(), node, text);
}

fn grouped_if(needs_brackets: bool, node: Node<'_>, text: &mut TextBuilder) {
    let (open, close) = if needs_brackets { ("(", ")") } else { ("", "") };
    enclosed(open, std::iter::once(node), "", close, text);
}

fn enclosed<'a>(
    open: &str,
    parts: impl Iterator<Item = Node<'a>>,
    separator: &str,
    close: &str,
    text: &mut TextBuilder,
) {
    text.push_str(open);
    for (index, part) in parts.enumerate() {
        text.push_str(if index > 0 { separator } else { "" });
        write(part, text);
    }
    text.push_str(close);
}
