//! What `--scripted` plays in place of a model. It quotes the title, whatever the comments say.

use pk_llm_provider::{Scripted, ScriptedModel};

const OPENINGS: [&str; 3] = ["Worth a read:", "New on my desk 💊", "From µg to meaning:"];

pub fn model() -> ScriptedModel {
    // It works from the prompt alone, so a new process picks up where the last one stopped.
    ScriptedModel::from_json(|_, brief| {
        let opening = OPENINGS[brief["sent_back"].as_array().map_or(0, Vec::len) % OPENINGS.len()];
        let title = brief["source"]["title"].as_str().unwrap_or_default();
        let room = brief["max_characters"].as_u64().unwrap_or_default() as usize;
        Scripted::text(format!("{:.room$}", format!("(Scripted) {opening} {title}")))
    })
}
