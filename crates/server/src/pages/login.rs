//! From a one-time link to a session, and out again.

use axum::extract::Query;
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::response::{IntoResponse, Redirect, Response};
use pk_runtime::Digest;
use pk_runtime::store::reviewers::{CredentialKind, authenticate, issue};
use serde::Deserialize;

use crate::app::Shared;
use crate::guard;
use crate::problem::{Problem, Result};

#[derive(Deserialize)]
pub(super) struct Login {
    #[serde(default)]
    link: String,
}

pub(super) async fn log_in(
    app: Shared,
    method: Method,
    headers: HeaderMap,
    Query(Login { link }): Query<Login>,
) -> Result<Response> {
    // A program that only checks the link must not use it up.
    if method == Method::HEAD {
        return Ok(().into_response());
    }
    let Some(reviewer) = authenticate(&*app.store, &link, CredentialKind::Link).await? else {
        let why = "This link has been used, or is more than a day old.";
        let logged_in = guard::reviewer(&app, &headers).await;
        logged_in.map_err(|_| Problem(StatusCode::UNAUTHORIZED, why.into()))?;
        return Ok(Redirect::to("/").into_response());
    };
    let session = issue(&*app.store, &reviewer.name, CredentialKind::Session).await?;
    Ok(([(header::SET_COOKIE, app.site.session_cookie(&session))], Redirect::to("/"))
        .into_response())
}

pub(super) async fn log_out(app: Shared, headers: HeaderMap) -> Result<impl IntoResponse> {
    if let Some(session) = app.site.session(&headers) {
        app.store.remove_credential(Digest::of(session)).await?;
    }
    Ok(([(header::SET_COOKIE, app.site.session_cookie(""))], Redirect::to("/")))
}
