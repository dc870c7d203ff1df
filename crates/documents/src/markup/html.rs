//! Publishers' web pages.

use html5gum::{
    Span, Tokenizer,
    emitters::callback::{CallbackEmitter, CallbackEvent},
};

use super::{
    flow,
    tree::{Node, Tree},
};
use crate::{Document, Error, Format, Text, conventions, outline::Outline};

const BARRIERS: [&str; 10] = [
    "access denied",
    "forbidden",
    "not found",
    "unavailable",
    "sign in",
    "log in",
    "captcha",
    "just a moment",
    "attention required",
    "preparing to download",
];

pub(crate) fn parse(source: &str) -> Result<Document, Error> {
    let mut tree = build(source)?;
    let root = tree.root();
    let mut outline = Outline::new(Format::Html);
    outline.document.title = meta(root, &["citation_title", "dc.title"])
        .next()
        .map(|title| Text::from(title).to_string());
    outline.document.doi =
        meta(root, &["citation_doi", "dc.identifier", "prism.doi"]).find_map(conventions::find_doi);
    flow::read(paper(root), &mut outline)?;
    let document = outline.finish();
    if is_a_barrier(root) && !document.has_main_text() {
        Err(Error::NotThePaper)
    } else {
        Ok(document)
    }
}

/// Whether a page's title is that of an error, a sign-in or a check for robots.
fn is_a_barrier(root: Node<'_>) -> bool {
    let title = root.descendants("title").take(1).flat_map(Node::texts).collect::<String>();
    let title = title.to_lowercase();
    BARRIERS.iter().any(|words| title.contains(words))
}

/// Builds the tree ourselves from the library's tokens, so that nesting is refused as it deepens.
fn build(source: &str) -> Result<Tree, Error> {
    let mut tree = Tree::new();
    let mut attribute = String::new();
    let mut emitter = CallbackEmitter::new(|event: CallbackEvent<'_>, _: Span<()>| {
        let text = String::from_utf8_lossy;
        match event {
            CallbackEvent::OpenStartTag { name } => return tree.open_html(&text(name)).err(),
            CallbackEvent::AttributeName { name } => {
                attribute = text(name).into_owned();
                if attribute == "hidden" {
                    tree.attribute("hidden", "");
                }
            }
            CallbackEvent::AttributeValue { value } => tree.attribute(&attribute, &text(value)),
            CallbackEvent::CloseStartTag { self_closing: true } => tree.close(),
            CallbackEvent::CloseStartTag { self_closing: false } => tree.close_void(),
            CallbackEvent::EndTag { name } => tree.close_html(&text(name)),
            CallbackEvent::String { value } => tree.text(&text(value)),
            _ => {}
        }
        None
    });
    // Makes the content of `<script>` and `<style>` plain text.
    emitter.naively_switch_states(true);
    let refusal = Tokenizer::new_with_emitter(source, emitter).flatten().next();
    refusal.map_or(Ok(tree), Err)
}

/// The contents of the `<meta>` tags with these names, which publishers write for search engines.
fn meta<'a>(root: Node<'a>, names: &'a [&str]) -> impl Iterator<Item = &'a str> {
    names.iter().flat_map(move |name| {
        let is_named = |tag: &Node<'_>| {
            tag.attribute("name").is_some_and(|own| own.eq_ignore_ascii_case(name))
        };
        root.descendants("meta").filter(is_named).filter_map(|tag| tag.attribute("content"))
    })
}

/// The part of the page that is the paper, without the menus and teasers around it.
fn paper(root: Node<'_>) -> Node<'_> {
    let length =
        |node: Node<'_>| node.descendants("p").flat_map(Node::texts).map(str::len).sum::<usize>();
    let (whole, tables) = (length(root), root.descendants("table").count());
    let holds_paper =
        |node: &Node<'_>| 2 * length(*node) > whole && node.descendants("table").count() == tables;
    let first = |name| root.descendants(name).take(20).find(holds_paper);
    first("article").or_else(|| first("main")).unwrap_or(root)
}
