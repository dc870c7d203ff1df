//! The arithmetic of pharmacokinetics: derived quantities, checks, and a reviewer's edits. The
//! feature `export` adds simulation, and the writers of nlmixr2 and NONMEM models.
//!
//! Language models read and write prose. Every number that a paper does not print comes from here.

mod checks;
mod column;
mod edit;
mod half_life;
#[cfg(feature = "export")]
mod linear;
#[cfg(feature = "export")]
pub mod simulation;
#[cfg(feature = "export")]
pub mod write;

pub use checks::derive_and_check;
pub use column::{SURFACE_AREA, WEIGHT, column};
pub use edit::{EditError, SettingError, apply_review};
pub use half_life::{HalfLives, NoHalfLife, half_lives};
#[cfg(feature = "export")]
pub use linear::{LinearModel, Obstacle, Refusal};
