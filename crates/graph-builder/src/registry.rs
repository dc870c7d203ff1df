//! Finding a stored thread's graph by its name.

use std::sync::Arc;

use anyhow::Result;
use pk_runtime::{SharedStore, Workflow};

use crate::Resources;

type Factory = fn(&Resources, SharedStore) -> Result<Arc<dyn Workflow>>;

/// The workflows that `pk-agent` runs, by the names that their threads are stored under.
pub const WORKFLOWS: &[(&str, Factory)] = &[
    ("extract", |resources, store| Ok(Arc::new(crate::extract(resources.study()?, store)?))),
    #[cfg(feature = "agents")]
    ("research", |resources, store| Ok(Arc::new(crate::research(resources, store)?))),
    #[cfg(feature = "agents")]
    ("publish_post", |resources, store| Ok(Arc::new(crate::publish_post(resources, store)?))),
];

/// Builds the workflow with this name, if there is one.
pub fn workflow(
    name: &str,
    resources: &Resources,
    store: SharedStore,
) -> Result<Option<Arc<dyn Workflow>>> {
    let factory = WORKFLOWS.iter().find(|(known, _)| *known == name);
    factory.map(|(_, build)| build(resources, store)).transpose()
}
