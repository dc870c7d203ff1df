//! What a folder's files may not say, since they may be a stranger's work.
//!
//! They cannot name a program to run or vouch for a host, and a server that they name gets nothing
//! until the user has trusted it.

use std::{
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
};

use secrecy::ExposeSecret;
use url::Url;

use crate::{
    ConfigError, Provider, Settings, Sources,
    connection::{checked_url, is_own},
    layer::{Layer, Origin, Values},
    sources::read,
};

/// One host a line, beside the user's own `pk-agent.toml`.
const HOSTS_FILE: &str = "trusted-hosts";

impl Sources {
    /// Lets any folder's files name this host from now on. Gives the file that lists such hosts.
    pub fn trust(&self, host: &str) -> Result<PathBuf, ConfigError> {
        let address =
            if host.contains("://") { host.to_owned() } else { format!("https://{host}") };
        let url = checked_url(Url::parse(&address).ok(), ".env")
            .map_err(|_| ConfigError("give a host, such as llm.example.org".into()))?;
        let folder = self.config_folder.as_ref();
        let folder = folder.ok_or(ConfigError("this user has no folder for settings".into()))?;
        let (file, mut hosts) = (folder.join(HOSTS_FILE), self.trusted_hosts()?);
        hosts.extend(url.host_str().map(String::from));
        hosts.sort();
        hosts.dedup();
        fs::create_dir_all(folder)
            .and_then(|()| writeln!(File::create(&file)?, "{}", hosts.join("\n")))
            .map_err(|error| ConfigError::at(file.display(), error))?;
        Ok(file)
    }

    pub(crate) fn trusted_hosts(&self) -> Result<Vec<String>, ConfigError> {
        let text = read(self.config_folder.as_deref(), HOSTS_FILE, false)?.map(|(_, text)| text);
        Ok(text.unwrap_or_default().split_whitespace().map(str::to_lowercase).collect())
    }
}

impl Settings {
    /// Refuses an address from a folder's file, unless it is the user's own, a provider's, or trusted.
    pub(crate) fn check_trust(&self, url: &Url, origin: Option<&Origin>) -> Result<(), String> {
        let Some(file) = origin.filter(|origin| origin.is_folder_file) else { return Ok(()) };
        let host = url.host_str().unwrap_or_default();
        let is_a_providers = |provider: Provider| {
            let usual = provider.usual_url().and_then(|usual| Url::parse(usual).ok());
            usual.is_some_and(|usual| usual.origin() == url.origin())
        };
        if is_own(url, &self.layers)
            || Provider::ALL.into_iter().any(is_a_providers)
            || self.trusted_hosts.iter().any(|trusted| trusted == host)
        {
            return Ok(());
        }
        Err(format!(
            "{} names the server {host}, and a folder's files may be a stranger's work, so nothing \
             is sent there; if you trust it with your papers, run this once: pk-agent trust {host}",
            file.name
        ))
    }
}

/// Refuses a folder's file that oversteps, even in a profile that is not chosen.
pub(crate) fn check(layer: &Layer, own_file: &Path) -> Result<(), ConfigError> {
    let mut tables = [&layer.values].into_iter().chain(layer.values.profiles.values());
    let Some((what, variable)) = tables.find_map(reserved).filter(|_| layer.origin.is_folder_file)
    else {
        return Ok(());
    };
    let or_else = variable.map(|name| format!(", or in the environment as {name}"));
    Err(ConfigError::at(
        &layer.origin.name,
        format!(
            "a folder's files cannot set {what}, since they may be a stranger's work; take it out \
             and, if it is yours, set it in {}{}",
            own_file.display(),
            or_else.unwrap_or_default()
        ),
    ))
}

/// The first setting that only the user may give, and its variable.
fn reserved(values: &Values) -> Option<(&'static str, Option<&'static str>)> {
    let Values { fitting, own_hosts, store, cache, prompts, .. } = values;
    let store = store.as_ref().map(|store| store.expose_secret());
    let settings = [
        (fitting.rscript.is_some(), "fitting.rscript", Some("PK_AGENT_RSCRIPT")),
        (fitting.nonmem.is_some(), "[fitting.nonmem]", None),
        (own_hosts.is_some(), "own_hosts", Some("PK_AGENT_OWN_HOSTS")),
        (is_on_a_server(store), "a store on a server", Some("PK_AGENT_STORE")),
        (is_on_a_server(cache.as_deref()), "a cache on a server", Some("PK_AGENT_CACHE")),
        (is_on_a_server(prompts.as_deref()), "prompts on a server", Some("PK_AGENT_PROMPTS")),
        (is_on_a_server(fitting.runs.as_deref()), "runs on a server", Some("PK_AGENT_RUNS")),
    ];
    settings.into_iter().find_map(|(is_set, what, variable)| is_set.then_some((what, variable)))
}

/// A URL, or a Windows path such as `\\host\share`.
fn is_on_a_server(place: Option<&str>) -> bool {
    place.is_some_and(|place| {
        place.contains("://") || matches!(place.as_bytes(), [b'/' | b'\\', b'/' | b'\\' | b'?', ..])
    })
}
