//! Taking files in: how large, how many, and with whose consent.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use axum::body::Bytes;
use axum::extract::{FromRequest, Query, Request};
use axum::http::{StatusCode, header};
use axum::{Extension, Json};
use parking_lot::Mutex;
use pk_documents::Format;
use pk_documents::limits::FILE_BYTES;
use pk_runtime::{Actor, StoredFile};
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::sync::Semaphore;

use crate::app::{App, Shared};
use crate::problem::{Problem, Result};

const SLOWEST_UPLOAD: Duration = Duration::from_secs(600);
const DAY: Duration = Duration::from_secs(24 * 60 * 60);
/// A smaller file counts as this much, so that one allowance limits the number of files too.
const LEAST_BYTES: u64 = 100 << 10;

/// What each reviewer has uploaded lately.
pub(crate) struct Uploads {
    megabytes_a_day: u32,
    /// By reviewer: when their day began, and their bytes since.
    used: Mutex<HashMap<String, (Instant, u64)>>,
    /// An upload is held in memory, so only a few are read at once.
    turns: Semaphore,
}

impl Uploads {
    pub fn new(megabytes_a_day: u32) -> Self {
        Self { megabytes_a_day, used: Mutex::default(), turns: Semaphore::new(4) }
    }

    /// Refuses a file that the reviewer has no room for. With `is_taken`, it then uses that room.
    fn allow(&self, reviewer: &str, bytes: u64, now: Instant, is_taken: bool) -> Result<()> {
        let mut all = self.used.lock();
        all.retain(|_, (began, _)| now < *began + DAY);
        let (began, used) = all.entry(reviewer.to_lowercase()).or_insert((now, 0));
        let total = *used + bytes.max(LEAST_BYTES);
        if total > u64::from(self.megabytes_a_day) << 20 {
            let why = format!(
                "a reviewer may upload {} MB a day: try again in {} h, or have the desk started \
                 with a larger --uploads-mb",
                self.megabytes_a_day,
                (*began + DAY - now).as_secs().div_ceil(3600),
            );
            return Err(Problem(StatusCode::TOO_MANY_REQUESTS, why));
        }
        if is_taken {
            *used = total;
        }
        Ok(())
    }
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Upload {
    /// The file's name. Its ending may decide the format.
    name: String,
    /// Agree that a file which may hold data is kept in a shared store, where others can read it.
    #[serde(default)]
    share_data: bool,
}

impl Upload {
    fn admit(&self, app: &App, reviewer: &Actor, bytes: u64) -> Result<()> {
        if bytes > FILE_BYTES as u64 {
            return Err(self.too_large());
        }
        if app.store.is_shared() && self.may_hold_data() && !self.share_data {
            let why = format!(
                "{} may be a data set, and this desk would keep it in a shared database, where \
                 others can read it: agree with share_data=true",
                self.file()
            );
            return Err(Problem(StatusCode::PRECONDITION_REQUIRED, why));
        }
        app.uploads.allow(&reviewer.name, bytes, Instant::now(), false)
    }

    /// Papers come as `.txt`, but so do data sets.
    fn may_hold_data(&self) -> bool {
        matches!(Format::from_extension(self.file()), None | Some(Format::Text))
    }

    fn file(&self) -> String {
        StoredFile::plain_name(&self.name)
    }

    fn too_large(&self) -> Problem {
        let why = format!("{} is above the limit of {} MB", self.file(), FILE_BYTES >> 20);
        Problem(StatusCode::PAYLOAD_TOO_LARGE, why)
    }
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Size {
    /// The file's size.
    #[serde(default)]
    bytes: u64,
}

/// Refuses as [`store`] would, so that a client need send nothing to find out.
pub(super) async fn check(
    app: Shared,
    Extension(reviewer): Extension<Actor>,
    upload: Query<Upload>,
    size: Query<Size>,
) -> Result<StatusCode> {
    upload.admit(&app, &reviewer, size.bytes).map(|()| StatusCode::NO_CONTENT)
}

pub(super) async fn store(
    app: Shared,
    Extension(reviewer): Extension<Actor>,
    upload: Query<Upload>,
    request: Request,
) -> Result<(StatusCode, Json<StoredFile>)> {
    let announced = request.headers().get(header::CONTENT_LENGTH);
    let announced = announced.and_then(|length| length.to_str().ok()?.parse().ok());
    upload.admit(&app, &reviewer, announced.unwrap_or(0))?;
    let _turn = app.uploads.turns.acquire().await?;
    let body = tokio::time::timeout(SLOWEST_UPLOAD, Bytes::from_request(request, &()));
    let bytes = match body.await {
        Ok(Ok(bytes)) => bytes,
        Ok(Err(cut)) if cut.status() == StatusCode::PAYLOAD_TOO_LARGE => Err(upload.too_large())?,
        _ => {
            let why = format!("{} did not arrive whole: send it again", upload.file());
            return Err(Problem(StatusCode::BAD_REQUEST, why));
        }
    };
    app.uploads.allow(&reviewer.name, bytes.len() as u64, Instant::now(), true)?;
    let stored = StoredFile::put(&*app.store, &upload.name, &bytes[..]).await?;
    Ok((StatusCode::CREATED, Json(stored)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_allowance_counts_small_files_too_and_comes_back_after_a_day() {
        let (uploads, start) = (Uploads::new(1), Instant::now());
        let taken = |at| (0..20).filter(|_| uploads.allow("Ann", 1, at, true).is_ok()).count();
        assert_eq!(taken(start), 10);
        let refused = uploads.allow("ann", 1, start + DAY / 2, true);
        assert!(refused.is_err_and(|refusal| refusal.1.contains("in 12 h")));
        assert_eq!(taken(start + DAY), 10);
    }

    #[test]
    fn only_a_name_that_a_data_set_never_has_needs_no_consent() {
        let asks = |name: &str| Upload { name: name.into(), share_data: false }.may_hold_data();
        assert!(["a.CSV", "a.xlsx", "a.txt", "a.dta", "data", "a.pdf.csv"].into_iter().all(asks));
        assert!(!["a.PDF", "a.xml", "a.html", "a.md"].into_iter().any(asks));
    }
}
