//! What `--scripted` plays in place of a model. It quotes the title, whatever the comments say.

use pk_llm_provider::{Message, Scripted, ScriptedModel};
use serde_json::Value;

const OPENINGS: [&str; 3] = ["Worth a read:", "New on my desk 💊", "From µg to meaning:"];

pub fn model() -> ScriptedModel {
    // It works from the prompt alone, so a new process picks up where the last one stopped.
    ScriptedModel::from_fn(|request| {
        let brief: Value = match request.messages.first() {
            Some(Message::User(brief)) => serde_json::from_str(brief).unwrap_or_default(),
            _ => Value::Null,
        };
        let opening = OPENINGS[brief["sent_back"].as_array().map_or(0, Vec::len) % OPENINGS.len()];
        let title = brief["source"]["title"].as_str().unwrap_or_default();
        let room = brief["max_characters"].as_u64().unwrap_or_default() as usize;
        Scripted::text(format!("{:.room$}", format!("(Scripted) {opening} {title}")))
    })
}
