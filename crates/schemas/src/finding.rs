//! What a reviewer should know before trusting a draft.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::ParameterKind;

/// A doubt, a contradiction or a remark, in a sentence written for the reviewer.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    /// How much it matters.
    pub severity: Severity,
    /// One or two full sentences.
    pub message: String,
    /// The step that raised it.
    #[serde(default)]
    pub stage: Stage,
    /// The parameter of the first model that it is about, if it is about one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parameter: Option<ParameterKind>,
}

impl Finding {
    /// A remark that asks nothing of the reviewer.
    pub fn info(message: impl Into<String>) -> Self {
        Self::new(Severity::Info, message.into())
    }

    /// A value may be wrong or missing.
    pub fn warning(message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, message.into())
    }

    /// A value cannot be right as it stands.
    pub fn error(message: impl Into<String>) -> Self {
        Self::new(Severity::Error, message.into())
    }

    /// Ties the finding to a parameter, so that an edit of that parameter settles it.
    pub fn about(self, parameter: ParameterKind) -> Self {
        Self { parameter: Some(parameter), ..self }
    }

    /// Names the step that raised it, which is otherwise [`Stage::Reading`].
    pub fn at(self, stage: Stage) -> Self {
        Self { stage, ..self }
    }

    fn new(severity: Severity, message: String) -> Self {
        Self { severity, message, stage: Stage::Reading, parameter: None }
    }
}

/// How much a finding matters, least first.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// Worth knowing.
    Info,
    /// Look at the paper before approving.
    Warning,
    /// Wrong as it stands.
    Error,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Info => "info",
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}

/// The step that raised a finding.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    /// Reading the paper.
    #[default]
    Reading,
    /// Comparing the built-in reader's answer with a language model's.
    Comparison,
    /// The numeric checks. These findings are replaced whenever the checks run again.
    Check,
    /// A reviewer's edit.
    Review,
    /// Writing the summary.
    Report,
}
