//! Steps and questions, as a node meets them.

use std::time::Duration;

use super::support::*;
use crate::Proceed;

fn question() -> Confirm {
    Confirm::new("Go on?")
}

async fn act(ctx: &Ctx<Counter>) -> Result<usize> {
    let counter = ctx.deps().clone();
    ctx.effect("act", &(), |_| async move { Ok(counter.hit()) }).await
}

pub async fn g1_a_recorded_step_never_runs_again(store: SharedStore) -> Result<()> {
    let (graph, drafts) = one_node(&store, |ctx, _| async move {
        let draft = ctx.step("draft", || async { Ok(10.0 * ctx.deps().hit() as f64) }).await?;
        ctx.ask("review", &Confirm::new(format!("Use {draft}?"))).await?;
        Ok(Trial::update().dose(draft))
    });
    let paused = graph.invoke(dose(0.0)).await?;
    assert_eq!(graph.resume(paused.thread).await?.questions, paused.questions);
    let done = graph.answer(only_question(&paused), true, reviewer()).await?;
    assert_eq!(paused.questions[0].shown.text(), r#"{"prompt":"Use 10?"}"#);
    assert_eq!((done.state.dose, drafts.count()), (10.0, 1));
    Ok(())
}

pub async fn g6_steps_and_questions_are_found_by_name_not_order(store: SharedStore) -> Result<()> {
    let in_order = |names: [&'static str; 2]| {
        one_node(&store, move |ctx, _| async move {
            let mut update = Trial::update();
            for name in names {
                let value = ctx.step(name, || async { Ok(ctx.deps().hit() as f64) }).await?;
                update = update.by_arm(name.into(), value);
            }
            let ask = |name: &str| ctx.ask(&format!("{name} ok"), &question());
            let (first, second) = tokio::try_join!(ask(names[0]), ask(names[1]))?;
            Ok(update.notes([
                format!("{} {}", names[0], first.answer),
                format!("{} {}", names[1], second.answer),
            ]))
        })
    };
    let ((before, _), (after, steps_redone)) = (in_order(["V", "CL"]), in_order(["CL", "V"]));
    let paused = before.invoke(dose(0.0)).await?;
    for asked in &paused.questions {
        after.answer(asked.id, asked.name == "V ok", reviewer()).await?;
    }
    let state = after.load(paused.thread).await?.state;
    assert_eq!((state.by_arm["V"], state.by_arm["CL"], steps_redone.count()), (1.0, 2.0, 0));
    assert_eq!(state.notes, ["CL false", "V true"]);
    Ok(())
}

pub async fn g6_a_repeated_name_is_an_error(store: SharedStore) -> Result<()> {
    let (graph, _) = one_node(&store, |ctx, _| async move {
        // A step that failed has recorded nothing, so its name is free again.
        assert!(ctx.step::<u8, _>("value", || async { bail!("no luck") }).await.is_err());
        ctx.step("value", || async { Ok(1) }).await?;
        Ok(note(ctx.step("value", || async { Ok(2) }).await?))
    });
    failed_with(graph.invoke(dose(0.0)).await, "`value` is used twice");
    Ok(())
}

pub async fn g7_a_catch_all_cannot_swallow_a_pause(store: SharedStore) -> Result<()> {
    let (graph, acts) = one_node(&store, |ctx, _| async move {
        let _ = tokio::time::timeout(Duration::from_secs(60), ctx.ask("gate", &question())).await;
        Ok(note(ctx.deps().hit()))
    });
    only_question(&graph.invoke(dose(0.0)).await?);
    assert_eq!(acts.count(), 0);
    Ok(())
}

pub async fn g7_a_dropped_question_poisons_the_context(store: SharedStore) -> Result<()> {
    let (graph, acts) = one_node(&store, |ctx, trial| async move {
        let (ask, other) = (ctx.ask("gate", &question()), std::future::ready(()));
        match trial.dose {
            1.0 => tokio::select! { biased; _ = ask => {}, () = other => {} },
            2.0 => tokio::select! { biased; () = other => {}, _ = ask => {} },
            _ => {
                let slow = ctx.step("slow", || async {
                    nap(50).await;
                    Ok(())
                });
                drop(tokio::join!(slow, tokio::time::timeout(Duration::ZERO, ask)));
            }
        }
        assert!(act(&ctx).await.is_err());
        Ok(note("went on"))
    });
    for way in [1.0, 2.0, 3.0] {
        let thread = failed_with(graph.invoke(dose(way)).await, "`gate` was dropped");
        assert_eq!(graph.load(thread).await?.state, dose(way));
    }
    assert_eq!(acts.count(), 0);
    Ok(())
}

pub async fn g7_no_effect_runs_beside_an_open_question(store: SharedStore) -> Result<()> {
    let (graph, acts) = one_node(&store, |ctx, _| async move {
        let (ask, acted) = tokio::join!(ctx.ask("gate", &question()), act(&ctx));
        ask?;
        Ok(note(acted?))
    });
    let paused = graph.invoke(dose(0.0)).await?;
    assert_eq!(acts.count(), 0);
    assert_eq!(graph.answer(only_question(&paused), true, reviewer()).await?.state.notes, ["1"]);
    Ok(())
}

pub async fn a_pause_lets_a_step_beside_it_finish(store: SharedStore) -> Result<()> {
    let (graph, steps) = one_node(&store, |ctx, _| async move {
        let slow = ctx.step("slow", || async {
            let hit = ctx.deps().hit();
            nap(20).await;
            Ok(hit)
        });
        Ok(note(tokio::try_join!(slow, ctx.ask("gate", &question()))?.0))
    });
    let paused = graph.invoke(dose(0.0)).await?;
    let done = graph.answer(only_question(&paused), true, reviewer()).await?;
    assert_eq!((done.state.notes, steps.count()), (vec!["1".to_owned()], 1));
    Ok(())
}

pub async fn a_question_inside_a_step_pauses(store: SharedStore) -> Result<()> {
    let (graph, _) = one_node(&store, |ctx, _| async move {
        let tool = || async { Ok(ctx.ask("allow", &question()).await?.answer) };
        Ok(note(ctx.step("tool", tool).await?))
    });
    let paused = graph.invoke(dose(0.0)).await?;
    assert_eq!(graph.answer(only_question(&paused), true, reviewer()).await?.state.notes, ["true"]);
    Ok(())
}

pub async fn breakpoints_stop_before_and_after_a_node(store: SharedStore) -> Result<()> {
    let runs = Counter::default();
    let (mut g, work) = around(&runs, |ctx, _| async move { Ok(note(ctx.deps().hit())) });
    g.settings(work).pause_before().pause_after();
    let graph = g.build(store)?;

    let before = graph.invoke(dose(0.0)).await?;
    assert_eq!((graph.resume(before.thread).await?.status, runs.count()), (Status::Waiting, 0));
    let after = graph.answer(only_question(&before), Proceed::Continue, reviewer()).await?;
    assert_eq!(after.state.notes, ["1"]);
    let done = graph.answer(only_question(&after), "continue", reviewer()).await?;
    assert_eq!((done.status, runs.count()), (Status::Done, 1));

    // A fork does not inherit leave to pass a breakpoint.
    let fork = graph.fork(done.thread, 1, |_| {}).await?;
    assert_eq!(graph.resume(fork.thread).await?.questions, fork.questions);
    let done = graph.answer(only_question(&fork), Proceed::Continue, reviewer()).await?;
    assert_eq!((done.status, runs.count()), (Status::Done, 1));
    Ok(())
}
