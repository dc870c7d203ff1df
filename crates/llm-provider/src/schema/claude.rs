//! The further lowering that Claude needs, wherever it is served.

use serde_json::{Value, json};

use super::lower::describe;

/// Claude takes this many union-typed properties in a request, and 24 optional ones besides.
const MAX_UNIONS: usize = 16;

pub(super) fn lower(portable: &Value) -> Value {
    let mut schema = portable.clone();
    let mut unions: usize = 0;
    walk(&mut schema, &mut |node| {
        describe_bounds(node);
        unions += usize::from(node["anyOf"].is_array() || node["type"].is_array());
    });
    let mut surplus = unions.saturating_sub(MAX_UNIONS);
    walk(&mut schema, &mut |node| make_nullables_optional(node, &mut surplus));
    schema
}

/// Visits schemas by position, since a property may itself be named `items` or `minimum`.
fn walk(node: &mut Value, visit: &mut impl FnMut(&mut Value)) {
    visit(node);
    for (keyword, inner) in node.as_object_mut().into_iter().flatten() {
        match (keyword.as_str(), inner) {
            ("items", item) => walk(item, visit),
            ("anyOf", Value::Array(branches)) => {
                branches.iter_mut().for_each(|branch| walk(branch, visit))
            }
            ("properties", Value::Object(fields)) => {
                fields.values_mut().for_each(|field| walk(field, visit))
            }
            _ => {}
        }
    }
}

fn describe_bounds(node: &mut Value) {
    let Value::Object(node) = node else { return };
    for limit in ["minimum", "maximum", "minItems", "maxItems"] {
        if let Some(bound) = node.remove(limit) {
            describe(node, &format!("({limit}: {bound})"));
        }
    }
}

/// An `Option` may be left out instead of being null, which spends no union.
fn make_nullables_optional(node: &mut Value, surplus: &mut usize) {
    let mut optional = Vec::new();
    for (name, property) in
        node.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten()
    {
        if *surplus > 0
            && let Some(plain) = without_null(property)
        {
            *property = plain;
            optional.push(json!(name));
            *surplus -= 1;
        }
    }
    if let Some(Value::Array(required)) = node.get_mut("required") {
        required.retain(|name| !optional.contains(name));
    }
}

/// `T`, if the schema is "`T` or null".
fn without_null(schema: &Value) -> Option<Value> {
    let mut plain = schema.as_object()?.clone();
    let choices = plain.remove("anyOf").or_else(|| plain.remove("type"))?;
    match choices.as_array()?.as_slice() {
        [name, null] if null == "null" => plain.extend([("type".into(), name.clone())]),
        [Value::Object(branch), null] if null["type"] == "null" => {
            let own = std::mem::replace(&mut plain, branch.clone());
            if let Some(description) = own.get("description").and_then(Value::as_str) {
                describe(&mut plain, description);
            }
        }
        _ => return None,
    }
    if let Some(Value::Array(allowed)) = plain.get_mut("enum") {
        allowed.retain(|value| !value.is_null());
    }
    Some(plain.into())
}
