//! Why a request was refused, with its HTTP status.

use std::fmt::Display;

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use pk_runtime::Error;
use pk_runtime::store::StoreError;

pub(crate) type Result<T, E = Problem> = std::result::Result<T, E>;

/// It leaves as plain text, as axum's own refusals do. The guard dresses both as JSON or a page.
#[derive(Debug)]
pub(crate) struct Problem(pub StatusCode, pub String);

impl Problem {
    /// The request is well formed, but what it asks makes no sense.
    pub fn refused(why: impl Display) -> Self {
        Self(StatusCode::UNPROCESSABLE_ENTITY, format!("{why:#}"))
    }

    pub fn missing(what: impl Display) -> Self {
        Self(StatusCode::NOT_FOUND, format!("{what:#}"))
    }
}

impl<E: Into<anyhow::Error>> From<E> for Problem {
    fn from(error: E) -> Self {
        let error = error.into();
        let status = error.downcast_ref().map_or(StatusCode::INTERNAL_SERVER_ERROR, status_of);
        Self(status, format!("{error:#}"))
    }
}

fn status_of(error: &Error) -> StatusCode {
    match error {
        Error::UnknownThread(_) | Error::UnknownQuestion(_) => StatusCode::NOT_FOUND,
        Error::BadAnswer(_) | Error::UnknownCheckpoint { .. } | Error::Value(_) => {
            StatusCode::UNPROCESSABLE_ENTITY
        }
        Error::Store(StoreError::NotLoggedIn | StoreError::OwnThread(_)) => StatusCode::FORBIDDEN,
        Error::Store(StoreError::Backend(_)) | Error::Tampered { .. } => {
            StatusCode::INTERNAL_SERVER_ERROR
        }
        _ => StatusCode::CONFLICT,
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let Self(status, message) = self;
        if status.is_server_error() {
            tracing::error!("{message}");
        }
        (status, message).into_response()
    }
}
