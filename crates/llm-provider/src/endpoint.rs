//! One server of a model, and the limits that every caller shares there.

use std::{
    collections::BTreeMap,
    num::NonZeroU32,
    sync::{Arc, OnceLock},
    time::Duration,
};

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
    /// A server or a worker has a gateway for each job, and the user's limits hold for them together.
    pub fn shared(base_url: &Url, model: &ModelSettings) -> Arc<Self> {
        static IN_USE: Mutex<BTreeMap<String, Arc<Endpoint>>> = Mutex::new(BTreeMap::new());
        let (mut in_use, now) = (IN_USE.lock(), Instant::now());
        in_use.retain(|_, known| Arc::strong_count(known) > 1 || *known.next_start.lock() > now);
        let new = Self::new(base_url, model);
        let limits = (new.slots.available_permits(), new.interval, new.may_use_proxy);
        in_use.entry(format!("{} {base_url} {limits:?}", model.id)).or_insert(new.into()).clone()
    }

    fn new(base_url: &Url, model: &ModelSettings) -> Self {
        // Ollama queues what it cannot run, and time in its queue would count against our timeout.
        let usual_slots = if model.id.provider == Provider::Ollama { 2 } else { 32 };
        let slots = model.max_concurrent.map_or(usual_slots, NonZeroU32::get) as usize;
        let Connection { is_hosted, key, .. } = &model.connection;
        // A proxy can read all that goes over plain HTTP.
        let shows_key = key.is_some() && base_url.scheme() == "http";
        Self {
            base_url: base_url.clone(),
            may_use_proxy: *is_hosted && !shows_key && !Connection::is_loopback(base_url),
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

#[cfg(test)]
mod tests {
    use pk_config::{Overrides, Role, Settings, Sources};

    use super::*;

    #[tokio::test]
    async fn limits_hold_for_every_gateway() {
        let sources = Sources::default().with_variable("LLM_MODEL", "ollama:shared");
        let settings = Settings::load_from(sources, &Overrides::default()).unwrap();
        let model = settings.model(&settings.models_for(Role::Agent)[0]).unwrap();
        let endpoint = || Endpoint::shared(&model.connection.base_urls[0], &model);

        let first = endpoint();
        let _slot = first.admit().await;
        assert_eq!(endpoint().slots.available_permits(), 1);
    }
}
