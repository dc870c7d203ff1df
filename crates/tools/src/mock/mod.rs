//! Strict imitations of Europe PMC, Tavily and Bluesky on one loopback port, for tests.
//!
//! They refuse what the real services are known to refuse. Their papers are invented.

mod bluesky;
mod search;
mod server;

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use parking_lot::Mutex;
use pk_config::{Overrides, Settings, Sources};
use serde_json::Value;
use tokio::net::TcpListener;
use tokio::task::JoinHandle;

/// The only Tavily key that the mock accepts.
pub const TAVILY_KEY: &str = "tvly-mock-123";
/// The only Bluesky account.
pub const HANDLE: &str = "ada.test";
/// Its password.
pub const PASSWORD: &str = "mock-abcd-efgh";

/// A running mock, which stops when it is dropped.
pub struct MockServices {
    world: Arc<Mutex<World>>,
    address: String,
    accepting: JoinHandle<()>,
}

#[derive(Default)]
struct World {
    queries: Vec<String>,
    posts: BTreeMap<String, Value>,
    canned: VecDeque<(u16, String)>,
    hangs_after_posting: bool,
}

impl MockServices {
    /// Starts all three services.
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.expect("a free loopback port");
        let address = format!("http://{}", listener.local_addr().expect("a bound socket"));
        let world = Arc::<Mutex<World>>::default();
        Self { accepting: tokio::spawn(server::accept(listener, world.clone())), world, address }
    }

    /// The environment that points every service at this mock. It holds no key and no account.
    pub fn variables(&self) -> [(String, String); 3] {
        ["EUROPE_PMC_BASE_URL", "TAVILY_BASE_URL", "BLUESKY_BASE_URL"]
            .map(|name| (name.to_owned(), self.address.clone()))
    }

    /// Settings of [`variables`](Self::variables) and these, and nothing else.
    pub fn settings(&self, more: &[(&str, &str)]) -> Settings {
        let mut sources = Sources { variables: self.variables().into(), ..Sources::default() };
        sources.variables.extend(more.iter().map(|&(name, value)| (name.into(), value.into())));
        Settings::load_from(sources, &Overrides::default()).expect("valid settings")
    }

    /// Gives this status and body to the next request that has none waiting, whatever it asks.
    pub fn answer_next(&self, status: u16, body: impl ToString) {
        self.world.lock().canned.push_back((status, body.to_string()));
    }

    /// Stores the next post, and never answers its sender.
    pub fn hang_after_next_post(&self) {
        self.world.lock().hangs_after_posting = true;
    }

    /// Every query that a search service has looked at.
    pub fn queries(&self) -> Vec<String> {
        self.world.lock().queries.clone()
    }

    /// The record of every post, oldest first.
    pub fn posts(&self) -> Vec<Value> {
        self.world.lock().posts.values().cloned().collect()
    }
}

impl Drop for MockServices {
    fn drop(&mut self) {
        self.accepting.abort();
    }
}
