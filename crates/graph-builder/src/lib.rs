//! The wiring: one function for each workflow, which takes the store for its threads.

mod registry;
mod resources;
mod study;

pub use registry::{WORKFLOWS, workflow};
pub use resources::Resources;
pub use study::{extract, hello_world};
