//! The handle that workflows hold.

use std::{fmt, sync::Arc};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    ErrorKind, LlmError, Message, Reply, Request, ScriptedModel, Usage, listener::Listener,
    remote::RemoteModel, schema::Schema, scripted,
};

/// A language model, with its fallbacks. It is cheap to clone.
#[derive(Clone)]
pub struct Llm(Backend);

#[derive(Clone)]
enum Backend {
    Scripted(ScriptedModel),
    /// Never empty: the model, then its fallbacks.
    Remote {
        models: Arc<[Arc<RemoteModel>]>,
        temperature: Option<f64>,
    },
}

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
        Self(Backend::Scripted(model))
    }

    pub(crate) fn remote(models: Vec<Arc<RemoteModel>>, temperature: Option<f64>) -> Self {
        Self(Backend::Remote { models: models.into(), temperature })
    }

    /// The model's `provider:model`. [`Reply::model`] says who really answered.
    pub fn id(&self) -> &str {
        match &self.0 {
            Backend::Scripted(_) => scripted::ID,
            Backend::Remote { models, .. } => &models[0].id,
        }
    }

    /// Whether a prompt may leave the user's own machines, if only for a fallback.
    pub fn is_hosted(&self) -> bool {
        self.hosted_models().next().is_some()
    }

    /// Each model, fallbacks included, that is not on the user's machines: `provider:model at host`.
    pub fn hosted_models(&self) -> impl Iterator<Item = String> {
        let models = match &self.0 {
            Backend::Scripted(_) => &[][..],
            Backend::Remote { models, .. } => models,
        };
        models.iter().filter(|model| model.settings.connection.is_hosted).map(|model| {
            let hosts = model.settings.connection.base_urls.iter().filter_map(|url| url.host_str());
            format!("{} at {}", model.id, Vec::from_iter(hosts).join(" and "))
        })
    }

    /// How many tokens a prompt may hold, with room left for the answer.
    ///
    /// A smaller fallback does not lower it: there, a long prompt fails instead.
    pub fn context_tokens(&self) -> usize {
        match &self.0 {
            Backend::Scripted(model) => model.context_tokens,
            Backend::Remote { models, .. } => models[0].limits.prompt_room() as usize,
        }
    }

    /// Asks for the next turn: text, tool calls or both.
    pub async fn complete(&self, request: &Request) -> Result<Reply, LlmError> {
        self.answer(request, Listener::default()).await
    }

    /// Like [`Llm::complete`], and passes the text to `on_text` as it is written.
    ///
    /// That text is only for show: the call may yet fail, and is not retried once text was shown.
    pub async fn stream(
        &self,
        request: &Request,
        mut on_text: impl FnMut(&str) + Send,
    ) -> Result<Reply, LlmError> {
        self.answer(request, Listener::new(&mut on_text)).await
    }

    /// Asks for a `T`. An answer that does not fit is sent back once, with what is wrong.
    ///
    /// No tool is called, so finish a tool loop first. A `T` with a map, a tuple, free JSON or
    /// recursion in it is refused before any request.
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

        let complaint = format!(
            "That answer cannot be used: {problem}. Answer again, with only the corrected JSON."
        );
        let complaint = match first.turn.tool_calls.as_slice() {
            [] => Message::User(complaint),
            calls => {
                Message::ToolResults(calls.iter().map(|call| call.error(&complaint)).collect())
            }
        };
        let repair = request.followed_by(first.turn, complaint);
        let mut reply =
            self.complete(&repair).await.map_err(|error| error.after_using(first.usage))?;
        reply.usage += first.usage;
        match schema.parse(reply.text()) {
            Ok(value) => Ok(Typed { value, reply }),
            Err(problem) => {
                let message = format!("{} twice gave an unusable answer: {problem}", reply.model);
                Err(LlmError::new(ErrorKind::InvalidOutput, message).after_using(reply.usage))
            }
        }
    }

    async fn answer(
        &self,
        request: &Request,
        mut listener: Listener<'_>,
    ) -> Result<Reply, LlmError> {
        request.check()?;
        match &self.0 {
            Backend::Scripted(model) => {
                let reply = model.answer(request)?;
                reply.text().split_inclusive(' ').for_each(|word| listener.hear(word));
                Ok(reply)
            }
            // Boxed, so that each node that awaits a model does not hold an HTTP exchange's state.
            Backend::Remote { models, temperature } => {
                Box::pin(first_to_answer(models, request, *temperature, listener)).await
            }
        }
    }
}

async fn first_to_answer(
    models: &[Arc<RemoteModel>],
    request: &Request,
    temperature: Option<f64>,
    mut listener: Listener<'_>,
) -> Result<Reply, LlmError> {
    let mut outcome = models[0].answer(request, temperature, &mut listener).await;
    for fallback in &models[1..] {
        let earlier = match outcome {
            Err(error) if error.calls_for_fallback() && !listener.has_heard() => error,
            settled => return settled,
        };
        tracing::warn!("{:?}; falling back to {}", earlier.kind, fallback.id);
        outcome = match fallback.answer(request, temperature, &mut listener).await {
            Ok(reply) => Ok(Reply {
                usage: [earlier.usage, reply.usage].into_iter().sum::<Usage>(),
                ..reply
            }),
            Err(error) => {
                let message = format!("{earlier}. Then {}", error.message);
                // The prompt was sized for the first model, so the outage is still the cause.
                let kind =
                    if error.kind == ErrorKind::PromptTooLong { earlier.kind } else { error.kind };
                Err(LlmError { kind, message, ..error }.after_using(earlier.usage))
            }
        };
    }
    outcome
}

impl fmt::Debug for Llm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Llm").field(&self.id()).finish()
    }
}
