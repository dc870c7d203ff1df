//! Europe PMC: a search of the biomedical literature, and its open-access papers. It needs no key.

use std::fmt;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use reqwest::{StatusCode, Url};
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::Mutex;

use crate::http::{Reply, Server};
use crate::search::{RESULTS, one_line};
use crate::{ServiceError, Source};

/// A client of Europe PMC.
pub struct EuropePmc {
    server: Server,
    /// The service names no rate limit, so calls take turns.
    turn: Mutex<()>,
}

/// A paper's id in PubMed Central, such as `PMC1234567`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PmcId(u64);

impl PmcId {
    /// Reads an id in any letter case.
    pub fn parse(text: &str) -> Option<Self> {
        let (prefix, digits) = text.split_at_checked(3)?;
        let is_id = prefix.eq_ignore_ascii_case("PMC") && !digits.starts_with('+');
        digits.parse().ok().filter(|_| is_id).map(Self)
    }
}

impl fmt::Display for PmcId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PMC{}", self.0)
    }
}

/// As much of a paper as Europe PMC may give.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fetched {
    /// All of it, as JATS XML.
    FullText(Vec<u8>),
    /// The paper is not open access.
    AbstractOnly(Source),
}

impl EuropePmc {
    pub(crate) const NAME: &str = "Europe PMC";

    /// A client of the service at this address.
    pub fn new(base_url: Url) -> Self {
        Self { server: Server::new(Self::NAME, base_url), turn: Mutex::new(()) }
    }

    /// A paper's full text, or else its abstract.
    pub async fn fetch(&self, id: PmcId) -> Result<Fetched, ServiceError> {
        let reply = self.get(&format!("{id}/fullTextXML"), &[]).await?;
        match reply.status {
            StatusCode::OK if is_article(&reply.body) => Ok(Fetched::FullText(reply.body)),
            StatusCode::OK => {
                Err(self.server.failed(&format!("what it sent for {id} is no paper")))
            }
            StatusCode::NOT_FOUND => {
                let is_wanted = |record: &Record| record.pmcid == Some(id.to_string());
                let record =
                    self.records(&format!("PMCID:{id}")).await?.into_iter().find(is_wanted);
                let source = record.map(Source::from).filter(|source| !source.text.is_empty());
                source.map(Fetched::AbstractOnly).ok_or_else(|| {
                    let why = "Europe PMC has neither the text nor the abstract of";
                    ServiceError::BadQuery(format!("{why} {id}: check the id"))
                })
            }
            _ => Err(self.server.failed(&reply.reason("/errMsg"))),
        }
    }

    pub(crate) async fn search(&self, query: &str) -> Result<Vec<Source>, ServiceError> {
        Ok(self.records(query).await?.into_iter().map(Source::from).collect())
    }

    async fn records(&self, query: &str) -> Result<Vec<Record>, ServiceError> {
        let size = RESULTS.to_string();
        // Only `core` records hold abstracts.
        let form =
            [("query", query), ("format", "json"), ("resultType", "core"), ("pageSize", &size)];
        let (server, reply) = (&self.server, self.get("search", &form).await?);
        match reply.status {
            StatusCode::OK => {}
            StatusCode::BAD_REQUEST | StatusCode::URI_TOO_LONG => {
                return Err(server.bad_query(&reply.reason("/errMsg")));
            }
            _ => return Err(server.failed(&reply.reason("/errMsg"))),
        }
        // An error can come with status 200, and must not be read as an empty list.
        match server.read(&reply)? {
            Page { err_code: Some(400 | 404), err_msg: Some(why), .. } => {
                Err(server.bad_query(&why))
            }
            Page { err_msg: Some(why), .. } => Err(server.failed(&why)),
            Page { result_list: Some(list), hit_count, .. }
                if hit_count == Some(0) || !list.result.is_empty() =>
            {
                Ok(list.result)
            }
            _ => Err(server.failed("its reply holds no list of results")),
        }
    }

    async fn get(&self, path: &str, query: &[(&str, &str)]) -> Result<Reply, ServiceError> {
        let _turn = self.turn.lock().await;
        self.server.send_patiently(self.server.get(path, query)?).await
    }
}

/// An error page can come with status 200, and would be read as a paper that reports nothing.
fn is_article(body: &[u8]) -> bool {
    let text = String::from_utf8_lossy(body);
    let root = text.split('<').skip(1).find(|tag| tag.starts_with(char::is_alphabetic));
    root.is_some_and(|tag| tag.starts_with("article"))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page {
    hit_count: Option<u64>,
    result_list: Option<ResultList>,
    err_code: Option<u16>,
    err_msg: Option<String>,
}

#[derive(Deserialize)]
struct ResultList {
    result: Vec<Record>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Record {
    source: String,
    id: String,
    pmcid: Option<String>,
    doi: Option<String>,
    title: Option<String>,
    author_string: Option<String>,
    #[serde(default)]
    journal_info: Value,
    pub_year: Option<String>,
    abstract_text: Option<String>,
}

impl From<Record> for Source {
    fn from(record: Record) -> Self {
        let first_author = record.author_string.map(|authors| match authors.split_once(',') {
            Some((first, _)) => format!("{first} et al."),
            None => authors,
        });
        let journal = record.journal_info["journal"]["title"].as_str().map(String::from);
        let doi = record.doi.map(|doi| format!("doi:{doi}"));
        let details = [first_author, journal, record.pub_year, doi, record.pmcid];
        Self {
            title: plain(record.title.as_deref().unwrap_or("(no title)")),
            url: format!("https://europepmc.org/article/{}/{}", record.source, record.id),
            details: one_line(&details.into_iter().flatten().collect::<Vec<_>>().join(", ")),
            text: plain(&record.abstract_text.unwrap_or_default()),
        }
    }
}

/// Titles and abstracts mix a few tags with bare signs, as in `p<0.05`, so they are not HTML.
fn plain(marked_up: &str) -> String {
    static TAG: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new("<(/?)(h[1-6]|p|br|title|sup|sub|i|b|u|em|strong|italic|bold) ?/?>")
            .expect("a valid pattern")
    });
    let text = html_escape::decode_html_entities(marked_up);
    one_line(&TAG.replace_all(&text, |tag: &Captures| match (&tag[1], &tag[2]) {
        // Ten to the third must not become 103.
        ("", "sup") => "^",
        ("/", heading) if heading.starts_with(['h', 't']) => ": ",
        (_, block) if block.starts_with(['h', 't', 'p']) || block == "br" => " ",
        _ => "",
    }))
}
