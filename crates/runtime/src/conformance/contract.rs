//! What [`Store`](crate::Store) itself promises.

use super::support::*;
use crate::log::{Event, Log};
use crate::store::{
    Access, AskFilter, Commit, Lease, Leave, StoreError, ThreadFilter, find_ask, find_thread,
};
use crate::{Digest, Error, ThreadId};

fn commit(thread: ThreadId, access: Access, marks: &[&str]) -> Commit {
    let mark = |mark: &&str| Event::Retried { task: (*mark).to_owned(), error: String::new() };
    Commit { thread, access, events: marks.iter().map(mark).collect(), leave: None }
}

async fn marks(store: &SharedStore, thread: ThreadId) -> Result<Vec<String>> {
    let log = Log::load(&**store, thread).await?;
    let mark = |event: &Event| {
        if let Event::Retried { task, .. } = event { Some(task.clone()) } else { None }
    };
    Ok(log.events().filter_map(mark).collect())
}

/// A waiting thread, and a lease on it.
async fn held_thread(store: &SharedStore) -> Result<(ThreadId, Lease)> {
    let thread = one_node(store, gate).0.invoke(dose(1.0)).await?.thread;
    let lease = Lease::fresh();
    assert!(store.commit(commit(thread, Access::Claim(lease), &[])).await?.holds);
    Ok((thread, lease))
}

pub async fn commits_apply_in_call_order_without_being_awaited(store: SharedStore) -> Result<()> {
    let (thread, lease) = held_thread(&store).await?;
    let numbers: Vec<_> = (0..200).map(|number| number.to_string()).collect();
    for number in &numbers {
        drop(store.commit(commit(thread, Access::Hold(lease), &[number])));
    }
    store.commit(commit(thread, Access::Hold(lease), &[])).await?;
    assert_eq!(marks(&store, thread).await?, numbers);
    Ok(())
}

pub async fn a_refused_commit_changes_nothing(store: SharedStore) -> Result<()> {
    let (thread, lease) = held_thread(&store).await?;
    let (unknown, log) = (ThreadId([7; 8]), Log::load(&*store, thread).await?);
    let restart = vec![log.records()[0].event.clone()];
    let stale = Some(Leave { status: Status::Waiting, if_events: Some(1) });
    let refusals = [
        (commit(unknown, Access::Claim(lease), &["x"]), StoreError::Missing(unknown)),
        (commit(thread, Access::Hold(Lease::fresh()), &["x"]), StoreError::LeaseLost(thread)),
        (
            Commit { events: restart, ..commit(thread, Access::Create(lease), &[]) },
            StoreError::Exists(thread),
        ),
        (
            Commit { leave: stale, ..commit(thread, Access::Hold(lease), &["x"]) },
            StoreError::Behind(thread),
        ),
    ];
    // Queued together, so that a store which batches has them all in one transaction.
    let queued = refusals.map(|(commit, refusal)| (store.commit(commit), refusal));
    store.commit(commit(thread, Access::Hold(lease), &["kept"])).await?;
    for (receipt, refusal) in queued {
        assert_eq!(receipt.await, Err(refusal));
    }
    assert_eq!(marks(&store, thread).await?, ["kept"]);
    Ok(())
}

pub async fn threads_and_questions_are_listed_and_found_by_prefix(
    store: SharedStore,
) -> Result<()> {
    let (graph, _) = one_node(&store, gate);
    let mut runs = Vec::new();
    for number in 0..17 {
        runs.push(
            graph
                .invoke(dose(1.0))
                .title(format!("t{number}"))
                .key(format!("k{}", number % 2))
                .await?,
        );
    }
    graph.answer(only_question(&runs[0]), true, reviewer()).await?;

    let odd = ThreadFilter { key: Some("k1".into()), limit: Some(2), ..ThreadFilter::default() };
    let titles: Vec<_> = store.threads(odd).await?.into_iter().map(|thread| thread.title).collect();
    assert_eq!(titles, ["t15", "t13"]);
    let inbox = store.asks(AskFilter { open: true, ..AskFilter::default() }).await?;
    assert_eq!((inbox.len(), &*inbox[0].title, &*inbox[0].kind), (16, "t1", "confirm"));

    for (name, threads, asks) in [("trial", 17, 17), ("other", 0, 0)] {
        let workflow = Some(name.to_owned());
        let filter = ThreadFilter { workflow: workflow.clone(), ..ThreadFilter::default() };
        assert_eq!(store.threads(filter).await?.len(), threads);
        assert_eq!(store.asks(AskFilter { workflow, ..AskFilter::default() }).await?.len(), asks);
    }

    let (thread, ask) = (runs[0].thread.to_string(), only_question(&runs[0]).to_string());
    let found = find_thread(&*store, &thread[..10].to_uppercase()).await?;
    assert_eq!((found.id, found.status), (runs[0].thread, Status::Done));
    assert_eq!(find_ask(&*store, &ask[..10]).await?.thread, runs[0].thread);
    for nothing in ["", " ", "%", "xyz", "é"] {
        assert!(matches!(find_thread(&*store, nothing).await, Err(Error::UnknownThread(_))));
    }
    // Two of 17 ids must share their first digit.
    let mut digits: Vec<_> =
        runs.iter().map(|run| run.thread.to_string()[..1].to_owned()).collect();
    digits.sort();
    let shared = digits.windows(2).find(|pair| pair[0] == pair[1]).context("no shared digit")?;
    assert!(matches!(find_thread(&*store, &shared[0]).await, Err(Error::AmbiguousId { .. })));
    Ok(())
}

pub async fn pages_cover_every_thread_once(store: SharedStore) -> Result<()> {
    let (graph, _) = one_node(&store, gate);
    let mut runs = Vec::new();
    for number in 0..5 {
        runs.push(graph.invoke(dose(1.0)).title(number.to_string()).await?);
    }
    graph.answer(only_question(&runs[1]), true, reviewer()).await?;
    let titles = async |filter| -> Result<String> {
        Ok(store.threads(filter).await?.into_iter().map(|thread| thread.title).collect())
    };
    let page = |after| ThreadFilter { after, limit: Some(2), ..ThreadFilter::default() };
    assert_eq!(titles(page(None)).await?, "43");
    assert_eq!(titles(page(Some(runs[3].thread))).await?, "21");
    assert_eq!(titles(page(Some(ThreadId([7; 8])))).await?, "");

    let status = Some(Status::Waiting);
    assert_eq!(titles(ThreadFilter { status, ..page(Some(runs[3].thread)) }).await?, "20");
    let among = Some(vec![runs[0].thread, ThreadId([7; 8]), runs[2].thread]);
    assert_eq!(titles(ThreadFilter { among, ..page(None) }).await?, "20");

    // A silent holder leaves its thread interrupted, though nothing is written.
    store.commit(commit(runs[4].thread, Access::Claim(Lease::fresh()), &[])).await?;
    tokio::time::sleep(store.lease_time()).await;
    for (status, expected) in [(Status::Interrupted, "4"), (Status::Running, "")] {
        assert_eq!(titles(ThreadFilter { status: Some(status), ..page(None) }).await?, expected);
    }
    Ok(())
}

#[derive(serde::Serialize, serde::Deserialize)]
struct Doubtful(u16);

impl Question for Doubtful {
    const KIND: &'static str = "doubtful";
    type Answer = bool;

    fn doubts(&self) -> u16 {
        self.0
    }
}

pub async fn the_inbox_puts_doubts_first_and_pages_past_answers(store: SharedStore) -> Result<()> {
    let (mut g, _) = around(&Counter::default(), |ctx, trial| async move {
        Ok(note(ctx.ask("check", &Doubtful(trial.dose as u16)).await?.answer))
    });
    g.question::<Doubtful>();
    let graph = g.build(store.clone())?;
    for (title, doubts) in [("d", 0.0), ("b", 2.0), ("e", 0.0), ("a", 65535.0), ("c", 2.0)] {
        graph.invoke(dose(doubts)).title(title).await?;
    }
    let (mut titles, mut after) = (String::new(), None);
    loop {
        let filter = AskFilter { open: true, after, limit: Some(2), ..AskFilter::default() };
        let page = store.asks(filter).await?;
        titles.extend(page.iter().map(|ask| &*ask.title));
        let Some(last) = page.last() else { break };
        graph.answer(last.id, true, reviewer()).await?;
        after = Some(last.id);
    }
    assert_eq!(titles, "abcde");
    Ok(())
}

pub async fn of_simultaneous_starts_with_one_key_one_is_stored(store: SharedStore) -> Result<()> {
    let (graph, _) = one_node(&store, gate);
    let start = |_| tokio::spawn(graph.invoke(dose(1.0)).once("k", Digest::of("")).into_future());
    let results = futures::future::try_join_all((0..8).map(start)).await?;
    let stored = store.threads(ThreadFilter::default()).await?;
    assert_eq!(stored.len(), 1);
    for result in results {
        match result {
            Ok(Outcome { thread, .. }) | Err(Error::Store(StoreError::KeyTaken(thread))) => {
                assert_eq!(thread, stored[0].id);
            }
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}

pub async fn files_come_back_whole(store: SharedStore) -> Result<()> {
    let bytes: Arc<[u8]> = (0..=255).cycle().take(300_000).collect();
    let digest = store.put_file(bytes.clone()).await?;
    assert_eq!((digest, store.put_file(bytes.clone()).await?), (Digest::of(&bytes), digest));
    assert_eq!(store.file(digest).await?, Some(bytes));
    assert_eq!(store.file(Digest::of("other")).await?, None);
    Ok(())
}

pub async fn g2_a_lease_that_was_taken_over_is_fenced_off(store: SharedStore) -> Result<()> {
    let (thread, sleeper) = held_thread(&store).await?;
    let successor = Lease::fresh();
    tokio::time::sleep(store.lease_time()).await;
    assert_eq!(Log::load(&*store, thread).await?.status(), Status::Interrupted);

    let taken = store.commit(commit(thread, Access::Claim(successor), &["successor"]));
    let rival = store.commit(commit(thread, Access::Claim(Lease::fresh()), &[]));
    assert_eq!((taken.await?.holds, rival.await?.holds), (true, false));
    let late = store.commit(commit(thread, Access::Hold(sleeper), &["sleeper"])).await;
    assert_eq!(late, Err(StoreError::LeaseLost(thread)));
    assert_eq!(marks(&store, thread).await?, ["successor"]);
    Ok(())
}

pub async fn g2_a_slow_node_keeps_its_lease(store: SharedStore) -> Result<()> {
    let (graph, runs) = one_node(&store, |ctx, _| async move {
        ctx.deps().hit();
        std::future::pending().await
    });
    let running = tokio::spawn(graph.invoke(dose(1.0)).into_future());
    let thread = first_thread(&store).await?;
    tokio::time::sleep(store.lease_time() * 3 / 2).await;
    assert!(matches!(graph.resume(thread).await, Err(Error::Busy(_))));
    assert_eq!(runs.count(), 1);
    running.abort();
    Ok(())
}
