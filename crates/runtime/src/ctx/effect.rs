//! Acts on the outside world, which must never be repeated unnoticed.

use std::fmt;
use std::future::IntoFuture;
use std::sync::Arc;

use anyhow::Result;
use futures::FutureExt;
use futures::future::BoxFuture;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Ctx;
use super::ask::ask;
use crate::engine::Task;
use crate::log::Event;
use crate::log::memo::EffectMemo;
use crate::{Digest, Fatal, Json, Question, ValueError};

impl<D> Ctx<D> {
    /// Acts on the outside world: posts, sends, starts a job.
    ///
    /// The intent, with `input`, is stored before `act` runs, and the result after it. If the thread
    /// crashes in between, or `act` fails, nobody knows whether it happened. The next attempt then
    /// asks a person, unless the effect is [`idempotent`](Effect::idempotent) or can
    /// [`reconcile`](Effect::reconcile). In a fork, every effect asks first.
    ///
    /// ```
    /// # use pk_runtime::prelude::*;
    /// # async fn send(_: &str, _: &str) -> Result<u64> { Ok(1) }
    /// # async fn node(ctx: Ctx, text: &str) -> Result<()> {
    /// let receipt: u64 = ctx
    ///     .effect("send", text, |key| async move { send(key.as_str(), text).await })
    ///     .idempotent() // the service ignores a key that it has seen
    ///     .await?;
    /// # Ok(()) }
    /// ```
    pub fn effect<'a, T, Fut>(
        &'a self,
        name: &str,
        input: &(impl Serialize + ?Sized),
        act: impl FnOnce(EffectKey) -> Fut + Send + 'a,
    ) -> Effect<'a, T>
    where
        Fut: Future<Output = Result<T>> + Send + 'a,
    {
        Effect {
            task: &self.task,
            name: name.to_owned(),
            input: Json::encode(input),
            act: Box::new(|key| act(key).boxed()),
            in_doubt: InDoubt::Ask,
        }
    }
}

/// 32 hexadecimal digits that are the same in every attempt at one effect, and in no other effect.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EffectKey(String);

impl EffectKey {
    /// The digits.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for EffectKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

type Keyed<'a, T> = Box<dyn FnOnce(EffectKey) -> BoxFuture<'a, Result<T>> + Send + 'a>;

/// An effect that runs when it is awaited. See [`Ctx::effect`].
#[must_use = "an effect does nothing until it is awaited"]
pub struct Effect<'a, T> {
    task: &'a Arc<Task>,
    name: String,
    input: Result<Json, ValueError>,
    act: Keyed<'a, T>,
    in_doubt: InDoubt<'a, T>,
}

enum InDoubt<'a, T> {
    Ask,
    Repeat,
    Reconcile(Keyed<'a, Option<T>>),
}

impl<'a, T> Effect<'a, T> {
    /// Declares that acting twice with one key does no more than acting once.
    pub fn idempotent(self) -> Self {
        Self { in_doubt: InDoubt::Repeat, ..self }
    }

    /// Settles a doubt by looking: `look` returns the result if the act happened, or else `None`.
    pub fn reconcile<Fut>(self, look: impl FnOnce(EffectKey) -> Fut + Send + 'a) -> Self
    where
        Fut: Future<Output = Result<Option<T>>> + Send + 'a,
    {
        Self { in_doubt: InDoubt::Reconcile(Box::new(|key| look(key).boxed())), ..self }
    }
}

impl<'a, T: Serialize + DeserializeOwned + JsonSchema + Send + 'a> IntoFuture for Effect<'a, T> {
    type Output = Result<T>;
    type IntoFuture = BoxFuture<'a, Result<T>>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async move {
            let (task, name) = (self.task, self.name.clone());
            task.watch.lock().claim(&name)?;
            task.shield(self.run()).await.inspect_err(|_| task.watch.lock().release(&name))
        })
    }
}

impl<T: Serialize + DeserializeOwned + JsonSchema> Effect<'_, T> {
    async fn run(self) -> Result<T> {
        let Self { task, name, input, act, in_doubt } = self;
        let (journal, path, input) = (&task.journal, task.id.path(), input?);
        let memo = journal.recall(&path, |memo| memo.effects.get(&name).cloned());
        let memo = memo.unwrap_or_else(|| {
            let digest = Digest::of(format!("{}\n{path}\n{name}", journal.thread));
            EffectMemo {
                key: hex::encode(&digest.0[..16]),
                input: input.clone(),
                attempts: 0,
                result: None,
            }
        });
        if memo.input.digest()? != input.digest()? {
            return Err(Fatal(format!(
                "the effect `{name}` was begun with another input: build its input from the state \
                 and from steps, or fork the thread to act afresh"
            ))
            .into());
        }
        if let Some(result) = &memo.result {
            return Ok(result.decode()?);
        }

        let key = EffectKey(memo.key.clone());
        let already = match (memo.attempts, in_doubt) {
            (0, _) if journal.origin.is_none() => None,
            (0, _) | (_, InDoubt::Ask) => consult::<T>(task, &name, &memo).await?,
            (_, InDoubt::Repeat) => None,
            (_, InDoubt::Reconcile(look)) => {
                look(key.clone()).await?.as_ref().map(Json::encode).transpose()?
            }
        };
        let intent =
            Event::EffectIntended { task: path.clone(), name: name.clone(), key: memo.key, input };
        let result = match already {
            Some(result) => {
                if memo.attempts == 0 {
                    journal.defer(intent);
                }
                result
            }
            None => {
                wait_for_answers(task).await?;
                Json::encode(&journal.act_on(intent, async { act(key).await }).await??)?
            }
        };
        let value = result.decode()?;
        journal.record(Event::EffectDone { task: path, name, result }).await?;
        Ok(value)
    }
}

/// No act starts while its node has a question out, in case that question is about the act.
async fn wait_for_answers(task: &Task) -> Result<(), Fatal> {
    if task.watch.lock().unread > 0 {
        // A question beside this effect in a `join!` may only need its turn.
        tokio::task::yield_now().await;
    }
    task.watch.lock().check()?;
    if task.watch.lock().parked > 0 {
        return task.park().await;
    }
    task.watch.lock().check_all_read()
}

/// Asks a person whether to act. Gives the result if they say that it is done already.
async fn consult<T: JsonSchema>(
    task: &Arc<Task>,
    name: &str,
    memo: &EffectMemo,
) -> Result<Option<Json>> {
    let origin = task.journal.origin.as_ref().filter(|_| memo.attempts == 0);
    let original_result = origin.and_then(|origin| origin.later_effects.get(name));
    let prompt = match (origin.map(|origin| origin.thread), original_result) {
        (Some(original), Some(_)) => {
            format!("This is a fork of {original}, which has already done `{name}`.")
        }
        (Some(original), None) => {
            format!("This is a fork of {original}, which may do `{name}` too.")
        }
        (None, _) => {
            format!("`{name}` was begun, and nobody knows whether it took effect. Please check.")
        }
    };
    let question = EffectQuestion {
        prompt,
        input: memo.input.decode()?,
        key: memo.key.clone(),
        original_result: original_result.map(Json::decode).transpose()?,
        result_schema: schemars::schema_for!(T).to_value(),
    };
    // The count is in the name, so that leave to act once is not leave to act again.
    let reply = ask(task, &format!("{name} after {} attempts", memo.attempts), &question).await?;
    match reply.answer {
        EffectDecision::Run => Ok(None),
        EffectDecision::Done { result } => Ok(Some(Json::encode(&result)?)),
    }
}

/// What a thread asks before an effect that may have happened already.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EffectQuestion {
    /// Why it asks.
    pub prompt: String,
    /// What the effect is to do.
    pub input: Value,
    /// Its [`EffectKey`], to look for in the outside system.
    pub key: String,
    /// In a fork, what the original thread got.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub original_result: Option<Value>,
    /// The JSON Schema of its result.
    pub result_schema: Value,
}

/// The answer to an [`EffectQuestion`].
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "decision", rename_all = "snake_case")]
pub enum EffectDecision {
    /// Act now.
    Run,
    /// It has happened: go on without acting.
    Done {
        /// The result that it had.
        #[serde(default)]
        result: Value,
    },
}

impl Question for EffectQuestion {
    const KIND: &'static str = "effect";
    type Answer = EffectDecision;

    fn text(&self) -> Option<String> {
        let Self { prompt, input, key, original_result, .. } = self;
        let mut lines = vec![prompt.clone(), format!("  input       {input}")];
        lines.push(match original_result {
            Some(result) => format!("  it got      {result}"),
            None => format!("  key         {key}"),
        });
        lines.push("Should it run now, or is it done already?".to_owned());
        Some(lines.join("\n"))
    }

    fn check(&self, answer: &EffectDecision) -> Result<(), String> {
        let EffectDecision::Done { result } = answer else { return Ok(()) };
        let validator =
            jsonschema::validator_for(&self.result_schema).map_err(|e| e.to_string())?;
        validator.validate(result).map_err(|error| format!("this cannot be the result: {error}"))
    }
}
