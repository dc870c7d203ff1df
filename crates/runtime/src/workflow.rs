//! A graph with its state's type erased, for programs that handle threads of any workflow.

use std::fmt::Display;

use schemars::Schema;
use serde::Serialize;
use serde_json::Value;

use crate::log::{Asked, Log};
use crate::{Actor, AskId, Error, Graph, Run, State, ThreadId, ValueError};

/// What a terminal or a server needs of a graph. Every [`Graph`] is one if its state can be shown:
/// as text through `Display`, and as a JSON object through `Serialize`. Neither affects the log.
pub trait Workflow: Send + Sync {
    /// See [`Graph::name`].
    fn name(&self) -> &str;

    /// See [`Graph::mermaid`].
    fn mermaid(&self) -> String;

    /// The same picture as an SVG image.
    #[cfg(feature = "svg")]
    fn svg(&self) -> String;

    /// See [`Graph::svg_at`].
    #[cfg(feature = "svg")]
    fn svg_at(&self, log: &Log) -> String;

    /// A thread's latest state, as people and programs are to see it.
    fn present(&self, log: &Log) -> Result<Presentation, Error>;

    /// See [`Question::text`](crate::Question::text).
    fn question_text(&self, asked: &Asked) -> Option<String>;

    /// The JSON Schema of an answer, if this graph asks that kind of question.
    fn answer_schema(&self, asked: &Asked) -> Option<Schema>;

    /// See [`Graph::answer`].
    fn answer(&self, ask: AskId, answer: &Value, by: Actor) -> Run<()>;

    /// See [`Graph::resume`].
    fn resume(&self, thread: ThreadId) -> Run<()>;

    /// See [`Graph::fork`]. The state is not changed.
    fn fork(&self, thread: ThreadId, checkpoint: u64) -> Run<()>;
}

/// A state, ready to be shown.
#[derive(Clone, Debug)]
pub struct Presentation {
    /// For people.
    pub text: String,
    /// For programs.
    pub json: Value,
}

impl<S: State + Display + Serialize> Workflow for Graph<S> {
    fn name(&self) -> &str {
        self.name()
    }

    fn mermaid(&self) -> String {
        self.mermaid()
    }

    #[cfg(feature = "svg")]
    fn svg(&self) -> String {
        self.svg()
    }

    #[cfg(feature = "svg")]
    fn svg_at(&self, log: &Log) -> String {
        self.svg_at(log)
    }

    fn present(&self, log: &Log) -> Result<Presentation, Error> {
        let state = self.outcome_of(log)?.state;
        let json = serde_json::to_value(&state).map_err(ValueError::from)?;
        Ok(Presentation { text: state.to_string(), json })
    }

    fn question_text(&self, asked: &Asked) -> Option<String> {
        (self.plan.questions.get(&*asked.kind)?.text)(&asked.shown)
    }

    fn answer_schema(&self, asked: &Asked) -> Option<Schema> {
        Some((self.plan.questions.get(&*asked.kind)?.schema)())
    }

    fn answer(&self, ask: AskId, answer: &Value, by: Actor) -> Run<()> {
        self.answer(ask, answer, by).untyped()
    }

    fn resume(&self, thread: ThreadId) -> Run<()> {
        self.resume(thread).untyped()
    }

    fn fork(&self, thread: ThreadId, checkpoint: u64) -> Run<()> {
        self.fork(thread, checkpoint, |_| {}).untyped()
    }
}
