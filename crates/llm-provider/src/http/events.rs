//! Cuts a stream of bytes into JSON events.

use aws_smithy_eventstream::frame::{DecodedFrame, MessageFrameDecoder};
use bytes::{Bytes, BytesMut};
use futures::{
    Stream, StreamExt, TryStreamExt,
    future::ready,
    stream::{self, BoxStream},
};
use serde_json::{Value, json};

use super::broke_off;
use crate::{ErrorKind, LlmError, wire::Framing};

type Event = Result<Value, LlmError>;

pub(super) fn split(
    chunks: impl Stream<Item = Result<Bytes, LlmError>> + Send + 'static,
    framing: Framing,
) -> BoxStream<'static, Event> {
    match framing {
        Framing::ServerSentEvents => sse_stream::SseByteStream::new(chunks)
            .map_err(|error| match error {
                sse_stream::Error::Body(cause) => match cause.downcast() {
                    Ok(ours) => *ours,
                    Err(cause) => broke_off(&cause.to_string()),
                },
                other => broke_off(&other.to_string()),
            })
            .try_filter_map(|event| ready(event.data.as_deref().and_then(sse_data).transpose()))
            .boxed(),
        Framing::JsonLines => each_chunk(chunks, json_lines()),
        Framing::AwsEventStream => each_chunk(chunks, aws_messages()),
    }
}

pub(super) fn parse_json(bytes: &[u8]) -> Event {
    serde_json::from_slice(bytes).map_err(|error| {
        let message = format!("the server's reply is not JSON ({error}); check the base URL");
        LlmError::new(ErrorKind::ServerFault, message)
    })
}

fn sse_data(data: &str) -> Option<Event> {
    match data.trim() {
        "" => None,
        end @ "[DONE]" => Some(Ok(end.into())),
        json => Some(parse_json(json.as_bytes())),
    }
}

fn each_chunk(
    chunks: impl Stream<Item = Result<Bytes, LlmError>> + Send + 'static,
    mut completed_by: impl FnMut(Bytes) -> Vec<Event> + Send + 'static,
) -> BoxStream<'static, Event> {
    chunks.map_ok(move |chunk| stream::iter(completed_by(chunk))).try_flatten().boxed()
}

fn json_lines() -> impl FnMut(Bytes) -> Vec<Event> {
    let mut line = BytesMut::new();
    move |chunk| {
        let mut events = Vec::new();
        for piece in chunk.split_inclusive(|&byte| byte == b'\n') {
            line.extend_from_slice(piece);
            if piece.ends_with(b"\n") && !line.trim_ascii().is_empty() {
                events.push(parse_json(&line.split()));
            }
        }
        events
    }
}

/// Gives each binary message as `{its type: its payload}`.
fn aws_messages() -> impl FnMut(Bytes) -> Vec<Event> {
    let (mut decoder, mut pending) = (MessageFrameDecoder::new(), BytesMut::new());
    move |chunk| {
        pending.extend_from_slice(&chunk);
        let mut events = Vec::new();
        loop {
            let message = match decoder.decode_frame(&mut pending) {
                Ok(DecodedFrame::Complete(message)) => message,
                Ok(DecodedFrame::Incomplete) => return events,
                Err(error) => {
                    events.push(Err(broke_off(&error.to_string())));
                    return events;
                }
            };
            let kind = message.headers().iter().find_map(|header| {
                let names_kind =
                    matches!(header.name().as_str(), ":event-type" | ":exception-type");
                header.value().as_string().ok().filter(|_| names_kind)
            });
            events.push(match kind {
                Some(kind) => {
                    parse_json(message.payload()).map(|payload| json!({kind.as_str(): payload}))
                }
                None => Err(broke_off("the server reported an error")),
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn events_survive_being_cut_at_any_byte() {
        let sse = ": ping\r\n\r\nevent: a\r\n\
                   data: {\"unit\":\r\ndata: \"µg\"}\r\n\r\ndata:2\n\ndata: {\"cut";
        let lines = "{\"unit\": \"µg\"}\r\n\n2\n{\"cut";
        for (framing, text) in [(Framing::ServerSentEvents, sse), (Framing::JsonLines, lines)] {
            let bytes = text.as_bytes().chunks(1).map(|byte| Ok(Bytes::from_static(byte)));
            let events: Vec<_> = split(stream::iter(bytes), framing).try_collect().await.unwrap();
            assert_eq!(events, [json!({"unit": "µg"}), json!(2)]);
        }
    }
}
