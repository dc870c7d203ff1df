//! Searching, whichever service does it.

use std::fmt;

use pk_config::SearchService;
use serde::{Deserialize, Serialize};

use crate::tavily::Tavily;
use crate::{EuropePmc, ServiceError};

/// How many sources a search asks for.
pub(crate) const RESULTS: usize = 5;

/// A paper or a page that a search found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    /// Its title.
    pub title: String,
    /// Where to read it.
    pub url: String,
    /// Its authors, journal, date and ids, as far as they are known.
    pub details: String,
    /// Its abstract, or a passage of it. It may be empty.
    pub text: String,
}

/// Three lines, indented to follow a label of up to four characters and a gap.
impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.title)?;
        let mut lines = [&self.details, &self.url].into_iter().filter(|line| !line.is_empty());
        lines.try_for_each(|line| write!(f, "\n      {line}"))
    }
}

/// The search service that the settings name.
pub struct Search(Engine);

enum Engine {
    EuropePmc(EuropePmc),
    Tavily(Tavily),
}

impl Search {
    /// A client of this service.
    pub fn new(service: SearchService) -> Self {
        Self(match service {
            SearchService::EuropePmc(url) => Engine::EuropePmc(EuropePmc::new(url)),
            SearchService::Tavily(url, key) => Engine::Tavily(Tavily::new(url, key)),
        })
    }

    /// The service's name.
    pub fn name(&self) -> &'static str {
        match self.0 {
            Engine::EuropePmc(_) => EuropePmc::NAME,
            Engine::Tavily(_) => Tavily::NAME,
        }
    }

    /// The best few matches. The list is empty only if the service said that there are none.
    pub async fn find(&self, query: &str) -> Result<Vec<Source>, ServiceError> {
        let mut sources = match (&self.0, query.trim()) {
            (_, "") => return Err(ServiceError::BadQuery("the query is empty".into())),
            (Engine::EuropePmc(service), query) => service.search(query).await?,
            (Engine::Tavily(service), query) => service.search(query).await?,
        };
        sources.truncate(RESULTS);
        Ok(sources)
    }
}

/// With single spaces, so that outside text cannot pose as further lines of what a person is shown.
pub(crate) fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
