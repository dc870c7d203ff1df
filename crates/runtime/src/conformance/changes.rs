//! Threads that outlive the code that started them.

use serde::{Deserialize, Serialize};

use super::support::*;
use crate::log::{Event, Log};
use crate::{GraphBuilder, Migration};

/// A graph whose one node has this name, and asks about 10 mg.
fn asking<S: State>(node: &'static str, version: u32) -> GraphBuilder<S> {
    let mut g = Graph::<S>::builder("trial", ()).version(version);
    let node = g.node(node, |ctx, _| async move {
        ctx.ask("dose", &Confirm::new("Give 10 mg?")).await?;
        Ok(S::Update::default())
    });
    g.edge(START, node);
    g.edge(node, END);
    g
}

pub async fn g9_a_changed_graph_is_refused(store: SharedStore) -> Result<()> {
    let original = asking::<Trial>("review", 2).build(store.clone())?;
    let paused = original.invoke(dose(10.0)).await?;
    let mut forgetful = asking::<Trial>("approve", 3);
    forgetful.migrate(2, |_| Ok(()));
    for (changed, words) in [
        (asking("approve", 2), "removed `START -> review`"),
        (asking("review", 3), "no migration from version 2"),
        (asking("review", 1), "it is of version 2"),
        (forgetful, "it stands at `review`, which is gone"),
    ] {
        let changed = changed.build(store.clone())?;
        refused_with(changed.resume(paused.thread).await, words);
        refused_with(changed.answer(only_question(&paused), true, reviewer()).await, words);
    }
    assert_eq!(
        original.answer(only_question(&paused), true, reviewer()).await?.status,
        Status::Done
    );
    Ok(())
}

pub async fn g9_a_changed_state_is_refused(store: SharedStore) -> Result<()> {
    macro_rules! state_with {
        ($module:ident { $($field:tt)* }) => {
            mod $module {
                use super::*;
                #[derive(Clone, Debug, Default, Serialize, Deserialize)]
                pub struct Dose { $($field)* }
                #[derive(State, Clone, Debug, Default)]
                pub struct Order { pub dose: Dose }
            }
        };
    }
    state_with!(before { pub mg: Option<f64> });
    state_with!(after { pub milligrams: Option<f64> });

    let original = asking("review", 1).build(store.clone())?;
    let thread =
        original.invoke(before::Order { dose: before::Dose { mg: Some(10.0) } }).await?.thread;
    refused_with(
        asking::<Trial>("review", 1).build(store.clone())?.resume(thread).await,
        "removed `field dose",
    );
    // The field looks the same from outside, but its 10 mg would be dropped.
    refused_with(
        asking::<after::Order>("review", 1).build(store)?.resume(thread).await,
        "no place for `mg`",
    );
    Ok(())
}

pub async fn g9_a_migration_carries_the_pending_question_over(store: SharedStore) -> Result<()> {
    #[derive(State, Clone, Debug, Default)]
    struct Old {
        grams: f64,
    }
    let paused = asking("review", 1).build(store.clone())?.invoke(Old { grams: 0.01 }).await?;

    let mut g = asking::<Trial>("approve", 3);
    g.migrate(1, |thread: &mut Migration| {
        thread.rename_node("review", "approve");
        thread.rename_field("grams", "dose")
    });
    g.migrate(2, |thread| {
        thread.state["dose"] = (1000.0 * thread.state["dose"].as_f64().context("no dose")?).into();
        Ok(())
    });
    let graph = g.build(store.clone())?;

    assert_eq!(graph.resume(paused.thread).await?.questions, paused.questions);
    let done = graph.answer(only_question(&paused), true, reviewer()).await?;
    assert_eq!((done.status, done.state), (Status::Done, dose(10.0)));
    assert_eq!(graph.history(paused.thread, |at| at.state.dose).await?, [10.0, 10.0]);
    let log = Log::load(&*store, paused.thread).await?;
    assert_eq!(log.events().filter(|event| matches!(event, Event::Migrated(_))).count(), 1);
    Ok(())
}
