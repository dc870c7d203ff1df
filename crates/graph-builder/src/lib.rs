//! The wiring: one function for each workflow, which takes the store for its threads.

#[cfg(feature = "agents")]
mod agents;
mod registry;
mod resources;
mod study;

#[cfg(feature = "agents")]
pub use agents::{publish_post, research};
pub use registry::{WORKFLOWS, workflow};
pub use resources::Resources;
pub use study::{extract, extract_key, hello_world};
