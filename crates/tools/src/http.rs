//! One exchange with a service, within limits of time and size.

use std::sync::OnceLock;
use std::time::Duration;

use pk_config::Connection;
use pk_llm_provider::transport::{self, root_cause};
use reqwest::header::{CONTENT_TYPE, RETRY_AFTER};
use reqwest::{Client, Method, RequestBuilder, StatusCode, Url};
use serde::de::DeserializeOwned;
use serde_json::Value;

const TIMEOUT: Duration = Duration::from_secs(60);
const MAX_REPLY_BYTES: usize = 64 << 20;
const MAX_REASON_CHARS: usize = 300;
/// Before each further try, unless the server names a wait.
const WAITS: [Duration; 2] = [Duration::from_millis(500), Duration::from_secs(2)];
const LONGEST_WAIT: Duration = Duration::from_secs(60);

/// Why a service gave no result. Finding nothing is a result, and never one of these.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ServiceError {
    /// The query was turned down, and another may succeed.
    #[error("{0}")]
    BadQuery(String),
    /// The service is down, or is not set up rightly.
    #[error("{0}")]
    Failed(String),
}

pub(crate) struct Server {
    name: &'static str,
    base_url: Url,
    client: OnceLock<reqwest::Result<Client>>,
}

pub(crate) struct Reply {
    pub status: StatusCode,
    pub body: Vec<u8>,
    wait: Option<Duration>,
}

impl Server {
    pub fn new(name: &'static str, base_url: Url) -> Self {
        Self { name, base_url, client: OnceLock::new() }
    }

    pub fn get(&self, path: &str, query: &[(&str, &str)]) -> Result<RequestBuilder, ServiceError> {
        self.request(Method::GET, path, query)
    }

    pub fn post(&self, path: &str, body: &Value) -> Result<RequestBuilder, ServiceError> {
        let request = self.request(Method::POST, path, &[])?;
        Ok(request.header(CONTENT_TYPE, "application/json").body(body.to_string()))
    }

    /// Sends a request that is safe to repeat, and tries again while the server is busy.
    pub async fn send_patiently(&self, request: RequestBuilder) -> Result<Reply, ServiceError> {
        for usual_wait in WAITS {
            let Some(copy) = request.try_clone() else { break };
            let reply = self.send(copy).await?;
            let wait = reply.wait.unwrap_or(usual_wait);
            let is_busy = reply.status.is_server_error() || reply.status.as_u16() == 429;
            if !is_busy || wait > LONGEST_WAIT {
                return Ok(reply);
            }
            tracing::warn!("{} answered {}; trying again in {wait:?}", self.name, reply.status);
            tokio::time::sleep(wait).await;
        }
        self.send(request).await
    }

    /// Sends a request once. Any status is a reply.
    pub async fn send(&self, request: RequestBuilder) -> Result<Reply, ServiceError> {
        let mut response = request.send().await.map_err(|error| self.unreachable(&error))?;
        let seconds = response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok());
        let wait = seconds.and_then(|seconds| seconds.parse().ok()).map(Duration::from_secs);
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(|error| self.unreachable(&error))? {
            body.extend_from_slice(&chunk);
            if body.len() > MAX_REPLY_BYTES {
                return Err(self.failed("its reply is longer than 64 MiB"));
            }
        }
        Ok(Reply { status: response.status(), body, wait })
    }

    pub fn read<T: DeserializeOwned>(&self, reply: &Reply) -> Result<T, ServiceError> {
        serde_json::from_slice(&reply.body)
            .map_err(|error| self.failed(&format!("its reply cannot be understood ({error})")))
    }

    pub fn failed(&self, why: &str) -> ServiceError {
        ServiceError::Failed(format!("{} failed: {why:.MAX_REASON_CHARS$}", self.name))
    }

    pub fn bad_query(&self, why: &str) -> ServiceError {
        ServiceError::BadQuery(format!("{} refuses the query: {why:.MAX_REASON_CHARS$}", self.name))
    }

    fn request(
        &self,
        method: Method,
        path: &str,
        query: &[(&str, &str)],
    ) -> Result<RequestBuilder, ServiceError> {
        let mut url = self.base_url.clone();
        url.set_path(&format!("{}/{path}", self.base_url.path().trim_end_matches('/')));
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        // A proxy could read a key that goes over plain HTTP.
        let may_use_proxy = url.scheme() == "https" && !Connection::is_loopback(&url);
        let build = || transport::client(&url, may_use_proxy);
        let client = self.client.get_or_init(build).as_ref();
        Ok(client.map_err(|error| self.unreachable(error))?.request(method, url).timeout(TIMEOUT))
    }

    fn unreachable(&self, error: &reqwest::Error) -> ServiceError {
        let Self { name, base_url, .. } = self;
        ServiceError::Failed(format!("cannot reach {name} at {base_url} ({})", root_cause(error)))
    }
}

impl Reply {
    /// The text at a JSON pointer, if the body is JSON and has some there.
    pub fn text_at(&self, pointer: &str) -> Option<String> {
        let body: Value = serde_json::from_slice(&self.body).ok()?;
        Some(body.pointer(pointer)?.as_str()?.to_owned())
    }

    /// The status, and the server's own words if they are at `pointer`.
    pub fn reason(&self, pointer: &str) -> String {
        match self.text_at(pointer) {
            Some(words) => format!("{words} (HTTP {})", self.status.as_u16()),
            None => format!("HTTP {}", self.status),
        }
    }
}
