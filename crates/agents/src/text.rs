//! Sources as text for a model, and conversations as text for a person.

use std::fmt;

use pk_llm_provider::Message;
use pk_tools::Source;
use serde_json::{Value, json};

/// Longer than nearly every abstract.
const MAX_SOURCE_CHARS: usize = 4000;

/// At most about `max_chars` of a text. A cut is marked, and never turns 0.35 into 0.3.
pub(crate) fn shortened(text: &str, max_chars: usize) -> String {
    let Some((end, _)) = text.char_indices().nth(max_chars) else { return text.to_owned() };
    let kept = text[..end].trim_end_matches(|c: char| c.is_alphanumeric() || ".,/^+-".contains(c));
    format!("{kept}[… cut here: {} more characters]", text[kept.len()..].chars().count())
}

/// A source as JSON, in which its text cannot pose as another source or as a part of the prompt.
pub(crate) fn for_reading(source: &Source) -> Value {
    let text = shortened(&source.text, MAX_SOURCE_CHARS);
    json!({ "title": source.title, "details": source.details, "text": text })
}

/// A conversation, as people read it.
pub(crate) struct Transcript<'a>(pub &'a [Message]);

impl fmt::Display for Transcript<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Later lines are indented, so that a model's text cannot pose as a tool's result.
        let mut line = |who: &str, text: &str| {
            writeln!(f, "{who:<6}  {}", text.trim().replace('\n', "\n        "))
        };
        for message in self.0 {
            match message {
                Message::User(text) => line("you", text)?,
                Message::Assistant(turn) => {
                    if !turn.text.trim().is_empty() {
                        line("model", &turn.text)?;
                    }
                    for call in &turn.tool_calls {
                        line("call", &format!("{} {}", call.name, call.arguments))?;
                    }
                }
                Message::ToolResults(results) => {
                    for result in results {
                        let who = if result.is_error { "error" } else { "result" };
                        line(who, &format!("{}: {}", result.name, result.content))?;
                    }
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::shortened;

    #[test]
    fn a_cut_never_falls_inside_a_number() {
        assert_eq!(shortened("µ is 0.35", 9), "µ is 0.35");
        assert_eq!(shortened("µ is 0.35", 8), "µ is [… cut here: 4 more characters]");
    }
}
