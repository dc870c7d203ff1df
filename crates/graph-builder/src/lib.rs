//! The wiring: one function for each workflow, which takes the store for its threads.
//!
//! From a paper to an approved model, in a program of your own:
//!
//! ```
//! use pk_nodes::study::{Deps, Paper, Study};
//! use pk_runtime::prelude::*;
//! use pk_schemas::Review;
//!
//! # #[tokio::main] async fn main() -> Result<()> {
//! // `Resources::study` gives the models of the user's settings instead.
//! let (deps, store) = (Deps::built_in(), MemoryStore::shared());
//! let graph = pk_graph_builder::extract(deps.clone(), store.clone())?;
//!
//! let paper = Paper::sample(&*store).await?;
//! let waiting = graph.invoke(Study::new(paper, &deps)).await?;
//! assert!(waiting.state.approved().is_none());
//!
//! let reviewer = Actor::unverified("reviewer");
//! let done = graph.answer(waiting.questions[0].id, Review::Approve {}, reviewer).await?;
//! let approved = done.state.approved().expect("it was approved");
//! assert_eq!(approved.extraction.drug.as_deref(), Some("Drugamab"));
//! # Ok(()) }
//! ```

mod resources;
mod study;

pub use resources::Resources;
pub use study::{extract, extract_key, hello_world};
