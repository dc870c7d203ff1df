//! A model that says what it is told to, for tests and labelled demonstrations.

use std::{collections::VecDeque, sync::Arc};

use parking_lot::Mutex;
use serde_json::Value;

use crate::{AssistantTurn, ErrorKind, Llm, LlmError, Message, Reply, Request, ToolCall, Usage};

/// The id of every scripted model, so that its work is never taken for a real one's.
pub(crate) const ID: &str = "scripted";

/// One answer of a [`ScriptedModel`].
#[derive(Debug, Clone)]
pub struct Scripted(Result<AssistantTurn, LlmError>);

impl Scripted {
    /// Answers with text.
    pub fn text(text: impl Into<String>) -> Self {
        Self(Ok(AssistantTurn { text: text.into(), ..AssistantTurn::default() }))
    }

    /// Answers with JSON, which is validated like a real model's.
    pub fn json(value: Value) -> Self {
        Self::text(value.to_string())
    }

    /// Calls tools, each given as its name and its arguments.
    pub fn tool_calls<'a>(calls: impl IntoIterator<Item = (&'a str, Value)>) -> Self {
        let call = |(name, arguments): (&str, _)| ToolCall {
            id: String::new(),
            name: name.into(),
            arguments,
        };
        let tool_calls = calls.into_iter().map(call).collect();
        Self(Ok(AssistantTurn { tool_calls, ..AssistantTurn::default() }))
    }

    /// Fails.
    pub fn error(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Err(LlmError::new(kind, message)))
    }
}

/// A model that follows a script and records what it was asked. Clones share both.
#[derive(Clone)]
pub struct ScriptedModel {
    script: Arc<dyn Fn(&Request) -> Scripted + Send + Sync>,
    requests: Arc<Mutex<Vec<Request>>>,
    pub(crate) context_tokens: usize,
}

impl ScriptedModel {
    /// Gives these answers in order, and fails once they run out.
    pub fn new(answers: impl IntoIterator<Item = Scripted>) -> Self {
        let answers = Mutex::new(answers.into_iter().collect::<VecDeque<_>>());
        Self::from_fn(move |_| {
            let ran_out =
                || Scripted::error(ErrorKind::BadRequest, "the script has no more answers");
            answers.lock().pop_front().unwrap_or_else(ran_out)
        })
    }

    /// Works out each answer from the request, which suits parallel and resumed threads.
    pub fn from_fn(script: impl Fn(&Request) -> Scripted + Send + Sync + 'static) -> Self {
        Self { script: Arc::new(script), requests: Arc::default(), context_tokens: 100_000 }
    }

    /// The same, and the script also gets the first message as JSON, or `Null` if it is none.
    pub fn from_json(
        script: impl Fn(&Request, &Value) -> Scripted + Send + Sync + 'static,
    ) -> Self {
        Self::from_fn(move |request| match request.messages.first() {
            Some(Message::User(text)) => {
                script(request, &serde_json::from_str(text).unwrap_or_default())
            }
            _ => script(request, &Value::Null),
        })
    }

    /// Sets what [`Llm::context_tokens`] reports.
    pub fn with_context_tokens(self, context_tokens: usize) -> Self {
        Self { context_tokens, ..self }
    }

    /// The handle to give to the code under test.
    pub fn llm(&self) -> Llm {
        Llm::scripted(self.clone())
    }

    /// Every request so far, repairs included.
    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().clone()
    }

    pub(crate) fn answer(&self, request: &Request) -> Result<Reply, LlmError> {
        self.requests.lock().push(request.clone());
        let mut turn = (self.script)(request).0?;
        turn.name_unnamed_calls(request);
        Ok(Reply { model: ID.into(), turn, usage: Usage::default() })
    }
}
