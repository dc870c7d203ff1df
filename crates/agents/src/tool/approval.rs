//! The question that a tool asks before it runs.

use pk_runtime::prelude::*;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::as_text;

/// A call that waits for a person.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ToolApproval {
    /// The tool's name.
    pub tool: String,
    /// What its policy asks.
    pub prompt: String,
    /// What it would run with.
    pub arguments: Value,
    /// The JSON Schema that edited arguments must fit.
    pub schema: Value,
    /// Why the tool did not take the edit that came before.
    pub refused_edit: Option<String>,
}

/// The answer to a [`ToolApproval`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "decision", rename_all = "snake_case")]
pub enum ToolDecision {
    /// Do it, as shown.
    Approve,
    /// Change the arguments, and do it.
    Edit {
        /// Changes, each as NAME=VALUE.
        set: Vec<String>,
        /// Why, for the record.
        reason: String,
    },
    /// Do not do it.
    Reject {
        /// Why not, for the record.
        reason: String,
    },
}

impl ToolApproval {
    pub(super) fn new<A: Serialize + JsonSchema>(
        tool: &str,
        prompt: String,
        arguments: &A,
    ) -> Result<Self> {
        Ok(Self {
            tool: tool.to_owned(),
            prompt,
            arguments: serde_json::to_value(arguments)?,
            schema: schemars::schema_for!(A).to_value(),
            refused_edit: None,
        })
    }

    /// Gives any edited arguments with their reason, or else the reason for a denial.
    pub(super) async fn ask<A: DeserializeOwned, D>(
        mut self,
        ctx: &Ctx<D>,
        call: &str,
    ) -> Result<Result<Option<(A, String)>, String>> {
        let mut round = 1;
        loop {
            match ctx.ask(&format!("{call} approval {round}"), &self).await?.answer {
                ToolDecision::Approve => return Ok(Ok(None)),
                ToolDecision::Reject { reason } => return Ok(Err(reason)),
                // The type may have rules that its schema cannot state. Then we ask again.
                ToolDecision::Edit { set, reason } => match edited(&self.arguments, &set) {
                    Ok(arguments) => return Ok(Ok(Some((arguments, reason)))),
                    Err(problem) => self.refused_edit = Some(problem),
                },
            }
            round += 1;
        }
    }
}

impl Question for ToolApproval {
    const KIND: &'static str = "tool_approval";
    type Answer = ToolDecision;

    fn check(&self, decision: &ToolDecision) -> Result<(), String> {
        let ToolDecision::Edit { set, .. } = decision else { return Ok(()) };
        let arguments: Value = edited(&self.arguments, set)?;
        jsonschema::validate(&self.schema, &arguments).map_err(|error| error.to_string())
    }

    fn text(&self) -> Option<String> {
        let refusal =
            self.refused_edit.iter().map(|why| format!("Your edit was not used: {why}.\n"));
        let mut text = format!("{}{}\n", refusal.collect::<String>(), self.prompt);
        match &self.arguments {
            Value::Object(fields) => {
                text.extend(
                    fields.iter().map(|(name, value)| format!("\n  {name}  {}", as_text(value))),
                );
            }
            value => text += &format!("\n  {value}"),
        }
        Some(text)
    }
}

/// Applies changes such as `dose.value=5`. A field that holds text takes the text as it is typed.
pub(crate) fn edited<A: DeserializeOwned>(original: &Value, set: &[String]) -> Result<A, String> {
    let names = original.as_object().into_iter().flat_map(|fields| fields.keys().cloned());
    let usage =
        format!("write NAME=VALUE, where the names are: {}", Vec::from_iter(names).join(", "));
    if set.is_empty() {
        return Err(format!("the edit changes nothing; {usage}"));
    }
    let mut arguments = original.clone();
    for change in set {
        let unknown = || format!("`{change:.40}` names no field; {usage}");
        let (name, typed) = change.split_once('=').ok_or_else(unknown)?;
        let pointer = format!("/{}", name.trim().replace('.', "/"));
        let field = arguments.pointer_mut(&pointer).ok_or_else(unknown)?;
        let json = serde_json::from_str(typed).ok().filter(|_| !field.is_string());
        *field = json.unwrap_or_else(|| typed.trim().into());
    }
    serde_json::from_value(arguments).map_err(|error| error.to_string())
}
