//! The outside world: literature search, web search and Bluesky.
//!
//! These are plain clients, which know nothing of graphs. None opens a connection until it is used.

pub mod bluesky;
mod europe_pmc;
mod http;
#[cfg(feature = "mock")]
pub mod mock;
mod search;
mod tavily;

pub use europe_pmc::{EuropePmc, Fetched, PmcId};
pub use http::ServiceError;
pub use search::{Search, Source};
