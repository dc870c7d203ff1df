//! A Rust type's JSON Schema: weakened for the wire, and checked in full on the way back.

mod claude;
mod lower;
mod order;

use std::{any::TypeId, collections::BTreeMap, fmt, sync::Arc};

use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Serialize, Serializer, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::{ErrorKind, LlmError};
pub(crate) use order::to_wire_text;

/// Providers want an object at the root, so any other value travels in this property.
const WRAPPER: &str = "value";
const MAX_PROBLEMS_REPORTED: usize = 8;

/// The schema of one Rust type.
#[derive(Clone)]
pub(crate) struct Schema(Arc<Forms>);

struct Forms {
    validator: jsonschema::Validator,
    is_wrapped: bool,
    portable: Value,
    for_claude: Value,
}

impl Schema {
    /// Prepares each type once: that takes longer than all the rest of a call.
    pub fn of<T: JsonSchema + 'static>() -> Result<Self, LlmError> {
        static PREPARED: Mutex<BTreeMap<TypeId, Schema>> = Mutex::new(BTreeMap::new());
        let mut prepared = PREPARED.lock();
        if let Some(schema) = prepared.get(&TypeId::of::<T>()) {
            return Ok(schema.clone());
        }
        let schema = Self::prepare(schemars::schema_for!(T).as_value()).map_err(|why| {
            let message = format!("a model cannot be asked for a {}: {why}", T::schema_name());
            LlmError::new(ErrorKind::BadRequest, message)
        })?;
        prepared.insert(TypeId::of::<T>(), schema.clone());
        Ok(schema)
    }

    fn prepare(full: &Value) -> Result<Self, String> {
        let mut portable = lower::portable(full)?;
        let is_wrapped = portable["type"] != "object";
        if is_wrapped {
            portable = json!({
                "type": "object",
                "properties": {WRAPPER: portable},
                "required": [WRAPPER],
                "additionalProperties": false,
            });
        }
        let validator = jsonschema::validator_for(full).map_err(|error| error.to_string())?;
        let for_claude = claude::lower(&portable);
        Ok(Self(Arc::new(Forms { validator, is_wrapped, portable, for_claude })))
    }

    /// The form for every model but Claude. A schema also serialises as this.
    pub fn portable(&self) -> &Value {
        &self.0.portable
    }

    pub fn for_claude(&self) -> &Value {
        &self.0.for_claude
    }

    /// Reads a model's text as a `T`, or says what is wrong in words that the model can act on.
    pub fn parse<T: DeserializeOwned>(&self, text: &str) -> Result<T, String> {
        // A server that ignores the schema leaves the model free to fence its JSON.
        let text = text.trim();
        let fenced = text.strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
        let json = fenced.map_or(text, |inside| inside.trim_start_matches("json"));
        self.read(serde_json::from_str(json).map_err(|error| format!("it is not JSON: {error}"))?)
    }

    /// Checks a value against the full schema and reads it as a `T`.
    pub fn read<T: DeserializeOwned>(&self, mut value: Value) -> Result<T, String> {
        restore_letter_case(&mut value, &[&self.0.portable]);
        if self.0.is_wrapped {
            let inside = value.get_mut(WRAPPER).map(Value::take);
            value = inside.ok_or(format!("it must be an object with the property {WRAPPER:?}"))?;
        }
        let problems = self.0.validator.iter_errors(&value).take(MAX_PROBLEMS_REPORTED);
        let problems: Vec<String> = problems
            .map(|problem| match problem.instance_path().as_str() {
                "" => format!("{:.300}", problem.to_string()),
                path => format!("at {path}: {:.300}", problem.to_string()),
            })
            .collect();
        if !problems.is_empty() {
            return Err(problems.join("; "));
        }
        serde_json::from_value(value).map_err(|error| error.to_string())
    }
}

/// Anthropic does not promise the letter case of enum values. Where case is all that tells two
/// values apart (`mM` and `mm`), nothing is guessed.
fn restore_letter_case(value: &mut Value, schemas: &[&Value]) {
    let branches = schemas.iter().flat_map(|&schema| match schema["anyOf"].as_array() {
        Some(branches) => branches.as_slice(),
        None => std::slice::from_ref(schema),
    });
    match value {
        Value::Object(fields) => {
            for (name, field) in fields {
                let inner = branches.clone().filter_map(|branch| branch["properties"].get(name));
                restore_letter_case(field, &inner.collect::<Vec<_>>());
            }
        }
        Value::Array(items) => {
            let inner: Vec<_> = branches.filter_map(|branch| branch.get("items")).collect();
            items.iter_mut().for_each(|item| restore_letter_case(item, &inner));
        }
        Value::String(text) => {
            if branches
                .clone()
                .any(|branch| branch.get("enum").is_none() && branch["type"] != "null")
            {
                return;
            }
            let allowed = branches.filter_map(|branch| branch["enum"].as_array()).flatten();
            let mut alike =
                allowed.filter_map(Value::as_str).filter(|a| a.eq_ignore_ascii_case(text));
            if let Some(first) = alike.next()
                && alike.all(|other| other == first)
            {
                *text = first.to_owned();
            }
        }
        _ => {}
    }
}

impl Serialize for Schema {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.portable.serialize(serializer)
    }
}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0.portable)
    }
}
