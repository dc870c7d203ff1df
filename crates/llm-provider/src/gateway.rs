//! From settings to models.

use std::{collections::BTreeMap, sync::Arc};

use parking_lot::Mutex;
use pk_config::{ConfigError, ModelId, Role, Settings};

use crate::{Llm, Usage, budget::Ledger, remote::RemoteModel};

/// Hands out the models that the settings name. Make one for each command: its models share one
/// budget. A model's rate limits hold for the whole process.
pub struct Gateway<'a> {
    pub(crate) settings: &'a Settings,
    pub(crate) ledger: Arc<Ledger>,
    models: Mutex<BTreeMap<ModelId, Arc<RemoteModel>>>,
}

impl<'a> Gateway<'a> {
    /// Opens no connection and loads no certificate: the first call does.
    pub fn new(settings: &'a Settings) -> Self {
        Self {
            settings,
            ledger: Arc::new(Ledger::new(settings.budget())),
            models: Mutex::default(),
        }
    }

    /// The model for a role, or `None` if the settings give it none.
    pub fn model_for(&self, role: Role) -> Result<Option<Llm>, ConfigError> {
        let ids = self.settings.models_for(role);
        let models = ids.iter().map(|id| self.model(id)).collect::<Result<Vec<_>, _>>()?;
        Ok((!models.is_empty()).then(|| Llm::remote(models, self.settings.temperature_for(role))))
    }

    /// What this gateway's models have used so far, failed calls included.
    pub fn spent(&self) -> Usage {
        self.ledger.used()
    }

    fn model(&self, id: &ModelId) -> Result<Arc<RemoteModel>, ConfigError> {
        let settings = self.settings.model(id)?;
        let build = || {
            Arc::new(RemoteModel::new(settings, self.ledger.clone(), self.settings.cache_folder()))
        };
        Ok(self.models.lock().entry(id.clone()).or_insert_with(build).clone())
    }
}
