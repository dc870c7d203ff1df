//! Settings, from the weakest source to the strongest: defaults, the user's TOML file, the
//! folder's `pk-agent.toml`, the chosen profile, the folder's `.env`, the environment, and flags.
//!
//! Loading never changes the process's environment, so a key in `.env` reaches no child process.
//!
//! ```
//! use pk_config::{Overrides, Role, Settings, Sources};
//!
//! // A program calls `Settings::load`, which reads its own folder and environment.
//! let sources = Sources::default().with_variable("LLM_MODEL", "ollama:qwen3:8b");
//! let settings = Settings::load_from(sources, &Overrides::default())?;
//! let model = settings.model(&settings.models_for(Role::Extractor)[0])?;
//! assert_eq!(model.connection.base_urls[0].as_str(), "http://127.0.0.1:11434/");
//! assert!(!model.connection.is_hosted);
//! # Ok::<(), pk_config::ConfigError>(())
//! ```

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

/// Between double quotes, TOML reads a backslash as an escape.
const PATH_HINT: &str = r"put a Windows path in single quotes, as in 'C:\new\threads.db'";

/// A setting that is wrong or missing. The message says where, and never holds a secret.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ConfigError(String);

impl ConfigError {
    fn at(place: impl std::fmt::Display, problem: impl std::fmt::Display) -> Self {
        Self(format!("{place}: {problem}"))
    }

    /// Adds the likely cause, if the refused text shows one of the usual slips.
    fn with_hint_for(self, text: &str) -> Self {
        let has_comma_in_number = text
            .as_bytes()
            .windows(3)
            .any(|around| matches!(around, [b'0'..=b'9', b',', b'0'..=b'9']));
        let hint = match text {
            _ if text.contains(['“', '”', '„', '‘', '’']) => {
                "use straight quotes, not curly ones"
            }
            _ if text.contains('\\') => PATH_HINT,
            _ if text.contains('\u{a0}') => "retype the spaces: one is a no-break space",
            _ if has_comma_in_number => {
                "write a number as 1.5 or 1500: with a decimal point, and no grouping"
            }
            _ => return self,
        };
        Self(format!("{self}; {hint}"))
    }
}
