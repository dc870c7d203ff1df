//! The commands that go over many threads: `inbox`, `threads` and `verify`.

use anyhow::Result;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use pk_runtime::log::Log;
use pk_runtime::store::{AskFilter, AskInfo, ThreadFilter, ThreadInfo, find_thread};
use pk_runtime::{Digest, Error};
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
            [] => output::note(when_empty),
            _ => output::table(heads, items.iter().map(row))?,
        }
        Ok(())
    }

    pub(crate) async fn verify(&self, prefix: Option<&str>, kept: Option<Digest>) -> Result<()> {
        let threads = match prefix {
            Some(prefix) => vec![find_thread(&*self.store, prefix).await?],
            None => self.store.threads(ThreadFilter::default()).await?,
        };
        if threads.is_empty() {
            output::note("There are no threads to verify.");
        }
        let mut all_hold = true;
        for ThreadInfo { id: thread, .. } in threads {
            let checked = Log::load(&*self.store, thread).await.and_then(|log| match kept {
                Some(kept) if log.records().iter().all(|record| record.digest != kept) => {
                    Err(Error::Tampered {
                        thread,
                        problem: format!("it never had the digest {kept}"),
                    })
                }
                _ => Ok((log.records().len(), log.digest())),
            });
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

fn local(at: Timestamp, zone: &TimeZone) -> String {
    at.to_zoned_datetime(zone.clone()).strftime("%Y-%m-%d %H:%M").to_string()
}
