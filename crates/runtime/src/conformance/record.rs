//! What the log holds, and that it shows any change.

use super::support::*;
use crate::log::{Log, Sealed};
use crate::store::StoredLog;
use crate::{Error, ThreadId};

pub async fn g13_an_edited_removed_or_reordered_event_is_detected(
    store: SharedStore,
) -> Result<()> {
    let (graph, _) = one_node(&store, gate);
    let paused = graph.invoke(dose(100.0)).await?;
    graph.answer(only_question(&paused), true, reviewer()).await?;
    let stored = store.read(paused.thread).await?.context("the thread is stored")?;
    let honest = Log::verify(stored.clone())?.digest();

    let is_detected = |alter: &dyn Fn(&mut StoredLog)| {
        let mut altered = stored.clone();
        alter(&mut altered);
        matches!(Log::verify(altered), Err(Error::Tampered { .. }))
    };
    for index in 0..stored.events.len() {
        assert!(is_detected(&|log| log.events[index].body.push(' ')), "edited {index}");
        assert!(is_detected(&|log| log.events[index].at += 1), "re-dated {index}");
        assert!(is_detected(&|log| drop(log.events.remove(index))), "removed {index}");
        assert!(
            index == 0 || is_detected(&|log| log.events.swap(index - 1, index)),
            "swapped {index}"
        );
    }
    assert!(is_detected(&|log| log.info.id = ThreadId([7; 8])), "moved to another thread");

    // A chain that is rewritten whole holds together. Only a digest kept elsewhere shows it.
    let mut forged = StoredLog { digest: Sealed::seed(paused.thread), ..stored.clone() };
    for event in &mut forged.events {
        let altered = serde_json::from_str(&event.body.replace("100.0", "900.0"))?;
        *event = Sealed::new(forged.digest, event.at, &altered);
        forged.digest = event.digest;
    }
    assert_ne!(Log::verify(forged)?.digest(), honest);
    Ok(())
}

pub async fn history_gives_the_state_at_every_checkpoint(store: SharedStore) -> Result<()> {
    let (graph, _) =
        one_node(&store, |_, trial| async move { Ok(Trial::update().dose(trial.dose + 1.0)) });
    let thread = graph.invoke(dose(1.0)).await?.thread;
    graph.continue_with(thread, Trial::update().dose(10.0)).await?;
    let history =
        graph.history(thread, |at| (at.number, at.checkpoint.next.len(), at.state.dose)).await?;
    assert_eq!(history, [(0, 1, 1.0), (1, 0, 2.0), (2, 1, 10.0), (3, 0, 11.0)]);
    for (number, _, dose) in history {
        assert_eq!(graph.state_at(thread, number).await?.dose, dose);
    }
    Ok(())
}

pub async fn numbers_are_stored_exactly_or_refused(store: SharedStore) -> Result<()> {
    let half_lives = || (1..2000).map(|volume| std::f64::consts::LN_2 * f64::from(volume) / 0.35);
    let (graph, _) = one_node(&store, move |_, trial| async move {
        let update = Trial::update().best(Some(1.0 / trial.dose));
        Ok(half_lives()
            .enumerate()
            .fold(update, |update, (key, hours)| update.by_arm(format!("{key:04}"), hours)))
    });
    let thread = graph.invoke(dose(1.0)).await?.thread;
    assert!(graph.load(thread).await?.state.by_arm.into_values().eq(half_lives()));
    failed_with(graph.invoke(dose(0.0)).await, "`best`: inf cannot be stored");
    refused_with(graph.invoke(dose(f64::NAN)).await, "`dose`: NaN cannot be stored");
    Ok(())
}

pub async fn long_term_memory_is_shared_searched_and_superseded(store: SharedStore) -> Result<()> {
    let (graph, _) = one_node(&store, |ctx, trial| async move {
        ctx.remember(
            "doses",
            &trial.notes[0],
            &format!("{} Étude 100%", trial.notes[0]),
            &trial.dose,
        )?;
        Ok(Trial::update())
    });
    for (drug, dose) in [("Warfarin", 5.0), ("Heparin", 80.0), ("Warfarin", 7.5)] {
        graph.invoke(Trial { dose, notes: vec![drug.into()], ..Trial::default() }).await?;
    }
    for (shelf, query, limit, expected) in [
        ("doses", "", 9, vec![7.5, 80.0]),
        ("doses", "ÉTUDE arin", 1, vec![7.5]),
        ("doses", "100% hep", 9, vec![80.0]),
        ("doses", "w%n", 9, vec![]),
        ("other", "", 9, vec![]),
    ] {
        let found = crate::recall::<f64>(&*store, shelf, query, limit).await?;
        assert_eq!(found.iter().map(|entry| entry.value).collect::<Vec<_>>(), expected, "{query}");
    }

    let (forgetful, _) = one_node(&store, |ctx, _| async move {
        ctx.forget("doses", "Warfarin")?;
        Ok(Trial::update())
    });
    let thread = forgetful.invoke(Trial::default()).await?.thread;
    let newest = crate::recall::<f64>(&*store, "doses", "", 1).await?;
    assert_eq!(newest[0].value, 80.0, "what is forgotten hides nothing older");
    let by_key = async |key| crate::recall_key::<f64>(&*store, "doses", key).await;
    assert_eq!(
        by_key("Warfarin").await?.map(|last| (last.value, last.thread)),
        Some((None, thread))
    );
    assert_eq!(by_key("Heparin").await?.and_then(|last| last.value), Some(80.0));
    assert!(by_key("Hep").await?.is_none());
    Ok(())
}
