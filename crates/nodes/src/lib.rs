//! The states of the workflows, and the nodes that work on them. Wiring is in `pk-graph-builder`.
//!
//! [`study`] takes a paper to a reviewed summary. Its [`Extractor`] and [`Reporter`] work with or
//! without a language model, and whatever a model says is checked by code before anyone sees it.
//!
//! Both work outside a graph too:
//!
//! ```
//! use pk_documents::Document;
//! use pk_nodes::study::Deps;
//!
//! # #[tokio::main] async fn main() -> anyhow::Result<()> {
//! let text = "In a one-compartment model, clearance was 2 L/h and V was 10 L.";
//! let Deps { extractor, reporter } = Deps::built_in();
//! let draft = extractor.run(&Document::parse("paper.txt", text.as_bytes())?, &[]).await?;
//! let summary = reporter.run(&draft.extraction).await?;
//! assert!(summary.text.contains("3.5 h"), "the half-life, which code derived");
//! # Ok(()) }
//! ```

mod author;
mod extractor;
pub mod library;
mod reporter;
pub mod study;
mod wording;

pub use author::Author;
pub use extractor::{Draft, Extractor};
pub use reporter::{Report, Reporter};
