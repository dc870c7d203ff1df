//! Edges, routes, failures and streams.

use std::time::Duration;

use super::support::*;
use crate::log::{Event, Log};
use crate::{Error, Fatal, ThreadId, cancel};

#[derive(Route)]
enum Titrate {
    Again,
    Enough,
    Toxic,
}

fn titration(store: &SharedStore, max_visits: u32) -> Result<Graph<Trial>> {
    let mut g = Graph::builder("titration", ());
    let double = g.node("double", |_, trial: Arc<Trial>| async move {
        let dose = trial.dose * 2.0;
        let way = match dose {
            ..50.0 => Titrate::Again,
            50.0..500.0 => Titrate::Enough,
            _ => Titrate::Toxic,
        };
        let update =
            note(dose).dose(dose).by_arm("last".into(), dose).best(Some((dose - 35.0).abs()));
        Ok((update, way))
    });
    g.edge(START, double);
    g.route(double, |way| match way {
        Titrate::Again => double.to(),
        Titrate::Enough => END,
        Titrate::Toxic => REJECTED,
    });
    g.settings(double).max_visits(max_visits);
    Ok(g.build(store.clone())?)
}

pub async fn reducers_routes_and_cycles_work_together(store: SharedStore) -> Result<()> {
    let graph = titration(&store, 10)?;
    let done = graph.invoke(dose(10.0)).await?;
    let (notes, by_arm) =
        (vec!["20".into(), "40".into(), "80".into()], [("last".into(), 80.0)].into());
    assert_eq!(
        (done.status, &done.state),
        (Status::Done, &Trial { dose: 80.0, notes, by_arm, best: Some(5.0) })
    );
    assert_eq!(graph.load(done.thread).await?.state, done.state);

    let json = Log::load(&*store, done.thread).await?.state_json()?;
    let expected = r#"{"best":5.0,"by_arm":{"last":80.0},"dose":80.0,"notes":["20","40","80"]}"#;
    assert_eq!(serde_json::to_string(&json)?, expected);

    let rejected = graph.invoke(dose(400.0)).await?;
    assert_eq!(
        (rejected.status, graph.resume(rejected.thread).await?.status),
        (Status::Rejected, Status::Rejected)
    );
    Ok(())
}

pub async fn a_cycle_stops_at_its_visit_limit(store: SharedStore) -> Result<()> {
    let graph = titration(&store, 2)?;
    let thread = failed_with(graph.invoke(dose(10.0)).await, "limit of 2 visits");
    assert_eq!(graph.load(thread).await?.state.dose, 40.0);
    assert_eq!(graph.resume(thread).await?.state.dose, 80.0);
    Ok(())
}

pub async fn a_failed_thread_resumes_at_the_node_that_failed(store: SharedStore) -> Result<()> {
    let mut g = Graph::builder("trial", Counter::default());
    let first = g.node("first", |ctx, _| async move { Ok(note(ctx.deps().hit())) });
    let second = g.node("second", |ctx, _| async move {
        match ctx.deps().hit() {
            2 => bail!("the network is down"),
            hit => Ok(note(hit)),
        }
    });
    g.edge(START, first);
    g.edge(first, second);
    g.edge(second, END);
    let graph = g.build(store.clone())?;

    let thread = failed_with(graph.invoke(dose(1.0)).await, "second#1: the network is down");
    assert_eq!(graph.load(thread).await?.status, Status::Failed);
    assert_eq!(graph.resume(thread).by(reviewer()).await?.state.notes, ["1", "3"]);
    let resumed = Event::Resumed { by: Some(reviewer()) };
    assert!(Log::load(&*store, thread).await?.events().any(|event| *event == resumed));
    Ok(())
}

pub async fn retries_keep_their_steps_and_pass_by_fatal_errors(store: SharedStore) -> Result<()> {
    let tries = Counter::default();
    let (mut g, work) = around(&tries, |ctx, trial| async move {
        let hit = ctx.deps().hit();
        let first = ctx.step("first", || async { Ok(hit) }).await?;
        match trial.dose {
            0.0 => Err(Fatal("no dose".into()).into()),
            dose if (hit as f64) < dose => bail!("not yet"),
            _ => Ok(note(format!("{first} {hit}"))),
        }
    });
    g.settings(work).retry(Retry::attempts(3).first_wait(Duration::from_millis(1)));
    let graph = g.build(store)?;

    assert_eq!(graph.invoke(dose(3.0)).await?.state.notes, ["1 3"]);
    failed_with(graph.invoke(dose(99.0)).await, "not yet");
    assert_eq!(tries.count(), 6);
    failed_with(graph.invoke(dose(0.0)).await, "no dose");
    assert_eq!(tries.count(), 7);
    Ok(())
}

pub async fn a_timeout_or_a_panic_fails_only_the_thread(store: SharedStore) -> Result<()> {
    let (mut g, work) = around(&Counter::default(), |_, trial| async move {
        assert!(trial.dose > 0.0, "a dose is positive");
        std::future::pending().await
    });
    g.settings(work).timeout(Duration::from_millis(5));
    let graph = g.build(store)?;
    failed_with(graph.invoke(dose(1.0)).await, "timeout of 5ms");
    failed_with(graph.invoke(dose(0.0)).await, "panicked: a dose is positive");
    Ok(())
}

async fn hangs_once(ctx: Ctx<Counter>, _: Arc<Trial>) -> Result<TrialUpdate> {
    if ctx.deps().hit() == 1 {
        std::future::pending::<()>().await;
    }
    Ok(note("done"))
}

pub async fn a_dropped_run_can_be_resumed_at_once(store: SharedStore) -> Result<()> {
    let (graph, _) = one_node(&store, hangs_once);
    let thread = tokio::select! {
        outcome = graph.invoke(dose(1.0)) => bail!("it should hang: {outcome:?}"),
        thread = first_thread(&store) => thread?,
    };
    assert_eq!(graph.resume(thread).await?.state.notes, ["done"]);
    Ok(())
}

pub async fn cancel_stops_a_running_thread(store: SharedStore) -> Result<()> {
    let (graph, _) = one_node(&store, hangs_once);
    let running = tokio::spawn(graph.invoke(dose(1.0)).into_future());
    let thread = first_thread(&store).await?;
    cancel(&*store, thread, reviewer()).await?;
    assert_eq!(running.await??.status, Status::Cancelled);
    refused_with(graph.resume(thread).await, "is cancelled");

    let done = graph.invoke(dose(1.0)).await?;
    refused_with(cancel(&*store, done.thread, reviewer()).await, "is done");
    Ok(())
}

pub async fn a_finished_thread_takes_new_input(store: SharedStore) -> Result<()> {
    let (graph, _) = one_node(&store, gate);
    let first = graph.invoke(dose(1.0)).await?;
    refused_with(graph.continue_with(first.thread, note("early")).await, "is waiting");
    graph.answer(only_question(&first), true, reviewer()).await?;

    // The same question in a later visit needs an answer of its own.
    let second = graph.continue_with(first.thread, note("again")).await?;
    let done = graph.answer(only_question(&second), false, reviewer()).await?;
    assert_eq!(done.state.notes, ["1 mg: true", "again", "1 mg: false"]);
    Ok(())
}

pub async fn streams_deliver_everything_and_wait_for_the_listener(
    store: SharedStore,
) -> Result<()> {
    let (graph, sent) = one_node(&store, |ctx, _| async move {
        ctx.progress("writing").await;
        for _ in 0..1000 {
            ctx.token(ctx.deps().hit().to_string()).await;
        }
        Ok(note("done"))
    });
    let (mut stream, mut tokens, mut others) = (graph.stream(dose(1.0)), 0, Vec::new());
    while let Some(event) = stream.next().await {
        match event {
            RunEvent::Token { text, .. } => {
                tokens += 1;
                assert_eq!(text, tokens.to_string());
                assert!(sent.count() <= tokens + 66, "the node ran far ahead of its listener");
            }
            RunEvent::NodeStarted { task, .. } => others.push(task),
            RunEvent::Progress { message, .. } => others.push(message),
            RunEvent::Updated { update, .. } => {
                others.push(update.changes[0].value.text().to_owned())
            }
            _ => {}
        }
    }
    assert_eq!(
        (tokens, others),
        (1000, ["work#1", "writing", r#"["done"]"#].map(String::from).into())
    );
    assert_eq!(stream.outcome().await?.status, Status::Done);

    // A listener that is away for long does not cost the thread its lease.
    let mut stream = graph.stream(dose(1.0));
    let Some(RunEvent::Opened { thread }) = stream.next().await else { bail!("it should open") };
    while !matches!(stream.next().await, Some(RunEvent::Token { .. })) {}
    tokio::time::sleep(store.lease_time() * 3 / 2).await;
    assert!(matches!(graph.resume(thread).await, Err(Error::Busy(_))));

    let (mut states, mut doses) = (titration(&store, 10)?.invoke(dose(10.0)).states(), Vec::new());
    while let Some(state) = states.next().await {
        doses.push(state.dose);
    }
    assert_eq!(doses, [10.0, 20.0, 40.0, 80.0]);
    Ok(())
}

pub async fn g8_an_unknown_thread_is_an_error(store: SharedStore) -> Result<()> {
    let ((graph, _), unknown) = (one_node(&store, gate), ThreadId([7; 8]));
    let results = [
        graph.resume(unknown).await.map(drop),
        graph.continue_with(unknown, note("x")).await.map(drop),
        graph.fork(unknown, 0, |_| {}).await.map(drop),
        graph.load(unknown).await.map(drop),
        cancel(&*store, unknown, reviewer()).await,
    ];
    assert!(
        results.iter().all(|result| matches!(result, Err(Error::UnknownThread(_)))),
        "{results:?}"
    );
    assert_eq!(store.threads(Default::default()).await?, []);
    Ok(())
}

pub async fn g10_faulty_wiring_fails_at_build(store: SharedStore) -> Result<()> {
    let counter = Counter::default();
    let ((mut g, work), (_, foreign)) = (around(&counter, gate), around(&counter, gate));
    let [island, dead_end, ping, pong, twin] =
        ["island", "dead_end", "ping", "pong", "work"].map(|name| g.node(name, gate));
    for (from, to) in
        [(work, dead_end), (work, ping), (ping, pong), (pong, ping), (work, twin), (work, foreign)]
    {
        g.edge(from, to);
    }
    g.edge(island, END);
    g.edge(twin, END);
    let problems = g.build(store).err().context("it should not build")?.problems;
    let expected = [
        "an edge names a node of another graph",
        "no path leads from START to `island`",
        "`dead_end` is a dead end: give it an edge or a route, to END if it is last",
        "no path leads from `ping` to END",
        "no path leads from `pong` to END",
        "two nodes are named `work`",
    ];
    assert_eq!(problems, expected);
    Ok(())
}
