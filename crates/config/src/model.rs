//! Models, and the roles that they play.

use std::{fmt, num::NonZeroU32, time::Duration};

use serde::Deserialize;

use crate::{Connection, Provider};

/// A job that can have a model of its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// Reads papers.
    Extractor,
    /// Writes summaries.
    Reporter,
    /// Plans and calls tools.
    Agent,
    /// Writes and repairs models for fitting.
    Fitter,
}

impl Role {
    /// Every role.
    pub const ALL: [Self; 4] = [Self::Extractor, Self::Reporter, Self::Agent, Self::Fitter];
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Extractor => "extractor",
            Self::Reporter => "reporter",
            Self::Agent => "agent",
            Self::Fitter => "fitter",
        })
    }
}

/// A model's `provider:model`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct ModelId {
    /// Who runs it.
    pub provider: Provider,
    /// The provider's name for it, which may hold colons of its own.
    pub name: String,
}

impl ModelId {
    /// Whether even a local Ollama passes this model's prompts on to Ollama's own servers.
    /// The provider does not matter, since Ollama also speaks other providers' APIs.
    pub fn is_ollama_cloud(&self) -> bool {
        let name = self.name.to_lowercase();
        name.ends_with("-cloud") || name.ends_with(":cloud")
    }
}

impl TryFrom<String> for ModelId {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let (provider, name) = text.split_once(':').unwrap_or((&text, ""));
        let provider = Provider::named(provider.trim())?;
        match name.trim() {
            "" => Err(format!("`{text}` names no model; write {provider}:MODEL")),
            name => Ok(Self { provider, name: name.to_owned() }),
        }
    }
}

impl fmt::Display for ModelId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.provider, self.name)
    }
}

/// US dollars for a million tokens.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Price {
    /// For the prompt.
    pub input: f64,
    /// For the answer, thinking included.
    pub output: f64,
}

/// All that is needed to call one model.
#[derive(Debug, Clone)]
pub struct ModelSettings {
    /// Which model.
    pub id: ModelId,
    /// Where it is served, and with which key.
    pub connection: Connection,
    /// The size of its context, if the user gave one.
    pub context_tokens: Option<NonZeroU32>,
    /// The longest answer to allow, if the user gave one.
    pub max_output_tokens: Option<NonZeroU32>,
    /// Its price, if the user gave one.
    pub price: Option<Price>,
    /// The time allowed for one attempt.
    pub timeout: Duration,
    /// How often a passing failure is tried again.
    pub retries: u32,
    /// A limit on how often each endpoint is called.
    pub requests_per_minute: Option<NonZeroU32>,
    /// A limit on the calls in flight at each endpoint, if the user gave one.
    pub max_concurrent: Option<NonZeroU32>,
}
