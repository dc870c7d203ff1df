//! Settings given as variables, in `.env` or in the environment.

use std::collections::BTreeMap;

use config::{Config, Value};

use crate::{
    ConfigError, Provider,
    layer::{Layer, Origin},
    provider::REGION_VARIABLES,
    services::SERVICE_VARIABLES,
};

/// Each variable of ours, and the place in a TOML file that it stands for.
pub(crate) const OWN_VARIABLES: [(&str, &[&str]); 25] = [
    ("LLM_MODEL", &["model"]),
    ("LLM_MODEL_EXTRACTOR", &["roles", "extractor", "model"]),
    ("LLM_MODEL_REPORTER", &["roles", "reporter", "model"]),
    ("LLM_MODEL_AGENT", &["roles", "agent", "model"]),
    ("LLM_MODEL_FITTER", &["roles", "fitter", "model"]),
    ("LLM_TEMPERATURE", &["temperature"]),
    ("LLM_TEMPERATURE_EXTRACTOR", &["roles", "extractor", "temperature"]),
    ("LLM_TEMPERATURE_REPORTER", &["roles", "reporter", "temperature"]),
    ("LLM_TEMPERATURE_AGENT", &["roles", "agent", "temperature"]),
    ("LLM_TEMPERATURE_FITTER", &["roles", "fitter", "temperature"]),
    ("LLM_FALLBACKS", &["fallbacks"]),
    ("LLM_CONTEXT_TOKENS", &["models", "*", "context_tokens"]),
    ("LLM_MAX_OUTPUT_TOKENS", &["models", "*", "max_output_tokens"]),
    ("LLM_TIMEOUT_SECONDS", &["models", "*", "timeout_seconds"]),
    ("LLM_RETRIES", &["models", "*", "retries"]),
    ("PK_AGENT_PROFILE", &["profile"]),
    ("PK_AGENT_STORE", &["store"]),
    ("PK_AGENT_PROMPTS", &["prompts"]),
    ("PK_AGENT_CACHE", &["cache"]),
    ("PK_AGENT_SEARCH", &["search"]),
    ("PK_AGENT_RSCRIPT", &["fitting", "rscript"]),
    ("PK_AGENT_RUNS", &["fitting", "runs"]),
    ("PK_AGENT_OWN_HOSTS", &["own_hosts"]),
    ("PK_AGENT_BUDGET_USD", &["budget", "usd"]),
    ("PK_AGENT_BUDGET_TOKENS", &["budget", "tokens"]),
];

/// The settings whose variable holds a list, with commas between its items.
const LISTS: [&str; 2] = ["fallbacks", "own_hosts"];

fn provider_variables() -> impl Iterator<Item = &'static str> {
    let of_provider =
        |provider: Provider| provider.key_variables().iter().chain(provider.url_variables());
    let of_models = Provider::ALL.into_iter().flat_map(of_provider).copied();
    of_models.chain(REGION_VARIABLES).chain(SERVICE_VARIABLES)
}

/// Reads the variables that concern us. An empty one counts as unset.
pub(crate) fn layer(
    origin: Origin,
    variables: &BTreeMap<String, String>,
) -> Result<Layer, ConfigError> {
    for name in variables.keys() {
        refuse_misspelling(name, &origin).map_err(|why| ConfigError::at(&origin.name, why))?;
    }
    let given =
        |name: &str| variables.get(name).map(|text| unquoted(text)).filter(|text| !text.is_empty());

    let mut all = Config::builder();
    for (name, place) in OWN_VARIABLES {
        if let Some(text) = given(name) {
            // Checked alone first, so that an error can name the variable.
            let name = format!("{name} in {}", origin.name);
            let setting = setting(place, text).map_err(|error| ConfigError::at(&name, error))?;
            Layer::new(Origin { name, ..origin.clone() }, Ok(setting.clone()))
                .map_err(|error| error.with_hint_for(text))?;
            all = all.add_source(setting);
        }
    }
    let mut layer = Layer::new(origin, all.build())?;
    layer.provider_variables =
        provider_variables().filter_map(|name| Some((name.into(), given(name)?.into()))).collect();
    Ok(layer)
}

/// cmd keeps the quotes of `set NAME="value"`, and word processors curl them.
fn unquoted(text: &str) -> &str {
    let inside = |(open, close)| text.trim().strip_prefix(open)?.strip_suffix(close);
    [('"', '"'), ('‘', '’')].into_iter().find_map(inside).unwrap_or(text).trim()
}

/// `.env` is meant for us, so any near miss in it is taken for a slip. The environment is shared
/// with other programs, so only near misses of our own names count there.
fn refuse_misspelling(name: &str, origin: &Origin) -> Result<(), String> {
    let own = OWN_VARIABLES.iter().map(|(name, _)| *name);
    if own.clone().chain(provider_variables()).any(|known| known == name) {
        return Ok(());
    }
    let mut candidates = own.chain(provider_variables().filter(|_| origin.is_folder_file));
    // A spare such as OPENAI_API_KEY_2 is no slip, and neither is another tool's VLM_MODEL.
    let is_near = |known: &&str| {
        name.get(..1) == known.get(..1)
            && !name.ends_with(|last: char| last.is_ascii_digit())
            && strsim::osa_distance(name, known) <= 2
    };
    match candidates.find(is_near) {
        Some(known) => Err(format!("there is no setting {name}; did you mean {known}?")),
        None if origin.is_folder_file && name.starts_with("PK_AGENT_") => {
            Err(format!("there is no setting {name}; docs/settings.md lists them all"))
        }
        None => Ok(()),
    }
}

/// A source that holds one value, at `place`.
fn setting(place: &[&str], text: &str) -> Result<Config, config::ConfigError> {
    let leaf = if LISTS.contains(&place[0]) {
        Value::from(text.split(',').map(str::trim).collect::<Vec<_>>())
    } else {
        Value::from(text)
    };
    let nest = |inner, key: &&str| Value::from(config::Map::from([(key.to_string(), inner)]));
    Config::builder().set_override(place[0], place[1..].iter().rev().fold(leaf, nest))?.build()
}
