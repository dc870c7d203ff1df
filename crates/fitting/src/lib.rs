//! From a data set to a fitted model.
//!
//! - [`data`] reads NONMEM-style data sets, and finds their faults.
//! - [`job`] runs a script in a sandbox, apart from the program that started it.
//! - [`engine`] knows how nlmixr2 and NONMEM are run, and reads their results.
//! - [`graph`] is the agent: it plans a script, has it approved, runs it, and repairs it.
//!
//! A program that runs the graph must call [`serve_if_runner`] first in its `main`.
//!
//! ```
//! use pk_fitting::data::DataSet;
//!
//! let data = DataSet::parse(b"ID,TIME,AMT,DV\n1,0,100,.\n1,2,.,<LLOQ\n1,4,.,3.1")?;
//! assert_eq!(data.summary().error().and_then(|error| error.row), Some(3));
//! # anyhow::Ok(())
//! ```

pub mod data;
mod doctor;
pub mod engine;
pub mod job;
mod planner;
mod stored;
mod workflow;

pub use doctor::diagnose;
pub use engine::Engine;
pub use job::serve_if_runner;
pub use planner::{Dosing, Planner, lesson_script};
pub use stored::{store_data, store_sample};
pub use workflow::{
    Analysis, Attempt, Deps, Plan, ScriptDecision, ScriptReview, Task, Terms, graph, stop_jobs,
};
