//! Noticing that threads have changed, in this process or any other.
//!
//! One loop asks the store about all followed threads at once, so an idle stream costs no query.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures::StreamExt;
use parking_lot::Mutex;
use pk_runtime::store::ThreadFilter;
use pk_runtime::{Status, ThreadId};
use tokio::sync::{Notify, watch};

use crate::app::App;

/// How soon another process's work shows. This process's shows at once.
const POLL: Duration = Duration::from_millis(500);
/// The least time between two looks, however busy the threads are.
const PAUSE: Duration = Duration::from_millis(25);

/// The latest news of a thread.
#[derive(Clone, Default)]
pub(crate) struct Pulse {
    /// Its count of events, and its status.
    pub stands: Option<(u64, Status)>,
    /// What its node last said that it was doing.
    pub progress: Option<String>,
}

#[derive(Default)]
pub(crate) struct Followers {
    threads: Mutex<HashMap<ThreadId, watch::Sender<Pulse>>>,
    changed: Notify,
    /// The store brings the progress of every process, this one's too.
    hears_store: AtomicBool,
}

impl Followers {
    pub fn follow(&self, thread: ThreadId) -> watch::Receiver<Pulse> {
        let mut threads = self.threads.lock();
        let followers = threads.entry(thread).or_default();
        // The newcomer may catch the thread in a state that the loop misses, so its next look counts as news.
        followers.send_modify(|pulse| pulse.stands = None);
        followers.subscribe()
    }

    pub fn count(&self) -> usize {
        self.threads.lock().values().map(watch::Sender::receiver_count).sum()
    }

    pub fn look_again(&self) {
        self.changed.notify_one();
    }

    /// For a thread that runs in this process.
    pub fn tell_progress(&self, thread: ThreadId, message: String) {
        if !self.hears_store.load(Ordering::Relaxed) {
            self.set_progress(thread, message);
        }
    }

    fn set_progress(&self, thread: ThreadId, message: String) {
        if let Some(followers) = self.threads.lock().get(&thread) {
            followers.send_modify(|pulse| pulse.progress = Some(message));
        }
    }

    fn followed(&self) -> Vec<ThreadId> {
        let mut threads = self.threads.lock();
        threads.retain(|_, followers| !followers.is_closed());
        threads.keys().copied().collect()
    }
}

pub(crate) async fn watch_store(app: &App) -> Infallible {
    futures::future::join(watch_threads(app), hear_progress(app)).await.0
}

async fn hear_progress(app: &App) {
    let Some(mut words) = app.store.progress() else { return };
    app.followers.hears_store.store(true, Ordering::Relaxed);
    while let Some((thread, message)) = words.next().await {
        app.followers.set_progress(thread, message);
    }
}

async fn watch_threads(app: &App) -> Infallible {
    loop {
        tokio::time::sleep(PAUSE).await;
        let _ = tokio::time::timeout(POLL, app.followers.changed.notified()).await;
        let followed = app.followers.followed();
        if followed.is_empty() {
            continue;
        }
        let filter = ThreadFilter { among: Some(followed), ..ThreadFilter::default() };
        for thread in app.store.threads(filter).await.unwrap_or_default() {
            let now = Some((thread.events, thread.status));
            if let Some(followers) = app.followers.threads.lock().get(&thread.id) {
                followers
                    .send_if_modified(|pulse| std::mem::replace(&mut pulse.stands, now) != now);
            }
        }
    }
}
