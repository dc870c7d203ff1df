//! A process that advances whichever threads are due.
//!
//! graphile_worker hands out the jobs. A job is only a hint, and the thread's lease decides who
//! may write, so a job that comes twice or late can at worst give a failed thread one more try.

mod job;
mod probes;

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use anyhow::{Result, ensure};
use futures::FutureExt;
use graphile_worker::{LocalQueueConfig, ShutdownSignal, WorkerOptions};
use pk_runtime::log::Log;
use pk_runtime::{Store, Workflow};
use sqlx::PgPool;
use sqlx::postgres::PgPoolOptions;
use tokio::net::TcpListener;

use self::job::{Advance, Crew};
use crate::PostgresStore;
use crate::store::JOBS_SCHEMA;

/// Frees the threads whose holders have gone silent, be they workers, servers or commands.
const RECOVER_THREADS: &str = "
    WITH lapsed AS (
        UPDATE pk_agent.threads
        SET status = 'interrupted', lease = NULL, written = pk_agent.now()
        WHERE id = ANY(ARRAY(
            SELECT id FROM pk_agent.threads
            WHERE status = 'running' AND lease_until <= pk_agent.now() AND workflow = ANY($1)
            FOR UPDATE SKIP LOCKED))
        RETURNING id)
    SELECT pk_agent.enqueue(array_agg(id)) FROM lapsed HAVING count(*) > 0";

/// Builds a workflow. Each job gets a new one, so that each can have a budget of its own.
pub type Factory = Arc<dyn Fn() -> Result<Arc<dyn Workflow>> + Send + Sync>;

/// Advances the queued and abandoned threads of some workflows.
pub struct Worker {
    /// Where the threads are.
    pub store: PostgresStore,
    /// The workflows that this machine can run, built on that store. It takes no others' jobs.
    pub workflows: Vec<Factory>,
    /// How many threads it advances at once.
    pub concurrency: usize,
    /// How often a thread is resumed without getting further, before it is parked as failed.
    pub retries: usize,
    /// Which errors of a node park its thread at once, as [`Fatal`](pk_runtime::Fatal) ones do.
    pub is_final: fn(&anyhow::Error) -> bool,
    /// Called when a thread is cancelled while it runs here, to end what it has started on this
    /// machine.
    pub on_cancel: fn(&Log) -> Result<()>,
    /// How long its threads may go on once it is told to stop. Then they pass to other workers.
    pub drain_time: Duration,
    /// Where to serve `/healthz`, `/readyz` and `/metrics`.
    pub probes: Option<TcpListener>,
}

impl Worker {
    /// Works until `stop` completes and its threads have drained. It outlasts the database's absence.
    pub async fn run(mut self, stop: impl Future<Output = ()> + Send + 'static) -> Result<()> {
        ensure!(self.concurrency > 0, "a worker must advance at least one thread at once");
        ensure!(!self.workflows.is_empty(), "this worker has no workflow to run");
        ensure!(!self.store.leaves_work_to_workers(), "a worker cannot leave its work to others");
        let crew = Arc::new(Crew::new(&self)?);
        tracing::info!(workflows = crew.names().join(" "), "taking jobs");
        self.store.has_worker.store(true, Ordering::Relaxed);
        let stop = stop.boxed().shared();
        let probes = probes::serve(self.probes.take(), crew.clone(), stop.clone());
        let ended = tokio::select! {
            () = self.take_jobs(&crew, &stop) => Ok(()),
            () = self.recover_threads(&crew) => Ok(()),
            served = probes => served,
        };
        crew.hand_back_threads().await;
        Ok(ended?)
    }

    async fn take_jobs(&self, crew: &Arc<Crew>, stop: &ShutdownSignal) {
        let options = (*self.store.pool.connect_options()).clone();
        let pool = PgPoolOptions::new().max_connections(4).connect_lazy_with(options);
        while stop.clone().now_or_never().is_none() {
            // graphile_worker gives up when it loses the database. The threads under way go on.
            if let Err(error) = self.run_queue(&pool, crew, stop).await {
                tracing::warn!(%error, "the queue is out of reach, and will be tried again");
                tokio::time::sleep(Duration::from_secs(1)).await;
            }
        }
    }

    async fn run_queue(
        &self,
        pool: &PgPool,
        crew: &Arc<Crew>,
        stop: &ShutdownSignal,
    ) -> Result<()> {
        let lease_time = self.store.lease_time();
        // A few jobs are fetched ahead, and given back if every slot stays busy.
        let ahead = LocalQueueConfig::default()
            .with_size(self.concurrency.div_ceil(4))
            .with_ttl(Duration::from_secs(1));
        let queue = WorkerOptions::default()
            .pg_pool(pool.clone())
            .schema(JOBS_SCHEMA)
            .define_job::<Advance>()
            .add_extension(crew.clone())
            .job_flag_allowlist(crew.names())
            .concurrency(self.concurrency)
            .local_queue(ahead)
            .heartbeat_interval(lease_time / 3)
            .sweep_interval(lease_time)
            .sweep_threshold(lease_time * 2)
            .recovery_delay(Duration::ZERO)
            .listen_os_shutdown_signals(false)
            .shutdown_signal(stop.clone())
            .shutdown_grace_period(self.drain_time)
            .shutdown_interrupted_job_retry_delay(Duration::ZERO);
        Ok(queue.init().await?.run().await?)
    }

    async fn recover_threads(&self, crew: &Crew) {
        loop {
            let recover = sqlx::query(RECOVER_THREADS).bind(crew.names());
            if let Err(error) = recover.execute(&self.store.pool).await {
                tracing::warn!(%error, "cannot look for abandoned threads");
            }
            tokio::time::sleep(self.store.lease_time() / 3).await;
        }
    }
}
