//! Who wrote a thread's text, and what that cost.

use std::collections::BTreeSet;

use pk_llm_provider::{Reply, Usage};
use serde::{Deserialize, Serialize};

/// A field for a state: `#[state(reduce = Spending::plus)] usage: Spending`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Spending {
    /// Every model that has answered, fallbacks included.
    pub models: BTreeSet<String>,
    /// Tokens and cost, over all calls.
    #[serde(flatten)]
    pub total: Usage,
}

impl Spending {
    /// The share of one reply.
    pub fn of(reply: &Reply) -> Self {
        Self { models: [reply.model.clone()].into(), total: reply.usage }
    }

    /// The reducer.
    pub fn plus(&self, mut more: Self) -> Self {
        more.models.extend(self.models.iter().cloned());
        more.total += self.total;
        more
    }

    /// The last line of what a thread shows.
    pub fn credit(&self, scripted: bool) -> String {
        match Vec::from_iter(self.models.iter().map(String::as_str)).join(" and ") {
            _ if scripted => "Scripted: a script played the part of the language model.".into(),
            models if models.is_empty() => "No model has answered.".into(),
            models => format!("Written by {models}: {}.", self.total),
        }
    }
}
