//! A running desk, and a reviewer who talks to it.

use pk_config::{Overrides, Settings, Sources};
use pk_graph_builder::Resources;
use pk_nodes::study::{Paper, Study};
use pk_runtime::StoredFile;
pub use pk_runtime::prelude::*;
use pk_runtime::store::reviewers::{CredentialKind, issue};
use pk_server::{Desk, Offer, Start};
use pk_store::SqliteStore;
pub use reqwest::Method;
use reqwest::{Client, RequestBuilder, header::HeaderMap};
use serde::Serialize;
pub use serde_json::{Value, json};

pub const PAPER: &str = include_str!("../paper.md");

#[derive(State, Clone, Debug, Default, Serialize)]
pub struct Order {
    pub dose_mg: f64,
    pub given: bool,
}

impl std::fmt::Display for Order {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} mg", self.dose_mg)
    }
}

/// Asks whether to give a dose. With `hangs`, it never gets that far.
pub fn orders(store: &SharedStore, hangs: bool) -> Result<Graph<Order>> {
    let mut g = Graph::builder("order", ());
    let confirm = g.node("confirm", move |ctx, order: Arc<Order>| async move {
        if hangs {
            std::future::pending::<()>().await;
        }
        let reply = ctx.ask("dose", &Confirm::new(format!("Give {} mg?", order.dose_mg))).await?;
        Ok(Order::update().given(reply.answer))
    });
    g.edge(START, confirm);
    g.edge(confirm, END);
    Ok(g.build(store.clone())?)
}

fn papers(store: &SharedStore) -> Result<Offer> {
    let settings = Settings::load_from(Sources::default(), &Overrides::default())?;
    let deps = Resources::new(&settings)?.study()?;
    let graph = pk_graph_builder::extract(deps.clone(), store.clone())?;
    let shared = graph.clone();
    Ok(Offer::new("extract", move || Ok(Arc::new(shared.clone()))).starts(
        move |file: StoredFile| {
            let key = file.sha256.to_string();
            let study = Study::new(Paper { file: file.file.clone(), sha256: file.sha256 }, &deps);
            let start = Start::new(graph.invoke(study).title(file.file)).unless_done_before(key);
            async { Ok(start) }
        },
    ))
}

pub struct Served {
    pub url: String,
    pub store: SharedStore,
    pub first_link: String,
    _folder: tempfile::TempDir,
}

impl Served {
    pub async fn start() -> Result<Self> {
        Self::start_with(async |desk, _| Ok(desk)).await
    }

    /// `prepare` may change the desk and its store before it opens.
    pub async fn start_with(
        prepare: impl AsyncFnOnce(Desk, &SharedStore) -> Result<Desk>,
    ) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let store = SqliteStore::open(folder.path().join("threads.db"))?;
        let store = store.with_lease_time(std::time::Duration::from_secs(1)).shared();
        let order = Offer::graph(orders(&store, false)?, |dose_mg| Order { dose_mg, given: false });
        let desk = prepare(Desk::new(store.clone()), &store).await?;
        let desk = desk.offer(order).offer(papers(&store)?).listen(0).await?;
        let first_link = desk.first_link("owner").await?.unwrap_or_default();
        let url = desk.url().to_owned();
        tokio::spawn(desk.run());
        Ok(Self { url, store, first_link, _folder: folder })
    }

    pub fn stranger(&self) -> Visitor {
        let client = pk_llm_provider::transport::client(&self.url.parse().unwrap(), false);
        Visitor { client: client.unwrap(), url: self.url.clone(), token: None }
    }

    pub async fn reviewer(&self, name: &str) -> Result<Visitor> {
        let token = issue(&*self.store, name, CredentialKind::Token).await?;
        Ok(Visitor { token: Some(token), ..self.stranger() })
    }
}

pub struct Visitor {
    client: Client,
    url: String,
    token: Option<String>,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

impl Visitor {
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.client.request(method, format!("{}{path}", self.url));
        self.token.iter().fold(request, RequestBuilder::bearer_auth)
    }

    pub fn with_json(&self, path: &str, body: &Value) -> RequestBuilder {
        self.request(Method::POST, path)
            .header("content-type", "application/json")
            .body(body.to_string())
    }

    pub async fn get(&self, path: &str) -> Reply {
        send(self.request(Method::GET, path)).await
    }

    pub async fn post(&self, path: &str, body: Value) -> Reply {
        send(self.with_json(path, &body)).await
    }

    /// Starts an order, and gives its thread and its question.
    pub async fn order(&self, dose_mg: f64) -> (String, String) {
        let body = json!({ "workflow": "order", "input": dose_mg });
        self.post("/api/threads?wait=60", body).await.expect(201).ids()
    }

    pub async fn add_paper(&self, name: &str, text: &str) -> Reply {
        let upload = self.request(Method::POST, &format!("/api/files?name={name}"));
        let file = send(upload.body(text.to_owned())).await.expect(201).json();
        self.post("/api/threads?wait=60", json!({ "workflow": "extract", "input": file })).await
    }

    pub async fn answer(&self, ask: &str, answer: Value) -> Reply {
        self.post(&format!("/api/asks/{ask}/answer?wait=60"), answer).await
    }
}

pub async fn send(request: RequestBuilder) -> Reply {
    let response = request.send().await.unwrap();
    let (status, headers) = (response.status().as_u16(), response.headers().clone());
    Reply {
        status,
        headers,
        text: String::from_utf8_lossy(&response.bytes().await.unwrap()).into(),
    }
}

impl Reply {
    #[track_caller]
    pub fn expect(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{}", self.text);
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(self.text.contains(words), "{words:?} is not in {}", self.text);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_else(|_| panic!("not JSON: {}", self.text))
    }

    #[track_caller]
    pub fn ids(&self) -> (String, String) {
        let thread = self.json();
        let id = |name| {
            thread[name].as_str().unwrap_or_else(|| panic!("no {name}: {thread}")).to_owned()
        };
        (id("thread"), id("ask"))
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }
}
