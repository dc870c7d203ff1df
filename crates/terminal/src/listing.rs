//! The commands that go over many threads: `inbox`, `threads` and `verify`.

use anyhow::{Result, ensure};
use futures::{StreamExt, stream};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use pk_runtime::log::Log;
use pk_runtime::store::{AskFilter, AskInfo, ThreadFilter, ThreadInfo};
use pk_runtime::{Digest, Store, StoredFile};
use serde::Serialize;
use serde_json::json;

use crate::{AlreadyReported, Terminal, output};

impl Terminal {
    pub(crate) async fn inbox(&self, workflow: Option<String>) -> Result<()> {
        let asks =
            self.store.asks(AskFilter { workflow, open: true, ..AskFilter::default() }).await?;
        let zone = TimeZone::system();
        let row = |ask: &AskInfo| {
            let AskInfo { id, thread, kind, title, asked, .. } = ask;
            [
                id.to_string(),
                thread.to_string(),
                local(*asked, &zone),
                kind.replace('_', " "),
                title.clone(),
            ]
        };
        self.list(
            &asks,
            ["ASK", "THREAD", "SINCE", "QUESTION", "TITLE"],
            row,
            "No question is waiting.",
        )?;
        if !asks.is_empty() && !self.json {
            output::note(format!("\nSee one and answer it with: {}", self.suggest("answer ASK")));
        }
        Ok(())
    }

    pub(crate) async fn threads(
        &self,
        workflow: Option<String>,
        limit: Option<usize>,
    ) -> Result<()> {
        let threads =
            self.store.threads(ThreadFilter { workflow, limit, ..ThreadFilter::default() }).await?;
        let zone = TimeZone::system();
        let row = |thread: &ThreadInfo| {
            let ThreadInfo { id, status, workflow, title, updated, .. } = thread;
            [
                id.to_string(),
                status.to_string(),
                local(*updated, &zone),
                workflow.clone(),
                title.clone(),
            ]
        };
        self.list(
            &threads,
            ["THREAD", "STATUS", "UPDATED", "WORKFLOW", "TITLE"],
            row,
            "There are no threads yet.",
        )
    }

    fn list<T: Serialize, const N: usize>(
        &self,
        items: &[T],
        heads: [&str; N],
        row: impl Fn(&T) -> [String; N],
        when_empty: &str,
    ) -> Result<()> {
        match items {
            _ if self.json => items.iter().try_for_each(output::json)?,
            [] => output::note(format!("{when_empty}{}", self.why_not_found(""))),
            _ => output::table(heads, items.iter().map(row))?,
        }
        Ok(())
    }

    pub(crate) async fn verify(&self, prefix: Option<&str>, kept: Option<Digest>) -> Result<()> {
        let threads = match prefix {
            Some(prefix) => vec![self.find(prefix).await?],
            None => self.store.threads(ThreadFilter::default()).await?,
        };
        // A mistyped `--store` must not pass for an intact one.
        ensure!(!threads.is_empty(), "there are no threads to verify.{}", self.why_not_found(""));
        let mut all_hold = true;
        let start = |listed: ThreadInfo| {
            let store = self.store.clone();
            tokio::spawn(async move { (listed.id, audit(&*store, &listed, kept).await) })
        };
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let mut audits = stream::iter(threads).map(start).buffered(2 * cores);
        while let Some(audited) = audits.next().await {
            let (thread, checked) = audited?;
            all_hold &= checked.is_ok();
            match (checked, self.json) {
                (Ok((events, digest)), true) => output::json(
                    &json!({ "thread": thread, "intact": true, "events": events, "digest": digest }),
                ),
                (Err(error), true) => output::json(
                    &json!({ "thread": thread, "intact": false, "error": error.to_string() }),
                ),
                (Ok((events, digest)), false) => {
                    output::verbatim(&format!("{thread}  intact  {events} events  {digest}"))
                }
                (Err(error), false) => output::text(format!("{thread}  BROKEN  {error}")),
            }?;
        }
        if all_hold { Ok(()) } else { Err(AlreadyReported.into()) }
    }
}

/// Checks a thread's chain, its listed status and its files. Gives its length and its digest.
async fn audit(
    store: &dyn Store,
    listed: &ThreadInfo,
    kept: Option<Digest>,
) -> Result<(usize, Digest)> {
    let log = Log::load(store, listed.id).await?;
    if let Some(kept) = kept {
        ensure!(
            log.records().iter().any(|record| record.digest == kept),
            "it never had the digest {kept}"
        );
    }
    let (status, is_unchanged) = (listed.status, listed.events == log.records().len() as u64);
    let is_mislisted = is_unchanged && status.is_over() && status != log.status();
    ensure!(!is_mislisted, "it is listed as {status}, which its events do not show");
    for file in StoredFile::all_in(&log.state_json()?.into()) {
        file.read(store).await?;
    }
    Ok((log.records().len(), log.digest()))
}

fn local(at: Timestamp, zone: &TimeZone) -> String {
    at.to_zoned_datetime(zone.clone()).strftime("%Y-%m-%d %H:%M").to_string()
}
