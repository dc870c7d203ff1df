//! The pages. Templates escape all that they are given, so text from papers and models stays text.

mod lists;
mod login;
mod paper;
mod question;
mod review;
mod thread;

use std::sync::Arc;

use askama::Template;
use axum::Router;
use axum::http::{StatusCode, header};
use axum::response::Html;
use axum::routing::{get, post};
use pk_runtime::StoredFile;

use crate::app::App;
use crate::problem::Result;

const SCRIPT: &str = "text/javascript; charset=utf-8";
const STYLE: &str = "text/css; charset=utf-8";

/// The path, media type and text of a file in `assets/`.
macro_rules! asset {
    ($name:literal, $media_type:expr) => {
        (concat!("/assets/", $name), $media_type, include_str!(concat!("../../assets/", $name)))
    };
}

const ASSETS: &[(&str, &str, &str)] = &[
    asset!("desk.css", STYLE),
    asset!("review.css", STYLE),
    asset!("icon.svg", "image/svg+xml"),
    asset!("desk.js", SCRIPT),
    asset!("asking.js", SCRIPT),
    asset!("form.js", SCRIPT),
    asset!("inbox.js", SCRIPT),
    asset!("paper.js", SCRIPT),
    asset!("question.js", SCRIPT),
    asset!("review.js", SCRIPT),
    asset!("thread.js", SCRIPT),
];

pub(crate) fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/", get(lists::inbox))
        .route("/next", get(lists::next_question))
        .route("/threads", get(lists::threads))
        .route("/library", get(lists::library))
        .route("/threads/{thread}", get(thread::page))
        .route("/threads/{thread}/graph.svg", get(thread::graph))
        .route("/asks/{ask}", get(question::page))
        .route("/asks/{ask}/preview", post(review::preview))
        .route("/papers/{sha256}", get(paper::text))
        .route("/papers/{sha256}/pages/{number}", get(paper::picture))
        .route("/logout", post(login::log_out))
}

pub(crate) fn public_routes() -> Router<Arc<App>> {
    let router = Router::new().route("/login", get(login::invite).post(login::log_in));
    ASSETS.iter().fold(router, |router, &(path, media_type, text)| {
        router.route(path, get(move || async move { ([(header::CONTENT_TYPE, media_type)], text) }))
    })
}

type Rendered = Result<Html<String>>;

fn render(page: impl Template) -> Rendered {
    Ok(Html(page.render()?))
}

/// The page for a request that was refused.
pub(crate) fn trouble(status: StatusCode, message: &str) -> Html<String> {
    #[derive(Template)]
    #[template(path = "trouble.html")]
    struct Trouble<'a> {
        status: u16,
        message: &'a str,
    }
    Html(Trouble { status: status.as_u16(), message }.render().unwrap_or_default())
}

/// A name from a program, such as `draft_review`, as words.
fn spaced(name: &str) -> String {
    name.replace('_', " ")
}

/// For the page's script, in an attribute.
fn as_json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

/// Such as a script of two attempts, which only their hashes tell apart.
fn shares_its_name(file: &StoredFile, among: &[StoredFile]) -> bool {
    among.iter().any(|other| other.file == file.file && other != file)
}
