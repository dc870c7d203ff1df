//! Where a model departs from its paper, by a person's decision.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::ParameterKind;

/// A part of the paper's model that a reviewer chose to do without. Every export names it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Simplification {
    /// The part: `maturation of clearance`, `IOV on CL`.
    pub without: String,
    /// If the part is a covariate's effect: the parameter, and the covariate as it was named.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effect: Option<(ParameterKind, String)>,
    /// The reviewer's name.
    pub by: String,
    /// The reason that they gave.
    pub reason: String,
}

impl fmt::Display for Simplification {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "without {}, as decided by {}: {}", self.without, self.by, self.reason)
    }
}
