//! From settings to the things that nodes work with.

use anyhow::Result;
use pk_config::{Role, Settings};
use pk_llm_provider::Gateway;
use pk_nodes::study::Deps;
use pk_nodes::{Extractor, Reporter};
use pk_prompts::Prompts;

/// The models and prompts of one command. All its workflows draw on one budget.
pub struct Resources<'a> {
    /// What was configured.
    pub settings: &'a Settings,
    /// Hands out the model for each role.
    pub gateway: Gateway<'a>,
    /// The built-in prompts, or the user's.
    pub prompts: Prompts,
}

impl<'a> Resources<'a> {
    /// Opens no connection: the first call to a model does.
    pub fn new(settings: &'a Settings) -> Result<Self> {
        let prompts =
            settings.prompts_folder().map(Prompts::from_folder).transpose()?.unwrap_or_default();
        Ok(Self { settings, gateway: Gateway::new(settings), prompts })
    }

    /// The extractor and the reporter, each with its model if one is set.
    pub fn study(&self) -> Result<Deps> {
        Ok(Deps {
            extractor: Extractor::new(self.gateway.model_for(Role::Extractor)?, &self.prompts),
            reporter: Reporter::new(self.gateway.model_for(Role::Reporter)?, &self.prompts),
        })
    }
}
