//! Finding a stored thread's graph by its name.
//!
//! This is apart from `pk-graph-builder`, so that an early lesson does not build every workflow.

use pk_agents::Model;
use pk_agents::publishing::{self, Publication};
use pk_agents::research::{self, Research};
use pk_fitting::Engine;
use pk_graph_builder::{Resources, extract};
use pk_runtime::Workflow;
use pk_runtime::prelude::*;

type Factory = fn(&Resources, SharedStore) -> Result<Arc<dyn Workflow>>;

/// The workflows that `pk-agent` runs, by the names that their threads are stored under.
pub const WORKFLOWS: &[(&str, Factory)] = &[
    ("extract", |resources, store| Ok(Arc::new(extract(resources.study()?, store)?))),
    ("research", |resources, store| Ok(Arc::new(research(resources, store)?))),
    ("publish_post", |resources, store| Ok(Arc::new(publish_post(resources, store)?))),
    (Engine::Nlmixr2.workflow(), |resources, store| fit(Engine::Nlmixr2, resources, store)),
    (Engine::Nonmem.workflow(), |resources, store| fit(Engine::Nonmem, resources, store)),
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

/// The workflow of `pk-agent research`.
pub fn research(resources: &Resources, store: SharedStore) -> Result<Graph<Research>> {
    let Resources { settings, gateway, prompts, .. } = resources;
    research::graph(Model::for_agents(gateway)?, settings, prompts, store)
}

/// From a topic to a post on Bluesky.
pub fn publish_post(resources: &Resources, store: SharedStore) -> Result<Graph<Publication>> {
    let Resources { settings, gateway, prompts, .. } = resources;
    publishing::graph(Model::for_agents(gateway)?, settings, prompts, store)
}

fn fit(engine: Engine, resources: &Resources, store: SharedStore) -> Result<Arc<dyn Workflow>> {
    let deps = pk_fitting::Deps::new(resources.settings, &resources.gateway, &resources.prompts)?;
    Ok(Arc::new(pk_fitting::graph(engine.workflow(), deps, store)?))
}
