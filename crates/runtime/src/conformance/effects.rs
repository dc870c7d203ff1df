//! Effects that were cut off, and effects in forks.

use parking_lot::Mutex;
use serde_json::json;

use super::support::*;
use crate::log::{Event, Log};
use crate::{EffectDecision, EffectQuestion};

/// Takes effect every time, but the first two replies are lost.
async fn send(sent: &Counter) -> Result<usize> {
    match sent.hit() {
        ..=2 => bail!("the reply was lost"),
        number => Ok(number),
    }
}

pub async fn g11_an_effect_in_doubt_asks_a_person(store: SharedStore) -> Result<()> {
    let (graph, sent) = one_node(&store, |ctx, _| async move {
        Ok(note(ctx.effect("send", "hello", |_| send(ctx.deps())).await?))
    });
    let thread = failed_with(graph.invoke(dose(0.0)).await, "the reply was lost");
    let doubt = only_question(&graph.resume(thread).await?);
    assert_eq!(sent.count(), 1);

    // Leave to act holds for one attempt only.
    failed_with(graph.answer(doubt, EffectDecision::Run, reviewer()).await, "the reply was lost");
    let doubt = only_question(&graph.resume(thread).await?);
    let done_with = |result| graph.answer(doubt, EffectDecision::Done { result }, reviewer());
    refused_with(done_with(json!("two")).await, "cannot be the result");
    assert_eq!((done_with(json!(2)).await?.state.notes, sent.count()), (vec!["2".to_owned()], 2));
    Ok(())
}

pub async fn g11_a_thawed_process_does_not_go_on_with_its_act(store: SharedStore) -> Result<()> {
    let begun = Arc::new(tokio::sync::Notify::new());
    let (tell, thaw) = (begun.clone(), Arc::new(tokio::sync::Notify::new()));
    let thawed = thaw.clone();
    let (graph, acts) = one_node(&store, move |ctx, _| {
        let (tell, thawed) = (tell.clone(), thawed.clone());
        async move {
            let act = |_| async {
                tell.notify_one();
                thawed.notified().await;
                Ok(ctx.deps().hit())
            };
            Ok(note(ctx.effect("send", "hello", act).await?))
        }
    });
    // The run stands still once it is not polled, as a frozen process does.
    let mut frozen = graph.invoke(dose(0.0)).into_future();
    tokio::select! { _ = &mut frozen => bail!("it did not wait"), () = begun.notified() => {} }
    tokio::time::sleep(store.lease_time()).await;
    let thread = first_thread(&store).await?;
    crate::cancel(&*store, thread, reviewer()).await?;

    thaw.notify_one();
    assert_eq!((frozen.await?.status, acts.count()), (Status::Cancelled, 0));
    Ok(())
}

pub async fn g11_an_idempotent_effect_is_retried_with_its_key(store: SharedStore) -> Result<()> {
    let keys = Arc::new(Mutex::new(Vec::new()));
    let (seen, witness) = (keys.clone(), store.clone());
    let (graph, _) = one_node(&store, move |ctx, _| {
        let (seen, store) = (seen.clone(), witness.clone());
        async move {
            let act = |key| async {
                let log = Log::load(&*store, ctx.thread()).await?;
                assert!(
                    matches!(log.events().last(), Some(Event::EffectIntended { .. })),
                    "intent comes first"
                );
                seen.lock().push(key);
                send(ctx.deps()).await
            };
            Ok(note(ctx.effect("send", "hello", act).idempotent().await?))
        }
    });
    let thread = failed_with(graph.invoke(dose(0.0)).await, "the reply was lost");
    failed_with(graph.resume(thread).await, "the reply was lost");
    assert_eq!(graph.resume(thread).await?.state.notes, ["3"]);
    graph.invoke(dose(0.0)).await?;
    let keys = keys.lock();
    assert!(keys[0] == keys[1] && keys[1] == keys[2] && keys[2] != keys[3], "{keys:?}");
    Ok(())
}

pub async fn g11_a_reconciled_effect_is_not_repeated(store: SharedStore) -> Result<()> {
    let (graph, sent) = one_node(&store, |ctx, _| async move {
        // The first attempt turns out not to have arrived, and the second did.
        let look = |_| async { Ok((ctx.deps().count() == 2).then_some(2)) };
        Ok(note(ctx.effect("send", "hello", |_| send(ctx.deps())).reconcile(look).await?))
    });
    let thread = failed_with(graph.invoke(dose(0.0)).await, "the reply was lost");
    failed_with(graph.resume(thread).await, "the reply was lost");
    assert_eq!((graph.resume(thread).await?.state.notes, sent.count()), (vec!["2".to_owned()], 2));
    Ok(())
}

pub async fn g11_an_effect_cannot_change_its_input(store: SharedStore) -> Result<()> {
    let (graph, sent) = one_node(&store, |ctx, _| async move {
        Ok(note(ctx.effect("send", &ctx.deps().count(), |_| send(ctx.deps())).idempotent().await?))
    });
    let thread = failed_with(graph.invoke(dose(0.0)).await, "the reply was lost");
    failed_with(graph.resume(thread).await, "begun with another input");
    assert_eq!(sent.count(), 1);
    Ok(())
}

pub async fn g12_a_fork_inherits_no_approval_and_asks_before_an_effect(
    store: SharedStore,
) -> Result<()> {
    let (graph, sent) = one_node(&store, |ctx, trial| async move {
        ctx.ask("gate", &Confirm::new("Send?")).await?;
        let act = |_| async { Ok(ctx.deps().hit()) };
        Ok(note(ctx.effect("send", &trial.dose, act).idempotent().await?))
    });
    let original = graph.invoke(dose(10.0)).title("arm A").await?;
    graph.answer(only_question(&original), true, reviewer()).await?;
    let digest = Log::load(&*store, original.thread).await?.digest();
    refused_with(graph.fork(original.thread, 2, |_| {}).await, "its checkpoints are 0 to 1");

    let fork = graph.fork(original.thread, 0, |trial| trial.dose = 20.0).await?;
    assert_ne!(fork.thread, original.thread);
    let warned = graph.answer(only_question(&fork), true, reviewer()).await?;
    let warning: EffectQuestion = warned.questions[0].shown.decode()?;
    assert_eq!(
        (warning.input, warning.original_result, sent.count()),
        (json!(20.0), Some(json!(1)), 1)
    );

    let done = graph.answer(only_question(&warned), EffectDecision::Run, reviewer()).await?;
    assert_eq!((done.state.dose, done.state.notes), (20.0, vec!["2".to_owned()]));
    assert_eq!(Log::load(&*store, original.thread).await?.digest(), digest);
    assert_eq!(Log::load(&*store, fork.thread).await?.started().title, "arm A");
    Ok(())
}
