//! Why a call gave no answer, in a form that can be stored.

use std::{fmt, time::Duration};

use pk_config::{ModelSettings, Provider};
use serde::{Deserialize, Serialize};

use crate::Usage;

const MAX_MESSAGE_CHARS: usize = 600;

/// A call that gave no usable answer.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, thiserror::Error)]
pub struct LlmError {
    /// What kind of failure it was.
    pub kind: ErrorKind,
    /// The cause. It never holds a key.
    pub message: String,
    /// What the user can do about it.
    pub remedy: Option<String>,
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
    /// The server failed in a way that waiting will not mend.
    ServerFault,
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
        Self {
            kind,
            message: message.into(),
            remedy: None,
            retry_after: None,
            usage: Usage::default(),
        }
    }

    /// Whether the same request may succeed later with nothing changed.
    ///
    /// The gateway has already retried such a call, so this is a reason to resume later.
    pub fn is_retryable(&self) -> bool {
        matches!(self.kind, ErrorKind::Unavailable | ErrorKind::RateLimited)
    }

    /// Whether the model is out of service, rather than the request or its answer at fault.
    pub(crate) fn calls_for_fallback(&self) -> bool {
        use ErrorKind::{NoCredit, ServerFault, UnknownModel};
        self.is_retryable() || matches!(self.kind, ServerFault | NoCredit | UnknownModel)
    }

    /// A server's words may echo the key, run for pages, or hold a terminal's control codes.
    pub(crate) fn made_safe(mut self, key: Option<&str>) -> Self {
        // A placeholder such as `x` is no secret, and hiding it would spoil the message.
        if let Some(key) = key.filter(|key| key.len() >= 6) {
            self.message = self.message.replace(key, "[key]");
        }
        let shown = self.message.chars().take(MAX_MESSAGE_CHARS);
        self.message = shown.map(|c| if c.is_control() { ' ' } else { c }).collect();
        self
    }

    /// Names the model that failed, and says what to do.
    pub(crate) fn explained(self, model: &ModelSettings) -> Self {
        let remedy = self.remedy_with(model);
        Self { message: format!("{}: {}", model.id, self.message), remedy, ..self }
    }

    fn remedy_with(&self, ModelSettings { id, .. }: &ModelSettings) -> Option<String> {
        let (key, url) = (id.provider.key_variables()[0], id.provider.url_variables()[0]);
        let is_ollama = id.provider == Provider::Ollama;
        Some(match self.kind {
            ErrorKind::Unavailable if is_ollama => {
                format!("check that `ollama serve` is running at {url}")
            }
            ErrorKind::Unavailable => format!("try again later, or check the network and {url}"),
            ErrorKind::RateLimited => match self.retry_after {
                Some(wait) => format!("try again in {:.0} s", wait.as_secs_f64().ceil()),
                None => "try again later, or set requests_per_minute in pk-agent.toml".into(),
            },
            ErrorKind::Unauthorized => format!("check {key}"),
            ErrorKind::NoCredit => "add credit to the account, or wait for its quota".into(),
            ErrorKind::UnknownModel if is_ollama => format!("run `ollama pull {}`", id.name),
            ErrorKind::UnknownModel => {
                format!("check the model's name, which may have been retired, and {url}")
            }
            ErrorKind::PromptTooLong => "set LLM_CONTEXT_TOKENS to the model's real context".into(),
            ErrorKind::Truncated => "raise LLM_MAX_OUTPUT_TOKENS".into(),
            ErrorKind::BudgetExhausted => "raise PK_AGENT_BUDGET_USD or \
                PK_AGENT_BUDGET_TOKENS, or resume: each command has a new budget"
                .into(),
            ErrorKind::BadRequest if self.message.contains("temperature") => {
                "remove the temperature from the settings".into()
            }
            ErrorKind::BadRequest
            | ErrorKind::ServerFault
            | ErrorKind::Refused
            | ErrorKind::InvalidOutput => return None,
        })
    }

    /// Adds what was used before the failure, such as an answer that was sent back.
    pub fn after_using(mut self, usage: Usage) -> Self {
        self.usage += usage;
        self
    }
}

impl fmt::Display for LlmError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.remedy {
            Some(remedy) => write!(f, "{}; {remedy}", self.message.trim_end_matches('.')),
            None => f.write_str(&self.message),
        }
    }
}
