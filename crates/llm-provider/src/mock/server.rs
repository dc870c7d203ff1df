//! The HTTP side of a mock.

use std::{io, sync::Arc, time::Duration};

use bytes::Bytes;
use futures::{StreamExt, stream};
use http_body_util::{BodyExt, StreamBody, combinators::UnsyncBoxBody};
use hyper::{
    Request, Response,
    body::{Frame, Incoming},
    http::request,
    server::conn::http1,
    service::service_fn,
};
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use pk_config::Provider;
use serde_json::Value;
use tokio::{net::TcpListener, task::JoinSet, time::sleep};

use super::{
    Act, BadStop, Exchange, anthropic, bedrock, chat, gemini,
    imitation::{Imitation, MockCall, Turn},
    ollama, openai,
};

type Body = UnsyncBoxBody<Bytes, io::Error>;
type Script = Box<dyn Fn(&Value) -> Act + Send + Sync>;

pub(super) struct Service {
    pub provider: Provider,
    pub imitation: &'static dyn Imitation,
    pub exchanges: Mutex<Vec<Exchange>>,
    script: Script,
}

impl Service {
    pub fn new(provider: Provider, script: Script) -> Self {
        let imitation: &dyn Imitation = match provider {
            Provider::Anthropic => &anthropic::Anthropic,
            Provider::OpenAi => &openai::OpenAi,
            Provider::Gemini => &gemini::Gemini,
            Provider::Mistral => &chat::Chat::Mistral,
            Provider::Ollama => &ollama::Ollama,
            Provider::Bedrock => &bedrock::Bedrock,
            Provider::OpenAiCompatible => &chat::Chat::Compatible,
        };
        Self { provider, imitation, exchanges: Mutex::default(), script }
    }

    pub async fn accept(self: Arc<Self>, listener: TcpListener) {
        let mut connections = JoinSet::new();
        while let Ok((socket, _)) = listener.accept().await {
            socket.set_nodelay(true).ok();
            let service = self.clone();
            let respond = service_fn(move |request| service.clone().respond(request));
            connections
                .spawn(http1::Builder::new().serve_connection(TokioIo::new(socket), respond));
        }
    }

    async fn respond(self: Arc<Self>, request: Request<Incoming>) -> hyper::Result<Response<Body>> {
        let (head, body) = request.into_parts();
        let body = serde_json::from_slice(&body.collect().await?.to_bytes()).unwrap_or_default();
        let is_streamed = self.imitation.route(head.uri.path(), &body);
        let mut act = self
            .refusal(&head, &body, is_streamed.is_some())
            .unwrap_or_else(|| (self.script)(&body));
        let number = {
            let mut exchanges = self.exchanges.lock();
            exchanges.push(Exchange { request: body, reply: None, events: Vec::new() });
            exchanges.len() - 1
        };

        let mut turn = Turn::default();
        loop {
            act = match act {
                Act::Delay(wait, inner) => {
                    sleep(wait).await;
                    *inner
                }
                Act::Stop(inner, stop) => {
                    turn.stop = Some(stop);
                    *inner
                }
                Act::Http(status, headers, body) => {
                    return Ok(response(status, &headers, vec![body.into()], false));
                }
                Act::Text(text) => break turn.text = text,
                Act::ToolCalls(calls) => {
                    let id = |place| format!("mock{:04}{place}", number % 10_000);
                    let call =
                        |(place, (name, arguments))| MockCall { id: id(place), name, arguments };
                    break turn.calls = calls.into_iter().enumerate().map(call).collect();
                }
            }
        }
        let (content_type, chunks) = match is_streamed {
            Some(true) => ("text/event-stream", self.streamed(&turn, number)),
            _ => ("application/json", self.whole(&turn, number)),
        };
        let headers = [("content-type", content_type.into())];
        Ok(response(200, &headers, chunks, turn.stop == Some(BadStop::Disconnect)))
    }

    fn refusal(&self, head: &request::Parts, body: &Value, has_route: bool) -> Option<Act> {
        let (status, why) = if head.method != "POST" || !has_route {
            (404, format!("no route {}", head.uri.path()))
        } else if !self.imitation.is_authorised(&head.headers) {
            (401, "the key is not valid".into())
        } else {
            let why = self.imitation.check(&head.headers, body).err()?;
            (if self.provider == Provider::Mistral { 422 } else { 400 }, why)
        };
        Some(Act::http(status, self.imitation.error_body(&why)))
    }

    fn whole(&self, turn: &Turn, number: usize) -> Vec<Bytes> {
        let reply = self.imitation.reply(turn);
        let mut bytes = Bytes::from(reply.to_string());
        if is_cut(turn) {
            bytes.truncate(bytes.len() / 2);
        }
        self.exchanges.lock()[number].reply = Some(reply);
        vec![bytes]
    }

    fn streamed(&self, turn: &Turn, number: usize) -> Vec<Bytes> {
        let mut events = self.imitation.events(turn);
        if is_cut(turn) {
            // The cruellest place to fail: everything has come but the terminal event.
            events.pop();
            events.extend(
                (turn.stop == Some(BadStop::ErrorEvent)).then(|| self.imitation.error_event()),
            );
        } else {
            events.extend(self.imitation.trailer());
        }
        let frames = events.iter().map(|event| self.imitation.frame(event));
        // Each event is sent in two halves, as a network may deliver it.
        let halves =
            frames.flat_map(|mut frame| [frame.split_to(frame.len() / 2), frame]).collect();
        self.exchanges.lock()[number].events = events;
        halves
    }
}

fn is_cut(turn: &Turn) -> bool {
    matches!(turn.stop, Some(BadStop::ErrorEvent | BadStop::EarlyEnd | BadStop::Disconnect))
}

fn response(
    status: u16,
    headers: &[(&str, String)],
    chunks: Vec<Bytes>,
    disconnects: bool,
) -> Response<Body> {
    let disconnection = stream::once(async {
        // Lets what came before reach the client.
        sleep(Duration::from_millis(20)).await;
        Err(io::Error::other("the mock disconnects"))
    });
    let frames = stream::iter(chunks).map(|chunk| Ok(Frame::data(chunk)));
    let body = StreamBody::new(frames.chain(disconnection.take(disconnects.into())));
    let head = headers
        .iter()
        .fold(Response::builder().status(status), |head, (name, value)| head.header(*name, value));
    head.body(body.boxed_unsync()).expect("a valid status and headers")
}
