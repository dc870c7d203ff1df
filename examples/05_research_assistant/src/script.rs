//! What `--scripted` plays in place of a model. It understands nothing, and only quotes.

use pk_llm_provider::{Scripted, ScriptedModel};
use serde_json::{Value, json};

pub fn model() -> ScriptedModel {
    ScriptedModel::from_json(|_, prompt| {
        // Only the planner is told the steps so far.
        match (prompt["steps"].as_array(), prompt["sources"].as_array().map(Vec::as_slice)) {
            (Some(steps), _) => plan(steps.len(), prompt["question"].as_str().unwrap_or_default()),
            (_, Some(sources @ [_, ..])) => {
                Scripted::text(sources.iter().map(note).collect::<String>())
            }
            _ => Scripted::text(prompt["notes"][0].as_str().unwrap_or_default()),
        }
    })
}

fn plan(steps_so_far: usize, question: &str) -> Scripted {
    let words = question.split(|c: char| !c.is_alphanumeric());
    let keywords: Vec<_> = words.filter(|word| word.len() > 4).collect();
    let (action, reason) = match steps_so_far {
        0 => ("search", "Nothing is known yet."),
        1 => ("summarise", "These sources are unread."),
        _ => ("answer", "The script has no more steps."),
    };
    Scripted::json(json!({ "action": action, "reason": reason, "query": keywords.join(" ") }))
}

fn note(source: &Value) -> String {
    let text = |field| source[field].as_str().unwrap_or_default();
    format!("One source is \"{}\" [{}]. ", text("title").trim_end_matches('.'), text("label"))
}
