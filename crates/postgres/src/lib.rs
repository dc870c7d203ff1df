//! Threads in Postgres, and the workers that advance them.
//!
//! A [`PostgresStore`] is shared by any number of commands, servers and [`Worker`]s, on any
//! machines. `docs/teams.md` says how to run them.

mod store;
mod worker;

pub use store::{Copied, PostgresStore};
pub use worker::Worker;
