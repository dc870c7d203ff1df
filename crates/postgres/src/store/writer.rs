//! The one thread that commits. Whatever has queued up while it waited for the database goes into
//! its next batch, so a thousand threads at once cost few more waits than one.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::anyhow;
use parking_lot::Mutex;
use pk_runtime::Status;
use pk_runtime::store::{Access, Commit, Receipt, StoreError, StoreFuture};
use sqlx::postgres::PgConnectOptions;
use sqlx::{Connection, PgConnection};
use tokio::runtime::Runtime;
use tokio::sync::oneshot;

use super::batch::{Batch, Terms};
use super::connect::{PATIENCE, connect};
use super::failed;
use super::recent::Recent;

const LARGEST_BATCH: usize = 500;
/// After this, the connection is taken to be dead.
const LONGEST_BATCH: Duration = Duration::from_secs(60);

type Verdict = Result<Receipt, StoreError>;

struct Request {
    commit: Commit,
    terms: Terms,
    reply: oneshot::Sender<Verdict>,
}

pub(super) struct Writer {
    queue: Option<Sender<Request>>,
    thread: Option<JoinHandle<()>>,
}

impl Writer {
    /// It has a runtime of its own, so that neither busy nodes nor the program's end hold it up.
    pub fn start(options: PgConnectOptions, recent: Arc<Mutex<Recent>>) -> io::Result<Self> {
        let (queue, requests) = channel();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let line = Line { options, db: None, recent, broken: HashMap::new() };
        let thread = std::thread::Builder::new().name("store-writer".into());
        let thread = thread.spawn(move || line.serve(&runtime, &requests))?;
        Ok(Self { queue: Some(queue), thread: Some(thread) })
    }

    /// Queues a commit now. The future only waits for its receipt.
    pub fn submit(&self, commit: Commit, terms: Terms) -> StoreFuture<'static, Receipt> {
        let (reply, verdict) = oneshot::channel();
        if let Some(queue) = &self.queue {
            let _ = queue.send(Request { commit, terms, reply });
        }
        Box::pin(async {
            verdict.await.unwrap_or_else(|_| Err(failed(anyhow!("its writer has stopped"))))
        })
    }
}

impl Drop for Writer {
    /// Finishes what is queued, such as giving back the lease of a run that was interrupted.
    fn drop(&mut self) {
        drop(self.queue.take());
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}

/// The writer's line to the database.
struct Line {
    options: PgConnectOptions,
    db: Option<PgConnection>,
    recent: Arc<Mutex<Recent>>,
    /// Leases that had a commit fail. Their holders may have queued more already, which would
    /// leave a hole in the log.
    broken: HashMap<i64, StoreError>,
}

impl Line {
    fn serve(mut self, runtime: &Runtime, queue: &Receiver<Request>) {
        while let Ok(first) = queue.recv() {
            let requests = [first].into_iter().chain(queue.try_iter()).take(LARGEST_BATCH);
            let requests: Vec<_> = requests.collect();
            let written = runtime.block_on(async {
                let written = tokio::time::timeout(LONGEST_BATCH, self.write(&requests)).await;
                written.map_err(io::Error::from)?
            });
            let verdicts = written.unwrap_or_else(|error| self.give_up(&requests, failed(error)));
            for (Request { commit, reply, .. }, verdict) in requests.into_iter().zip(verdicts) {
                // This is the last that a holder sends after a failure.
                if commit.leave.is_some_and(|leave| leave.status == Status::Interrupted) {
                    lease_of(&commit).and_then(|lease| self.broken.remove(&lease));
                }
                // The caller need not be listening.
                let _ = reply.send(verdict);
            }
        }
        if let Some(db) = self.db {
            let _ = runtime.block_on(db.close());
        }
    }

    async fn write(&mut self, requests: &[Request]) -> sqlx::Result<Vec<Verdict>> {
        let commits: Vec<_> = requests.iter().map(|request| &request.commit).collect();
        let guess = Batch::guess(&self.recent.lock(), &commits);
        let mut guess = guess.and_then(|batch| Some((self.db.take()?, batch)));
        let mut in_doubt = None;
        // Beyond a wrong guess and an outage, each turn means that another process has got further.
        loop {
            let (mut db, mut batch) = match guess.take() {
                Some(guess) => guess,
                None => self.read_patiently(&commits).await?,
            };
            let versions = batch.versions();
            // A write that an outage cut off may be stored, unless its threads are just as they were.
            if let Some((_, outage)) = in_doubt.take_if(|(before, _)| *before != versions) {
                return Err(outage);
            }
            let verdicts: Vec<_> = requests.iter().map(|r| self.judge(&mut batch, r)).collect();
            if batch.is_guess && !commits.iter().zip(&verdicts).all(|(c, v)| is_granted(c, v)) {
                self.db = Some(db);
                continue;
            }
            match batch.write(&mut db, &self.recent).await {
                Ok(is_written) => {
                    self.db = Some(db);
                    if is_written {
                        return Ok(verdicts);
                    }
                }
                Err(error) if is_outage(&error) && in_doubt.is_none() => {
                    in_doubt = Some((versions, error));
                }
                Err(error) => return Err(error),
            }
        }
    }

    fn judge(&self, batch: &mut Batch, Request { commit, terms, .. }: &Request) -> Verdict {
        match lease_of(commit).and_then(|lease| self.broken.get(&lease)) {
            Some(failure) => Err(failure.clone()),
            None => batch.admit(commit, *terms),
        }
    }

    /// Waits out a restart of the database.
    async fn read_patiently(&mut self, commits: &[&Commit]) -> sqlx::Result<(PgConnection, Batch)> {
        let began = Instant::now();
        loop {
            match self.read(commits).await {
                Err(error) if is_outage(&error) && began.elapsed() < PATIENCE => {
                    tokio::time::sleep(Duration::from_millis(100)).await;
                }
                read => return read,
            }
        }
    }

    async fn read(&mut self, commits: &[&Commit]) -> sqlx::Result<(PgConnection, Batch)> {
        let mut db = match self.db.take() {
            Some(db) => db,
            None => {
                let mut db = connect(&self.options).await?;
                // Planning its statements anew would take longer than running them.
                sqlx::query("SET plan_cache_mode = force_generic_plan").execute(&mut db).await?;
                db
            }
        };
        let batch = Batch::read(&mut db, commits).await?;
        Ok((db, batch))
    }

    fn give_up(&mut self, requests: &[Request], failure: StoreError) -> Vec<Verdict> {
        let leases = requests.iter().filter_map(|request| lease_of(&request.commit));
        self.broken.extend(leases.map(|lease| (lease, failure.clone())));
        vec![Err(failure); requests.len()]
    }
}

/// Whether a commit got all that it asked for.
fn is_granted(commit: &Commit, verdict: &Verdict) -> bool {
    let is_claim = matches!(commit.access, Access::Claim(_));
    verdict.as_ref().is_ok_and(|receipt| receipt.holds || !is_claim)
}

fn lease_of(commit: &Commit) -> Option<i64> {
    match commit.access {
        Access::Create(lease) | Access::Hold(lease) => Some(lease.0),
        Access::Claim(_) | Access::Cancel => None,
    }
}

/// The connection broke, or the server is stopping, starting or out of connections.
fn is_outage(error: &sqlx::Error) -> bool {
    let code = error.as_database_error().and_then(|error| error.code()).unwrap_or_default();
    matches!(error, sqlx::Error::Io(_)) || code.starts_with("57P") || code == "53300"
}
