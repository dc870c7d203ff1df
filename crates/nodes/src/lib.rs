//! The states of the workflows, and the nodes that work on them. Wiring is in `pk-graph-builder`.
//!
//! [`study`] takes a paper to a reviewed summary. Its [`Extractor`] and [`Reporter`] work with or
//! without a language model, and whatever a model says is checked by code before anyone sees it.

mod author;
mod extractor;
pub mod library;
mod reporter;
pub mod study;
mod wording;

pub use author::Author;
pub use extractor::{Draft, Extractor};
pub use reporter::{Report, Reporter};
