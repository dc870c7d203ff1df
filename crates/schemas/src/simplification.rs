//! Where a model departs from its paper, by a person's decision.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A part of the paper's model that a reviewer chose to do without. Every export names it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Simplification {
    /// The part: `maturation of clearance`, `IOV on CL`.
    pub without: String,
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
