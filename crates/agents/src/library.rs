//! The library as a tool, so that an agent can start from what experts have already approved.

use pk_nodes::library::{self, Found};
use pk_runtime::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Tool;

const MAX_ENTRIES: usize = 10;

/// What to look for.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Lookup {
    /// One to three words, all of which must match: a drug, a species, a route, "model" or "analysis".
    pub words: String,
}

/// What the library holds on a subject.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entries {
    /// The newest first, each with its thread.
    pub entries: Vec<String>,
    /// Whether any derives from patient data.
    pub from_patient_data: bool,
}

/// The tool `search_library`. An entry that derives from patient data marks the conversation.
pub fn search_library(store: SharedStore) -> Result<Tool<Lookup, Entries>> {
    let description = "Finds PK models that an expert has approved, and earlier analyses.";
    let search = move |Lookup { words }| {
        let store = store.clone();
        async move {
            let found = library::search(&*store, &words, MAX_ENTRIES).await?;
            let text = |found: &Found| format!("{}\n  Thread {}", found.entry, found.thread);
            Ok(Entries {
                entries: found.iter().map(text).collect(),
                from_patient_data: found.iter().any(|found| found.entry.is_from_patient_data()),
            })
        }
    };
    let tool = Tool::new("search_library", description, search)?;
    Ok(tool.reveals_patient_data(|found| found.from_patient_data))
}
