//! What `--scripted` says in place of a model. Its first draft overreaches, for the critic to catch.

use pk_llm_provider::{Scripted, ScriptedModel};
use serde_json::json;

use crate::writing::{CRITIC, WRITER};

const RASH: &str = "The sources agree, so the drug can be dosed alike in everyone.";
const OBJECTION: &str = "The facts say nothing about dosing, and the subjects differ.";
const CAREFUL: &str =
    "Each source describes its own subjects, so its values need not hold for others.";

pub fn model() -> ScriptedModel {
    ScriptedModel::from_json(|request, given| match request.system.as_deref() {
        Some(WRITER) => Scripted::text(if given["objection"].is_null() { RASH } else { CAREFUL }),
        Some(CRITIC) => Scripted::json(
            json!({ "objection": (given["last_draft"] == RASH).then_some(OBJECTION) }),
        ),
        _ => Scripted::json(json!({
            "reason": "The script takes the first choice.", "assignment": given["possible"][0], "start_from": 1,
        })),
    })
}
