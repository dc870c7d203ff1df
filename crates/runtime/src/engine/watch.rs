//! What one attempt at a task is in the middle of.
//!
//! A pause never reaches a node as an error that it could catch. The question's future stays
//! pending, and the engine, which watches from outside, ends the attempt.

use std::collections::BTreeSet;
use std::task::Waker;

use crate::Fatal;

#[derive(Default)]
pub(crate) struct Watch {
    /// The names that its steps, questions and effects have used.
    names: BTreeSet<String>,
    /// Questions whose answers it has not read yet.
    pub unread: u32,
    /// Futures that can go on only after a person answers.
    pub parked: u32,
    /// Steps and effects under way, which get to finish before the attempt is paused.
    pub working: u32,
    /// The name of a question that was dropped unanswered.
    pub dropped: Option<String>,
    /// The attempt has ended, though a copy of its context may live on.
    pub over: bool,
    pub waker: Option<Waker>,
}

impl Watch {
    /// Reserves a name, if the context is still fit for use.
    pub fn claim(&mut self, name: &str) -> Result<(), Fatal> {
        self.check()?;
        if self.names.insert(name.to_owned()) {
            return Ok(());
        }
        Err(Fatal(format!(
            "the name `{name}` is used twice in one visit to this node: each step, question and \
             effect needs its own, such as `{name}-1` and `{name}-2`"
        )))
    }

    /// Frees the name of something that failed, so that the node may try it again.
    pub fn release(&mut self, name: &str) {
        self.names.remove(name);
    }

    pub fn check(&self) -> Result<(), Fatal> {
        match &self.dropped {
            Some(name) => Err(Fatal(format!(
                "the question `{name}` was dropped before its answer was read: await it directly, \
                 not in a timeout or a `select!`"
            ))),
            None if self.over => {
                Err(Fatal("this context was used after its node had ended".into()))
            }
            None => Ok(()),
        }
    }

    pub fn check_all_read(&self) -> Result<(), Fatal> {
        self.check()?;
        if self.unread > 0 {
            return Err(Fatal(
                "the node went on without reading the answer to its question".into(),
            ));
        }
        Ok(())
    }

    pub fn is_paused(&self) -> bool {
        self.parked > 0 && self.working == 0
    }

    /// Lets the engine look again, in case the change came from a task that the node spawned.
    pub fn changed(&mut self) {
        if let Some(waker) = self.waker.take_if(|_| self.parked > 0) {
            waker.wake();
        }
    }
}
