//! XML, and the scraps of HTML within Markdown, into a [`Tree`].

use quick_xml::{
    Reader,
    escape::resolve_html5_entity,
    events::{BytesRef, BytesStart, Event},
};

use super::tree::Tree;
use crate::{Error, Format};

/// Reads well-formed XML, leaving out the elements named in `skipped`.
pub(super) fn parse(format: Format, source: &str, skipped: &[&str]) -> Result<Tree, Error> {
    let mut tree = Tree::new();
    let mut reader = Reader::from_str(source);
    let damaged = |reader: &Reader<&[u8]>, cause: quick_xml::Error| {
        let before = source.bytes().take(reader.error_position() as usize);
        let line = 1 + before.filter(|&byte| byte == b'\n').count();
        format.damaged(format_args!("{cause} (line {line})"))
    };
    loop {
        match reader.read_event().map_err(|cause| damaged(&reader, cause))? {
            Event::Start(tag) if skipped.contains(&tag.name().0) => {
                reader.read_to_end(tag.name()).map_err(|cause| damaged(&reader, cause))?;
            }
            Event::Start(tag) => {
                tree.open(tag.name().0)?;
                copy_attributes(&tag, &mut tree);
            }
            Event::Empty(tag) => {
                tree.open(tag.name().0)?;
                copy_attributes(&tag, &mut tree);
                tree.close();
            }
            Event::End(_) => tree.close(),
            Event::Text(text) => tree.text(&text),
            Event::CData(text) => tree.text(&text),
            Event::GeneralRef(entity) => resolve(&entity, &mut tree)?,
            Event::Eof if tree.is_complete() => return Ok(tree),
            Event::Eof => return Err(format.damaged("it ends before its last closing tag")),
            _ => {}
        }
    }
}

/// Adds a scrap of HTML, whose tags need not be balanced. What is not a tag stays as text.
pub(super) fn add_html(source: &str, tree: &mut Tree) -> Result<(), Error> {
    let mut reader = Reader::from_str(source);
    let config = reader.config_mut();
    (config.allow_dangling_amp, config.allow_unmatched_ends, config.check_end_names) =
        (true, true, false);
    loop {
        let rest = &source[reader.buffer_position() as usize..];
        match reader.read_event() {
            Ok(Event::Start(tag) | Event::Empty(tag)) => {
                tree.open_html(&tag.name().0.to_ascii_lowercase())?;
                copy_attributes(&tag, tree);
                tree.close_void();
            }
            Ok(Event::End(tag)) => tree.close_html(&tag.name().0.to_ascii_lowercase()),
            Ok(Event::Text(text)) => tree.text(&text),
            Ok(Event::GeneralRef(entity)) => {
                resolve(&entity, tree).unwrap_or_else(|_| tree.text("\u{FFFD}"))
            }
            Ok(Event::Eof) => return Ok(()),
            Ok(_) => {}
            Err(_) => {
                tree.text(rest);
                return Ok(());
            }
        }
    }
}

fn copy_attributes(tag: &BytesStart<'_>, tree: &mut Tree) {
    for attribute in tag.html_attributes().with_checks(false).map_while(Result::ok) {
        let value = quick_xml::escape::unescape(&attribute.value);
        tree.attribute(attribute.key.0, value.as_deref().unwrap_or(&attribute.value));
    }
}

/// Expands a standard entity. Those that a file defines are refused, so none can multiply.
fn resolve(entity: &BytesRef<'_>, tree: &mut Tree) -> Result<(), Error> {
    match (entity.resolve_char_ref(), resolve_html5_entity(entity)) {
        (Ok(Some(c)), _) => tree.text(c.encode_utf8(&mut [0; 4])),
        (_, Some(text)) => tree.text(text),
        _ => return Err(Error::Entity(entity.chars().take(40).collect())),
    }
    Ok(())
}
