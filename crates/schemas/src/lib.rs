//! The nouns of the project: PK models, units, evidence, findings and review decisions.
//!
//! These types are written to the audit log and read back years later. A new field must have a
//! default, and no field is ever renamed. This crate does no I/O and knows nothing of LLMs.
//!
//! ```
//! use pk_schemas::{Evidence, Parameter, ParameterKind, Printed};
//!
//! let evidence = Evidence::new("CL (l/min/70 kg) | 0.70", "Table 2");
//! let clearance = Parameter::new(ParameterKind::CL, Printed::new(0.7, "l/min/70 kg"), evidence);
//!
//! // The unit is converted, and the body size is kept.
//! assert_eq!(clearance.quantity.to_string(), "42 L/h/70 kg");
//! ```

mod covariate;
mod evidence;
mod finding;
mod model;
mod number;
mod parameter;
mod quantity;
mod review;
mod simplification;
mod study;
mod unit;
mod variability;

pub use covariate::{CovariateEffect, CovariateForm, ReferenceWeight, UnplacedEffect};
pub use evidence::{Evidence, Position};
pub use finding::{Finding, Severity, Stage};
pub use model::{Absorption, Analysis, Extraction, Feature, FeatureKind, PkModel, Route};
pub use number::{Number, NumberError, significant};
pub use parameter::{Estimation, Interval, Origin, Parameter, ParameterKind, Rival, Statistic};
pub use quantity::{Kind, Printed, Quantity};
pub use review::Review;
pub use simplification::Simplification;
pub use study::{Population, Reported, ReportedKind};
pub use unit::{Basis, Dimension, Unit, UnitError};
pub use variability::{
    Covariance, CvFormula, Level, Residual, ResidualKind, Scale, Spread, Variability,
};
