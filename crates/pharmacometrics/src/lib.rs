//! The arithmetic of pharmacokinetics: derived quantities, checks, and a reviewer's edits.
//!
//! Language models read and write prose. Every number that a paper does not print comes from here.

mod checks;
mod edit;
mod half_life;

pub use checks::derive_and_check;
pub use edit::{EditError, SettingError, apply_review};
pub use half_life::{HalfLives, NoHalfLife, half_lives};
