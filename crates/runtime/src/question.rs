//! Questions for people, and the checks on their answers.

use schemars::{JsonSchema, Schema};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Actor, AskId, Digest, Json};

/// Something to ask a person with [`Ctx::ask`](crate::Ctx::ask). The value is what they are shown.
///
/// Declare it with [`GraphBuilder::question`](crate::GraphBuilder::question), so that an answer
/// that arrives in another process can be checked before it is stored.
pub trait Question: Serialize + DeserializeOwned + 'static {
    /// Names this type of question in the log, and picks its view in a user interface.
    const KIND: &'static str;

    /// The type of an answer.
    type Answer: Serialize + DeserializeOwned + JsonSchema + Send;

    /// Refuses an answer that has the right type but makes no sense. The person sees the message.
    fn check(&self, _answer: &Self::Answer) -> Result<(), String> {
        Ok(())
    }

    /// How many doubts it puts to the person. The inbox lists questions with more of them first.
    fn doubts(&self) -> u16 {
        0
    }

    /// The question in plain text, for a terminal. By default its fields are listed as they are.
    fn text(&self) -> Option<String> {
        None
    }
}

/// An answer, and where it came from.
#[derive(Clone, Debug)]
pub struct Reply<A> {
    /// What the person said.
    pub answer: A,
    /// Who they are.
    pub by: Actor,
    /// The question that they answered.
    pub ask: AskId,
    /// The digest of what they were shown.
    pub saw: Digest,
}

/// A yes-or-no question. Every graph knows it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Confirm {
    /// The question.
    pub prompt: String,
}

impl Confirm {
    /// A question to be answered with `true` or `false`.
    pub fn new(prompt: impl Into<String>) -> Self {
        Self { prompt: prompt.into() }
    }
}

impl Question for Confirm {
    const KIND: &'static str = "confirm";
    type Answer = bool;
}

/// What a thread asks at a breakpoint. To stop it there, cancel it; to change its state, fork it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Breakpoint {
    /// Where the thread stands.
    pub prompt: String,
}

/// The one answer to a [`Breakpoint`]: `"continue"`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Proceed {
    /// Go on.
    Continue,
}

impl Question for Breakpoint {
    const KIND: &'static str = "breakpoint";
    type Answer = Proceed;
}

/// A [`Question`] type, as a graph remembers it.
#[derive(Clone, Copy)]
pub(crate) struct QuestionKind {
    pub type_id: std::any::TypeId,
    pub schema: fn() -> Schema,
    pub text: fn(&Json) -> Option<String>,
    /// From what was shown and what was said, to the answer to store.
    pub accept: fn(&Json, &Json) -> Result<Json, String>,
}

impl QuestionKind {
    pub fn of<Q: Question>() -> Self {
        Self {
            type_id: std::any::TypeId::of::<Q>(),
            schema: || schemars::schema_for!(Q::Answer),
            text: |shown| shown.decode::<Q>().ok()?.text(),
            accept: accept::<Q>,
        }
    }
}

fn accept<Q: Question>(shown: &Json, said: &Json) -> Result<Json, String> {
    let check = || -> anyhow::Result<Json> {
        let answer: Q::Answer = said.decode()?;
        let understood = Json::encode(&answer)?;
        if let Some(key) = ignored_key(&said.decode()?, &understood.decode()?) {
            anyhow::bail!("`{key}` has no meaning in this answer");
        }
        shown.decode::<Q>()?.check(&answer).map_err(anyhow::Error::msg)?;
        Ok(understood)
    };
    check().map_err(|error| error.to_string())
}

/// A tagged enum skips unknown keys unseen, so "approve, with this change" would drop the change.
fn ignored_key(said: &Value, understood: &Value) -> Option<String> {
    let says_nothing =
        |value: &Value| value.is_null() || value.as_array().is_some_and(Vec::is_empty);
    match (said, understood) {
        (Value::Object(said), Value::Object(understood)) => {
            said.iter().find_map(|(key, value)| match understood.get(key) {
                Some(kept) => ignored_key(value, kept),
                None => (!says_nothing(value)).then(|| key.clone()),
            })
        }
        (Value::Array(said), Value::Array(understood)) => {
            said.iter().zip(understood).find_map(|(value, kept)| ignored_key(value, kept))
        }
        _ => None,
    }
}
