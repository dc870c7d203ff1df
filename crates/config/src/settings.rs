//! The settings in force: for each one, the strongest layer that speaks of it wins.

use std::{
    fmt,
    path::{Path, PathBuf},
    time::Duration,
};

use secrecy::{ExposeSecret, SecretString};
use url::Url;

use crate::{
    ConfigError, Connection, ModelId, ModelSettings, Overrides, Provider, Role, Sources,
    layer::{Layer, Values},
};

const DEFAULT_MODEL: &str = "claude-sonnet-4-6";
const DEFAULT_BUDGET: Budget = Budget { usd: 5.0, tokens: 2_000_000 };
const DEFAULT_TIMEOUT_SECONDS: f64 = 600.0;
const DEFAULT_RETRIES: u32 = 3;
const DEFAULT_STORE_FILE: &str = "threads.db";

/// The most that one command may spend on models.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Budget {
    /// US dollars, for models whose price is known.
    pub usd: f64,
    /// Tokens, for the others.
    pub tokens: u64,
}

/// Where threads are kept.
#[derive(Debug, Clone)]
pub enum StoreLocation {
    /// A SQLite file.
    Sqlite(PathBuf),
    /// A Postgres URL, which may hold a password.
    Postgres(SecretString),
}

/// Of a URL, only the host is shown.
impl fmt::Display for StoreLocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let url = match self {
            Self::Sqlite(path) => return write!(f, "{}", path.display()),
            Self::Postgres(url) => Url::parse(url.expose_secret()).ok(),
        };
        let host = url.and_then(|url| {
            let in_query = url.query_pairs().filter(|(key, _)| key == "host" || key == "hostaddr");
            in_query.last().map(|(_, host)| host.into_owned()).or(url.host_str().map(String::from))
        });
        write!(f, "the Postgres database on {}", host.as_deref().unwrap_or("the default host"))
    }
}

/// The settings of one command.
pub struct Settings {
    pub(crate) layers: Vec<Layer>,
    pub(crate) trusted_hosts: Vec<String>,
    home_folder: Option<PathBuf>,
    data_folder: Option<PathBuf>,
}

impl Settings {
    /// Loads from this process's folder and environment.
    pub fn load(overrides: &Overrides) -> Result<Self, ConfigError> {
        Self::load_from(Sources::of_process(), overrides)
    }

    /// Loads from these sources and no others.
    ///
    /// A misspelt or malformed setting fails here. A missing key fails only in [`Settings::model`],
    /// so that commands which call no model still work.
    pub fn load_from(sources: Sources, overrides: &Overrides) -> Result<Self, ConfigError> {
        let (layers, trusted_hosts) = (sources.layers(overrides)?, sources.trusted_hosts()?);
        let Sources { home_folder, data_folder, .. } = sources;
        Ok(Self { layers, trusted_hosts, home_folder, data_folder })
    }

    /// A role's model and then its fallbacks. Empty if the role has no model.
    pub fn models_for(&self, role: Role) -> Vec<ModelId> {
        let mut fallbacks = None;
        for layer in &self.layers {
            fallbacks = fallbacks.or(layer.of_role(
                role,
                |own| own.fallbacks.as_ref(),
                |all| all.fallbacks.as_ref(),
            ));
            // Weaker layers' fallbacks are dropped with their model, so that choosing a local
            // model for a confidential paper leaves no hosted one behind it.
            if let Some(choice) =
                layer.of_role(role, |own| own.model.as_ref(), |all| all.model.as_ref())
            {
                return with_fallbacks(choice.0.clone(), fallbacks);
            }
        }
        with_fallbacks(self.default_model(), fallbacks)
    }

    fn default_model(&self) -> Option<ModelId> {
        let model = ModelId { provider: Provider::Anthropic, name: DEFAULT_MODEL.into() };
        self.dotenv_holds("ANTHROPIC_API_KEY").then_some(model)
    }

    /// Putting a key in this folder's `.env` is a choice. One in the environment may be another
    /// program's.
    pub(crate) fn dotenv_holds(&self, key: &'static str) -> bool {
        let mut files = self.layers.iter().filter(|layer| layer.origin.is_folder_file);
        files.any(|file| file.variable(&[key]).is_some())
    }

    /// A role's temperature. With none, the provider's own applies.
    pub fn temperature_for(&self, role: Role) -> Option<f64> {
        self.layers
            .iter()
            .find_map(|layer| layer.of_role(role, |own| own.temperature, |all| all.temperature))
    }

    /// How to call a model. Fails, saying what to set, if its key or address is missing.
    pub fn model(&self, id: &ModelId) -> Result<ModelSettings, ConfigError> {
        let tables = || self.layers.iter().flat_map(|layer| layer.tables_for(id));
        let timeout = tables().find_map(|table| table.timeout_seconds);
        Ok(ModelSettings {
            id: id.clone(),
            connection: Connection::resolve(id, self)?,
            context_tokens: tables().find_map(|table| table.context_tokens),
            max_output_tokens: tables().find_map(|table| table.max_output_tokens),
            price: tables().find_map(|table| table.price),
            timeout: Duration::from_secs_f64(timeout.unwrap_or(DEFAULT_TIMEOUT_SECONDS)),
            retries: tables().find_map(|table| table.retries).unwrap_or(DEFAULT_RETRIES),
            requests_per_minute: tables().find_map(|table| table.requests_per_minute),
            max_concurrent: tables().find_map(|table| table.max_concurrent),
        })
    }

    /// One line for a user who has a key but has chosen no model, and may expect one to be used.
    pub fn hint(&self) -> Option<String> {
        let chooses = |Layer { values, .. }: &Layer| {
            values.model.is_some() || values.roles.values().any(|role| role.model.is_some())
        };
        if self.layers.iter().any(chooses) || self.default_model().is_some() {
            return None;
        }
        Provider::ALL.into_iter().find_map(|provider| {
            let (variable, _) =
                self.layers.iter().find_map(|layer| layer.variable(provider.key_variables()))?;
            let model = if provider == Provider::Anthropic { DEFAULT_MODEL } else { "MODEL" };
            Some(format!(
                "{variable} is set, but no model is chosen, so nothing is sent; \
                 to use it, set LLM_MODEL={provider}:{model}"
            ))
        })
    }

    /// The most that this command may spend.
    pub fn budget(&self) -> Budget {
        let given = || self.layers.iter().map(|layer| &layer.values.budget);
        Budget {
            usd: given().find_map(|budget| budget.usd).unwrap_or(DEFAULT_BUDGET.usd),
            tokens: given().find_map(|budget| budget.tokens).unwrap_or(DEFAULT_BUDGET.tokens),
        }
    }

    /// Where threads are kept. Nothing is created yet.
    pub fn store(&self) -> Result<StoreLocation, ConfigError> {
        let given =
            self.layers.iter().find_map(|layer| Some((layer, layer.values.store.as_ref()?)));
        let Some((layer, store)) = given else {
            let folder = self.data_folder.as_ref();
            let folder = folder.ok_or_else(|| {
                ConfigError("this user has no data folder; set PK_AGENT_STORE".into())
            })?;
            return Ok(StoreLocation::Sqlite(folder.join(DEFAULT_STORE_FILE)));
        };
        let text = store.expose_secret();
        match text.split_once("://").map(|(scheme, _)| scheme.to_lowercase()).as_deref() {
            Some("postgres" | "postgresql") => Ok(StoreLocation::Postgres(store.clone())),
            None if !text.is_empty() => Ok(StoreLocation::Sqlite(self.path(layer, text))),
            _ => Err(ConfigError::at(
                &layer.origin.name,
                "the store must be a file's path or a postgres:// URL",
            )),
        }
    }

    /// A folder of prompts that replace the built-in ones.
    pub fn prompts_folder(&self) -> Option<PathBuf> {
        self.path_setting(|values| values.prompts.as_deref())
    }

    /// The folder of the response cache. Without one, nothing is cached.
    pub fn cache_folder(&self) -> Option<PathBuf> {
        self.path_setting(|values| values.cache.as_deref())
    }

    pub(crate) fn path_setting(
        &self,
        setting: impl Fn(&Values) -> Option<&str>,
    ) -> Option<PathBuf> {
        self.layers.iter().find_map(|layer| Some(self.path(layer, setting(&layer.values)?)))
    }

    pub(crate) fn path(&self, layer: &Layer, text: impl AsRef<Path>) -> PathBuf {
        match (text.as_ref().strip_prefix("~"), &self.home_folder) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => layer.origin.folder.join(&text),
        }
    }
}

fn with_fallbacks(model: Option<ModelId>, fallbacks: Option<&Vec<ModelId>>) -> Vec<ModelId> {
    let Some(model) = model else { return Vec::new() };
    let others = fallbacks.into_iter().flatten().filter(|other| **other != model);
    [&model].into_iter().chain(others).cloned().collect()
}
