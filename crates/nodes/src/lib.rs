//! The steps of a workflow: reading a paper, and writing its summary.
//!
//! Each works with or without a language model, and whatever a model says is checked by code
//! before anyone sees it.

mod author;
mod extractor;
mod reporter;
mod wording;

pub use author::Author;
pub use extractor::{Draft, Extractor};
pub use reporter::{Report, Reporter};
