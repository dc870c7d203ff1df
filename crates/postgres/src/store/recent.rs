//! What this process last saw of the database, so that most commits need no read before them.
//!
//! None of it is trusted: `pk_agent.write` refuses a batch that rests on anything out of date.

use std::collections::BTreeMap;
use std::time::Instant;

use pk_runtime::ThreadId;

use super::rows::Thread;

/// With more, it starts afresh. That costs each thread under way one read.
const MOST_THREADS: usize = 10_000;

#[derive(Default)]
pub(super) struct Recent {
    /// The database's time in its last reply, and when that reply came.
    clock: Option<(i64, Instant)>,
    pub second_person: bool,
    threads: BTreeMap<ThreadId, Thread>,
}

impl Recent {
    /// The database's time, less the moment that its last reply took.
    pub fn now(&self) -> Option<i64> {
        let (then, received) = self.clock?;
        then.checked_add(received.elapsed().as_micros().try_into().ok()?)
    }

    pub fn set_clock(&mut self, now: i64) {
        self.clock = Some((now, Instant::now()));
    }

    pub fn thread(&self, id: ThreadId) -> Option<&Thread> {
        self.threads.get(&id)
    }

    /// Keeps a row that was read, unless a write has overtaken that read.
    pub fn note_read(&mut self, thread: &Thread) {
        if self.thread(thread.id).is_none_or(|known| known.written < thread.written) {
            self.note_written(thread.clone());
        }
    }

    pub fn note_written(&mut self, thread: Thread) {
        if self.threads.len() >= MOST_THREADS {
            self.threads.clear();
        }
        self.threads.insert(thread.id, thread);
    }
}
