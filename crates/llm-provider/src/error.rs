//! Why a call gave no answer, in a form that can be stored.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::Usage;

/// A call that gave no usable answer.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct LlmError {
    /// What kind of failure it was.
    pub kind: ErrorKind,
    /// The cause and, where there is one, the remedy. It never holds a key.
    pub message: String,
    /// How long the server asked us to wait.
    pub retry_after: Option<Duration>,
    /// What the failure used up: a truncated answer is paid for too.
    pub usage: Usage,
}

/// The kinds of [`LlmError`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ErrorKind {
    /// The server is unreachable, overloaded or silent, or it broke off its answer.
    Unavailable,
    /// The server asked us to slow down.
    RateLimited,
    /// The key was refused.
    Unauthorized,
    /// The account has used up its credit or its quota.
    NoCredit,
    /// The server does not have this model.
    UnknownModel,
    /// The prompt does not fit the model's context.
    PromptTooLong,
    /// The request cannot succeed as it is.
    BadRequest,
    /// The answer reached the token limit before it ended.
    Truncated,
    /// The model, or the provider's filter, declined to answer.
    Refused,
    /// The answer is empty, malformed, or does not fit the type that was asked for.
    InvalidOutput,
    /// The call could have cost more than is left of the budget, so it was not made.
    BudgetExhausted,
}

impl LlmError {
    /// An error that used no tokens and names no wait.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), retry_after: None, usage: Usage::default() }
    }

    /// Whether the same request may succeed later with nothing changed.
    ///
    /// The gateway has already retried such a call, so this is a reason to resume later.
    pub fn is_retryable(&self) -> bool {
        matches!(self.kind, ErrorKind::Unavailable | ErrorKind::RateLimited)
    }

    pub(crate) fn after_using(mut self, usage: Usage) -> Self {
        self.usage += usage;
        self
    }
}
