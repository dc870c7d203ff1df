//! The handle that workflows hold.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    AssistantTurn, ErrorKind, LlmError, Message, Reply, Request, ScriptedModel, Usage,
    schema::Schema, scripted,
};

/// A language model. It is cheap to clone.
#[derive(Clone)]
pub struct Llm(ScriptedModel);

/// An answer of the type that was asked for.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Typed<T> {
    /// The answer, checked against the type's full schema.
    pub value: T,
    /// The reply that held it. Its usage includes a repair, if one was needed.
    pub reply: Reply,
}

impl Llm {
    pub(crate) fn scripted(model: ScriptedModel) -> Self {
        Self(model)
    }

    /// The model's `provider:model`.
    pub fn id(&self) -> &str {
        scripted::ID
    }

    /// Whether a prompt may leave the user's own machines.
    pub fn is_hosted(&self) -> bool {
        false
    }

    /// How many tokens a prompt may hold, with room left for the answer.
    pub fn context_tokens(&self) -> usize {
        self.0.context_tokens
    }

    /// Asks for the next turn: text, tool calls or both.
    pub async fn complete(&self, request: &Request) -> Result<Reply, LlmError> {
        request.check()?;
        self.0.answer(request)
    }

    /// Like [`Llm::complete`], and passes the text to `on_text` as it is written.
    pub async fn stream(
        &self,
        request: &Request,
        mut on_text: impl FnMut(&str) + Send,
    ) -> Result<Reply, LlmError> {
        let reply = self.complete(request).await?;
        reply.text().split_inclusive(' ').for_each(&mut on_text);
        Ok(reply)
    }

    /// Asks for a `T`. An answer that does not fit is sent back once, with what is wrong.
    pub async fn typed<T>(&self, request: &Request) -> Result<Typed<T>, LlmError>
    where
        T: JsonSchema + DeserializeOwned + 'static,
    {
        let schema = Schema::of::<T>()?;
        let request = Request { output_schema: Some(schema.clone()), ..request.clone() };
        let first = self.complete(&request).await?;
        let problem = match schema.parse(first.text()) {
            Ok(value) => return Ok(Typed { value, reply: first }),
            Err(problem) => problem,
        };
        let (turn, spent): (AssistantTurn, Usage) = (first.turn, first.usage);
        let complaint = format!(
            "That answer cannot be used: {problem}. Answer again, with only the corrected JSON."
        );
        let request = request.followed_by(turn, Message::User(complaint));
        let mut reply = self.complete(&request).await.map_err(|error| error.after_using(spent))?;
        reply.usage += spent;
        match schema.parse(reply.text()) {
            Ok(value) => Ok(Typed { value, reply }),
            Err(problem) => {
                let message = format!("{} twice gave an unusable answer: {problem}", reply.model);
                Err(LlmError::new(ErrorKind::InvalidOutput, message).after_using(reply.usage))
            }
        }
    }
}

impl fmt::Debug for Llm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Llm").field(&self.id()).finish()
    }
}
