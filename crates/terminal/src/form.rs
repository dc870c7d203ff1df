//! Prompts for an answer, worked out from its JSON Schema.

use std::fmt;

use inquire::error::InquireResult;
use inquire::validator::Validation;
use inquire::{InquireError, Select, Text};
use serde_json::{Map, Value};

/// Asks for a value that fits the schema. Ctrl-C, Esc and "later" give an error.
pub(crate) fn fill(schema: &Value) -> InquireResult<Value> {
    Form { root: schema }.value("Your answer", schema, true).map(Option::unwrap_or_default)
}

/// What an answer looks like, for someone who has to write it as JSON.
pub(crate) fn examples(schema: &Value) -> Vec<String> {
    let form = Form { root: schema };
    let example = |schema: &Value| match fields(schema).as_slice() {
        [] => schema.get("const").map_or("…".to_owned(), Value::to_string),
        fields => {
            let field = |(name, field): &(&str, &Value)| {
                format!(
                    "\"{name}\": {}",
                    field.get("const").map_or("…".to_owned(), Value::to_string)
                )
            };
            format!("{{{}}}", fields.iter().map(field).collect::<Vec<_>>().join(", "))
        }
    };
    match form.choices(schema).as_slice() {
        [] => vec![example(schema)],
        choices => choices.iter().map(|choice| example(&choice.schema)).collect(),
    }
}

/// The names of the variants, if the answer is a choice.
pub(crate) fn choice_names(schema: &Value) -> Vec<String> {
    Form { root: schema }.choices(schema).into_iter().map(|choice| choice.name).collect()
}

struct Form<'a> {
    root: &'a Value,
}

struct Choice {
    name: String,
    schema: Value,
}

impl fmt::Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:<10} {}", self.name.replace('_', " "), description(&self.schema))
    }
}

impl<'a> Form<'a> {
    /// Gives nothing if an optional value was left empty.
    fn value(
        &self,
        label: &str,
        schema: &Value,
        is_required: bool,
    ) -> InquireResult<Option<Value>> {
        let (help, schema) = (description(schema), self.resolved(schema));
        if let Some(constant) = schema.get("const") {
            return Ok(Some(constant.clone()));
        }
        if let choices @ [_, ..] = self.choices(schema).as_slice() {
            return self.value(label, &choose(label, choices)?.schema, true);
        }
        if has_type(schema, "object") && schema.get("properties").is_some() {
            let mut object = Map::new();
            for (name, field) in fields(schema) {
                let value = self.value(name, field, is_required_in(schema, name))?;
                object.extend(value.map(|value| (name.to_owned(), value)));
            }
            return Ok(Some(object.into()));
        }
        if let Some(item) = schema.get("items").filter(|item| has_type(item, "string")) {
            let help = format!("{help} One a line; an empty line ends the list.");
            let items = std::iter::from_fn(|| line(label, &help, item, false).transpose());
            return Ok(Some(items.collect::<InquireResult<Vec<_>>>()?.into()));
        }
        line(label, help, schema, is_required)
    }

    fn choices(&self, schema: &Value) -> Vec<Choice> {
        let constant = |name: &str, value: Value| Choice {
            name: name.to_owned(),
            schema: serde_json::json!({ "const": value }),
        };
        if schema["type"] == "boolean" {
            return vec![constant("yes", true.into()), constant("no", false.into())];
        }
        if let Some(values) = schema["enum"].as_array() {
            return values.iter().map(|value| constant(&plain(value), value.clone())).collect();
        }
        let variants = schema.get("oneOf").or(schema.get("anyOf")).and_then(Value::as_array);
        let choices_in = |variant: &Value| {
            let variant = self.resolved(variant);
            let tag = variant
                .get("const")
                .or_else(|| fields(variant).iter().find_map(|(_, field)| field.get("const")));
            let name = tag
                .map(plain)
                .or_else(|| fields(variant).first().map(|(name, _)| (*name).to_owned()));
            match (self.choices(variant), name) {
                (inner, _) if !inner.is_empty() => inner,
                (_, name) => vec![Choice {
                    name: name.unwrap_or_else(|| plain(&variant["type"])),
                    schema: variant.clone(),
                }],
            }
        };
        variants.into_iter().flatten().flat_map(choices_in).collect()
    }

    fn resolved<'s>(&self, schema: &'s Value) -> &'s Value
    where
        'a: 's,
    {
        let pointer = schema["$ref"].as_str().and_then(|reference| reference.strip_prefix('#'));
        pointer.and_then(|pointer| self.root.pointer(pointer)).unwrap_or(schema)
    }
}

/// The cursor starts on "later", so that a stray Enter decides nothing.
fn choose<'c>(label: &str, choices: &'c [Choice]) -> InquireResult<&'c Choice> {
    let later = format!("{:<10} Leave the question in the inbox.", "later");
    let lines = std::iter::once(later).chain(choices.iter().map(Choice::to_string)).collect();
    let help = "↑↓ to move, Enter to choose; Ctrl-C loses nothing";
    let chosen = Select::new(label, lines)
        .without_filtering()
        .with_page_size(12)
        .with_help_message(help)
        .raw_prompt()?;
    chosen.index.checked_sub(1).map(|index| &choices[index]).ok_or(InquireError::OperationCanceled)
}

fn line(
    label: &str,
    help: &str,
    schema: &Value,
    is_required: bool,
) -> InquireResult<Option<Value>> {
    let is_text = has_type(schema, "string");
    let advice = if has_type(schema, "integer") {
        "Write a whole number."
    } else if has_type(schema, "number") {
        "Write a number with a decimal point, such as 2.5."
    } else {
        "Write it as JSON."
    };
    let parse = move |typed: &str| match typed.trim() {
        "" if is_required => Err("This is needed."),
        "" => Ok(None),
        text if is_text => Ok(Some(Value::from(text))),
        json => serde_json::from_str(json).map(Some).map_err(|_| advice),
    };
    let validate = move |typed: &str| {
        Ok(parse(typed).map_or_else(|why| Validation::Invalid(why.into()), |_| Validation::Valid))
    };
    let label = if is_required { format!("{label}:") } else { format!("{label} (Enter to skip):") };
    let help_message = Some(help.trim()).filter(|help| !help.is_empty());
    let typed = Text { help_message, ..Text::new(&label) }.with_validator(validate).prompt()?;
    Ok(parse(&typed).unwrap_or_default())
}

/// The tag comes first, then lists, which hold the changes. What is required comes last, since a
/// reason is best given after them.
fn fields(schema: &Value) -> Vec<(&str, &Value)> {
    let properties = schema["properties"].as_object().into_iter().flatten();
    let mut fields: Vec<_> = properties.map(|(name, field)| (name.as_str(), field)).collect();
    fields.sort_by_key(|(name, field)| {
        let is_tag = field.get("const").is_some();
        (!is_tag, is_required_in(schema, name), !has_type(field, "array"), *name == "reason")
    });
    fields
}

fn is_required_in(schema: &Value, field: &str) -> bool {
    schema["required"].as_array().is_some_and(|names| names.iter().any(|name| name == field))
}

fn has_type(schema: &Value, wanted: &str) -> bool {
    schema["type"] == wanted
        || schema["type"].as_array().is_some_and(|types| types.iter().any(|name| name == wanted))
}

fn description(schema: &Value) -> &str {
    schema["description"].as_str().and_then(|text| text.lines().next()).unwrap_or_default()
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

#[cfg(test)]
mod tests {
    use schemars::{JsonSchema, schema_for};

    use super::*;

    #[derive(JsonSchema)]
    #[serde(tag = "decision", rename_all = "snake_case")]
    #[expect(dead_code, reason = "only its schema is used")]
    enum Tagged {
        Approve,
        Edit { reason: String, mg: Option<f64> },
    }

    #[derive(JsonSchema)]
    #[expect(dead_code, reason = "only its schema is used")]
    enum Plain {
        Low,
        High,
        Exactly(f64),
    }

    #[test]
    fn every_style_of_enum_becomes_a_choice() {
        assert_eq!(choice_names(schema_for!(Tagged).as_value()), ["approve", "edit"]);
        assert_eq!(choice_names(schema_for!(Plain).as_value()), ["Low", "High", "Exactly"]);
        assert_eq!(choice_names(schema_for!(bool).as_value()), ["yes", "no"]);
        assert!(choice_names(schema_for!(f64).as_value()).is_empty());
    }

    #[test]
    fn examples_show_each_way_to_answer() {
        let expected =
            [r#"{"decision": "approve"}"#, r#"{"decision": "edit", "mg": …, "reason": …}"#];
        assert_eq!(examples(schema_for!(Tagged).as_value()), expected);
        assert_eq!(examples(schema_for!(bool).as_value()), ["true", "false"]);
    }
}
