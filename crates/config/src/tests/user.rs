use std::{fs, path::PathBuf};

use tempfile::TempDir;

use crate::*;

/// An invented user, with a working folder and a home of their own.
pub(super) struct User {
    pub root: TempDir,
    pub sources: Sources,
    pub flags: Overrides,
}

impl User {
    pub fn new() -> Self {
        let root = TempDir::new().unwrap();
        let folder = |name| {
            fs::create_dir(root.path().join(name)).unwrap();
            Some(root.path().join(name))
        };
        let sources = Sources {
            folder: folder("work"),
            home_folder: folder("home"),
            config_folder: folder("config"),
            data_folder: folder("data"),
            ..Sources::default()
        };
        Self { root, sources, flags: Overrides::default() }
    }

    pub fn file(self, path: &str, content: impl AsRef<[u8]>) -> Self {
        fs::write(self.root.path().join(path), content).unwrap();
        self
    }

    pub fn dotenv(self, content: impl AsRef<[u8]>) -> Self {
        self.file("work/.env", content)
    }

    pub fn toml(self, content: &str) -> Self {
        self.file("work/pk-agent.toml", content)
    }

    pub fn variable(self, name: &str, value: &str) -> Self {
        Self { sources: self.sources.with_variable(name, value), ..self }
    }

    pub fn load(&self) -> Result<Settings, ConfigError> {
        Settings::load_from(self.sources.clone(), &self.flags)
    }

    pub fn models(&self, role: Role) -> String {
        let models = self.load().unwrap().models_for(role);
        models.iter().map(ModelId::to_string).collect::<Vec<_>>().join(" ")
    }

    pub fn model(&self) -> Result<ModelSettings, ConfigError> {
        let settings = self.load()?;
        settings.model(&settings.models_for(Role::Extractor)[0])
    }

    pub fn key(&self) -> Option<String> {
        self.model().unwrap().connection.key.map(|key| key.expose_secret().to_owned())
    }

    pub fn store_file(&self) -> PathBuf {
        match self.load().unwrap().store().unwrap() {
            StoreLocation::Sqlite(path) => path,
            other => panic!("{other:?}"),
        }
    }

    #[track_caller]
    pub fn is_told(&self, words: &[&str]) {
        let message = self.model().unwrap_err().to_string();
        assert!(words.iter().all(|word| message.contains(word)), "{message}");
        assert!(!message.contains("s3cret"), "{message}");
    }
}
