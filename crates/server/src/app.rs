//! What every request can reach.

use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use pk_runtime::log::{Asked, Event, Log};
use pk_runtime::store::find_ask;
use pk_runtime::{AskId, Digest, Error, SharedStore, StoredFile, ThreadId, Workflow};
use tokio::sync::Semaphore;

use crate::Offer;
use crate::api::health::Counts;
use crate::api::uploads::Uploads;
use crate::follow::Followers;
use crate::guard::Site;
use crate::problem::{Problem, Result};

pub(crate) type Shared = State<Arc<App>>;

pub(crate) struct App {
    pub store: SharedStore,
    pub offers: Vec<Offer>,
    pub site: Site,
    pub followers: Followers,
    pub counts: Counts,
    pub uploads: Uploads,
    /// Parsing or drawing a paper keeps a core busy, so only that many are done at once.
    heavy_work: Arc<Semaphore>,
}

impl App {
    pub fn new(store: SharedStore, offers: Vec<Offer>, site: Site, uploads: Uploads) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Self {
            store,
            offers,
            site,
            followers: Followers::default(),
            counts: Counts::default(),
            uploads,
            heavy_work: Arc::new(Semaphore::new(cores)),
        }
    }

    pub fn offer(&self, name: &str) -> Option<&Offer> {
        self.offers.iter().find(|offer| offer.name == name)
    }

    /// A desk for one workflow lists only its threads, since programs may share a store.
    pub fn listed_workflow(&self) -> Option<String> {
        if let [only] = &self.offers[..] { Some(only.name.clone()) } else { None }
    }

    pub fn offer_of(&self, log: &Log) -> Result<&Offer> {
        let (thread, name) = (log.thread(), &log.started().workflow);
        self.offer(name).ok_or_else(|| {
            let why =
                format!("thread {thread} belongs to `{name}`: use the program that started it");
            Problem(StatusCode::CONFLICT, why)
        })
    }

    pub fn workflow_of(&self, log: &Log) -> Result<Arc<dyn Workflow>> {
        Ok(self.offer_of(log)?.for_reading()?)
    }

    pub async fn log(&self, thread: ThreadId) -> Result<Log> {
        Ok(Log::load(&*self.store, thread).await?)
    }

    pub async fn file(&self, name: &str, sha256: Digest) -> Result<Arc<[u8]>> {
        StoredFile::new(name, sha256).read(&*self.store).await.map_err(Problem::missing)
    }

    /// A question, open or not, with its thread.
    pub async fn question(&self, ask: AskId) -> Result<(Log, Asked)> {
        let log = self.log(find_ask(&*self.store, &ask.to_string()).await?.thread).await?;
        let asked = log.records().iter().find_map(|record| match &record.event {
            Event::Asked(asked) if asked.id == ask => Some((**asked).clone()),
            _ => None,
        });
        Ok((log, asked.ok_or_else(|| Error::UnknownQuestion(ask.to_string()))?))
    }

    /// Does `work` off the threads that answer requests.
    pub async fn work<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> anyhow::Result<T> {
        // The turn goes with the work, which a client that hangs up cannot stop.
        let turn = self.heavy_work.clone().acquire_owned().await?;
        Ok(tokio::task::spawn_blocking(move || {
            let _turn = turn;
            work()
        })
        .await?)
    }
}
