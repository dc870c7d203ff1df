//! What `pk-bench` and `bench/postgres.rs` share: the stopwatch, and the workloads of many threads.

mod stopwatch;
pub mod threads;

pub use stopwatch::{Measured, Stopwatch};
