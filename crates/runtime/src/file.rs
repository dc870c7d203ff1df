//! Files that a state names, while the store keeps their bytes.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::{Digest, Store};

/// In bytes. A longer name keeps its end, which tells the format.
const LONGEST_NAME: usize = 200;

/// A file in the store. Its thread never needs the original again, and the hash shows later which
/// very file it was.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("format" = "stored-file"))]
pub struct StoredFile {
    /// Its name, with no folder.
    #[serde(deserialize_with = "only_a_name")]
    pub file: String,
    /// The SHA-256 of its bytes.
    #[schemars(with = "String", pattern("^[0-9a-f]{64}$"))]
    pub sha256: Digest,
}

impl StoredFile {
    /// Keeps these bytes under the last part of `name`.
    ///
    /// ```
    /// # use pk_runtime::{MemoryStore, StoredFile};
    /// # #[tokio::main] async fn main() -> anyhow::Result<()> {
    /// let store = MemoryStore::shared();
    /// let stored = StoredFile::put(&*store, "trial/doses.csv", "ID,AMT".as_bytes()).await?;
    /// assert_eq!(stored.file, "doses.csv");
    /// assert_eq!(*stored.read(&*store).await?, *b"ID,AMT");
    /// # Ok(()) }
    /// ```
    pub async fn put(store: &dyn Store, name: &str, bytes: impl Into<Arc<[u8]>>) -> Result<Self> {
        Ok(Self::new(name, store.put_file(bytes.into()).await?))
    }

    /// Names bytes that the store has already.
    pub fn new(name: &str, sha256: Digest) -> Self {
        Self { file: Self::plain_name(name), sha256 }
    }

    /// Its bytes, checked against their hash.
    pub async fn read(&self, store: &dyn Store) -> Result<Arc<[u8]>> {
        let Self { file, sha256 } = self;
        let bytes = store.file(*sha256).await?;
        let bytes = bytes.with_context(|| format!("{file} ({sha256}) is not in the store"))?;
        ensure!(
            Digest::of(&bytes) == *sha256,
            "the stored copy of {file} is damaged or was altered: giving the file again mends it"
        );
        Ok(bytes)
    }

    /// Every file that a state or a question names, each once.
    pub fn all_in(value: &Value) -> Vec<Self> {
        let (mut files, mut seen, mut unvisited) = (Vec::new(), HashSet::new(), vec![value]);
        while let Some(value) = unvisited.pop() {
            let digest = value["sha256"].as_str().and_then(|digits| digits.parse().ok());
            match (value["file"].as_str().zip(digest), value) {
                (Some((name, sha256)), _) => files.push(Self::new(name, sha256)),
                (_, Value::Object(fields)) => unvisited.extend(fields.values().rev()),
                (_, Value::Array(items)) => unvisited.extend(items.iter().rev()),
                _ => {}
            }
        }
        files.retain(|file| seen.insert(file.clone()));
        files
    }

    /// A path's last part, in a form that names no other place on any system.
    pub fn plain_name(path: &str) -> String {
        let name = path.rsplit(['/', '\\']).next().unwrap_or_default();
        let name = name.replace(|c: char| c.is_control() || c == ':', " ");
        let name = name.trim_end_matches(|c: char| c == '.' || c.is_whitespace());
        let tail = &name[name.ceil_char_boundary(name.len().saturating_sub(LONGEST_NAME))..];
        if tail.is_empty() { "unnamed" } else { tail.trim_start() }.to_owned()
    }
}

/// A workflow may save the file under its name, so input from outside must not get a path in.
fn only_a_name<'de, D: Deserializer<'de>>(from: D) -> Result<String, D::Error> {
    let name = String::deserialize(from)?;
    if StoredFile::plain_name(&name) != name {
        return Err(serde::de::Error::custom("`file` must be a plain name, with no folder"));
    }
    Ok(name)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), ..Default::default() })]

        #[test]
        fn any_name_is_stored_as_one_that_reads_back(name in "[a./\\\\: \u{a0}\né]{0,300}") {
            let stored = StoredFile::new(&name, Digest::default());
            prop_assert!(!stored.file.contains(['/', '\\', ':']) && stored.file != "..");
            let json = serde_json::to_value(&stored).unwrap();
            prop_assert_eq!(StoredFile::deserialize(&json).unwrap(), stored);
        }
    }
}
