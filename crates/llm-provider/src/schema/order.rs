//! A model writes an object's fields in the order of its schema, so an enum's tag must come first.
//! `serde_json` sorts keys, but `required` is a list, and keeps the Rust type's order.

use serde::{Serialize, Serializer};
use serde_json::Value;

/// Writes JSON, with the `properties` of any schema inside it in their declared order.
pub(crate) fn to_wire_text(value: &Value) -> String {
    serde_json::to_string(&Ordered { value, first: &[] }).expect("a JSON value can be written")
}

struct Ordered<'a> {
    value: &'a Value,
    /// The keys to write first, if the value is an object.
    first: &'a [Value],
}

impl Serialize for Ordered<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.value {
            Value::Array(items) => {
                serializer.collect_seq(items.iter().map(|value| Self { value, first: &[] }))
            }
            Value::Object(fields) => {
                let required = self.value["required"].as_array().map_or(&[][..], Vec::as_slice);
                let mut fields: Vec<_> = fields.iter().collect();
                fields.sort_by_key(|(key, _)| {
                    self.first.iter().position(|name| name == *key).unwrap_or(usize::MAX)
                });
                serializer.collect_map(fields.into_iter().map(|(key, value)| {
                    (key, Self { value, first: if key == "properties" { required } else { &[] } })
                }))
            }
            other => other.serialize(serializer),
        }
    }
}
