//! Who read or wrote something.

use std::fmt;

use pk_llm_provider::{ErrorKind, LlmError};
use pk_prompts::Prompt;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The built-in code or a language model.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Author {
    /// `built-in`, or the `provider:model` that answered.
    pub name: String,
    /// The SHA-256 of a model's instructions.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub prompt_hash: Option<String>,
}

impl Author {
    pub(crate) fn built_in() -> Self {
        Self { name: "built-in".to_owned(), prompt_hash: None }
    }

    pub(crate) fn model(id: &str, prompt: &Prompt) -> Self {
        Self { name: id.to_owned(), prompt_hash: Some(prompt.hash()) }
    }
}

impl fmt::Display for Author {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.name)
    }
}

/// What was wrong, if the model was reached but answered badly. That is a finding, since waiting
/// would not help. Any other failure is an error, so that the work can be resumed with the model.
///
/// The error's own message may quote the answer, so it is not passed on.
pub(crate) fn bad_answer(error: &LlmError) -> Option<&'static str> {
    match error.kind {
        ErrorKind::Truncated => Some("it reached the token limit, LLM_MAX_OUTPUT_TOKENS"),
        ErrorKind::Refused => Some("it declined to answer"),
        ErrorKind::InvalidOutput => Some("its answer was empty or malformed"),
        _ => None,
    }
}
