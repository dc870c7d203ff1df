//! What one source says. Every source is read into the same shape, that of the TOML file.

use std::{collections::BTreeMap, num::NonZeroU32, path::PathBuf};

use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Deserializer};

use crate::{
    ConfigError, ModelId, PATH_HINT, Price, Provider, Role, fitting::FittingValues,
    services::Engine,
};

/// One source of settings.
pub(crate) struct Layer {
    pub origin: Origin,
    pub values: Values,
    /// Keys, base URLs and regions, by the name of their variable. A TOML file has none.
    pub provider_variables: BTreeMap<String, SecretString>,
}

/// Where a layer came from.
#[derive(Clone, PartialEq)]
pub(crate) struct Origin {
    /// How errors name it.
    pub name: String,
    /// Where its relative paths start.
    pub folder: PathBuf,
    /// A folder's files may be a stranger's work: they come with a download or a `git pull`.
    pub is_folder_file: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Values {
    pub profile: Option<String>,
    pub model: Option<Choice>,
    pub temperature: Option<f64>,
    pub fallbacks: Option<Vec<ModelId>>,
    pub roles: BTreeMap<Role, RoleValues>,
    /// By `provider:model`, `provider:*` or `*`.
    pub models: BTreeMap<ModelPattern, ModelValues>,
    pub own_hosts: Option<Vec<String>>,
    pub budget: BudgetValues,
    #[serde(deserialize_with = "secret")]
    pub store: Option<SecretString>,
    pub prompts: Option<String>,
    pub cache: Option<String>,
    pub search: Option<Engine>,
    pub fitting: FittingValues,
    pub profiles: BTreeMap<String, Values>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct RoleValues {
    pub model: Option<Choice>,
    pub temperature: Option<f64>,
    pub fallbacks: Option<Vec<ModelId>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ModelValues {
    pub base_urls: Option<Vec<String>>,
    pub context_tokens: Option<NonZeroU32>,
    pub max_output_tokens: Option<NonZeroU32>,
    pub price: Option<Price>,
    pub timeout_seconds: Option<f64>,
    pub retries: Option<u32>,
    pub requests_per_minute: Option<NonZeroU32>,
    pub max_concurrent: Option<NonZeroU32>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct BudgetValues {
    pub usd: Option<f64>,
    pub tokens: Option<u64>,
}

/// A model, or the word `none`.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Choice(pub Option<ModelId>);

impl TryFrom<String> for Choice {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if text.trim().eq_ignore_ascii_case("none") {
            return Ok(Self(None));
        }
        ModelId::try_from(text).map(|id| Self(Some(id))).map_err(|why| format!("{why}, or none"))
    }
}

/// The models that a `[models]` table is about.
#[derive(PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub(crate) enum ModelPattern {
    One(ModelId),
    AllOf(Provider),
    All,
}

impl TryFrom<String> for ModelPattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if text == "*" {
            return Ok(Self::All);
        }
        let id = ModelId::try_from(text)?;
        Ok(if id.name == "*" { Self::AllOf(id.provider) } else { Self::One(id) })
    }
}

fn secret<'de, D: Deserializer<'de>>(source: D) -> Result<Option<SecretString>, D::Error> {
    String::deserialize(source).map(|text| Some(text.into()))
}

impl Layer {
    /// Reads and checks what a source says.
    pub fn new(
        origin: Origin,
        source: Result<config::Config, config::ConfigError>,
    ) -> Result<Self, ConfigError> {
        let values: Values = source
            .and_then(config::Config::try_deserialize)
            .map_err(|error| ConfigError::at(&origin.name, error))?;
        values.check().map_err(|problem| ConfigError::at(&origin.name, problem))?;
        Ok(Self { origin, values, provider_variables: BTreeMap::new() })
    }

    /// What this layer says of a role: its own table first, then the setting for all roles.
    pub fn of_role<'a, T>(
        &'a self,
        role: Role,
        own: impl Fn(&'a RoleValues) -> Option<T>,
        shared: impl Fn(&'a Values) -> Option<T>,
    ) -> Option<T> {
        self.values.roles.get(&role).and_then(own).or_else(|| shared(&self.values))
    }

    /// This layer's tables about a model, the most particular first.
    pub fn tables_for(&self, id: &ModelId) -> impl Iterator<Item = &ModelValues> + use<'_> {
        [ModelPattern::One(id.clone()), ModelPattern::AllOf(id.provider), ModelPattern::All]
            .into_iter()
            .filter_map(|pattern| self.values.models.get(&pattern))
    }

    /// The first of these provider variables that this layer sets.
    pub fn variable(&self, names: &[&'static str]) -> Option<(&'static str, &SecretString)> {
        names.iter().find_map(|&name| Some((name, self.provider_variables.get(name)?)))
    }
}

impl Values {
    fn check(&self) -> Result<(), String> {
        for temperature in
            self.roles.values().map(|role| role.temperature).chain([self.temperature])
        {
            within("temperature", temperature, 0.0, 2.0)?;
        }
        let store = self.store.as_ref().map(ExposeSecret::expose_secret);
        let paths = [&self.prompts, &self.cache, &self.fitting.rscript, &self.fitting.runs];
        let command = self.fitting.nonmem.iter().flat_map(|nonmem| &nonmem.command);
        let mut paths = paths.into_iter().flatten().chain(command).map(String::as_str).chain(store);
        if paths.any(|path| path.contains(char::is_control)) {
            return Err(format!(
                r"a path holds a tab or line break, as \t or \n gives; {PATH_HINT}"
            ));
        }
        within("the budget in dollars", self.budget.usd, 0.0, 1e9)?;
        within("max_minutes", self.fitting.max_minutes, 0.001, 1e6)?;
        if self.fitting.nonmem.as_ref().is_some_and(|nonmem| nonmem.command.is_empty()) {
            return Err("NONMEM's command is empty".into());
        }
        for (pattern, model) in &self.models {
            within("timeout_seconds", model.timeout_seconds, 0.001, 86_400.0)?;
            within("retries", model.retries.map(f64::from), 0.0, 20.0)?;
            within("the input price", model.price.map(|price| price.input), 0.0, 1e6)?;
            within("the output price", model.price.map(|price| price.output), 0.0, 1e6)?;
            if *pattern == ModelPattern::All && model.base_urls.is_some() {
                return Err(r#"base_urls needs a provider, as in [models."ollama:*"]"#.into());
            }
        }
        for (name, profile) in &self.profiles {
            if profile.profile.is_some() || !profile.profiles.is_empty() {
                return Err(format!("the profile `{name}` cannot hold or choose another profile"));
            }
            profile.check()?;
        }
        Ok(())
    }
}

fn within(what: &str, value: Option<f64>, lowest: f64, highest: f64) -> Result<(), String> {
    match value.filter(|value| !(lowest..=highest).contains(value)) {
        Some(value) => Err(format!("{what} must be from {lowest} to {highest}, not {value}")),
        None => Ok(()),
    }
}
