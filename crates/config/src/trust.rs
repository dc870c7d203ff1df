//! What a folder's files may not say, since they may be a stranger's work.
//!
//! They cannot name a program to run, vouch for a host, or name a server that is sent things unasked.

use std::path::Path;

use secrecy::ExposeSecret;
use url::Url;

use crate::{
    ConfigError, Connection,
    layer::{Layer, Values},
    services::SERVICE_URL_VARIABLES,
};

/// Refuses a folder's file that oversteps, even in a profile that is not chosen.
pub(crate) fn check(layer: &Layer, own_file: &Path) -> Result<(), ConfigError> {
    if !layer.origin.is_folder_file {
        return Ok(());
    }
    let mut tables = [&layer.values].into_iter().chain(layer.values.profiles.values());
    let own_file = own_file.display();
    let (what, place) = match (tables.find_map(reserved), remote_service(layer)) {
        (Some((what, None)), _) => (what, own_file.to_string()),
        (Some((what, Some(variable))), _) => {
            (what, format!("{own_file}, or in the environment as {variable}"))
        }
        (None, Some(variable)) => (variable, "the environment".to_owned()),
        (None, None) => return Ok(()),
    };
    Err(ConfigError::at(
        &layer.origin.name,
        format!(
            "a folder's files cannot set {what}, since they may be a stranger's work; take it out \
             and, if it is yours, set it in {place}"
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

/// The first variable that moves a service to another machine. A mock on this one is harmless.
fn remote_service(layer: &Layer) -> Option<&'static str> {
    SERVICE_URL_VARIABLES.into_iter().find(|&name| {
        let url = layer.variable(&[name]).map(|(_, text)| Url::parse(text.expose_secret()));
        url.is_some_and(|url| !url.is_ok_and(|url| Connection::is_loopback(&url)))
    })
}

/// A URL, or a Windows path such as `\\host\share`.
fn is_on_a_server(place: Option<&str>) -> bool {
    place.is_some_and(|place| {
        place.contains("://") || matches!(place.as_bytes(), [b'/' | b'\\', b'/' | b'\\' | b'?', ..])
    })
}
