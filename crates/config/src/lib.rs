//! Settings, from the weakest source to the strongest: defaults, the user's TOML file, the
//! folder's `pk-agent.toml`, the chosen profile, the folder's `.env`, the environment, and flags.
//!
//! Loading never changes the process's environment, so a key in `.env` reaches no child process.

mod connection;
mod dotenv;
mod fitting;
mod layer;
mod model;
mod provider;
mod services;
mod settings;
mod sources;
#[cfg(test)]
mod tests;
mod trust;
mod variables;

pub use connection::Connection;
pub use fitting::{Fitting, Nonmem};
pub use model::{ModelId, ModelSettings, Price, Role};
pub use provider::Provider;
pub use secrecy::{ExposeSecret, SecretString};
pub use services::{BlueskyAccount, SearchService};
pub use settings::{Budget, Settings, StoreLocation};
pub use sources::{Overrides, Sources};

/// A setting that is wrong or missing. The message says where, and never holds a secret.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(String);

impl ConfigError {
    fn at(place: impl std::fmt::Display, problem: impl std::fmt::Display) -> Self {
        Self(format!("{place}: {problem}"))
    }
}
