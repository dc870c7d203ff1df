//! The wiring: one function for each workflow, which takes the store for its threads.

mod resources;
mod study;

pub use resources::Resources;
pub use study::{extract, extract_key, hello_world};
