//! Long-term memory: what one thread leaves for others to find.
//!
//! An entry is an event in its own thread's log, so it is covered by that thread's chain.

use futures::{StreamExt, stream};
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
    ///
    /// ```
    /// # use pk_runtime::prelude::*;
    /// # async fn node(ctx: Ctx) -> Result<()> {
    /// ctx.remember("doses", "warfarin", "warfarin oral adults", &5.0)?;
    ///
    /// // In any later thread:
    /// let found = pk_runtime::recall::<f64>(ctx.store(), "doses", "Warfarin adults", 10).await?;
    /// # Ok(()) }
    /// ```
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

    /// Takes an entry off its shelf, by superseding it with `null`. Its thread's record keeps it.
    pub fn forget(&self, shelf: &str, key: &str) -> anyhow::Result<()> {
        self.remember(shelf, key, "", &())
    }
}

impl Remembered {
    /// Whether it is from [`Ctx::forget`].
    pub fn forgets(&self) -> bool {
        self.value.text() == "null"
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
    let mut filter = MemoryFilter { shelf: shelf.to_owned(), key: None, pieces, limit };
    loop {
        let (listed, mut recalled) = (store.memories(filter.clone()).await?, Vec::new());
        let is_all = listed.len() < filter.limit;
        let mut reads = stream::iter(listed).map(|listed| read(store, shelf, listed)).buffered(8);
        while let Some(found) = reads.next().await {
            if let Some(Recalled { value: Some(value), thread, at }) = found? {
                recalled.push(Recalled { value, thread, at });
            }
        }
        if is_all || recalled.len() >= limit {
            recalled.truncate(limit);
            return Ok(recalled);
        }
        // Entries that were left out must not hide older ones.
        filter.limit = filter.limit.saturating_mul(2);
    }
}

/// The last word on one key: its entry, or `None` as the value if a thread has forgotten it, or
/// was cancelled after writing it.
pub async fn recall_key<T: DeserializeOwned>(
    store: &dyn Store,
    shelf: &str,
    key: &str,
) -> Result<Option<Recalled<Option<T>>>, Error> {
    match store.memories(MemoryFilter::of_key(shelf, key)).await?.pop() {
        Some(listed) => read(store, shelf, listed).await,
        None => Ok(None),
    }
}

/// A store only lists where an entry is. Its value comes from the verified log.
async fn read<T: DeserializeOwned>(
    store: &dyn Store,
    shelf: &str,
    MemoryInfo { key, thread }: MemoryInfo,
) -> Result<Option<Recalled<Option<T>>>, Error> {
    let log = match Log::load(store, thread).await {
        Err(damage @ Error::Tampered { .. }) => {
            tracing::warn!("an entry is left out, because {damage}");
            return Ok(None);
        }
        log => log?,
    };
    let found = log.memories(shelf).rfind(|(_, entry)| entry.key == key);
    let missing = || Error::Tampered { thread, problem: format!("it lacks the memory `{key}`") };
    let (at, entry) = found.ok_or_else(missing)?;
    let value = if log.status() == Status::Cancelled { None } else { entry.value.decode()? };
    Ok(Some(Recalled { value, thread, at }))
}

impl Log {
    /// What this thread has put on a shelf, and when, oldest first.
    pub fn memories(
        &self,
        shelf: &str,
    ) -> impl DoubleEndedIterator<Item = (Timestamp, &Remembered)> {
        self.records().iter().filter_map(move |record| match &record.event {
            Event::Remembered(entry) if entry.shelf == shelf => Some((record.at, &**entry)),
            _ => None,
        })
    }
}
