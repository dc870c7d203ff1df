//! Four worker processes are killed, frozen past their leases and thawed, and Postgres crashes,
//! while threads start and are answered. Each worker is this test program, running [`child`].

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use futures::{FutureExt, StreamExt, stream};
use pk_postgres::{PostgresStore, Worker};
use pk_runtime::log::{Event, Log};
use pk_runtime::prelude::*;
use pk_runtime::store::{AskFilter, AskInfo, StoreError, ThreadFilter};
use pk_runtime::{AskId, Digest, EffectDecision, EffectQuestion, Error};
use tokio::task::spawn_blocking;
use tokio::time::sleep;

use crate::database::{Database, SERVER, variable};
use crate::dosing::{Order, acts, dosing, order, queueing, reviewer, worker};

const WORKERS: usize = 4;
const LEASE_TIME: Duration = Duration::from_secs(1);
const AT_ONCE: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fault {
    Kill,
    Freeze,
    Crash,
}

/// Not a test, but what the workers run, until their input is closed.
#[tokio::test(flavor = "multi_thread")]
#[ignore = "the entry point of the child processes"]
async fn child() -> Result<()> {
    let (Ok(url), Ok(world)) = (std::env::var("CHILD_URL"), std::env::var("CHILD_WORLD")) else {
        return Ok(());
    };
    let store = PostgresStore::open(&url).await?.with_lease_time(LEASE_TIME);
    let worker = worker(&store, dosing(world.as_ref(), store.clone().shared())?);
    let closed = spawn_blocking(|| std::io::read_to_string(std::io::stdin()));
    println!("\nready");
    // One thread may be unlucky several times in a row.
    Worker { retries: 20, ..worker }.run(closed.map(drop)).await
}

struct Process(Child);

impl Process {
    fn spawn(database: &Database, world: &Path) -> Result<Self> {
        let mut child = Command::new(std::env::current_exe()?)
            .args(["--exact", "faults::child", "--ignored", "--nocapture"])
            .env("CHILD_URL", &database.url)
            .env("CHILD_WORLD", world)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .map(Self)?;
        let output = std::io::BufReader::new(child.0.stdout.as_mut().context("no output")?);
        let mut lines = std::io::BufRead::lines(output).map_while(Result::ok);
        assert!(lines.any(|line| line == "ready"), "the worker did not start");
        Ok(child)
    }

    fn signal(&self, name: &str) -> Result<()> {
        let kill = format!("kill -{name} {}", self.0.id());
        assert!(Command::new("sh").args(["-c", &kill]).status()?.success());
        Ok(())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// Starts a thread as a careful client would: again after an error, under the same key.
async fn start(desk: &Graph<Order>, dose: u32) {
    let once = || desk.invoke(order(dose)).once(dose.to_string(), Digest::of(""));
    while !matches!(once().await, Ok(_) | Err(Error::Store(StoreError::KeyTaken(_)))) {
        sleep(Duration::from_millis(100)).await;
    }
}

/// Approves a dose, or looks at the world to settle an effect in doubt.
async fn answer(desk: &Graph<Order>, world: &Path, ask: AskInfo) -> Result<AskId> {
    let run = if ask.kind == EffectQuestion::KIND {
        let asked = desk.load(ask.thread).await?.questions.pop().context("answered already")?;
        let has_happened = acts(world).contains(&asked.shown.decode::<EffectQuestion>()?.key);
        let done = EffectDecision::Done { result: ().into() };
        desk.answer(ask.id, if has_happened { done } else { EffectDecision::Run }, reviewer())
    } else {
        desk.answer(ask.id, true, reviewer())
    };
    Ok(run.await.map(|_| ask.id)?)
}

/// Answers until all threads are done, and gives the answers that were acknowledged.
async fn review(desk: &Graph<Order>, world: &Path, threads: u32) -> BTreeSet<AskId> {
    let mut acknowledged = BTreeSet::new();
    loop {
        let inbox = AskFilter { open: true, limit: Some(200), ..AskFilter::default() };
        let inbox = desk.store().asks(inbox).await.unwrap_or_default();
        if inbox.is_empty() {
            let done = ThreadFilter { status: Some(Status::Done), ..ThreadFilter::default() };
            if acts(world).len() >= threads as usize
                && desk.store().threads(done).await.is_ok_and(|done| done.len() == threads as usize)
            {
                return acknowledged;
            }
            sleep(Duration::from_millis(50)).await;
        }
        let answers = stream::iter(inbox).map(|ask| answer(desk, world, ask));
        let answers: Vec<_> = answers.buffer_unordered(AT_ONCE).collect().await;
        acknowledged.extend(answers.into_iter().flatten());
    }
}

/// Starts the threads in waves, with a fault in each. Gives the workers, and the faults' counts.
async fn run_waves(
    desk: &Graph<Order>,
    database: &Database,
    world: &Path,
    threads: u32,
) -> Result<(Vec<Process>, BTreeMap<Fault, usize>)> {
    use Fault::{Crash, Freeze, Kill};
    let workers = (0..WORKERS).map(|_| Process::spawn(database, world));
    let (mut workers, mut struck) = (workers.collect::<Result<Vec<_>>>()?, BTreeMap::new());
    let (doses, mut random) = (Vec::from_iter(0..threads), fastrand::Rng::with_seed(8));
    let faults = [Kill, Freeze, Kill, Crash, Freeze, Kill].into_iter().cycle();
    for (wave, fault) in doses.chunks((doses.len() / 12).clamp(1, 125)).zip(faults) {
        let victim = random.usize(..WORKERS);
        let acted = acts(world).len() + random.usize(..wave.len().div_ceil(2));
        let starts = stream::iter(wave).for_each_concurrent(AT_ONCE, |dose| start(desk, *dose));
        let strike = async {
            while acts(world).len() <= acted {
                sleep(Duration::from_millis(5)).await;
            }
            match fault {
                Kill => {
                    workers[victim].signal("KILL")?;
                    workers[victim] = Process::spawn(database, world)?;
                }
                Freeze => {
                    workers[victim].signal("STOP")?;
                    sleep(LEASE_TIME * 2).await;
                    workers[victim].signal("CONT")?;
                }
                Crash => {
                    let mut crash = Command::new(variable("CRASH")?);
                    assert!(spawn_blocking(move || crash.status()).await??.success());
                }
            }
            anyhow::Ok(())
        };
        tokio::join!(starts, strike).1?;
        *struck.entry(fault).or_default() += 1;
    }
    Ok((workers, struck))
}

/// `THREADS` sets the number of threads, for a longer run.
#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres; run by make test-real"]
async fn real_postgres_faults_lose_no_answer_and_repeat_no_effect_silently() -> Result<()> {
    let threads = std::env::var("THREADS").map_or(Ok(600), |threads| threads.parse())?;
    let _alone = SERVER.write().await;
    let (database, world) = (Database::create_unguarded()?, tempfile::NamedTempFile::new()?);
    let store = database.open().await?.with_lease_time(LEASE_TIME);
    let (desk, began) = (dosing(world.path(), queueing(&store))?, Instant::now());

    let waves = run_waves(&desk, &database, world.path(), threads);
    let run = async { tokio::try_join!(waves, review(&desk, world.path(), threads).map(Ok)) };
    let limit = Duration::from_secs(180 + u64::from(threads) / 10);
    let statuses = || database.sql("SELECT status, count(*) FROM pk_agent.threads GROUP BY 1");
    let ran = tokio::time::timeout(limit, run).await.with_context(|| format!("{:?}", statuses()));
    let ((mut workers, struck), mut acknowledged) = ran??;
    for worker in &mut workers {
        drop(worker.0.stdin.take());
        assert!(worker.0.wait()?.success(), "a worker did not outlast the faults");
    }

    let mut times_acted = BTreeMap::<_, usize>::new();
    acts(world.path()).into_iter().for_each(|key| *times_acted.entry(key).or_default() += 1);
    let (answers, mut doses) = (acknowledged.len(), Vec::new());
    let (mut takeovers, mut doubts, mut repeats) = (0, 0, 0);
    for thread in desk.store().threads(ThreadFilter::default()).await? {
        let log = Log::load(&store, thread.id).await?;
        let Outcome { status, state, .. } = desk.outcome_of(&log)?;
        assert_eq!((status, state.given), (Status::Done, Some(state.dose)));
        doses.push(state.dose);

        let (mut times, mut ordered_again) = (0, 0);
        for record in log.records() {
            match &record.event {
                Event::Answered(answered) => {
                    acknowledged.remove(&answered.ask);
                    let is_again = matches!(answered.answer.decode(), Ok(EffectDecision::Run));
                    ordered_again += usize::from(is_again);
                }
                Event::EffectIntended { key, .. } => times += times_acted.remove(key).unwrap_or(0),
                Event::Asked(asked) if asked.kind == EffectQuestion::KIND => doubts += 1,
                Event::Resumed { .. } => takeovers += 1,
                _ => {}
            }
        }
        assert!((1..=1 + ordered_again).contains(&times), "{} acted {times} times", thread.id);
        repeats += times - 1;
    }
    doses.sort_unstable();
    assert!(doses.into_iter().eq(0..threads), "a thread was lost, or started twice");
    assert!(acknowledged.is_empty(), "an acknowledged answer was lost");
    assert!(times_acted.is_empty(), "an act has no recorded intent");
    assert!(doubts > 0, "no fault struck inside an effect, so nothing was shown");
    println!(
        "{threads} threads in {:.0?}, under {struck:?}: {answers} answers, {takeovers} takeovers, \
         {doubts} effects in doubt, {repeats} repeated on a person's word",
        began.elapsed()
    );
    Ok(())
}
