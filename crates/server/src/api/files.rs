//! Downloads. None touches the file system: the store keeps files by their hash.

use axum::body::Bytes;
use axum::extract::{Path, Query};
use axum::http::header;
use axum::response::{IntoResponse, Response};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use pk_export::{Drafts, Format, Source};
use pk_runtime::{Digest, ThreadId};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::app::Shared;
use crate::problem::{Problem, Result};

/// A file that is opened in the browser after all can run no script and load nothing.
const INERT: &str = "sandbox; default-src 'none'; style-src 'unsafe-inline'";

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Named {
    /// The file's name. Its ending may decide the format.
    pub name: String,
}

pub(super) async fn download(
    app: Shared,
    Path(sha256): Path<Digest>,
    Query(Named { name }): Query<Named>,
) -> Result<Response> {
    let bytes = app.file(&name, sha256).await?;
    if [".log", ".lst", ".R"].iter().any(|ending| name.ends_with(ending)) {
        // Logs and scripts open in the browser, as plain text.
        let media_type = [(header::CONTENT_TYPE, "text/plain; charset=utf-8")];
        return Ok((media_type, Bytes::from_owner(bytes)).into_response());
    }
    let media_type = image_type(&name).unwrap_or("application/octet-stream");
    Ok(attachment(&name, media_type, Bytes::from_owner(bytes)))
}

/// The media type of a file that a page can show as a picture.
pub(crate) fn image_type(name: &str) -> Option<&'static str> {
    match &*name.rsplit_once('.')?.1.to_ascii_lowercase() {
        "png" => Some("image/png"),
        "jpg" | "jpeg" => Some("image/jpeg"),
        "svg" => Some("image/svg+xml"),
        _ => None,
    }
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Export {
    /// The format.
    #[schemars(extend("enum" = Format::ALL.map(Format::name)))]
    to: String,
    /// Also export a model that nobody has approved, marked as a draft.
    #[serde(default)]
    draft: bool,
}

pub(super) async fn export(
    app: Shared,
    Path(thread): Path<ThreadId>,
    Query(Export { to, draft }): Query<Export>,
) -> Result<Response> {
    let format: Format = to.parse().map_err(Problem::refused)?;
    let (log, drafts) =
        (app.log(thread).await?, if draft { Drafts::Allowed } else { Drafts::Refused });
    let source =
        Source::new(&*app.store, log, drafts, "pk-agent").await.map_err(Problem::refused)?;
    let written =
        app.work(move || anyhow::Ok((source.title(), pk_export::export(&[source], format)?)));
    let (title, bytes) = written.await?.map_err(Problem::refused)?;
    let words: Vec<_> =
        title.split(|c: char| !c.is_alphanumeric()).filter(|w| !w.is_empty()).collect();
    let name = format!("{}-{thread:.8}.{}", words.join("-"), format.extension());
    Ok(attachment(&name, format.media_type(), bytes.into()))
}

fn attachment(name: &str, media_type: &str, bytes: Bytes) -> Response {
    let name = utf8_percent_encode(name, NON_ALPHANUMERIC);
    let disposition = format!("attachment; filename*=UTF-8''{name}");
    let headers = [
        (header::CONTENT_TYPE, media_type),
        (header::CONTENT_DISPOSITION, &disposition),
        (header::CONTENT_SECURITY_POLICY, INERT),
    ];
    (headers, bytes).into_response()
}
