//! The outside world: literature search, web search and Bluesky.
//!
//! These are plain clients, which know nothing of graphs. None opens a connection until it is used.
//!
//! ```
//! # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let services = pk_tools::mock::MockServices::start().await;
//! # let settings = services.settings(&[]);
//! let search = pk_tools::Search::new(settings.search()?);
//! let sources = search.find("drugamab").await?;
//! assert!(sources[0].url.starts_with("https://europepmc.org/"));
//! # Ok(()) }
//! ```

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
