//! What we know of models, as of January 2027. Settings override all of it.

use std::num::NonZeroU32;

use pk_config::{ModelId, ModelSettings, Price, Provider};

/// List prices, in US dollars for a million tokens in and out, from LiteLLM's table (1.115.1).
const PRICES: [(Provider, &str, f64, f64); 15] = [
    (Provider::Anthropic, "claude-sonnet-4-6", 3.0, 15.0),
    (Provider::Anthropic, "claude-sonnet-5-5", 2.0, 10.0),
    (Provider::Anthropic, "claude-opus-5-5", 4.0, 20.0),
    (Provider::Anthropic, "claude-haiku-5-5", 0.1, 0.5),
    (Provider::Anthropic, "claude-fable-5-2", 8.0, 40.0),
    (Provider::OpenAi, "gpt-6.2-sol", 2.0, 10.0),
    (Provider::OpenAi, "gpt-6.1-terra", 1.0, 5.0),
    (Provider::OpenAi, "gpt-6-luna", 0.1, 0.5),
    (Provider::OpenAi, "gpt-6.3-astra", 8.0, 40.0),
    (Provider::Gemini, "gemini-4-hydrogen", 1.5, 7.5),
    (Provider::Gemini, "gemini-4-neon", 3.0, 15.0),
    (Provider::Gemini, "gemini-3.8-flash", 0.75, 3.75),
    (Provider::Mistral, "mistral-large-latest", 0.7, 2.1),
    (Provider::Mistral, "mistral-large-4", 0.7, 2.1),
    (Provider::Mistral, "mistral-small-latest", 0.15, 0.6),
];

/// A model's price, if it is known.
pub(crate) fn price(model: &ModelSettings) -> Option<Price> {
    let id = &model.id;
    // A compatible server on this machine may still be a proxy for a paid one.
    let is_free = id.provider == Provider::Ollama && !model.connection.is_hosted;
    let listed =
        PRICES.iter().find(|(provider, name, ..)| *provider == id.provider && *name == id.name);
    model
        .price
        .or(is_free.then_some(Price { input: 0.0, output: 0.0 }))
        .or(listed.map(|&(_, _, input, output)| Price { input, output }))
}

/// A model's sizes, in tokens.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    /// The prompt and the answer together.
    pub context_window: u32,
    pub max_output: u32,
}

impl Limits {
    pub fn of(model: &ModelSettings) -> Self {
        let (usual_window, usual_output) = usual_limits(&model.id);
        let context_window = model.context_tokens.map_or(usual_window, NonZeroU32::get);
        let max_output = model
            .max_output_tokens
            .map_or(usual_output.min(context_window.div_ceil(4)), NonZeroU32::get);
        Self { context_window, max_output }
    }

    /// What is left for a prompt, after the answer and a share for schemas and tools.
    pub fn prompt_room(self) -> u32 {
        let for_schemas = (self.context_window / 6).min(8_000);
        self.context_window.saturating_sub(self.max_output).saturating_sub(for_schemas)
    }
}

/// Cautious sizes for a provider's current models: the context, then the answer.
fn usual_limits(id: &ModelId) -> (u32, u32) {
    match id.provider {
        Provider::Anthropic | Provider::OpenAi | Provider::Gemini => (200_000, 32_000),
        Provider::Bedrock if id.name.contains("claude") => (200_000, 32_000),
        Provider::Bedrock => (128_000, 4_096),
        Provider::Mistral => (128_000, 16_000),
        Provider::Ollama | Provider::OpenAiCompatible => (32_768, 8_192),
    }
}
