//! The arithmetic of pharmacokinetics: derived quantities, checks, a reviewer's edits, simulation,
//! and the writers of nlmixr2 and NONMEM models.
//!
//! Language models read and write prose. Every number that a paper does not print comes from here.
//!
//! ```
//! use pk_pharmacometrics::{LinearModel, apply_review, write};
//! use pk_schemas::{Extraction, Review};
//!
//! let set = ["compartments=1", "route=iv", "CL=120 L/day", "V=50 L"].map(String::from).into();
//! let edit = Review::Edit { choose: None, set, reason: "From the label".into() };
//! let edited = apply_review(&Extraction::default(), &edit, "ana")?;
//!
//! // Any doubt that is left is a refusal, which lists the settings that would settle it.
//! let model = LinearModel::for_nlmixr2(&edited.models[0])?;
//! assert!(write::nlmixr2(&model, &write::Remarks::default()).contains("tcl <- log(5)"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod checks;
mod column;
mod edit;
mod half_life;
mod linear;
pub mod simulation;
mod spread;
pub mod write;

pub use checks::derive_and_check;
pub use column::{SURFACE_AREA, WEIGHT, column, size_of};
pub use edit::{EditError, SettingError, apply_review};
pub use half_life::{HalfLives, NoHalfLife, half_lives};
pub use linear::{LinearModel, Obstacle, Refusal};
