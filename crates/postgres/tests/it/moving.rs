//! From SQLite to Postgres, and from a backup.

use std::path::Path;

use pk_postgres::Copied;
use pk_runtime::log::Log;
use pk_runtime::prelude::*;
use pk_runtime::store::reviewers::{self, CredentialFilter, CredentialKind};
use pk_runtime::store::{AskFilter, MemoryFilter, StoreError, ThreadFilter};
use pk_runtime::{Digest, Error, Store};
use pk_store::SqliteStore;

use crate::database::{Database, client, until};
use crate::dosing::{Order, dosing, one_node, order, queueing, reviewer, worker};

const PAPER: &[u8] = b"Clearance was 5 L/h.";

fn starter() -> Actor {
    Actor { name: "starter".into(), authenticated: true }
}

/// Something of every kind that a store keeps.
async fn fill(store: &SharedStore, world: &Path) -> Result<()> {
    let graph = dosing(world, store.clone())?;
    let first = graph.invoke(order(1)).title("answered").await?;
    graph.answer(first.questions[0].id, true, reviewer()).await?;
    let cancelled = graph.invoke(order(2)).await?.thread;
    pk_runtime::cancel(&**store, cancelled, reviewer()).await?;
    graph.invoke(order(3)).title("waiting").by(starter()).await?;

    // More than a copy takes in one transaction.
    for dose in 100..200 {
        graph.invoke(order(dose)).await?;
    }

    let notes = one_node("notes", (), store.clone(), |ctx, order| async move {
        ctx.remember("shelf", "dose", "dose", &order.dose)?;
        Ok(Order::update())
    })?;
    // The older thread writes the newer entry.
    let older = notes.invoke(order(1)).await?.thread;
    notes.invoke(order(2)).await?;
    notes.continue_with(older, Order::update().dose(3_u32)).await?;

    store.put_file(PAPER.into()).await?;
    reviewers::issue(&**store, "reviewer", CredentialKind::Token).await?;
    Ok(store.require_second_person().await?)
}

/// All that can be read from a store, with every chain verified.
async fn contents(store: &dyn Store) -> Result<String> {
    let threads = store.threads(ThreadFilter::default()).await?;
    let mut digests = Vec::new();
    for thread in &threads {
        digests.push(Log::load(store, thread.id).await?.digest());
    }
    let inbox = store.asks(AskFilter { open: true, ..AskFilter::default() }).await?;
    let shelf = MemoryFilter { shelf: "shelf".into(), key: None, pieces: Vec::new(), limit: 10 };
    let (memories, paper) = (store.memories(shelf).await?, store.file(Digest::of(PAPER)).await?);
    let credentials = store.credentials(CredentialFilter::All).await?;
    let rule = store.requires_second_person().await?;
    Ok(format!("{:#?}", (threads, digests, inbox, memories, paper, credentials, rule)))
}

#[tokio::test]
#[ignore = "needs Postgres; run by make test-real"]
async fn real_postgres_takes_a_copy_of_sqlite_and_goes_on_from_it() -> Result<()> {
    let (database, folder) = (Database::create().await?, tempfile::tempdir()?);
    let world = folder.path().join("world");
    let old = Arc::new(SqliteStore::open(folder.path().join("threads.db"))?);
    fill(&(old.clone() as SharedStore), &world).await?;

    let (new, files) = (database.open().await?, old.file_digests().await?);
    let copied = Copied { threads: 105, already_there: 0, files: 1, credentials: 1 };
    assert_eq!(new.copy_from(&*old, &files).await?, copied);
    assert_eq!(contents(&new).await?, contents(&*old).await?);

    let ask = new.asks(AskFilter { open: true, ..AskFilter::default() }).await?[0].id;
    let graph = dosing(&world, new.clone().shared())?;
    let own = graph.answer(ask, true, starter()).await;
    assert!(matches!(own, Err(Error::Store(StoreError::OwnThread(_)))));
    assert_eq!(graph.answer(ask, true, reviewer()).await?.state.given, Some(3));
    let again = Copied { threads: 0, already_there: 105, files: 1, credentials: 0 };
    assert_eq!(new.copy_from(&*old, &files).await?, again);

    dosing(&world, old.clone())?.answer(ask, true, reviewer()).await?;
    let diverged = new.copy_from(&*old, &files).await.unwrap_err();
    assert!(diverged.to_string().contains("has gone on in the old store"));
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres; run by make test-real"]
async fn real_postgres_is_restored_from_a_dump_with_its_jobs() -> Result<()> {
    let (database, folder) = (Database::create().await?, tempfile::tempdir()?);
    let (world, dump) = (folder.path().join("world"), folder.path().join("pk-agent.dump"));
    let store = database.open().await?;
    fill(&store.clone().shared(), &world).await?;
    let queued = dosing(&world, queueing(&store))?.invoke(order(4)).await?.thread;

    // The commands of docs/teams.md.
    let (empty, dump) = (Database::create_unguarded()?, dump.to_str().context("not UTF-8")?);
    client("pg_dump", &["--format=custom", "--file", dump, &database.url])?;
    client("pg_restore", &["--no-owner", "--single-transaction", "--dbname", &empty.url, dump])?;

    let restored = empty.open().await?;
    assert_eq!(contents(&restored).await?, contents(&store).await?);
    let graph = dosing(&world, restored.clone().shared())?;
    let worker = tokio::spawn(worker(&restored, graph.clone()).run(std::future::pending()));
    until("it asks", async || Ok(graph.load(queued).await?.status == Status::Waiting)).await?;
    worker.abort();
    Ok(())
}
