//! One case: a workload, on a store, at a size.

use std::path::PathBuf;

use anyhow::Result;
use pk_runtime::{MemoryStore, SharedStore};
use pk_store::SqliteStore;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Workload {
    Loop,
    Chat,
    Paper,
    Fanout,
    Pause,
    Concurrent,
    Cold,
    Latest,
    History,
    Listing,
    Floor,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum StoreKind {
    /// LangGraph can run without a checkpointer. We cannot, so this uses the memory store too.
    None,
    Memory,
    Sqlite,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Case {
    pub name: Workload,
    pub store: StoreKind,
    pub n: usize,
    pub db: PathBuf,
}

impl Case {
    pub fn open_store(&self) -> Result<SharedStore> {
        Ok(match self.store {
            StoreKind::None | StoreKind::Memory => MemoryStore::shared(),
            StoreKind::Sqlite => SqliteStore::open(&self.db)?.shared(),
        })
    }
}
