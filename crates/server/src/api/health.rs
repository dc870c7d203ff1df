//! What monitors ask.

use std::sync::atomic::{AtomicU64, Ordering};

use axum::http::StatusCode;

use crate::app::Shared;

/// Responses so far, by the first digit of their status.
#[derive(Default)]
pub(crate) struct Counts([AtomicU64; 10]);

impl Counts {
    pub fn add(&self, status: StatusCode) {
        self.0[usize::from(status.as_u16() / 100)].fetch_add(1, Ordering::Relaxed);
    }
}

/// The cause stays out of the answer, since no login is needed and it may name the store.
pub(super) async fn ready(app: Shared) -> (StatusCode, &'static str) {
    match app.store.requires_second_person().await {
        Ok(_) => (StatusCode::OK, "ready\n"),
        Err(_) => (StatusCode::SERVICE_UNAVAILABLE, "the store cannot be read"),
    }
}

/// In Prometheus's text format.
pub(super) async fn metrics(app: Shared) -> String {
    let mut text = "# TYPE pk_desk_responses_total counter\n".to_owned();
    for class in 2..=5 {
        let count = app.counts.0[class].load(Ordering::Relaxed);
        text += &format!("pk_desk_responses_total{{status=\"{class}xx\"}} {count}\n");
    }
    let streams = app.followers.count();
    text + &format!("# TYPE pk_desk_open_streams gauge\npk_desk_open_streams {streams}\n")
}
