//! Tavily: a search of the web.

use pk_config::{ExposeSecret, SecretString};
use reqwest::Url;
use serde::Deserialize;
use serde_json::json;

use crate::http::Server;
use crate::search::{RESULTS, one_line};
use crate::{ServiceError, Source};

const MAX_QUERY_CHARS: usize = 400;

pub(crate) struct Tavily {
    server: Server,
    key: SecretString,
}

#[derive(Deserialize)]
struct Found {
    results: Vec<Page>,
}

#[derive(Deserialize)]
struct Page {
    title: String,
    url: String,
    content: String,
    published_date: Option<String>,
}

impl Tavily {
    pub const NAME: &str = "Tavily";

    pub fn new(base_url: Url, key: SecretString) -> Self {
        Self { server: Server::new(Self::NAME, base_url), key }
    }

    pub async fn search(&self, query: &str) -> Result<Vec<Source>, ServiceError> {
        let (server, key) = (&self.server, self.key.expose_secret());
        // Cutting a query short would search for something else, unnoticed.
        let length = query.chars().count();
        if length > MAX_QUERY_CHARS {
            let why = format!("it has {length} characters, and the limit is {MAX_QUERY_CHARS}");
            return Err(server.bad_query(&why));
        }
        let request = server.post("search", &json!({ "query": query, "max_results": RESULTS }))?;
        let reply = server.send_patiently(request.bearer_auth(key)).await?;
        let why = || reply.reason("/detail/error").replace(key, "[key]");
        match reply.status.as_u16() {
            200 => {
                Ok(server.read::<Found>(&reply)?.results.into_iter().map(Source::from).collect())
            }
            400 => Err(server.bad_query(&why())),
            401 => Err(server.failed(&format!("{}; check TAVILY_API_KEY", why()))),
            _ => Err(server.failed(&why())),
        }
    }
}

impl From<Page> for Source {
    fn from(page: Page) -> Self {
        Self {
            title: one_line(&page.title),
            url: one_line(&page.url),
            details: one_line(&page.published_date.unwrap_or_default()),
            text: one_line(&page.content),
        }
    }
}
