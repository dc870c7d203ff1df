//! Long-term memory: what one thread leaves for others to find.
//!
//! An entry is an event in its own thread's log, so it is covered by that thread's chain.

use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::log::{Event, Log, Remembered};
use crate::store::{MemoryFilter, MemoryInfo};
use crate::{Ctx, Error, Json, Status, Store, ThreadId};

/// An entry, and where it came from.
#[derive(Clone, Debug)]
pub struct Recalled<T> {
    /// What was remembered.
    pub value: T,
    /// By which thread.
    pub thread: ThreadId,
    /// When.
    pub at: Timestamp,
}

impl<D> Ctx<D> {
    /// Leaves `value` on a shelf, for any later thread to [`recall`] by `words`. It supersedes an
    /// entry with the same key, so a node that runs twice leaves one entry.
    pub fn remember(
        &self,
        shelf: &str,
        key: &str,
        words: &str,
        value: &impl Serialize,
    ) -> anyhow::Result<()> {
        let task = self.task();
        task.watch.lock().check_all_read()?;
        let (shelf, key, words) = (shelf.to_owned(), key.to_owned(), words.to_lowercase());
        let entry = Remembered { shelf, key, words, value: Json::encode(value)? };
        task.journal.defer(Event::Remembered(Box::new(entry)));
        Ok(())
    }
}

/// The newest entries on a shelf whose words hold every word of `query`, in any letter case.
/// Entries of a cancelled or damaged thread are left out. In a node, call it inside a step.
pub async fn recall<T: DeserializeOwned>(
    store: &dyn Store,
    shelf: &str,
    query: &str,
    limit: usize,
) -> Result<Vec<Recalled<T>>, Error> {
    let pieces = query.split_whitespace().map(str::to_lowercase).collect();
    let mut recalled = Vec::new();
    for MemoryInfo { key, thread } in
        store.memories(MemoryFilter { shelf: shelf.to_owned(), pieces, limit }).await?
    {
        let log = match Log::load(store, thread).await {
            Err(damage @ Error::Tampered { .. }) => {
                tracing::warn!("an entry is left out, because {damage}");
                continue;
            }
            log => log?,
        };
        let found = log.records().iter().rev().find_map(|record| match &record.event {
            Event::Remembered(entry) if entry.shelf == shelf && entry.key == key => {
                Some((record.at, entry))
            }
            _ => None,
        });
        let missing =
            || Error::Tampered { thread, problem: format!("it lacks the memory `{key}`") };
        let (at, entry) = found.ok_or_else(missing)?;
        if log.status() != Status::Cancelled {
            recalled.push(Recalled { value: entry.value.decode()?, thread, at });
        }
    }
    Ok(recalled)
}
