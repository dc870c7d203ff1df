//! What the suites share.

use std::{
    env, fs,
    ops::Deref,
    path::Path,
    sync::atomic::{AtomicUsize, Ordering},
};

use pk_config::{Overrides, Provider, Role, Settings, Sources};
use pk_llm_provider::{
    Gateway, Llm, LlmError, Reply, Request, ToolSpec,
    mock::{Act, MockServer},
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use tempfile::TempDir;

/// Settings from these variables and from `toml` as the user's own file.
pub fn settings<'a>(
    mocks: &[&MockServer],
    variables: impl IntoIterator<Item = (&'a str, &'a str)>,
    toml: &str,
) -> Settings {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("pk-agent.toml"), toml).unwrap();
    let mut sources = Sources { config_folder: Some(folder.path().into()), ..Sources::default() };
    // Reversed, so that the first mock's model is the one chosen.
    sources.variables.extend(mocks.iter().rev().flat_map(|mock| mock.variables()));
    sources
        .variables
        .extend(variables.into_iter().map(|(name, value)| (name.into(), value.into())));
    Settings::load_from(sources, &Overrides::default()).unwrap()
}

pub fn llm(settings: &Settings) -> Llm {
    Gateway::new(settings).model_for(Role::Agent).unwrap().unwrap()
}

pub fn question() -> Request {
    Request::new("What is the clearance?").system("Be brief.")
}

/// Streams or not. A streamed reply must equal what was shown.
pub async fn ask(llm: &Llm, request: &Request, is_streamed: bool) -> Result<Reply, LlmError> {
    if !is_streamed {
        return llm.complete(request).await;
    }
    let mut shown = String::new();
    let reply = llm.stream(request, |text| shown += text).await?;
    assert_eq!(shown, reply.text(), "{llm:?}");
    Ok(reply)
}

#[derive(Debug, PartialEq, Deserialize, JsonSchema)]
pub struct Addends {
    pub a: u32,
    pub b: Option<f64>,
}

pub fn add_tool() -> ToolSpec {
    ToolSpec::new::<Addends>("add", "Adds two numbers.").unwrap()
}

pub fn two_calls() -> Act {
    Act::ToolCalls(vec![
        ("add".into(), json!({"a": 12, "b": 3.5})),
        ("add".into(), json!({"a": 22, "b": null})),
    ])
}

/// A mock that leaves its exchanges in `PK_TEST_EXCHANGES` for `scripts/check-requests.sh`.
pub struct Recorded(Provider, MockServer);

impl Recorded {
    pub async fn start(provider: Provider, acts: impl IntoIterator<Item = Act>) -> Self {
        Self(provider, MockServer::start(provider, acts).await)
    }
}

impl Deref for Recorded {
    type Target = MockServer;

    fn deref(&self) -> &MockServer {
        &self.1
    }
}

impl Drop for Recorded {
    fn drop(&mut self) {
        static FILES: AtomicUsize = AtomicUsize::new(0);
        if let Some(folder) = env::var_os("PK_TEST_EXCHANGES") {
            let name = format!("{}.{}.json", self.0, FILES.fetch_add(1, Ordering::Relaxed));
            fs::write(Path::new(&folder).join(name), json!(self.exchanges()).to_string()).unwrap();
        }
    }
}
