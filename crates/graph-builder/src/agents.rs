//! The workflows that a model steers, on the model that the settings give to agents.

use pk_agents::Model;
use pk_agents::publishing::{self, Publication};
use pk_agents::research::{self, Research};
use pk_config::Role;
use pk_runtime::prelude::*;

use crate::Resources;

/// The workflow of `pk-agent research`.
pub fn research(resources: &Resources, store: SharedStore) -> Result<Graph<Research>> {
    research::graph(resources.agent_model()?, resources.settings, &resources.prompts, store)
}

/// From a topic to a post on Bluesky.
pub fn publish_post(resources: &Resources, store: SharedStore) -> Result<Graph<Publication>> {
    publishing::graph(resources.agent_model()?, resources.settings, &resources.prompts, store)
}

impl Resources<'_> {
    /// The model of the role `agent`. If none is set, the first call to it says how to get one.
    pub fn agent_model(&self) -> Result<Model> {
        Ok(Model::new(self.gateway.model_for(Role::Agent)?))
    }
}
