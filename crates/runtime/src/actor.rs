//! Who did something.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A person, as the record names them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Actor {
    /// The name that they go by.
    pub name: String,
    /// Whether they proved that name, for example by logging in.
    pub authenticated: bool,
}

impl Actor {
    /// A person whose name nobody checked, such as the system's user on a command line.
    pub fn unverified(name: impl Into<String>) -> Self {
        Self { name: name.into(), authenticated: false }
    }
}

impl fmt::Display for Actor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let caveat = if self.authenticated { "" } else { " (not authenticated)" };
        write!(f, "{}{caveat}", self.name)
    }
}
