use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use pk_runtime::store::reviewers::{Credential, CredentialFilter, CredentialKind};
use pk_runtime::{Digest, ThreadId};
use pk_server::Offer;

use crate::support::*;

/// Starts an order, and drops its run as a killed process would.
async fn interrupt(store: &SharedStore, by_a_desk: bool) -> Result<ThreadId> {
    let by = Actor { name: "one".into(), authenticated: by_a_desk };
    let opened = orders(store, true)?.invoke(Order::default()).by(by).stream().next().await;
    let Some(RunEvent::Opened { thread }) = opened else { bail!("it did not open") };
    Ok(thread)
}

async fn status(store: &SharedStore, thread: ThreadId) -> Result<Status> {
    Ok(orders(store, false)?.load(thread).await?.status)
}

async fn until(mut holds: impl AsyncFnMut() -> Result<bool>) -> Result<()> {
    let polling = async {
        while !holds().await? {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        Ok(())
    };
    tokio::time::timeout(Duration::from_secs(60), polling).await?
}

#[tokio::test]
async fn a_desk_takes_up_what_a_desk_left_but_not_what_a_command_did() -> Result<()> {
    let desk = Served::start().await?;
    let store = &desk.store;
    let (ours, theirs) = (interrupt(store, true).await?, interrupt(store, false).await?);
    until(async || Ok(status(store, ours).await? == Status::Waiting)).await?;
    tokio::time::sleep(store.lease_time()).await;
    assert_eq!(status(store, theirs).await?, Status::Interrupted);
    desk.reviewer("one").await?.get("/").await.says(&format!("/threads/{theirs}"));
    Ok(())
}

#[tokio::test]
async fn a_thread_that_was_interrupted_at_each_try_is_left_alone() -> Result<()> {
    let mut threads = Vec::new();
    let desk = Served::start_with(async |desk, store| {
        // The desk looks at the newest first.
        for tries in [2, 3] {
            let thread = interrupt(store, true).await?;
            for _ in 0..tries {
                orders(store, true)?.resume(thread).stream().next().await;
            }
            threads.push(thread);
        }
        Ok(desk.offer(Offer::graph(orders(store, false)?, |()| Order::default())))
    });
    let desk = desk.await?;
    let store = &desk.store;
    until(async || Ok(status(store, threads[0]).await? == Status::Waiting)).await?;
    assert_eq!(status(store, threads[1]).await?, Status::Interrupted);
    Ok(())
}

#[tokio::test]
async fn a_thread_that_could_not_be_taken_up_is_tried_again() -> Result<()> {
    let desk = Served::start_with(async |desk, store| {
        let (graph, tries) = (orders(store, false)?, AtomicUsize::new(0));
        Ok(desk.offer(Offer::new("order", move || match tries.fetch_add(1, Ordering::Relaxed) {
            0 => bail!("not yet"),
            _ => Ok(Arc::new(graph.clone())),
        })))
    });
    let desk = desk.await?;
    let thread = interrupt(&desk.store, true).await?;
    until(async || Ok(status(&desk.store, thread).await? == Status::Waiting)).await
}

#[tokio::test]
async fn expired_links_and_sessions_are_purged_and_nothing_else() -> Result<()> {
    use CredentialKind::{Link, Session, Token};
    let desk = Served::start_with(async |desk, store| {
        for (kind, days) in [(Link, 2), (Session, 2), (Session, 31), (Token, 400)] {
            let reviewer = format!("{kind} {days}");
            let issued = Timestamp::now() - SignedDuration::from_hours(24 * days);
            let credential = Credential { digest: Digest::of(&reviewer), reviewer, kind, issued };
            store.add_credential(credential).await?;
        }
        Ok(desk)
    });
    let desk = desk.await?;
    until(async || {
        let kept = desk.store.credentials(CredentialFilter::All).await?;
        let mut names: Vec<_> = kept.into_iter().map(|kept| kept.reviewer).collect();
        names.sort();
        Ok(names == ["session 2", "token 400"])
    })
    .await
}
