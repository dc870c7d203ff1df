//! What stands between the network and the desk: Host, Origin, login, and the browser's policies.

use std::net::SocketAddr;

use axum::Json;
use axum::extract::Request;
use axum::http::header::{self, HeaderName};
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use pk_runtime::Actor;
use pk_runtime::store::reviewers::{CredentialKind, authenticate};
use url::{Position, Url};

use crate::api::Refusal;
use crate::app::{App, Shared};
use crate::pages;
use crate::problem::{Problem, Result};

/// Set on every response that has not set its own.
const POLICIES: [(&str, &str); 6] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
         connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    ("x-content-type-options", "nosniff"),
    ("referrer-policy", "same-origin"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cache-control", "no-store"),
];

/// The names under which this desk is reached.
pub(crate) struct Site {
    /// Each as its Host header and its origin. The first is the one to print.
    names: Vec<(String, String)>,
    /// Browsers share cookies between ports, so each port's has its own name.
    cookie: String,
    is_on_loopback: bool,
}

impl Site {
    pub fn new(address: SocketAddr, public_url: Option<Url>) -> Self {
        let port = address.port();
        let local = ["127.0.0.1", "localhost", "[::1]"]
            .map(|host| Url::parse(&format!("http://{host}:{port}")).expect("a valid URL"));
        let name = |url: Url| {
            let host = url[Position::BeforeHost..Position::AfterPort].to_owned();
            (host, url.origin().ascii_serialization())
        };
        let names = public_url.into_iter().chain(local).map(name).collect();
        Self {
            names,
            cookie: format!("pk_session_{port}"),
            is_on_loopback: address.ip().is_loopback(),
        }
    }

    pub fn url(&self) -> &str {
        &self.names[0].1
    }

    /// The Set-Cookie header for a session. An empty secret clears the cookie.
    pub fn session_cookie(&self, secret: &str) -> String {
        let secure = if self.url().starts_with("https:") { "; Secure" } else { "" };
        let seconds = if secret.is_empty() { 0 } else { 30 * 24 * 60 * 60 };
        format!(
            "{}={secret}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}",
            self.cookie
        )
    }

    pub fn session<'a>(&self, headers: &'a HeaderMap) -> Option<&'a str> {
        let mut cookies = text(headers, header::COOKIE)?.split(';');
        cookies.find_map(|cookie| cookie.trim().strip_prefix(&self.cookie)?.strip_prefix('='))
    }

    /// A foreign Host is a site that has pointed its own name at this machine.
    fn admit(&self, headers: &HeaderMap) -> Result<()> {
        let host = text(headers, header::HOST).unwrap_or_default();
        if !self.names.iter().any(|(known, _)| known.eq_ignore_ascii_case(host)) {
            return Err(forbidden(
                "this desk does not answer to that host name: use the address that it printed, or start it with --public-url",
            ));
        }
        match headers.get(header::ORIGIN) {
            Some(origin) if !self.names.iter().any(|(_, known)| origin == known) => {
                Err(forbidden("requests from other sites are refused"))
            }
            _ => Ok(()),
        }
    }
}

/// Wraps every request.
pub(crate) async fn protect(app: Shared, request: Request, next: Next) -> Response {
    let path = request.uri().path();
    let wants_page = !path.starts_with("/api/")
        && text(request.headers(), header::ACCEPT).is_some_and(|kinds| kinds.contains("text/html"));
    // A cluster's probes come by the machine's address, and learn only that it is up.
    let is_probe = !app.site.is_on_loopback && matches!(path, "/healthz" | "/readyz" | "/metrics");
    let mut response = match app.site.admit(request.headers()) {
        Err(problem) if !is_probe => problem.into_response(),
        _ => next.run(request).await,
    };
    let status = response.status();
    app.counts.add(status);
    if status.is_client_error() || status.is_server_error() {
        response = dress(response, wants_page).await;
    }
    for (name, value) in POLICIES {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

/// Turns a refusal in plain text into JSON, or into a page.
async fn dress(response: Response, as_page: bool) -> Response {
    let (mut parts, body) = response.into_parts();
    let body = axum::body::to_bytes(body, usize::MAX).await.unwrap_or_default();
    let error = match String::from_utf8_lossy(&body) {
        said if said.is_empty() => parts.status.canonical_reason().unwrap_or_default().to_owned(),
        said => said.into_owned(),
    };
    parts.headers.remove(header::CONTENT_TYPE);
    parts.headers.remove(header::CONTENT_LENGTH);
    if parts.status == StatusCode::UNAUTHORIZED {
        parts.headers.insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
    }
    if as_page {
        let page = pages::trouble(parts.status, &error);
        (parts, page).into_response()
    } else {
        (parts, Json(Refusal { error })).into_response()
    }
}

/// Wraps every request that reads or changes threads, and hands it the reviewer's [`Actor`].
pub(crate) async fn require_login(
    app: Shared,
    mut request: Request,
    next: Next,
) -> Result<Response> {
    let headers = request.headers();
    let reviewer = reviewer(&app, headers).await?;
    // A browser sends its cookie whichever site makes the request. Only Origin says that we did.
    if token(headers).is_none()
        && !request.method().is_safe()
        && !headers.contains_key(header::ORIGIN)
    {
        return Err(forbidden("a change made with a browser's login must state its Origin"));
    }
    request.extensions_mut().insert(reviewer);
    Ok(next.run(request).await)
}

/// Who makes a request, by its token or else its session.
pub(crate) async fn reviewer(app: &App, headers: &HeaderMap) -> Result<Actor> {
    let (secret, kind) = match token(headers) {
        Some(token) => (token, CredentialKind::Token),
        None => (app.site.session(headers).unwrap_or_default(), CredentialKind::Session),
    };
    authenticate(&*app.store, secret, kind).await?.ok_or_else(|| {
        let how = "log in with a link, or send the header `Authorization: Bearer TOKEN`";
        Problem(StatusCode::UNAUTHORIZED, how.into())
    })
}

fn token(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = text(headers, header::AUTHORIZATION)?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

fn text(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}

fn forbidden(why: &str) -> Problem {
    Problem(StatusCode::FORBIDDEN, why.to_owned())
}
