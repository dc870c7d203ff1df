//! Finds the sources of settings and stacks them.

use std::{
    collections::BTreeMap,
    env,
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
};

use config::{Config, FileFormat};
use etcetera::BaseStrategy;

use crate::{
    ConfigError, dotenv,
    layer::{Layer, Origin},
    trust, variables,
};

const TOML_FILE: &str = "pk-agent.toml";
const MAX_FILE_BYTES: u64 = 1 << 20;

/// What loading may look at. The default is nothing at all, which suits tests.
#[derive(Clone, Default)]
pub struct Sources {
    /// The working folder, which may hold `pk-agent.toml` and `.env`.
    pub folder: Option<PathBuf>,
    /// The environment.
    pub variables: BTreeMap<String, String>,
    /// What `~` stands for in a path.
    pub home_folder: Option<PathBuf>,
    /// The folder of the user's own `pk-agent.toml`.
    pub config_folder: Option<PathBuf>,
    /// The folder of the default store.
    pub data_folder: Option<PathBuf>,
}

/// The command line's flags, which beat every other source.
#[derive(Clone, Default)]
pub struct Overrides {
    /// `--model`: `provider:model` or `none`, for every role.
    pub model: Option<String>,
    /// `--profile`: a `[profiles.NAME]` table of a TOML file.
    pub profile: Option<String>,
    /// `--store`: a SQLite path or a Postgres URL.
    pub store: Option<String>,
    /// `--prompts`: a folder of prompts that replace the built-in ones.
    pub prompts: Option<String>,
    /// `--budget`: US dollars.
    pub budget_usd: Option<f64>,
}

impl Sources {
    /// This process's working folder, environment and user folders.
    pub fn of_process() -> Self {
        let variables = env::vars_os().filter_map(|(name, value)| {
            let name = name.into_string().ok()?;
            let name = if cfg!(windows) { name.to_uppercase() } else { name };
            Some((name, value.into_string().ok()?))
        });
        let user = etcetera::base_strategy::choose_native_strategy().ok();
        // macOS keeps `Preferences` for its own files, and a store must not roam between Windows PCs.
        let folders = user.as_ref().map(|user| match env::consts::OS {
            "macos" => (user.data_dir(), user.data_dir()),
            "windows" => (user.config_dir(), user.cache_dir()),
            _ => (user.config_dir(), user.data_dir()),
        });
        let (config, data) = folders.unzip();
        Self {
            folder: env::current_dir().ok(),
            variables: variables.collect(),
            home_folder: user.map(|user| user.home_dir().to_owned()),
            config_folder: config.map(|folder| folder.join("pk-agent")),
            data_folder: data.map(|folder| folder.join("pk-agent")),
        }
    }

    /// Sets a variable.
    pub fn with_variable(mut self, name: &str, value: impl Into<String>) -> Self {
        self.variables.insert(name.into(), value.into());
        self
    }

    /// Every layer, the strongest first.
    pub(crate) fn layers(&self, overrides: &Overrides) -> Result<Vec<Layer>, ConfigError> {
        let origin = |name: &str| Origin {
            name: name.into(),
            folder: self.folder.clone().unwrap_or_default(),
            is_folder_file: false,
        };
        let mut layers = vec![
            Layer::new(origin("the command line"), overrides.as_source())?,
            variables::layer(origin("the environment"), &self.variables)?,
        ];
        if let Some((origin, text)) = read(self.folder.as_deref(), ".env", true)? {
            let variables =
                dotenv::parse(&text).map_err(|why| ConfigError::at(&origin.name, why))?;
            layers.push(variables::layer(origin, &variables)?);
        }

        let mut files = Vec::new();
        let (working, own) = (self.folder.as_deref(), self.config_folder.as_deref());
        for (folder, is_folder_file) in [(working.filter(|_| working != own), true), (own, false)] {
            if let Some((origin, text)) = read(folder, TOML_FILE, is_folder_file)? {
                files.push(toml_layer(origin, &text)?);
            }
        }
        let own_file = own.unwrap_or(Path::new("~/.config/pk-agent")).join(TOML_FILE);
        layers.iter().chain(&files).try_for_each(|layer| trust::check(layer, &own_file))?;
        if let Some(name) =
            layers.iter().chain(&files).find_map(|layer| layer.values.profile.clone())
        {
            layers.extend(take_profile(&mut files, &name)?);
        }
        layers.extend(files);
        Ok(layers)
    }
}

impl Overrides {
    fn as_source(&self) -> Result<Config, config::ConfigError> {
        Config::builder()
            .set_override_option("model", self.model.clone())?
            .set_override_option("profile", self.profile.clone())?
            .set_override_option("store", self.store.clone())?
            .set_override_option("prompts", self.prompts.clone())?
            .set_override_option("budget.usd", self.budget_usd)?
            .build()
    }
}

fn toml_layer(origin: Origin, text: &str) -> Result<Layer, ConfigError> {
    let source = Config::builder().add_source(config::File::from_str(text, FileFormat::Toml));
    let source = source.build().map_err(|error| {
        // A syntax error quotes its line, which may hold a password.
        let message = error.to_string();
        let (quoted, said): (Vec<_>, Vec<_>) =
            message.lines().partition(|line| line.contains(" |"));
        ConfigError::at(&origin.name, said.join(": ")).with_hint_for(&quoted.concat())
    })?;
    Layer::new(origin, Ok(source))
}

fn take_profile(files: &mut [Layer], name: &str) -> Result<Vec<Layer>, ConfigError> {
    let take = |file: &mut Layer| {
        let values = file.values.profiles.remove(name)?;
        Some(Layer { origin: file.origin.clone(), values, provider_variables: BTreeMap::new() })
    };
    let found: Vec<Layer> = files.iter_mut().filter_map(take).collect();
    if found.is_empty() {
        let known: Vec<_> = files.iter().flat_map(|file| file.values.profiles.keys()).collect();
        return Err(ConfigError(format!(
            "there is no [profiles.{name}] in {TOML_FILE}; the profiles are {known:?}"
        )));
    }
    Ok(found)
}

/// A file's text, or `None` if there is no such file.
pub(crate) fn read(
    folder: Option<&Path>,
    name: &str,
    is_folder_file: bool,
) -> Result<Option<(Origin, String)>, ConfigError> {
    // Python users often have a folder named `.env`, which is a virtual environment.
    let Some(folder) = folder.filter(|folder| !folder.join(name).is_dir()) else {
        return Ok(None);
    };
    let path = folder.join(name);
    let from_notepad = folder.join(format!("{name}.txt"));
    if !path.exists() && from_notepad.exists() {
        let advice = format!("rename it to {name}: Notepad adds .txt, and Windows may hide that");
        return Err(ConfigError::at(from_notepad.display(), advice));
    }
    let name = path.display().to_string();
    let mut bytes = Vec::new();
    match File::open(&path).and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        Err(error) => return Err(ConfigError::at(name, error)),
        Ok(size) if size as u64 > MAX_FILE_BYTES => {
            return Err(ConfigError::at(name, "a settings file may hold at most 1 MiB"));
        }
        Ok(_) => {}
    }
    // This follows a byte-order mark, which Notepad and PowerShell write.
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    if is_malformed {
        return Err(ConfigError::at(name, "save this file as UTF-8"));
    }
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    Ok(Some((Origin { name, folder: folder.into(), is_folder_file }, text)))
}
