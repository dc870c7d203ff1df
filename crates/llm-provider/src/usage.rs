//! Tokens and what they cost.

use std::{fmt, iter::Sum, ops::AddAssign};

use serde::{Deserialize, Serialize};

/// What one call used, or the sum for several, such as a thread's.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    /// Prompt tokens, cached ones included.
    pub input_tokens: u64,
    /// Answer tokens, thinking included.
    pub output_tokens: u64,
    /// US dollars at list price, or `None` if the price of any part is unknown.
    pub cost_usd: Option<f64>,
}

impl Default for Usage {
    fn default() -> Self {
        Self { input_tokens: 0, output_tokens: 0, cost_usd: Some(0.0) }
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.input_tokens = self.input_tokens.saturating_add(other.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(other.output_tokens);
        self.cost_usd = self.cost_usd.zip(other.cost_usd).map(|(a, b)| a + b);
    }
}

impl Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let mut total = Self::default();
        parts.for_each(|part| total += part);
        total
    }
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} tokens in, {} out, ", self.input_tokens, self.output_tokens)?;
        match self.cost_usd {
            Some(cost) => write!(f, "${cost:.4}"),
            None => f.write_str("cost unknown"),
        }
    }
}

/// A cautious guess at the tokens in `text`, to compare with [`crate::Llm::context_tokens`].
///
/// Prose takes about four letters a token. Tables take far more tokens, since many models spend
/// one on each digit and sign.
pub fn estimate_tokens(text: &str) -> usize {
    let wordy = text.bytes().filter(|byte| byte.is_ascii_alphabetic() || *byte == b' ').count();
    wordy.div_ceil(3) + (text.len() - wordy)
}
