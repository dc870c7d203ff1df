//! An expert's answer to a draft.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a reviewer decided, such as `{"decision": "reject", "reason": "Wrong drug."}`.
// Unknown fields are refused, and `Approve` has braces so that this holds for it too: an approval
// that also carried `set` would otherwise approve the unedited values.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "decision", rename_all = "snake_case", deny_unknown_fields)]
pub enum Review {
    /// The first model is right as shown.
    Approve {},
    /// The draft is right after these changes.
    Edit {
        /// The model to use, counting from 1. The settings apply to it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        choose: Option<usize>,
        /// Settings such as `CL=0.4 L/h`, applied in order.
        #[serde(default)]
        set: Vec<String>,
        /// Why.
        reason: String,
    },
    /// The draft is not to be used.
    Reject {
        /// Why.
        reason: String,
    },
    /// The paper is to be read again.
    SendBack {
        /// What to look for this time.
        reason: String,
    },
}

impl Review {
    /// The index of the model that it is about, among those that were shown.
    pub fn chosen(&self) -> usize {
        match self {
            Self::Edit { choose: Some(number), .. } => number.saturating_sub(1),
            _ => 0,
        }
    }

    /// The reason given; an approval needs none.
    pub fn reason(&self) -> Option<&str> {
        match self {
            Self::Approve {} => None,
            Self::Edit { reason, .. } | Self::Reject { reason } | Self::SendBack { reason } => {
                Some(reason)
            }
        }
    }
}
