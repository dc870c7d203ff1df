//! Stores that outlive the process. Hand one to a graph, and its threads survive a crash.
//!
//! ```
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("threads.db");
//! let store = pk_store::SqliteStore::open(&path)?.shared();
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod sqlite;

pub use sqlite::SqliteStore;
