//! One attempt at a call: a POST, and its reply read to the end.

mod events;
pub(crate) mod failure;

use std::{pin::pin, time::Duration};

use bytes::Bytes;
use futures::{Stream, TryStreamExt, stream};
use pk_config::{ExposeSecret, SecretString};
use reqwest::{Client, Response, Url, header::HeaderValue};
use serde_json::Value;
use tokio::time::timeout;

use crate::{
    ErrorKind, LlmError,
    listener::Listener,
    transport::root_cause,
    wire::{self, Answer, Call, Parts, Wire},
};

/// How long a server may take to send its usage and close, once the answer has ended.
const CLOSING_TIME: Duration = Duration::from_secs(2);
const MAX_REPLY_BYTES: usize = 64 << 20;

/// Sends a call, and returns the server's response if it accepted it.
pub(crate) async fn send(
    client: &Client,
    base_url: &Url,
    key: Option<&SecretString>,
    call: &Call<'_>,
    body: Bytes,
) -> Result<Response, LlmError> {
    let wire = wire::of(call.model.provider);
    let base_path = base_url.path().trim_end_matches('/');
    let mut url = base_url.clone();
    url.set_path(&format!("{base_path}{}", wire.path(call, base_path)));

    let mut request = client.post(url).header("content-type", "application/json").body(body);
    if let Some((name, version)) = wire.version_header(call) {
        request = request.header(name, version);
    }
    if let Some(key) = key {
        let (name, text) = wire.key_header(key.expose_secret());
        let value = HeaderValue::try_from(text);
        let mut value =
            value.map_err(|error| LlmError::new(ErrorKind::Unauthorized, error.to_string()))?;
        value.set_sensitive(true);
        request = request.header(name, value);
    }

    let response = request.send().await.map_err(|error| {
        LlmError::new(
            ErrorKind::Unavailable,
            format!("cannot reach {base_url} ({})", root_cause(&error)),
        )
    })?;
    if response.status().is_success() {
        return Ok(response);
    }
    let (status, headers) = (response.status(), response.headers().clone());
    let body = whole_body(response).await.unwrap_or_default();
    Err(failure::of_status(wire, status, &headers, &String::from_utf8_lossy(&body)))
}

/// Reads an accepted call's answer.
pub(crate) async fn receive(
    response: Response,
    call: &Call<'_>,
    listener: &mut Listener<'_>,
) -> Result<Answer, LlmError> {
    let wire = wire::of(call.model.provider);
    let reply = if call.is_streamed {
        read_stream(response, wire, listener).await?
    } else {
        events::parse_json(&whole_body(response).await?)?
    };
    Ok(wire.read(&reply))
}

async fn read_stream(
    response: Response,
    wire: &dyn Wire,
    listener: &mut Listener<'_>,
) -> Result<Value, LlmError> {
    let mut events = events::split(chunks(response), wire.framing());
    let mut parts = Parts::default();
    while !parts.has_ended {
        let event = events.try_next().await?.ok_or_else(|| broke_off("the stream ended early"))?;
        wire.absorb(event, &mut parts)?;
        listener.hear(&parts.news);
        parts.news.clear();
    }
    // Bedrock sends its usage after the end, and only a drained connection can be used again.
    while let Ok(Ok(Some(event))) = timeout(CLOSING_TIME, events.try_next()).await {
        wire.absorb(event, &mut parts)?;
    }
    Ok(wire.assemble(parts))
}

async fn whole_body(response: Response) -> Result<Vec<u8>, LlmError> {
    let (mut chunks, mut body) = (pin!(chunks(response)), Vec::new());
    while let Some(chunk) = chunks.try_next().await? {
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

fn chunks(response: Response) -> impl Stream<Item = Result<Bytes, LlmError>> + Send {
    stream::try_unfold((response, MAX_REPLY_BYTES), async |(mut response, room)| {
        let chunk = response.chunk().await.map_err(|error| broke_off(&root_cause(&error)))?;
        let Some(chunk) = chunk else { return Ok(None) };
        let too_long = || LlmError::new(ErrorKind::ServerFault, "the reply is longer than 64 MiB");
        let room = room.checked_sub(chunk.len()).ok_or_else(too_long)?;
        Ok(Some((chunk, (response, room))))
    })
}

fn broke_off(cause: &str) -> LlmError {
    LlmError::new(ErrorKind::Unavailable, format!("the answer broke off ({cause})"))
}
