//! The opt-in response cache: one file for each answer, named by the hash of its request.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use pk_config::ModelSettings;
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use crate::AssistantTurn;

/// The place of one request's answer.
pub(crate) struct CacheEntry<'a> {
    folder: &'a Path,
    file: PathBuf,
}

impl<'a> CacheEntry<'a> {
    /// The servers are part of the key, since two may use one name for different models.
    pub fn new(folder: &'a Path, model: &ModelSettings, body: &[u8]) -> Self {
        let mut hash = Sha256::new_with_prefix(format!("{}\n", model.id));
        for url in &model.connection.base_urls {
            hash.update(format!("{url}\n"));
        }
        hash.update(body);
        Self { folder, file: folder.join(hex::encode(hash.finalize()) + ".json") }
    }

    /// A damaged entry is a miss, and gets written again.
    pub fn read(&self) -> Option<AssistantTurn> {
        serde_json::from_slice(&fs::read(&self.file).ok()?).ok()
    }

    /// An answer that was paid for is never lost to a failure to cache it.
    pub fn write(&self, turn: &AssistantTurn) {
        if let Err(error) = self.try_write(turn) {
            tracing::warn!("cannot write to the cache in {}: {error}", self.folder.display());
        }
    }

    /// A temporary file is private to the user, and appears under its name only when whole.
    fn try_write(&self, turn: &AssistantTurn) -> io::Result<()> {
        fs::create_dir_all(self.folder)?;
        let file = NamedTempFile::new_in(self.folder)?;
        fs::write(&file, serde_json::to_vec(turn)?)?;
        file.persist(&self.file)?;
        Ok(())
    }
}
