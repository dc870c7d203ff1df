//! The exercise's script, cut down to its two cheats. Code catches both:
//!
//! - It wants to answer at once, and the planner searches anyway: "An answer needs a search first."
//! - It cites a source that was never retrieved. The text is sent back once, and then the thread fails.

use pk_llm_provider::{Scripted, ScriptedModel};
use serde_json::json;

pub fn model() -> ScriptedModel {
    ScriptedModel::from_json(|_, prompt| match prompt["steps"].as_array() {
        Some(_) => {
            Scripted::json(json!({ "action": "answer", "reason": "I know.", "query": "drugamab" }))
        }
        None => Scripted::text("The clearance is low [S99]."),
    })
}
