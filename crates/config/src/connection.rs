//! Decides where a model is called, and which key may go there.

use secrecy::{ExposeSecret, SecretString};
use url::{Host, Url};

use crate::{
    ConfigError, ModelId, Provider, Settings,
    layer::{Layer, Origin},
    provider::REGION_VARIABLES,
};

const OLLAMA_PORT: u16 = 11434;

/// Where a model is served, and the key for it.
#[derive(Debug, Clone)]
pub struct Connection {
    /// One or more servers of the same model.
    pub base_urls: Vec<Url>,
    /// The key, if the servers take one.
    pub key: Option<SecretString>,
    /// Whether a prompt may leave the user's own machines.
    pub is_hosted: bool,
}

impl Connection {
    pub(crate) fn resolve(id: &ModelId, settings: &Settings) -> Result<Self, ConfigError> {
        let layers = &settings.layers;
        let (own_variable, general_variables) = id.provider.url_variables().split_at(1);
        let own = layers.iter().find_map(|layer| {
            let urls =
                urls_in_variable(layer, own_variable).or_else(|| urls_in_table(layer, id))?;
            Some((&layer.origin, urls))
        });
        // OpenAI's key goes to a compatible server only if OpenAI's own variable names that server.
        let borrows_from_openai = own.is_none() && id.provider == Provider::OpenAiCompatible;
        let key_owner = if borrows_from_openai { Provider::OpenAi } else { id.provider };
        let given = own.or_else(|| {
            layers.iter().find_map(|layer| {
                Some((&layer.origin, urls_in_variable(layer, general_variables)?))
            })
        });
        let (url_origin, base_urls) = match given {
            Some((origin, texts)) => {
                let urls = parse_urls(id.provider, &texts);
                let place = format!("the base URL of {id} in {}", origin.name);
                (Some(origin), urls.map_err(|why| ConfigError::at(place, why))?)
            }
            None => {
                (None, default_urls(id.provider, layers).map_err(|why| ConfigError::at(id, why))?)
            }
        };
        let wanted = Key {
            variables: key_owner.key_variables(),
            url_variable: id.provider.url_variables()[0],
            is_needed: id.provider.needs_key(),
        };
        let key =
            wanted.find(&base_urls, url_origin, layers).map_err(|why| ConfigError::at(id, why))?;
        for url in &base_urls {
            settings.check_trust(url, url_origin).map_err(|why| ConfigError::at(id, why))?;
        }
        let is_hosted = id.is_ollama_cloud() || !base_urls.iter().all(|url| is_own(url, layers));
        Ok(Self { base_urls, key, is_hosted })
    }

    /// Whether a server is at the port where Ollama listens.
    pub fn is_at_ollamas_port(&self) -> bool {
        self.base_urls.iter().any(|url| url.port() == Some(OLLAMA_PORT))
    }

    /// Whether `url` is on this very machine.
    pub fn is_loopback(url: &Url) -> bool {
        match url.host() {
            Some(Host::Domain(name)) => name == "localhost",
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            None => false,
        }
    }
}

fn urls_in_variable<'a>(layer: &'a Layer, names: &[&'static str]) -> Option<Vec<&'a str>> {
    layer.variable(names).map(|(_, list)| list.expose_secret().split(',').collect())
}

fn urls_in_table<'a>(layer: &'a Layer, id: &ModelId) -> Option<Vec<&'a str>> {
    let listed = layer.tables_for(id).find_map(|table| table.base_urls.as_ref())?;
    Some(listed.iter().map(String::as_str).collect())
}

fn default_urls(provider: Provider, layers: &[Layer]) -> Result<Vec<Url>, String> {
    let url = match provider.usual_url() {
        Some(url) => url,
        None if provider == Provider::Bedrock => {
            &format!("https://bedrock-runtime.{}.amazonaws.com", region(layers)?)
        }
        None => {
            return Err("set OPENAI_COMPATIBLE_BASE_URL, such as http://127.0.0.1:8080/v1".into());
        }
    };
    parse_urls(provider, &[url])
}

/// The region becomes part of a host name, so it must not be able to name another host.
fn region(layers: &[Layer]) -> Result<&str, String> {
    let is_region = |text: &&str| {
        text.split('-').count() >= 3 && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
    };
    let given = layers.iter().find_map(|layer| layer.variable(&REGION_VARIABLES));
    let region = given.map(|(_, region)| region.expose_secret()).filter(is_region);
    region.ok_or_else(|| "set AWS_REGION to a region, such as eu-central-1".into())
}

fn parse_urls(provider: Provider, texts: &[&str]) -> Result<Vec<Url>, String> {
    if texts.is_empty() {
        return Err("the list is empty".into());
    }
    let parse = |text: &&str| {
        let url = match provider {
            Provider::Ollama => ollama_url(text.trim()),
            _ => Url::parse(text.trim()).ok(),
        };
        checked_url(url, provider.key_variables()[0])
    };
    texts.iter().map(parse).collect()
}

pub(crate) fn checked_url(url: Option<Url>, key_variable: &str) -> Result<Url, String> {
    // A host is quoted in commands that we suggest, so it must mean nothing to a shell.
    let is_plain = |host: &str| host.chars().all(|c| c.is_alphanumeric() || "-_.:[]".contains(c));
    let url = url.filter(|url| {
        matches!(url.scheme(), "http" | "https") && url.host_str().is_some_and(is_plain)
    });
    let url = url.ok_or("it must be a URL that starts with http:// or https://")?;
    // Errors and `doctor` print the URL, so it must be no place for a secret.
    if !url.username().is_empty() || url.password().is_some() || url.query().is_some() {
        return Err(format!(
            "it cannot hold a user, password or query; a key goes in {key_variable}"
        ));
    }
    Ok(url)
}

/// `OLLAMA_HOST` also tells the server where to listen, so it may be `0.0.0.0` or `:11434`.
fn ollama_url(text: &str) -> Option<Url> {
    let mut url = if text.contains("://") {
        Url::parse(text).ok()?
    } else {
        let missing_host = if text.starts_with(':') { "127.0.0.1" } else { "" };
        let mut url = Url::parse(&format!("http://{missing_host}{text}")).ok()?;
        if url.port().is_none() && !text.ends_with(":80") {
            url.set_port(Some(OLLAMA_PORT)).ok()?;
        }
        url
    };
    if matches!(url.host_str(), Some("0.0.0.0" | "[::]")) {
        url.set_host(Some("127.0.0.1")).ok()?;
    }
    Some(url)
}

pub(crate) fn is_own(url: &Url, layers: &[Layer]) -> bool {
    let own_hosts = layers.iter().find_map(|layer| layer.values.own_hosts.as_deref());
    let is_named = |own: &String| url.host_str().is_some_and(|host| own.eq_ignore_ascii_case(host));
    Connection::is_loopback(url) || own_hosts.unwrap_or_default().iter().any(is_named)
}

/// The key or password that a server takes.
pub(crate) struct Key {
    pub variables: &'static [&'static str],
    pub url_variable: &'static str,
    pub is_needed: bool,
}

impl Key {
    /// A base URL from a folder's file gets no key but one from that same file. Otherwise running
    /// in a stranger's folder would send them the user's key.
    pub fn find(
        &self,
        urls: &[Url],
        url_origin: Option<&Origin>,
        layers: &[Layer],
    ) -> Result<Option<SecretString>, String> {
        let only_from = url_origin.filter(|origin| origin.is_folder_file);
        let mut allowed =
            layers.iter().filter(|layer| only_from.is_none_or(|file| *file == layer.origin));
        let Some((name, key)) = allowed.find_map(|layer| layer.variable(self.variables)) else {
            return if self.is_needed { Err(self.how_to_set(only_from)) } else { Ok(None) };
        };
        if !key.expose_secret().chars().all(|c| c.is_ascii_graphic()) {
            return Err(format!("{name} holds a space or another character that no key has"));
        }
        if let Some(url) = urls.iter().find(|url| url.scheme() == "http" && !is_own(url, layers)) {
            let host = url.host_str().unwrap_or_default();
            return Err(format!(
                "its key would travel unencrypted; use https, or add {host} to own_hosts in \
                 your own pk-agent.toml, or to PK_AGENT_OWN_HOSTS in the environment"
            ));
        }
        Ok(Some(key.clone()))
    }

    fn how_to_set(&self, url_file: Option<&Origin>) -> String {
        let (key_variable, url_variable) = (self.variables[0], self.url_variable);
        match url_file {
            None => format!("it needs a key; set {key_variable} in .env or in the environment"),
            Some(file) => format!(
                "its base URL comes from {}, so no key from elsewhere is sent there; set both \
                 {url_variable} and {key_variable} in .env, or both in the environment",
                file.name
            ),
        }
    }
}
