//! A node's view of its thread.

mod ask;
mod effect;

use std::sync::Arc;

use anyhow::Result;
pub use effect::{Effect, EffectDecision, EffectKey, EffectQuestion};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::engine::Task;
use crate::log::Event;
use crate::{Json, RunEvent, ThreadId};

/// What a node, or a tool that it calls, uses to record work, ask people and act.
///
/// Steps, questions and effects are found again by **name**, never by order, so you may reorder
/// them or run them side by side. A name may be used once in each visit to a node.
pub struct Ctx<D = ()> {
    task: Arc<Task>,
    deps: Arc<D>,
}

impl<D> Ctx<D> {
    pub(crate) fn new(task: Arc<Task>, deps: Arc<D>) -> Self {
        Self { task, deps }
    }

    pub(crate) fn task(&self) -> &Arc<Task> {
        &self.task
    }

    /// The dependencies that the graph was built with.
    pub fn deps(&self) -> &D {
        &self.deps
    }

    /// The thread that this node runs in.
    pub fn thread(&self) -> ThreadId {
        self.task.journal.thread
    }

    /// The thread that this one is a fork of, if it is one.
    pub fn forked_from(&self) -> Option<ThreadId> {
        self.task.journal.origin.as_ref().map(|origin| origin.thread)
    }

    /// The thread's store, to [`recall`](crate::recall) from or for a
    /// [`StoredFile`](crate::StoredFile).
    pub fn store(&self) -> &dyn crate::Store {
        &*self.task.journal.store
    }

    /// Does `work` and records its value. When the node runs again, after a pause, a failure or a
    /// crash, it gets that value back and the work is not redone. An error is not recorded.
    ///
    /// A crash just before the value is stored repeats the work, so use [`effect`](Self::effect)
    /// for anything that changes the outside world.
    ///
    /// ```
    /// # use pk_runtime::prelude::*;
    /// # async fn ask_a_model() -> Result<String> { Ok(String::new()) }
    /// # async fn node(ctx: Ctx) -> Result<()> {
    /// let draft: String = ctx.step("draft", || ask_a_model()).await?;
    /// # Ok(()) }
    /// ```
    pub async fn step<T, Fut>(&self, name: &str, work: impl FnOnce() -> Fut) -> Result<T>
    where
        T: Serialize + DeserializeOwned,
        Fut: Future<Output = Result<T>>,
    {
        let (task, path) = (&self.task, self.task.id.path());
        task.watch.lock().claim(name)?;
        if let Some(value) = task.journal.recall(&path, |memo| memo.steps.get(name).cloned()) {
            return Ok(value.decode().map_err(|error| error.within(name))?);
        }
        let run = async {
            let value = Json::encode(&work().await?).map_err(|error| error.within(name))?;
            // The first run gets the decoded value too, so that no later run can see another.
            let decoded = value.decode().map_err(|error| error.within(name))?;
            task.watch.lock().check()?;
            task.journal.record(Event::Step { task: path, name: name.to_owned(), value }).await?;
            Ok(decoded)
        };
        task.shield(run).await.inspect_err(|_| task.watch.lock().release(name))
    }

    /// Streams a piece of a model's reply. It is not stored. Waits while the listener is behind.
    pub async fn token(&self, text: impl Into<String>) {
        self.task
            .journal
            .tell(|| RunEvent::Token { task: self.task.id.path(), text: text.into() })
            .await;
    }

    /// Streams a word on what the node is doing. It is not stored.
    pub async fn progress(&self, message: impl Into<String>) {
        let message = message.into();
        self.store().tell_progress(self.thread(), &message);
        self.task.journal.tell(|| RunEvent::Progress { task: self.task.id.path(), message }).await;
    }
}

impl<D> Clone for Ctx<D> {
    fn clone(&self) -> Self {
        Self { task: self.task.clone(), deps: self.deps.clone() }
    }
}
