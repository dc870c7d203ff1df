//! The HTTP side of the mock.

use std::collections::BTreeMap;
use std::sync::Arc;

use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use reqwest::Url;
use serde_json::Value;
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use super::{World, bluesky, search};

/// A status and a body.
pub(super) type Answer = (u16, String);

pub(super) struct Call {
    pub query: BTreeMap<String, String>,
    pub bearer: Option<String>,
    /// Null unless it is declared to be JSON.
    pub body: Value,
}

pub(super) async fn accept(listener: TcpListener, world: Arc<Mutex<World>>) {
    let mut connections = JoinSet::new();
    while let Ok((socket, _)) = listener.accept().await {
        let world = world.clone();
        let service = service_fn(move |request| respond(world.clone(), request));
        connections.spawn(http1::Builder::new().serve_connection(TokioIo::new(socket), service));
    }
}

async fn respond(
    world: Arc<Mutex<World>>,
    request: Request<Incoming>,
) -> hyper::Result<Response<String>> {
    let (head, body) = request.into_parts();
    let body = body.collect().await?.to_bytes();
    let header = |name| head.headers.get(name).and_then(|value| value.to_str().ok());
    let url = Url::parse(&format!("http://mock{}", head.uri)).expect("a path and a query");
    let is_json = header("content-type") == Some("application/json");
    let call = Call {
        query: url.query_pairs().into_owned().collect(),
        bearer: header("authorization")
            .and_then(|text| text.strip_prefix("Bearer "))
            .map(Into::into),
        body: serde_json::from_slice(&body).ok().filter(|_| is_json).unwrap_or_default(),
    };
    let answer = route(&mut world.lock(), head.method.as_str(), url.path(), &call);
    let Some((status, body)) = answer else { return std::future::pending().await };
    let response = Response::builder().status(status).header("retry-after", "0");
    Ok(response.body(body).expect("a valid status"))
}

fn route(world: &mut World, method: &str, path: &str, call: &Call) -> Option<Answer> {
    if let Some(answer) = world.canned.pop_front() {
        return Some(answer);
    }
    Some(match (method, &path.split('/').collect::<Vec<_>>()[1..]) {
        ("GET", ["search"]) => search::europe_pmc(world, call),
        ("GET", [id, "fullTextXML"]) => search::full_text(id),
        ("POST", ["search"]) => search::tavily(world, call),
        ("POST", ["xrpc", "com.atproto.server.createSession"]) => bluesky::log_in(call),
        ("GET", ["xrpc", "com.atproto.repo.getRecord"]) => bluesky::get(world, call),
        ("POST", ["xrpc", "com.atproto.repo.createRecord"]) => {
            let answer = bluesky::create(world, call);
            return (!std::mem::take(&mut world.hangs_after_posting)).then_some(answer);
        }
        _ => (404, String::new()),
    })
}
