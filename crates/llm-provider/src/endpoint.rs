//! One server of a model, and the limits that every caller shares there.

use std::{num::NonZeroU32, sync::OnceLock, time::Duration};

use parking_lot::Mutex;
use pk_config::{Connection, ModelSettings, Provider};
use reqwest::{Client, Url};
use tokio::{
    sync::{Semaphore, SemaphorePermit},
    time::{Instant, sleep_until},
};

use crate::{ErrorKind, LlmError, transport};

pub(crate) struct Endpoint {
    pub base_url: Url,
    may_use_proxy: bool,
    client: OnceLock<Result<Client, LlmError>>,
    slots: Semaphore,
    /// The least time between two calls.
    interval: Duration,
    next_start: Mutex<Instant>,
}

impl Endpoint {
    pub fn new(base_url: &Url, model: &ModelSettings) -> Self {
        // Ollama queues what it cannot run, and time in its queue would count against our timeout.
        let usual_slots = if model.id.provider == Provider::Ollama { 2 } else { 32 };
        let slots = model.max_concurrent.map_or(usual_slots, NonZeroU32::get) as usize;
        Self {
            base_url: base_url.clone(),
            may_use_proxy: model.connection.is_hosted && !Connection::is_loopback(base_url),
            client: OnceLock::new(),
            slots: Semaphore::new(slots.min(Semaphore::MAX_PERMITS)),
            interval: model
                .requests_per_minute
                .map_or(Duration::ZERO, |rate| Duration::from_secs(60) / rate.get()),
            next_start: Mutex::new(Instant::now()),
        }
    }

    /// The client is built by the first call, so a command that makes none pays nothing.
    pub fn client(&self) -> Result<&Client, LlmError> {
        let client = self.client.get_or_init(|| {
            transport::client(&self.base_url, self.may_use_proxy).map_err(|error| {
                LlmError::new(ErrorKind::BadRequest, transport::root_cause(&error))
            })
        });
        client.as_ref().map_err(Clone::clone)
    }

    /// Lower is better: the soonest ready, then the least busy.
    pub fn rank(&self, now: Instant) -> impl Ord + use<> {
        (now.max(*self.next_start.lock()), std::cmp::Reverse(self.slots.available_permits()))
    }

    /// Waits for a free slot and for the rate limit. Hold the result until the call ends.
    pub async fn admit(&self) -> SemaphorePermit<'_> {
        let slot = self.slots.acquire().await.expect("the semaphore is never closed");
        while let Some(later) = self.try_to_start() {
            sleep_until(later).await;
        }
        slot
    }

    /// Takes the next start if it has come, or else says when it is.
    fn try_to_start(&self) -> Option<Instant> {
        let (mut next_start, now) = (self.next_start.lock(), Instant::now());
        if now < *next_start {
            return Some(*next_start);
        }
        *next_start = now + self.interval;
        None
    }

    /// Keeps every caller away for a while, not only the one that failed.
    pub fn rest(&self, wait: Duration) {
        let mut next_start = self.next_start.lock();
        *next_start = (Instant::now() + wait).max(*next_start);
    }
}
