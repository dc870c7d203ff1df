//! Threads in Postgres, and the workers that advance them.
//!
//! A [`PostgresStore`] is shared by any number of commands, servers and [`Worker`]s, on any
//! machines. `docs/teams.md` says how to run them.
//!
//! ```no_run
//! # use std::time::Duration;
//! # use pk_runtime::{Workflow, prelude::*};
//! # fn study(_: SharedStore) -> Result<Arc<dyn Workflow>> { bail!("your graph") }
//! # async fn work() -> Result<()> {
//! use pk_postgres::{PostgresStore, Worker};
//!
//! let store = PostgresStore::open("postgres://ann@db.example/pk").await?;
//! let shared = store.clone().shared();
//! let worker = Worker {
//!     store,
//!     workflows: vec![Arc::new(move || study(shared.clone()))],
//!     concurrency: 8,
//!     retries: 3,
//!     is_final: |_| false,
//!     on_cancel: |_| Ok(()),
//!     drain_time: Duration::from_secs(25),
//!     probes: None,
//! };
//! worker.run(async { drop(tokio::signal::ctrl_c().await) }).await
//! # }
//! ```

mod store;
mod worker;

pub use store::{Copied, PostgresStore};
pub use worker::{Factory, Worker};
