//! Races and kills between real processes. Each child is this test program, running [`child`].
//!
//! The "outside world" is a text file, to which every act adds a line.

use std::collections::BTreeMap;
use std::fs::{self, OpenOptions};
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use pk_runtime::log::{Event, Log};
use pk_runtime::prelude::*;
use pk_runtime::store::ThreadFilter;
use pk_runtime::{EffectDecision, EffectKey, EffectQuestion, Error, ThreadId};
use pk_store::SqliteStore;

const ROUNDS: usize = 2;
/// How each of a round's three effects deals with doubt.
const EFFECTS: [&str; 3] = ["asks", "reconciles", "idempotent"];

#[derive(State, Clone, Debug, Default)]
struct Course {
    #[state(append)]
    doses: Vec<usize>,
}

#[derive(Route)]
enum Next {
    Again,
    Stop,
}

struct World(PathBuf);

impl World {
    async fn act(&self, name: &str, key: EffectKey) -> Result<()> {
        let mut file = OpenOptions::new().create(true).append(true).open(self.0.join("world"))?;
        file.write_all(format!("{name} {key}\n").as_bytes())?;
        // The reply takes a moment, as a real one would.
        std::thread::sleep(Duration::from_micros(500));
        Ok(())
    }

    fn acts(&self) -> Vec<String> {
        fs::read_to_string(self.0.join("world"))
            .unwrap_or_default()
            .lines()
            .map(String::from)
            .collect()
    }

    fn has_seen(&self, key: &str) -> bool {
        self.acts().iter().any(|act| act.ends_with(key))
    }
}

async fn give_dose(ctx: Ctx<World>, course: Arc<Course>) -> Result<(CourseUpdate, Next)> {
    let (world, round) = (ctx.deps(), course.doses.len() + 1);
    let dose = ctx.step("plan", || async { Ok(10 * round) }).await?;
    ctx.ask("approve", &Confirm::new(format!("Give {dose} mg?"))).await?;

    let effect = |name: &'static str| ctx.effect(name, &dose, move |key| world.act(name, key));
    let look = |key: EffectKey| async move { Ok(world.has_seen(key.as_str()).then_some(())) };
    effect("asks").await?;
    effect("reconciles").reconcile(look).await?;
    effect("idempotent").idempotent().await?;
    Ok((Course::update().doses([dose]), if round < ROUNDS { Next::Again } else { Next::Stop }))
}

fn graph(folder: &Path, lease_time: Duration) -> Result<Graph<Course>> {
    let mut g = Graph::builder("course", World(folder.to_owned()));
    let dose = g.node("dose", give_dose);
    g.edge(START, dose);
    g.route(dose, |next| if matches!(next, Next::Again) { dose.to() } else { END });
    Ok(g.build(SqliteStore::open(folder.join("threads.db"))?.with_lease_time(lease_time).shared())?)
}

/// Runs the newest thread to its end, answering as a careful person would.
async fn finish(graph: &Graph<Course>, world: &World) -> Result<()> {
    let newest = ThreadFilter { limit: Some(1), ..ThreadFilter::default() };
    let Some(thread) = graph.store().threads(newest).await?.pop() else { return Ok(()) };
    let mut outcome = loop {
        match graph.resume(thread.id).await {
            Err(Error::Busy(_)) => std::thread::sleep(Duration::from_millis(1)),
            outcome => break outcome?,
        }
    };
    while let Some(asked) = outcome.questions.pop() {
        let person = Actor::unverified("reviewer");
        let run = match asked.shown.decode::<EffectQuestion>() {
            Ok(doubt) if world.has_seen(&doubt.key) => {
                graph.answer(asked.id, EffectDecision::Done { result: ().into() }, person)
            }
            Ok(_) => graph.answer(asked.id, EffectDecision::Run, person),
            Err(_) => graph.answer(asked.id, true, person),
        };
        // The first event of the stream is the earliest sign that the answer was accepted.
        let mut stream = run.stream();
        if stream.next().await.is_some() {
            println!("acknowledged {}", asked.id);
        }
        outcome = stream.outcome().await?;
    }
    Ok(())
}

/// Not a test, but what the tests' child processes run. It does nothing unless they ask for it.
#[tokio::test]
#[ignore = "the entry point of the child processes"]
async fn child() -> Result<()> {
    let (Ok(folder), Ok(job)) = (std::env::var("CHILD_FOLDER"), std::env::var("CHILD_JOB")) else {
        return Ok(());
    };
    let world = World(folder.into());
    let graph = graph(&world.0, Duration::from_millis(if job == "work" { 20 } else { 5000 }))?;
    println!("\nready");
    std::io::stdin().read_line(&mut String::new())?;
    if job == "work" {
        // Bounded, in case the parent is gone and no kill comes.
        for _ in 0..1000 {
            finish(&graph, &world).await?;
            graph.invoke(Course::default()).await?;
        }
        return Ok(());
    }
    match graph
        .answer(job.parse().map_err(|e: String| anyhow!(e))?, true, Actor::unverified("racer"))
        .await
    {
        Ok(_) => println!("won"),
        Err(Error::AlreadyAnswered { .. }) => println!("told"),
        Err(error) => return Err(error.into()),
    }
    Ok(())
}

/// A child that has opened the store, and starts its job when its input is closed.
fn spawn(folder: &Path, job: &str) -> Result<(Child, impl Read + use<>)> {
    let mut child = Command::new(std::env::current_exe()?)
        .args(["--exact", "processes::child", "--ignored", "--nocapture"])
        .envs([("CHILD_FOLDER", folder.as_os_str()), ("CHILD_JOB", job.as_ref())])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    let mut output = BufReader::new(child.stdout.take().context("no output")?);
    let ready = output.by_ref().lines().map_while(Result::ok).any(|line| line == "ready");
    assert!(ready, "the child did not start");
    Ok((child, output))
}

#[tokio::test]
async fn g2_of_answers_from_several_processes_one_wins() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (graph, world) =
        (graph(folder.path(), Duration::from_secs(5))?, World(folder.path().into()));
    for round in 1..=20 {
        let ask = graph.invoke(Course::default()).await?.questions[0].id.to_string();
        let mut racers = (0..3).map(|_| spawn(folder.path(), &ask)).collect::<Result<Vec<_>>>()?;
        racers.iter_mut().for_each(|(child, _)| drop(child.stdin.take()));
        let mut verdicts = Vec::new();
        for (mut child, output) in racers {
            verdicts.extend(std::io::read_to_string(output)?.lines().next().map(String::from));
            assert!(child.wait()?.success());
        }
        verdicts.sort();
        assert_eq!(verdicts, ["told", "told", "won"]);
        assert_eq!(world.acts().len(), round * EFFECTS.len());
    }
    Ok(())
}

/// `KILLS` sets the number of kills, for a longer run.
#[tokio::test]
async fn g11_kills_at_random_moments_lose_no_answer_and_repeat_no_effect() -> Result<()> {
    let kills = std::env::var("KILLS").map_or(Ok(200), |kills| kills.parse())?;
    let folder = tempfile::tempdir()?;
    let (graph, world) =
        (graph(folder.path(), Duration::from_secs(5))?, World(folder.path().into()));
    // Moments are drawn from the time that one whole thread takes on this machine.
    let began = Instant::now();
    graph.invoke(Course::default()).await?;
    finish(&graph, &world).await?;
    let (window, mut random) =
        (began.elapsed() + Duration::from_millis(20), fastrand::Rng::with_seed(11));

    let mut acknowledged = Vec::new();
    for _ in 0..kills {
        let (mut child, output) = spawn(folder.path(), "work")?;
        drop(child.stdin.take());
        std::thread::sleep(window.mul_f64(random.f64()));
        assert!(child.try_wait()?.is_none(), "the child stopped by itself");
        child.kill()?;
        child.wait()?;
        let output = std::io::read_to_string(output)?;
        acknowledged.extend(
            output.lines().filter_map(|line| line.strip_prefix("acknowledged ")).map(String::from),
        );
    }
    finish(&graph, &world).await?;

    let mut audit = Audit::default();
    let threads = graph.store().threads(ThreadFilter::default()).await?;
    for thread in &threads {
        audit.add(&graph, thread.id).await?;
    }
    assert!(
        acknowledged.iter().all(|ask| audit.answered.contains(ask)),
        "an acknowledged answer was lost"
    );
    assert_eq!(audit.intents.len(), threads.len() * ROUNDS * EFFECTS.len());
    let acts = world.acts();
    assert!(
        acts.iter().all(|act| audit.intents.contains_key(act)),
        "an act has no recorded intent"
    );
    for (effect, intents) in &audit.intents {
        let times = acts.iter().filter(|act| *act == effect).count();
        let allowed = if effect.starts_with("idempotent") { *intents } else { 1 };
        assert!((1..=allowed).contains(&times), "{effect} ran {times} times");
    }
    assert!(audit.doubts > 0, "no kill landed inside an effect, so nothing was shown");
    println!(
        "{kills} kills, {} threads, {} answers, {} doubts",
        threads.len(),
        acknowledged.len(),
        audit.doubts
    );
    Ok(())
}

#[derive(Default)]
struct Audit {
    answered: Vec<String>,
    /// How often each effect was intended, by its line in the world.
    intents: BTreeMap<String, usize>,
    doubts: usize,
}

impl Audit {
    async fn add(&mut self, graph: &Graph<Course>, thread: ThreadId) -> Result<()> {
        let log = Log::load(&**graph.store(), thread).await?;
        let outcome = graph.outcome_of(&log)?;
        assert_eq!((outcome.status, outcome.state.doses), (Status::Done, vec![10, 20]));
        for record in log.records() {
            match &record.event {
                Event::Answered(answered) => self.answered.push(answered.ask.to_string()),
                Event::Asked(asked) if asked.kind == EffectQuestion::KIND => self.doubts += 1,
                Event::EffectIntended { name, key, .. } => {
                    *self.intents.entry(format!("{name} {key}")).or_default() += 1;
                }
                _ => {}
            }
        }
        Ok(())
    }
}
