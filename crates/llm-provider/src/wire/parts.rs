//! A streamed reply, while it is being put together.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::{parse_arguments, text};

/// What a stream has delivered so far.
#[derive(Default)]
pub(crate) struct Parts {
    /// What holds for the whole reply, such as its stop reason and usage.
    pub(super) head: Value,
    /// Content blocks, steps or tool calls, by their index in the stream.
    pub(super) items: BTreeMap<u64, Item>,
    /// The answer's text that has not been shown yet.
    pub news: String,
    /// Whether the provider's terminal event has come.
    pub has_ended: bool,
}

#[derive(Default)]
pub(super) struct Item {
    pub value: Value,
    /// A tool call's arguments, which are not JSON until the last piece has come.
    pub arguments: String,
}

impl Parts {
    pub(super) fn item(&mut self, index: &Value) -> &mut Item {
        self.items.entry(index.as_u64().unwrap_or_default()).or_default()
    }

    /// The items in order, with any streamed arguments put at `path`.
    pub(super) fn finish_items(&mut self, path: &[&str]) -> Vec<Value> {
        let finish = |Item { mut value, arguments }| {
            if !arguments.is_empty() {
                *at(&mut value, path) = parse_arguments(&arguments);
            }
            value
        };
        std::mem::take(&mut self.items).into_values().map(finish).collect()
    }
}

/// The place at `path`, made if need be. Unlike indexing, it cannot panic on a server's odd JSON.
pub(super) fn at<'a>(value: &'a mut Value, path: &[&str]) -> &'a mut Value {
    path.iter().fold(value, |parent, &name| {
        if !parent.is_object() {
            *parent = Map::new().into();
        }
        &mut parent[name]
    })
}

/// Appends a piece of a string, or the items of a list.
pub(super) fn append(whole: &mut Value, piece: &Value) {
    match (whole, piece) {
        (_, Value::Null) => {}
        (Value::String(whole), _) => whole.push_str(text(piece)),
        (Value::Array(whole), Value::Array(more)) => whole.extend_from_slice(more),
        (whole, _) => *whole = piece.clone(),
    }
}

/// Copies every field of `news` that is not null.
pub(super) fn update(whole: &mut Value, news: &Value) {
    for (name, value) in
        news.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null())
    {
        *at(whole, &[name]) = value.clone();
    }
}

/// Appends a content block, joining it to the last one if both are text.
pub(super) fn append_block(blocks: &mut Value, block: &Value) {
    match blocks.as_array_mut().and_then(|blocks| blocks.last_mut()) {
        Some(last) if last["type"] == "text" && block["type"] == "text" => {
            append(at(last, &["text"]), &block["text"]);
        }
        _ => append(blocks, &Value::Array(vec![block.clone()])),
    }
}
