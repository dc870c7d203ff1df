//! The hash chain that makes an edited, removed or reordered event show.

use super::Event;
use crate::store::StoredLog;
use crate::{Digest, ThreadId};

/// An event as a durable store keeps it.
#[derive(Clone, Debug)]
pub struct Sealed {
    /// When it was stored, in microseconds since 1970.
    pub at: i64,
    /// The event, as JSON.
    pub body: String,
    /// SHA-256 of the digest before it, `at` as 8 big-endian bytes, and `body`.
    pub digest: Digest,
}

impl Sealed {
    /// What a thread's first event is chained to. It ties the log to its id.
    pub fn seed(thread: ThreadId) -> Digest {
        Digest::of(thread.to_string())
    }

    /// Chains an event to the one before it.
    pub fn new(previous: Digest, at: i64, event: &Event) -> Self {
        let body = serde_json::to_string(event).expect("events hold only text and encoded values");
        Self { at, digest: link(previous, at, &body), body }
    }
}

/// Checks every link, and that the chain ends where the thread's row says.
pub(super) fn check(StoredLog { info, digest, events }: &StoredLog) -> Result<(), String> {
    let mut previous = Sealed::seed(info.id);
    for (number, sealed) in (1..).zip(events) {
        if sealed.digest != link(previous, sealed.at, &sealed.body) {
            return Err(format!("event {number} does not follow from those before it"));
        }
        previous = sealed.digest;
    }
    if events.len() as u64 != info.events || previous != *digest {
        return Err(format!(
            "its {} events do not end as the {} written did",
            events.len(),
            info.events
        ));
    }
    Ok(())
}

fn link(previous: Digest, at: i64, body: &str) -> Digest {
    Digest::of_parts(&[&previous.0, &at.to_be_bytes(), body.as_bytes()])
}
