//! Workers in this process.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};
use std::time::Duration;

use futures::FutureExt;
use pk_postgres::{PostgresStore, Worker};
use pk_runtime::log::{Event, Log};
use pk_runtime::prelude::*;
use pk_runtime::store::{Access, Commit, Lease};
use pk_runtime::{Fatal, Store, ThreadId};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::oneshot;
use tokio::task::JoinHandle;

use crate::database::{Database, until};
use crate::dosing::{Order, dosing, one_node, order, queueing, reviewer, worker};

struct Running {
    stop: oneshot::Sender<()>,
    task: JoinHandle<Result<()>>,
}

impl Running {
    fn start(worker: Worker) -> Self {
        let (stop, stopped) = oneshot::channel();
        Self { stop, task: tokio::spawn(worker.run(stopped.map(drop))) }
    }

    async fn drain(self) -> Result<()> {
        drop(self.stop);
        self.task.await?
    }
}

async fn reaches(store: &PostgresStore, thread: ThreadId, status: Status) -> Result<()> {
    let is_there = async || Ok(Log::load(store, thread).await?.status() == status);
    until(&format!("the thread is {status}"), is_there).await
}

async fn no_job_is_left(database: &Database) -> Result<()> {
    let jobs = || database.sql("SELECT count(*) FROM pk_agent_jobs.jobs");
    until("no job is left", async || Ok(jobs()? == "0")).await
}

/// Takes as many milliseconds as the dose.
fn slow(name: &'static str, store: SharedStore) -> Result<Graph<Order>> {
    one_node(name, (), store, |_, order| async move {
        tokio::time::sleep(Duration::from_millis(order.dose.into())).await;
        Ok(Order::update())
    })
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres; run by make test-real"]
async fn real_postgres_workers_take_only_their_workflows_and_a_waiting_thread_has_no_job()
-> Result<()> {
    let (database, world) = (Database::create().await?, tempfile::NamedTempFile::new()?);
    let store = database.open().await?;
    let desk = dosing(world.path(), queueing(&store))?;
    let fit = slow("fit", queueing(&store))?.invoke(order(0)).await?;
    let thread = desk.invoke(order(5)).await?.thread;

    let plain = Running::start(worker(&store, dosing(world.path(), store.clone().shared())?));
    reaches(&store, thread, Status::Waiting).await?;
    assert_eq!(Log::load(&store, fit.thread).await?.status(), Status::Queued);
    let with_engine = Running::start(worker(&store, slow("fit", store.clone().shared())?));
    reaches(&store, fit.thread, Status::Done).await?;
    no_job_is_left(&database).await?;

    desk.answer(desk.load(thread).await?.questions[0].id, true, reviewer()).await?;
    reaches(&store, thread, Status::Done).await?;
    assert_eq!(desk.load(thread).await?.state.given, Some(5));
    plain.drain().await.and(with_engine.drain().await)
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres; run by make test-real"]
async fn real_postgres_a_draining_worker_finishes_short_threads_and_hands_back_long_ones()
-> Result<()> {
    let database = Database::create().await?;
    let store = database.open().await?;
    let desk = slow("slow", queueing(&store))?;
    let long = desk.invoke(order(u32::MAX)).await?.thread;
    let short = desk.invoke(order(1500)).await?.thread;
    let worker = worker(&store, slow("slow", store.clone().shared())?);
    let running = Running::start(Worker { drain_time: Duration::from_secs(4), ..worker });
    reaches(&store, long, Status::Running).await?;
    reaches(&store, short, Status::Running).await?;

    running.drain().await?;
    assert_eq!(desk.load(short).await?.status, Status::Done);
    let row = format!("SELECT status FROM pk_agent.threads WHERE id = '{long}'");
    until("its lease is given back", async || Ok(database.sql(&row)? == "interrupted")).await?;
    assert_ne!(database.sql("SELECT count(*) FROM pk_agent_jobs.jobs")?, "0");
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres; run by make test-real"]
async fn real_postgres_a_thread_that_keeps_failing_is_parked_and_counted() -> Result<()> {
    let database = Database::create().await?;
    let (store, tries) = (database.open().await?, Arc::new(AtomicUsize::new(0)));
    let failing = |store| {
        one_node("failing", tries.clone(), store, |ctx, _| async move {
            ctx.deps().fetch_add(1, Ordering::SeqCst);
            bail!("Drugamab has no table")
        })
    };
    let thread = failing(queueing(&store))?.invoke(order(1)).await?.thread;
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let address = listener.local_addr()?;
    let worker = worker(&store, failing(store.clone().shared())?);
    let running = Running::start(Worker { probes: Some(listener), ..worker });
    no_job_is_left(&database).await?;

    let log = Log::load(&store, thread).await?;
    assert_eq!((log.status(), log.failure()), (Status::Failed, Some("Drugamab has no table")));
    assert_eq!(tries.load(Ordering::SeqCst), 2);
    for (path, expected) in [
        ("healthz", "200 OK"),
        ("readyz", "200 OK"),
        ("metrics", "pk_agent_job_seconds_count{ending=\"parked\"} 1\n"),
        ("metrics", "pk_agent_unsettled_threads{status=\"failed\"} 1\n"),
    ] {
        let (mut socket, mut reply) = (TcpStream::connect(address).await?, String::new());
        socket.write_all(format!("GET /{path} HTTP/1.0\r\n\r\n").as_bytes()).await?;
        socket.read_to_string(&mut reply).await?;
        assert!(reply.contains(expected) && !reply.contains("Drugamab"), "{reply}");
    }
    running.drain().await
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres; run by make test-real"]
async fn real_postgres_an_abandoned_thread_is_taken_over_unless_it_keeps_killing_workers()
-> Result<()> {
    let database = Database::create().await?;
    let store = database.open().await?;
    let mut threads = Vec::new();
    for last_holder in ["a server", "pk-agent worker"] {
        let thread = slow("slow", queueing(&store))?.invoke(order(0)).await?.thread;
        let events = vec![Event::Resumed { by: Some(Actor::unverified(last_holder)) }];
        let dying = store.clone().with_lease_time(Duration::from_millis(500));
        dying
            .commit(Commit { thread, access: Access::Claim(Lease::fresh()), events, leave: None })
            .await?;
        threads.push(thread);
    }
    // A thread that a command runs for itself has no job.
    database.sql("SELECT pk_agent_jobs.complete_jobs(array_agg(id)) FROM pk_agent_jobs.jobs")?;

    let running = Running::start(worker(&store, slow("slow", store.clone().shared())?));
    reaches(&store, threads[0], Status::Done).await?;
    reaches(&store, threads[1], Status::Failed).await?;
    assert!(
        Log::load(&store, threads[1])
            .await?
            .failure()
            .is_some_and(|why| why.contains("worker stopped"))
    );
    running.drain().await
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres; run by make test-real"]
async fn real_postgres_gives_no_job_to_a_thread_whose_owner_stopped_it() -> Result<()> {
    let database = Database::create().await?;
    let store = database.open().await?;
    let mut run = slow("slow", store.clone().shared())?.invoke(order(u32::MAX)).stream();
    let Some(RunEvent::Opened { thread }) = run.next().await else { bail!("it did not start") };
    drop(run);
    reaches(&store, thread, Status::Interrupted).await?;
    assert_eq!(database.sql("SELECT count(*) FROM pk_agent_jobs.jobs")?, "0");
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres; run by make test-real"]
async fn real_postgres_each_job_has_its_own_budget_and_a_final_error_is_not_retried() -> Result<()>
{
    /// Spends as much as its dose, from a budget of 10.
    fn spending(store: SharedStore) -> Result<Graph<Order>> {
        one_node("spending", AtomicU32::new(0), store, |ctx, order| async move {
            anyhow::ensure!(order.dose > 0, Fatal("no dose".into()));
            let spent = ctx.deps().fetch_add(order.dose, Ordering::SeqCst) + order.dose;
            anyhow::ensure!(spent <= 10, "over budget");
            Ok(Order::update())
        })
    }
    let database = Database::create().await?;
    let store = database.open().await?;
    let (desk, shared, mut threads) =
        (spending(queueing(&store))?, store.clone().shared(), Vec::new());
    for (dose, status) in
        [(8, Status::Done), (8, Status::Done), (11, Status::Failed), (0, Status::Failed)]
    {
        threads.push((desk.invoke(order(dose)).await?.thread, status));
    }
    let running = Running::start(Worker {
        workflows: vec![Arc::new(move || Ok(Arc::new(spending(shared.clone())?)))],
        is_final: |error| error.to_string() == "over budget",
        ..worker(&store, desk)
    });
    no_job_is_left(&database).await?;

    for (thread, status) in threads {
        let log = Log::load(&store, thread).await?;
        let is_retried = log.records().iter().any(|r| matches!(r.event, Event::Resumed { .. }));
        assert_eq!((log.status(), is_retried), (status, false));
    }
    running.drain().await
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres; run by make test-real"]
async fn real_postgres_a_worker_ends_what_a_thread_started_when_it_is_cancelled_elsewhere()
-> Result<()> {
    static STOPPED: OnceLock<ThreadId> = OnceLock::new();
    let database = Database::create().await?;
    let store = database.open().await?.with_lease_time(Duration::from_secs(5));
    let thread = slow("slow", queueing(&store))?.invoke(order(u32::MAX)).await?.thread;
    let running = Running::start(Worker {
        on_cancel: |log| STOPPED.set(log.thread()).ok().context("called twice"),
        ..worker(&store, slow("slow", store.clone().shared())?)
    });
    reaches(&store, thread, Status::Running).await?;
    pk_runtime::cancel(&database.open().await?, thread, reviewer()).await?;
    until("it is stopped", async || Ok(STOPPED.get() == Some(&thread))).await?;
    running.drain().await
}
