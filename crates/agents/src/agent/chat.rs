//! The state of an agent: a conversation.

use std::fmt;

use pk_llm_provider::{AssistantTurn, Message};
use pk_runtime::prelude::*;
use serde::{Serialize, Serializer};
use serde_json::json;

use crate::text::Transcript;
use crate::{Privacy, Spending};

/// A conversation. It only ever grows.
#[derive(State, Clone, Debug, Default)]
pub struct Chat {
    /// Every turn, oldest first.
    #[state(append)]
    pub messages: Vec<Message>,
    /// Whether a script plays the model's part.
    pub scripted: bool,
    /// Whether it holds patient data, and who may see that.
    #[state(reduce = Privacy::plus)]
    pub privacy: Privacy,
    /// Tokens and cost.
    #[state(reduce = Spending::plus)]
    pub usage: Spending,
}

impl Chat {
    /// The input of a new thread.
    pub fn new(question: impl Into<String>) -> Self {
        Self { messages: vec![Message::User(question.into())], ..Self::default() }
    }

    /// The input of [`Graph::continue_with`], to say more in a thread that is done.
    pub fn follow_up(question: impl Into<String>) -> ChatUpdate {
        Self::update().messages([Message::User(question.into())])
    }

    /// The model's answer to the last question, once it has given one.
    pub fn answer(&self) -> Option<&str> {
        self.last_turn().filter(|turn| turn.tool_calls.is_empty()).map(|turn| turn.text.as_str())
    }

    pub(super) fn last_turn(&self) -> Option<&AssistantTurn> {
        match self.messages.last() {
            Some(Message::Assistant(turn)) => Some(turn),
            _ => None,
        }
    }
}

impl fmt::Display for Chat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n{}", Transcript(&self.messages), self.usage.credit(self.scripted))
    }
}

impl Serialize for Chat {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { messages, scripted, usage, .. } = self;
        json!({ "answer": self.answer(), "messages": messages, "scripted": scripted, "usage": usage })
            .serialize(serializer)
    }
}
