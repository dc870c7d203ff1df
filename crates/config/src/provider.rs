//! The providers, and the variables by which their own tools are set up.

use std::fmt;

/// A service or server that runs models.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Provider {
    /// Anthropic's Claude.
    Anthropic,
    /// OpenAI.
    OpenAi,
    /// Google's Gemini.
    Gemini,
    /// Mistral.
    Mistral,
    /// An Ollama server.
    Ollama,
    /// Amazon Bedrock.
    Bedrock,
    /// Any server that speaks Chat Completions, such as llama-server or vLLM.
    OpenAiCompatible,
}

pub(crate) const REGION_VARIABLES: [&str; 2] = ["AWS_REGION", "AWS_DEFAULT_REGION"];

impl Provider {
    /// Every provider.
    pub const ALL: [Self; 7] = [
        Self::Anthropic,
        Self::OpenAi,
        Self::Gemini,
        Self::Mistral,
        Self::Ollama,
        Self::Bedrock,
        Self::OpenAiCompatible,
    ];

    /// The part of a model's id before the colon.
    pub fn name(self) -> &'static str {
        match self {
            Self::Anthropic => "anthropic",
            Self::OpenAi => "openai",
            Self::Gemini => "google_genai",
            Self::Mistral => "mistralai",
            Self::Ollama => "ollama",
            Self::Bedrock => "bedrock",
            Self::OpenAiCompatible => "openai_compatible",
        }
    }

    /// The variables that may hold its key, the preferred one first.
    pub fn key_variables(self) -> &'static [&'static str] {
        match self {
            Self::Anthropic => &["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
            Self::OpenAi => &["OPENAI_API_KEY"],
            Self::Gemini => &["GOOGLE_API_KEY", "GEMINI_API_KEY"],
            Self::Mistral => &["MISTRAL_API_KEY"],
            Self::Ollama => &["OLLAMA_API_KEY"],
            Self::Bedrock => &["AWS_BEARER_TOKEN_BEDROCK"],
            Self::OpenAiCompatible => &["OPENAI_COMPATIBLE_API_KEY"],
        }
    }

    /// The variables that may hold its base URL, the preferred one first.
    pub fn url_variables(self) -> &'static [&'static str] {
        match self {
            Self::Anthropic => &["ANTHROPIC_BASE_URL"],
            Self::OpenAi => &["OPENAI_BASE_URL"],
            Self::Gemini => &["GOOGLE_GEMINI_BASE_URL"],
            Self::Mistral => &["MISTRAL_API_BASE"],
            Self::Ollama => &["OLLAMA_HOST"],
            Self::Bedrock => &["AWS_ENDPOINT_URL_BEDROCK_RUNTIME", "AWS_ENDPOINT_URL"],
            // It stands in for OpenAI, so its users often set OpenAI's variable.
            Self::OpenAiCompatible => &["OPENAI_COMPATIBLE_BASE_URL", "OPENAI_BASE_URL"],
        }
    }

    /// Where its service is, if that is the same for everybody.
    pub(crate) fn usual_url(self) -> Option<&'static str> {
        match self {
            Self::Anthropic => Some("https://api.anthropic.com"),
            Self::OpenAi => Some("https://api.openai.com/v1"),
            Self::Gemini => Some("https://generativelanguage.googleapis.com"),
            Self::Mistral => Some("https://api.mistral.ai/v1"),
            Self::Ollama => Some("http://127.0.0.1:11434"),
            Self::Bedrock | Self::OpenAiCompatible => None,
        }
    }

    pub(crate) fn needs_key(self) -> bool {
        !matches!(self, Self::Ollama | Self::OpenAiCompatible)
    }

    pub(crate) fn named(name: &str) -> Result<Self, String> {
        let found = Self::ALL.into_iter().find(|known| known.name().eq_ignore_ascii_case(name));
        found.ok_or_else(|| {
            let known = Self::ALL.map(Self::name).join(", ");
            format!("unknown provider `{name}`; write provider:model with one of {known}")
        })
    }
}

impl fmt::Display for Provider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
