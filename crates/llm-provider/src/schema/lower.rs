//! Rewrites what schemars emits into the subset of JSON Schema that providers accept.

use serde_json::{Map, Value, json};

type Node = Map<String, Value>;

/// OpenAI's limit.
const MAX_DEPTH: usize = 10;

/// Limits that some provider rejects. The model reads them in the description instead.
const DESCRIBED_LIMITS: [&str; 7] = [
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "minLength",
    "maxLength",
    "pattern",
    "uniqueItems",
];
const KEPT: [&str; 7] =
    ["type", "description", "enum", "minimum", "maximum", "minItems", "maxItems"];

/// Lowers a whole schema: no references, no `oneOf`, closed objects, every property required.
pub(super) fn portable(root: &Value) -> Result<Value, String> {
    Lowering { root, path: Vec::new(), open_references: Vec::new() }.lower(root)
}

struct Lowering<'a> {
    root: &'a Value,
    /// The field names that lead to the schema in hand, for errors.
    path: Vec<String>,
    open_references: Vec<String>,
}

impl Lowering<'_> {
    fn lower(&mut self, schema: &Value) -> Result<Value, String> {
        let mut node = schema.as_object().cloned().unwrap_or_default();
        if let Some(Value::String(reference)) = node.remove("$ref") {
            return self.inline(reference, node);
        }
        if let Some(Value::Array(branches)) = node.remove("oneOf").or_else(|| node.remove("anyOf"))
        {
            return self.union(&branches, node);
        }
        if let Some(only) = node.remove("const") {
            node.insert("enum".into(), json!([only]));
        }
        self.refuse_unsupported(&node)?;

        let kept = KEPT.iter().filter_map(|&key| node.remove_entry(key));
        let mut lowered: Node = kept.collect();
        // A number's format is only the name of its Rust type.
        let format = has_type(&lowered, "string").then_some("format");
        for limit in DESCRIBED_LIMITS.into_iter().chain(format) {
            if let Some(bound) = node.get(limit) {
                describe(&mut lowered, &format!("({limit}: {bound})"));
            }
        }
        if has_type(&lowered, "array") {
            lowered.insert("items".into(), self.lower(node.get("items").unwrap_or(&Value::Null))?);
        }
        if has_type(&lowered, "object") {
            self.close_object(&node, &mut lowered)?;
        }
        Ok(lowered.into())
    }

    fn refuse_unsupported(&self, node: &Node) -> Result<(), String> {
        let is_open = node.get("additionalProperties").is_some_and(|others| others != false);
        if is_open || node.contains_key("patternProperties") {
            Err(self.refusal("is a map; use a list of structs"))
        } else if node.contains_key("prefixItems") {
            Err(self.refusal("is a tuple; use a struct"))
        } else if node.contains_key("allOf") {
            Err(self.refusal("flattens several enums; give each a field"))
        } else if !node.contains_key("type") && !node.contains_key("enum") {
            Err(self.refusal("may be any JSON; give it a type"))
        } else if self.path.len() > MAX_DEPTH {
            Err(self.refusal(&format!("is nested more than {MAX_DEPTH} deep")))
        } else {
            Ok(())
        }
    }

    fn refusal(&self, why: &str) -> String {
        match self.path.as_slice() {
            [] => format!("it {why}"),
            path => format!("the field `{}` {why}", path.join(".")),
        }
    }

    fn inline(&mut self, reference: String, siblings: Node) -> Result<Value, String> {
        if self.open_references.contains(&reference) {
            return Err(self.refusal("is recursive"));
        }
        let target = self.root.pointer(reference.trim_start_matches('#'));
        let target = target.ok_or_else(|| self.refusal(&format!("refers to {reference}")))?;
        self.open_references.push(reference);
        let lowered = self.lower(&merged(siblings, target));
        self.open_references.pop();
        lowered
    }

    /// Nothing but a description may stand beside `anyOf`, so the rest moves into each branch.
    fn union(&mut self, branches: &[Value], mut shared: Node) -> Result<Value, String> {
        let mut union: Node = shared.remove_entry("description").into_iter().collect();
        let mut flat = Vec::new();
        for branch in branches {
            let mut branch = self.lower(&merged(shared.clone(), branch))?;
            match branch.get_mut("anyOf").and_then(Value::as_array_mut) {
                Some(nested) => flat.append(nested),
                None => flat.push(branch),
            }
        }
        if !flat.iter().all(|branch| branch["type"] == "string" && branch["enum"].is_array()) {
            union.insert("anyOf".into(), flat.into());
            return Ok(union.into());
        }
        // A plain enum whose variants have doc comments. Providers ration unions, so spend none.
        let mut names = Vec::new();
        for branch in &flat {
            names.extend(branch["enum"].as_array().into_iter().flatten());
            if let Some(meaning) = branch["description"].as_str() {
                describe(&mut union, &format!("{}: {meaning}", branch["enum"][0]));
            }
        }
        union.extend([("type".into(), json!("string")), ("enum".into(), json!(names))]);
        Ok(union.into())
    }

    fn close_object(&mut self, node: &Node, lowered: &mut Node) -> Result<(), String> {
        let mut required =
            node.get("required").and_then(Value::as_array).cloned().unwrap_or_default();
        let mut properties = Node::new();
        for (name, property) in
            node.get("properties").and_then(Value::as_object).into_iter().flatten()
        {
            self.path.push(name.clone());
            properties.insert(name.clone(), self.lower(property)?);
            self.path.pop();
            if !required.iter().any(|listed| listed == name) {
                required.push(json!(name));
            }
        }
        lowered.insert("properties".into(), properties.into());
        lowered.insert("required".into(), required.into());
        lowered.insert("additionalProperties".into(), false.into());
        Ok(())
    }
}

/// Joins two schemas that both hold. Where they differ, `outer` wins.
fn merged(mut outer: Node, inner: &Value) -> Value {
    for (key, addition) in inner.as_object().cloned().unwrap_or_default() {
        match (key.as_str(), outer.get_mut(&key), addition) {
            ("properties", Some(Value::Object(own)), Value::Object(more)) => own.extend(more),
            ("required", Some(Value::Array(own)), Value::Array(more)) => own.extend(more),
            (_, Some(_), _) => {}
            (_, None, addition) => drop(outer.insert(key, addition)),
        }
    }
    outer.into()
}

fn has_type(node: &Node, name: &str) -> bool {
    match node.get("type") {
        Some(Value::Array(names)) => names.iter().any(|listed| listed == name),
        only => only.is_some_and(|only| only == name),
    }
}

pub(super) fn describe(node: &mut Node, note: &str) {
    let description = match node.get("description").and_then(Value::as_str) {
        Some(existing) => format!("{existing}\n{note}"),
        None => note.to_owned(),
    };
    node.insert("description".into(), description.into());
}
