//! How a node calls a model: recorded, counted, and through one function.

use std::pin::pin;

use parking_lot::Mutex;
use pk_config::Role;
use pk_llm_provider::{
    ErrorKind, Gateway, Llm, LlmError, Message, Reply, Request, ScriptedModel, Typed, Usage,
};
use pk_runtime::Fatal;
use pk_runtime::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::mpsc::unbounded_channel;

use crate::text::Transcript;
use crate::{Privacy, Recipient};

const HOW_TO_GET_A_MODEL: &str = "this needs a language model, and none is set. For a free one on \
    your own machine, install Ollama, run `ollama pull qwen3:8b`, and put LLM_MODEL=ollama:qwen3:8b \
    in a file named .env. For a hosted one, put ANTHROPIC_API_KEY=… there, or see docs/models.md";

/// The model of a workflow. There may be none, since reading a thread needs none.
#[derive(Clone, Debug, Default)]
pub struct Model {
    configured: Option<Llm>,
    script: Option<Llm>,
}

impl Model {
    /// The model that the settings give, if any.
    pub fn new(configured: Option<Llm>) -> Self {
        Self { configured, script: None }
    }

    /// The model of the role `agent`, if it has one.
    pub fn for_agents(gateway: &Gateway) -> Result<Self> {
        Ok(Self::new(gateway.model_for(Role::Agent)?))
    }

    /// Adds a script, which only threads that were started as scripted will play.
    pub fn with_script(self, script: &ScriptedModel) -> Self {
        Self { script: Some(script.llm()), ..self }
    }

    /// Who answers in a thread. The error says how to get a model.
    ///
    /// A thread keeps to its kind: a script never stands in for a model, nor a model for a script.
    pub fn for_thread(&self, scripted: bool) -> Result<&Llm, Fatal> {
        match (scripted, &self.configured, &self.script) {
            (false, Some(llm), _) | (true, _, Some(llm)) => Ok(llm),
            (false, None, None) => Err(Fatal(HOW_TO_GET_A_MODEL.into())),
            (false, None, Some(_)) => Err(Fatal(format!(
                "{HOW_TO_GET_A_MODEL}. To watch a script play the model's part, start with --scripted"
            ))),
            (true, _, None) => {
                Err(Fatal("this thread plays a script: use the lesson that started it".into()))
            }
        }
    }

    /// The model, as one visit to a node calls it.
    pub fn caller<'a, D>(
        &'a self,
        ctx: &'a Ctx<D>,
        scripted: bool,
        privacy: &Privacy,
    ) -> Caller<'a, D> {
        Caller { model: self, ctx, scripted, privacy: privacy.clone().into(), is_streamed: false }
    }
}

/// Calls a model in named [steps](Ctx::step), so that no answer is paid for twice.
pub struct Caller<'a, D> {
    model: &'a Model,
    ctx: &'a Ctx<D>,
    scripted: bool,
    privacy: Mutex<Privacy>,
    is_streamed: bool,
}

impl<D> Caller<'_, D> {
    /// Whether text goes to the thread's listener as it is written, before any check.
    pub fn streamed(self, is_streamed: bool) -> Self {
        Self { is_streamed, ..self }
    }

    /// The thread's privacy with what a person has agreed to in these calls. Put it in the node's
    /// update, or they will be asked again.
    pub fn privacy(&self) -> Privacy {
        self.privacy.lock().clone()
    }

    /// The next turn: text, tool calls or both.
    pub async fn reply(&self, name: &str, request: &Request) -> Result<Reply> {
        let exchange = |llm| async move {
            self.next_turn(llm, request).await.map(|reply| Typed { value: (), reply })
        };
        Ok(self.call(name, request, exchange).await?.reply)
    }

    /// A value of your own type.
    pub async fn typed<T>(&self, name: &str, request: &Request) -> Result<Typed<T>>
    where
        T: JsonSchema + Serialize + DeserializeOwned + 'static,
    {
        self.call(name, request, |llm| llm.typed(request)).await
    }

    /// Text that `accept` makes a value of. Text that it refuses is sent back once, with its reason.
    pub async fn checked<T: Serialize + DeserializeOwned>(
        &self,
        name: &str,
        request: &Request,
        accept: impl Fn(&str) -> Result<T, String>,
    ) -> Result<Typed<T>> {
        self.call(name, request, |llm| self.two_tries(llm, request, &accept)).await
    }

    /// Every request to a model passes through here.
    async fn call<'s, T, Fut>(
        &'s self,
        name: &str,
        request: &Request,
        exchange: impl Fn(&'s Llm) -> Fut,
    ) -> Result<Typed<T>>
    where
        T: Serialize + DeserializeOwned,
        Fut: Future<Output = Result<Typed<T>, LlmError>>,
    {
        let (mut step, mut failures, mut wasted) = (name.to_owned(), 0, Usage::default());
        loop {
            let mut is_new = false;
            let attempt = async {
                is_new = true;
                let llm = self.model.for_thread(self.scripted)?;
                self.wait_for_leave(name, llm, request).await?;
                match exchange(llm).await {
                    Err(error) if error.usage == Usage::default() => Err(error.into()),
                    // A failure that was paid for is recorded too, so that a resumed thread counts it.
                    paid_for => Ok(paid_for),
                }
            };
            match self.ctx.step(&step, || attempt).await? {
                Ok(mut answer) => {
                    answer.reply.usage += wasted;
                    return Ok(answer);
                }
                Err(error) if is_new => return Err(error.into()),
                Err(earlier) => wasted += earlier.usage,
            }
            failures += 1;
            step = format!("{name}, retry {failures}");
        }
    }

    async fn wait_for_leave(&self, name: &str, llm: &Llm, request: &Request) -> Result<()> {
        if llm.is_hosted() {
            let recipient = Recipient::Model(Vec::from_iter(llm.hosted_models()).join(" or "));
            let system = request.system.as_deref().unwrap_or_default();
            let text = || format!("{system}\n\n{}", Transcript(&request.messages));
            *self.privacy.lock() = self.privacy().allow(self.ctx, name, recipient, text).await?;
        }
        Ok(())
    }

    async fn two_tries<T>(
        &self,
        llm: &Llm,
        request: &Request,
        accept: &impl Fn(&str) -> Result<T, String>,
    ) -> Result<Typed<T>, LlmError> {
        let first = self.next_turn(llm, request).await?;
        let problem = match accept(first.text()) {
            Ok(value) => return Ok(Typed { value, reply: first }),
            Err(problem) => problem,
        };
        self.ctx.progress(format!("Sent back to the model, because {problem}.")).await;
        let complaint =
            format!("That cannot be used: {problem}. Write all of it again, corrected.");
        let again = request.clone().followed_by(first.turn, Message::User(complaint));
        let second = self.next_turn(llm, &again).await;
        let mut reply = second.map_err(|error| error.after_using(first.usage))?;
        reply.usage += first.usage;
        match accept(reply.text()) {
            Ok(value) => Ok(Typed { value, reply }),
            Err(problem) => {
                let message = format!("{} twice wrote what cannot be used: {problem}", reply.model);
                Err(LlmError::new(ErrorKind::InvalidOutput, message).after_using(reply.usage))
            }
        }
    }

    async fn next_turn(&self, llm: &Llm, request: &Request) -> Result<Reply, LlmError> {
        if !self.is_streamed {
            return llm.complete(request).await;
        }
        // The model's callback cannot wait, so it fills a queue. The model is read further only
        // when that is empty, so a slow listener slows the model and the queue stays short.
        let (queue, mut pieces) = unbounded_channel();
        let mut call = pin!(llm.stream(request, |piece| drop(queue.send(piece.to_owned()))));
        let reply = loop {
            tokio::select! {
                biased;
                Some(piece) = pieces.recv() => self.ctx.token(piece).await,
                reply = &mut call => break reply,
            }
        };
        while let Ok(piece) = pieces.try_recv() {
            self.ctx.token(piece).await;
        }
        reply
    }
}
