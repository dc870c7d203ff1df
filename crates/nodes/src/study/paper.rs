//! A paper's file, kept in the store so that its thread never needs the original again.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::ensure;
use pk_documents::{Document, Format, limits};
use pk_runtime::prelude::*;
use pk_runtime::{Digest, Store, StoredFile};
use serde::{Deserialize, Serialize};

/// Names a file in the store. The hash shows later which very file was read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Paper {
    /// Its name, as the user gave it.
    pub file: String,
    /// The hash of its bytes.
    pub sha256: Digest,
}

impl Paper {
    /// Copies a file into the store. One that cannot be a paper is refused.
    pub async fn from_path(store: &dyn Store, path: &Path) -> Result<Self> {
        Self::from_bytes(store, &path.display().to_string(), Self::read(path)?).await
    }

    /// The same, for a file that is already in memory.
    pub async fn from_bytes(
        store: &dyn Store,
        file: &str,
        bytes: impl Into<Arc<[u8]>>,
    ) -> Result<Self> {
        let bytes = bytes.into();
        Format::detect(file, &bytes).with_context(|| format!("cannot read {file}"))?;
        Ok(Self { file: file.to_owned(), sha256: store.put_file(bytes).await? })
    }

    /// Invented, for the lessons: a one-compartment model of Drugamab.
    pub async fn sample(store: &dyn Store) -> Result<Self> {
        let text = include_str!("../../../../data/sample_paper.md");
        Self::from_bytes(store, "sample_paper.md", text.as_bytes()).await
    }

    /// The file at `path`, or else the [sample](Self::sample).
    pub async fn from_path_or_sample(store: &dyn Store, path: Option<&Path>) -> Result<Self> {
        match path {
            Some(path) => Self::from_path(store, path).await,
            None => Self::sample(store).await,
        }
    }

    /// Its name without its folders, which may name a person or a client.
    pub fn name(&self) -> String {
        StoredFile::plain_name(&self.file)
    }

    /// A file's bytes, or just enough of them to show that it is too large for a paper.
    pub fn read(path: &Path) -> Result<Vec<u8>> {
        let read = || {
            ensure!(!path.is_dir(), "it is a folder");
            let (file, most) = (File::open(path)?, limits::FILE_BYTES as u64 + 1);
            let mut bytes = Vec::with_capacity(file.metadata()?.len().min(most).try_into()?);
            file.take(most).read_to_end(&mut bytes)?;
            Ok(bytes)
        };
        read().with_context(|| format!("cannot read {}", path.display()))
    }

    /// Fetches the file from the thread's store, and parses it.
    pub async fn parse<D>(&self, ctx: &Ctx<D>) -> Result<Document> {
        let file = self.file.clone();
        let bytes = StoredFile::new(&file, self.sha256).read(ctx.store()).await?;
        // A long PDF keeps a core busy for a while, which must not hold up other threads.
        let parsed = tokio::task::spawn_blocking(move || Document::parse(file, &bytes)).await?;
        parsed.with_context(|| format!("cannot read {}", self.file))
    }
}
