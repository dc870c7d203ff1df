//! The services that tools call: search, and Bluesky.

use std::fmt;

use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use url::Url;

use crate::{
    ConfigError, Settings,
    connection::{Key, checked_url},
    layer::Origin,
};

const EUROPE_PMC_URL: &str = "EUROPE_PMC_BASE_URL";
const TAVILY_URL: &str = "TAVILY_BASE_URL";
const TAVILY_KEY: &str = "TAVILY_API_KEY";
const BLUESKY_URL: &str = "BLUESKY_BASE_URL";
const BLUESKY_HANDLE: &str = "BLUESKY_HANDLE";
const BLUESKY_PASSWORD: &str = "BLUESKY_APP_PASSWORD";

pub(crate) const SERVICE_VARIABLES: [&str; 6] =
    [EUROPE_PMC_URL, TAVILY_URL, TAVILY_KEY, BLUESKY_URL, BLUESKY_HANDLE, BLUESKY_PASSWORD];

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Engine {
    EuropePmc,
    Tavily,
}

/// Where searches go.
#[derive(Debug, Clone)]
pub enum SearchService {
    /// The biomedical literature, at this address.
    EuropePmc(Url),
    /// The web, at this address and with this key.
    Tavily(Url, SecretString),
}

/// An account to post to.
#[derive(Debug, Clone)]
pub struct BlueskyAccount {
    /// The server to log in to.
    pub base_url: Url,
    /// Such as `name.bsky.social`, with no `@` before it.
    pub handle: String,
    /// An app password.
    pub password: SecretString,
}

impl fmt::Display for BlueskyAccount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "@{} on {}", self.handle, self.base_url)
    }
}

impl Settings {
    /// The service that was chosen; or else Tavily if `.env` holds its key; or else Europe PMC.
    pub fn search(&self) -> Result<SearchService, ConfigError> {
        let usual = if self.dotenv_holds(TAVILY_KEY) { Engine::Tavily } else { Engine::EuropePmc };
        match self.layers.iter().find_map(|layer| layer.values.search).unwrap_or(usual) {
            Engine::EuropePmc => self.europe_pmc().map(SearchService::EuropePmc),
            Engine::Tavily => {
                let usual_url = "https://api.tavily.com";
                let (url, key) = self.with_key("Tavily", TAVILY_URL, usual_url, &[TAVILY_KEY])?;
                Ok(SearchService::Tavily(url, key))
            }
        }
    }

    /// The address of Europe PMC, which also serves open-access papers.
    pub fn europe_pmc(&self) -> Result<Url, ConfigError> {
        Ok(self.base_url(EUROPE_PMC_URL, "https://www.ebi.ac.uk/europepmc/webservices/rest")?.0)
    }

    /// The Bluesky account, if one is set. Half of one is an error.
    pub fn bluesky(&self) -> Result<Option<BlueskyAccount>, ConfigError> {
        let given = |name| self.layers.iter().find_map(|layer| layer.variable(&[name]));
        let handle = match (given(BLUESKY_HANDLE), given(BLUESKY_PASSWORD)) {
            (Some((_, handle)), _) => handle.expose_secret().trim_start_matches('@').to_lowercase(),
            (None, None) => return Ok(None),
            (None, Some(_)) => {
                return Err(ConfigError::at("Bluesky", format!("set {BLUESKY_HANDLE} too")));
            }
        };
        let (base_url, password) =
            self.with_key("Bluesky", BLUESKY_URL, "https://bsky.social", &[BLUESKY_PASSWORD])?;
        Ok(Some(BlueskyAccount { base_url, handle, password }))
    }

    fn base_url(
        &self,
        variable: &'static str,
        usual: &str,
    ) -> Result<(Url, Option<&Origin>), ConfigError> {
        let given = self.layers.iter().find_map(|layer| {
            Some((layer.variable(&[variable])?.1.expose_secret(), Some(&layer.origin)))
        });
        let (text, origin) = given.unwrap_or((usual, None));
        let url = checked_url(Url::parse(text).ok(), "its own variable");
        let url = url.and_then(|url| self.check_trust(&url, origin).map(|()| url));
        Ok((url.map_err(|why| ConfigError::at(variable, why))?, origin))
    }

    fn with_key(
        &self,
        service: &str,
        url_variable: &'static str,
        usual_url: &str,
        variables: &'static [&'static str],
    ) -> Result<(Url, SecretString), ConfigError> {
        let (url, origin) = self.base_url(url_variable, usual_url)?;
        let wanted = Key { variables, url_variable, is_needed: true };
        let key = wanted.find(std::slice::from_ref(&url), origin, &self.layers);
        Ok((url, key.map_err(|why| ConfigError::at(service, why))?.unwrap_or_default()))
    }
}
