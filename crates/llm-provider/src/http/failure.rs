//! Reads providers' errors. A status alone misleads: a 429 may mean "slow down" or "pay up".

use std::time::{Duration, SystemTime};

use reqwest::{StatusCode, header::HeaderMap};
use serde_json::Value;

use crate::{
    ErrorKind, LlmError,
    wire::{self, Wire},
};

/// Words that tell an error's kind whatever its status, in lower case.
const TELLTALES: [(ErrorKind, &[&str]); 5] = [
    (
        ErrorKind::NoCredit,
        &[
            "insufficient_quota",
            "enforced_spend_limit_reached",
            "credit balance is too low",
            "perday",
        ],
    ),
    (
        ErrorKind::PromptTooLong,
        &[
            "context_length_exceeded",
            "exceed_context_size",
            "exceeds the context length",
            "maximum context length",
            "exceeds the maximum number of tokens",
            "prompt is too long",
            "input is too long",
        ],
    ),
    (ErrorKind::UnknownModel, &["model_not_found", "invalid_model", "model identifier is invalid"]),
    (ErrorKind::Unauthorized, &["api_key_invalid", "api key not valid"]),
    (ErrorKind::Refused, &["content_filter", "prohibited_content", "\"safety\"", "invalid_prompt"]),
];

/// An error that came with an HTTP status.
pub(super) fn of_status(
    wire: &dyn Wire,
    status: StatusCode,
    headers: &HeaderMap,
    body: &str,
) -> LlmError {
    let header = |name| headers.get(name).and_then(|value| value.to_str().ok());
    let is_passing = match header("x-should-retry") {
        Some("true") => true,
        Some("false") => false,
        _ => wire.is_passing(status.as_u16()),
    };
    if status.is_redirection() {
        let message = format!("HTTP {status}, which is never followed; set the final base URL");
        return LlmError::new(ErrorKind::BadRequest, message);
    }
    let by_status = match status.as_u16() {
        429 if is_passing => ErrorKind::RateLimited,
        _ if is_passing => ErrorKind::Unavailable,
        401 | 403 => ErrorKind::Unauthorized,
        402 | 429 => ErrorKind::NoCredit,
        404 => ErrorKind::UnknownModel,
        413 => ErrorKind::PromptTooLong,
        500.. => ErrorKind::ServerFault,
        _ => ErrorKind::BadRequest,
    };
    let body = serde_json::from_str(body).unwrap_or_else(|_| Value::from(body));
    let mut error = read(&body, by_status, &format!("HTTP {}", status.as_u16()));
    error.retry_after = header("retry-after-ms")
        .and_then(|millis| Some(seconds(millis)? / 1000))
        .or_else(|| header("retry-after").and_then(|wait| seconds(wait).or_else(|| until(wait))))
        .or(error.retry_after);
    error
}

/// An error inside a reply whose status was 200.
pub(crate) fn in_reply(body: &Value) -> LlmError {
    let words = body.to_string().to_lowercase();
    let says = |telltales: &[&str]| telltales.iter().any(|telltale| words.contains(telltale));
    let kind = if says(&["rate_limit", "throttling", "resource_exhausted"]) {
        ErrorKind::RateLimited
    } else if says(&["invalid_request", "invalid_argument", "validationexception"]) {
        ErrorKind::BadRequest
    } else {
        ErrorKind::Unavailable
    };
    read(body, kind, "the server failed in mid-answer")
}

fn read(body: &Value, otherwise: ErrorKind, heading: &str) -> LlmError {
    let words = body.to_string().to_lowercase();
    if words.contains("bio_policy") {
        return wire::refused("bio_policy");
    }
    let told =
        TELLTALES.iter().find(|(_, telltales)| telltales.iter().any(|word| words.contains(word)));
    let places = [&body["error"]["message"], &body["message"], &body["error"], &body["detail"]];
    let said = places.into_iter().find(|place| !place.is_null()).unwrap_or(body);
    let said = said.as_str().map_or_else(|| said.to_string(), String::from);
    let mut details = body["error"]["details"].as_array().into_iter().flatten();
    LlmError {
        retry_after: details
            .find_map(|detail| seconds(detail["retryDelay"].as_str()?.strip_suffix('s')?)),
        ..LlmError::new(
            told.map_or(otherwise, |(kind, _)| *kind),
            format!("{heading}: {}", said.trim()),
        )
    }
}

fn seconds(text: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(text.trim().parse().ok()?).ok()
}

fn until(date: &str) -> Option<Duration> {
    httpdate::parse_http_date(date).ok()?.duration_since(SystemTime::now()).ok()
}

#[cfg(test)]
mod tests {
    use pk_config::Provider;

    use super::*;

    fn wait(headers: &[(&'static str, &str)], body: &str) -> Option<Duration> {
        let headers = headers
            .iter()
            .map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()))
            .collect();
        of_status(wire::of(Provider::Gemini), StatusCode::TOO_MANY_REQUESTS, &headers, body)
            .retry_after
    }

    #[test]
    fn the_wait_is_read_wherever_a_server_puts_it() {
        let millis = |count| Some(Duration::from_millis(count));
        assert_eq!(wait(&[("retry-after-ms", "250"), ("retry-after", "9")], ""), millis(250));
        assert_eq!(wait(&[("retry-after", "0.5")], ""), millis(500));
        assert_eq!(
            wait(&[], r#"{"error": {"details": [{}, {"retryDelay": "1.5s"}]}}"#),
            millis(1500)
        );
        let in_an_hour = httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(3600));
        assert!(wait(&[("retry-after", &in_an_hour)], "") > millis(3_000_000));
        for nonsense in ["-1", "NaN", "1e400", "soon"] {
            assert_eq!(wait(&[("retry-after", nonsense)], ""), None);
        }
    }
}
