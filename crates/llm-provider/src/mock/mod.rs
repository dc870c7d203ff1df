//! Strict imitations of every provider, on loopback, for tests and benchmarks.
//!
//! A mock refuses what its service is known to refuse, before it looks at its script. It streams
//! when it is asked to, and signs its tool calls as thinking models do.

mod anthropic;
mod bedrock;
mod chat;
mod gemini;
mod imitation;
mod ollama;
mod openai;
mod schema_rules;
mod server;

use std::{collections::VecDeque, sync::Arc, time::Duration};

use parking_lot::Mutex;
use pk_config::{Overrides, Provider, Role, Settings, Sources};
use serde::Serialize;
use serde_json::Value;
use tokio::{net::TcpListener, task::JoinHandle};

use crate::{Gateway, Llm};
use server::Service;

/// The only key that a mock accepts.
pub const KEY: &str = "mock-key-123";
/// The prompt tokens that every answer reports.
pub const INPUT_TOKENS: u64 = 100;
/// The answer tokens that every answer reports, thinking included.
pub const OUTPUT_TOKENS: u64 = 20;

/// What a mock does with a request that it accepts.
#[derive(Debug, Clone)]
pub enum Act {
    /// Answers with this text.
    Text(String),
    /// Calls these tools with these arguments.
    ToolCalls(Vec<(String, Value)>),
    /// Stops badly, after the text or tool calls of the act inside.
    Stop(Box<Act>, BadStop),
    /// Waits, and then does the act inside.
    Delay(Duration, Box<Act>),
    /// Gives this HTTP status, these headers and this body.
    Http(u16, Vec<(&'static str, String)>, String),
}

/// A way for an answer to go wrong under status 200.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum BadStop {
    /// It reaches the token limit.
    TokenLimit,
    /// The model or a filter declines.
    Refusal,
    /// Its stop reason is one that nobody knows yet.
    Unknown,
    /// Its stream reports that the server is overloaded.
    ErrorEvent,
    /// Its body ends properly, but before the answer does.
    EarlyEnd,
    /// Its connection drops.
    Disconnect,
}

impl Act {
    /// Answers with text, or with the text of a JSON value.
    pub fn text(text: impl ToString) -> Self {
        Self::Text(text.to_string())
    }

    /// Fails with an HTTP status and a body.
    pub fn http(status: u16, body: impl ToString) -> Self {
        Self::Http(status, Vec::new(), body.to_string())
    }

    /// Makes this answer stop badly.
    pub fn stopping(self, stop: BadStop) -> Self {
        Self::Stop(Box::new(self), stop)
    }

    /// Does this only after a wait.
    pub fn after(self, wait: Duration) -> Self {
        Self::Delay(wait, Box::new(self))
    }
}

/// A request that a mock got, and the answer that it composed.
#[derive(Debug, Clone, Serialize)]
pub struct Exchange {
    /// The request's body.
    pub request: Value,
    /// The answer as one body, unless it was streamed or was an HTTP error.
    pub reply: Option<Value>,
    /// The events of a streamed answer.
    pub events: Vec<Value>,
}

/// A running mock, which stops when it is dropped.
pub struct MockServer {
    service: Arc<Service>,
    base_url: String,
    accepting: JoinHandle<()>,
}

impl MockServer {
    /// Plays these acts in order, and answers 400 once they run out.
    pub async fn start(provider: Provider, acts: impl IntoIterator<Item = Act>) -> Self {
        let acts = Mutex::new(acts.into_iter().collect::<VecDeque<_>>());
        let ran_out = || Act::http(400, "the mock has no more acts");
        Self::from_fn(provider, move |_| acts.lock().pop_front().unwrap_or_else(ran_out)).await
    }

    /// Works out each act from the request's body.
    pub async fn from_fn(
        provider: Provider,
        script: impl Fn(&Value) -> Act + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.expect("a free loopback port");
        let address = listener.local_addr().expect("a bound socket");
        let has_version = matches!(provider, Provider::OpenAi | Provider::OpenAiCompatible);
        let base_url = format!("http://{address}{}", if has_version { "/v1" } else { "" });
        let service = Arc::new(Service::new(provider, Box::new(script)));
        Self { accepting: tokio::spawn(service.clone().accept(listener)), service, base_url }
    }

    /// The `provider:model` of a model that this provider really has.
    pub fn model(&self) -> String {
        format!("{}:{}", self.service.provider, self.service.imitation.model())
    }

    /// Its address, as the provider's base URL variable takes it.
    pub fn base_url(&self) -> &str {
        &self.base_url
    }

    /// The environment that makes pk-agent use this mock.
    pub fn variables(&self) -> [(String, String); 3] {
        let provider = self.service.provider;
        [
            ("LLM_MODEL".into(), self.model()),
            (provider.url_variables()[0].into(), self.base_url.clone()),
            (provider.key_variables()[0].into(), KEY.into()),
        ]
    }

    /// A model that calls this mock, with default settings.
    pub fn llm(&self) -> Llm {
        let sources = Sources { variables: self.variables().into(), ..Sources::default() };
        let settings = Settings::load_from(sources, &Overrides::default()).expect("valid settings");
        Gateway::new(&settings).model_for(Role::Agent).ok().flatten().expect("a usable model")
    }

    /// The body of every request so far, refused ones included.
    pub fn requests(&self) -> Vec<Value> {
        self.exchanges().into_iter().map(|exchange| exchange.request).collect()
    }

    /// Every request so far, with its answer.
    pub fn exchanges(&self) -> Vec<Exchange> {
        self.service.exchanges.lock().clone()
    }
}

impl Drop for MockServer {
    fn drop(&mut self) {
        self.accepting.abort();
    }
}
