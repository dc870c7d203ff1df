//! Asking a person.

use std::any::{TypeId, type_name};
use std::sync::Arc;

use anyhow::Result;

use super::Ctx;
use crate::engine::Task;
use crate::log::Answered;
use crate::{Fatal, Json, Question, Reply};

impl<D> Ctx<D> {
    /// Asks a person, and returns their checked answer.
    ///
    /// If there is none yet, the thread goes to wait, and the process is free to exit. When the
    /// answer comes the node starts again from its first line, and this call returns at once.
    /// An answer holds only for exactly what was shown: if `question` differs by then, it is asked
    /// again. So build it from the state and from recorded [steps](Self::step).
    ///
    /// There is no way round the wait. Dropping this future, as a `select!` does with the branch
    /// that loses, fails the node.
    pub fn ask<Q: Question>(
        &self,
        name: &str,
        question: &Q,
    ) -> impl Future<Output = Result<Reply<Q::Answer>>> + Send + use<D, Q> {
        ask(&self.task, name, question)
    }
}

pub(super) fn ask<Q: Question>(
    task: &Arc<Task>,
    name: &str,
    question: &Q,
) -> impl Future<Output = Result<Reply<Q::Answer>>> + Send + use<Q> {
    // Made now and not on the first poll, since a `select!` can drop a future that it never polled.
    let mut unread = Unread::new(task, name);
    let (shown, doubts) = (Json::encode(question), question.doubts());
    async move {
        let (task, name) = (unread.task.clone(), &unread.name);
        let declared = task.journal.questions.get(Q::KIND).map(|kind| kind.type_id);
        let put = || -> Result<Option<Answered>> {
            if declared != Some(TypeId::of::<Q>()) {
                let call = format!("g.question::<{}>()", type_name::<Q>());
                return Err(
                    Fatal(format!("the graph must declare this question: add `{call}`")).into()
                );
            }
            task.watch.lock().claim(name)?;
            Ok(task.journal.ask(&task.id.path(), name, Q::KIND, shown?, doubts)?)
        };
        // On an error the question stays unread, so a node that catches it still cannot go on.
        let Some(Answered { ask, saw, answer, by }) = put()? else { return task.park().await };
        let answer = answer.decode().map_err(|error| error.within(name))?;
        unread.mark_read();
        Ok(Reply { answer, by, ask, saw })
    }
}

/// A question whose answer the node has not read. Dropping it poisons the context.
struct Unread {
    task: Arc<Task>,
    name: String,
    is_read: bool,
}

impl Unread {
    fn new(task: &Arc<Task>, name: &str) -> Self {
        task.watch.lock().unread += 1;
        Self { task: task.clone(), name: name.to_owned(), is_read: false }
    }

    fn mark_read(&mut self) {
        self.is_read = true;
    }
}

impl Drop for Unread {
    fn drop(&mut self) {
        let mut watch = self.task.watch.lock();
        watch.unread -= 1;
        if !self.is_read {
            watch.dropped.get_or_insert(std::mem::take(&mut self.name));
        }
    }
}
