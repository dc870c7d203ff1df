//! The subsets of JSON Schema that providers accept.

use serde_json::Value;

use super::imitation::{Verdict, list, only_fields, require};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dialect {
    Claude,
    OpenAiStrict,
    /// What both Gemini and the grammars of local servers honour.
    Lenient,
}

pub(super) fn check_schema(schema: &Value, dialect: Dialect) -> Verdict {
    require(schema["type"] == "object", "the schema's root must be an object")?;
    let mut counts = Counts::default();
    check_node(schema, dialect, &mut counts)?;
    let is_small = counts.unions <= 16 && counts.optional <= 24;
    require(is_small || dialect != Dialect::Claude, "too many optional or union-typed parameters")
}

#[derive(Default)]
struct Counts {
    unions: usize,
    optional: usize,
}

fn check_node(node: &Value, dialect: Dialect, counts: &mut Counts) -> Verdict {
    let extras = match dialect {
        Dialect::Claude => "const pattern",
        Dialect::OpenAiStrict => {
            "const pattern minimum maximum exclusiveMinimum exclusiveMaximum multipleOf \
             minItems maxItems"
        }
        Dialect::Lenient => "minimum maximum minItems maxItems",
    };
    only_fields(
        node,
        &format!(
            "type description enum anyOf items properties required additionalProperties {extras}"
        ),
    )?;
    if node["anyOf"].is_array() {
        only_fields(node, "anyOf description")?;
    }
    counts.unions += usize::from(node["anyOf"].is_array() || node["type"].is_array());

    let properties = node["properties"].as_object();
    if let Some(properties) = properties {
        let optional = properties
            .keys()
            .filter(|name| !list(&node["required"]).iter().any(|listed| listed == *name))
            .count();
        counts.optional += optional;
        require(
            optional == 0 || dialect != Dialect::OpenAiStrict,
            "every property must be required",
        )?;
        require(
            node["additionalProperties"] == false || dialect == Dialect::Lenient,
            "additionalProperties must be false",
        )?;
    }
    let inner = properties.into_iter().flat_map(|properties| properties.values());
    inner
        .chain(list(&node["anyOf"]))
        .chain(node.get("items"))
        .try_for_each(|inner| check_node(inner, dialect, counts))
}
