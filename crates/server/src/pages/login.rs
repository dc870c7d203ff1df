//! From a one-time link to a session, and out again.

use askama::Template;
use axum::extract::Query;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Redirect, Response};
use pk_runtime::Digest;
use pk_runtime::store::reviewers::{CredentialFilter, CredentialKind, authenticate, issue};
use serde::Deserialize;

use super::{Rendered, render};
use crate::app::Shared;
use crate::problem::{Problem, Result};

#[derive(Deserialize)]
pub(super) struct Login {
    #[serde(default)]
    link: String,
}

#[derive(Template)]
#[template(path = "login.html")]
struct Invitation {
    name: String,
}

/// Opening a link only asks. A mail scanner cannot use it up, nor another site change who you are.
pub(super) async fn invite(app: Shared, Query(Login { link }): Query<Login>) -> Rendered {
    let found = app.store.credentials(CredentialFilter::Only(Digest::of(link))).await?.pop();
    let found = found.filter(|found| found.kind == CredentialKind::Link && found.is_live());
    render(Invitation { name: found.ok_or_else(spent)?.reviewer })
}

fn spent() -> Problem {
    Problem(StatusCode::UNAUTHORIZED, "This link has been used, or is more than a day old.".into())
}

pub(super) async fn log_in(app: Shared, Query(Login { link }): Query<Login>) -> Result<Response> {
    let reviewer =
        authenticate(&*app.store, &link, CredentialKind::Link).await?.ok_or_else(spent)?;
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
