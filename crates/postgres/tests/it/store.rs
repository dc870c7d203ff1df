//! What the conformance suite cannot show: several connections, TLS, and edits in SQL.

use futures::future::{join_all, try_join_all};
use pk_postgres::PostgresStore;
use pk_runtime::log::{Event, Log};
use pk_runtime::prelude::*;
use pk_runtime::store::{Access, Commit, Lease, StoreError, ThreadFilter, find_thread};
use pk_runtime::{Digest, Error, Store};

use crate::database::{Database, variable};
use crate::dosing::{acts, dosing, one_node, order, reviewer};

async fn refusal(url: &str) -> Result<String> {
    Ok(PostgresStore::open(url).await.err().context("the store opened")?.to_string())
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres; run by make test-real"]
async fn real_postgres_migrates_once_for_simultaneous_starts_and_refuses_a_newer_format()
-> Result<()> {
    let database = Database::create().await?;
    try_join_all((0..8).map(|_| database.open())).await?;
    assert_eq!(database.sql("SELECT number FROM pk_agent.migrations")?, "1");

    database.sql("INSERT INTO pk_agent.migrations VALUES (2)")?;
    assert!(refusal(&database.url).await?.contains("upgrade the program"));
    Ok(())
}

#[tokio::test]
#[ignore = "needs Postgres; run by make test-real"]
async fn real_postgres_is_checked_by_its_certificate_and_no_error_shows_the_password() -> Result<()>
{
    let database = Database::create().await?;
    let named = format!("{}?sslmode=verify-full", database.url.replace("127.0.0.1", "localhost"));
    assert!(refusal(&named).await?.contains("certificate"));
    PostgresStore::open(&format!("{named}&sslrootcert={}", variable("CERTIFICATE")?)).await?;

    let message = refusal(&database.url.replace('@', "hunter2@")).await?;
    assert!(message.contains("password authentication failed"), "{message}");
    assert!(!message.contains("hunter2"), "{message}");
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres; run by make test-real"]
async fn real_postgres_g2_of_rivals_on_separate_connections_one_wins() -> Result<()> {
    let (database, world) = (Database::create().await?, tempfile::NamedTempFile::new()?);
    let open = async |_| dosing(world.path(), database.open().await?.shared());
    let rivals = try_join_all((0..4).map(open)).await?;
    for round in 1..=20 {
        let start = |graph: &Graph<_>| {
            graph.invoke(order(1)).once(round.to_string(), Digest::of("")).into_future()
        };
        let mut starts = join_all(rivals.iter().map(start)).await;
        starts.retain(|start| !matches!(start, Err(Error::Store(StoreError::KeyTaken(_)))));
        assert_eq!(starts.len(), 1);

        let ask = starts.remove(0)?.questions[0].id;
        let answer = |graph: &Graph<_>| graph.answer(ask, true, reviewer()).into_future();
        let mut answers = join_all(rivals.iter().map(answer)).await;
        answers.retain(|answer| !matches!(answer, Err(Error::AlreadyAnswered { .. })));
        assert_eq!((answers.len(), answers.remove(0)?.status), (1, Status::Done));
        assert_eq!(acts(world.path()).len(), round);
    }
    Ok(())
}

#[tokio::test]
#[ignore = "needs Postgres; run by make test-real"]
async fn real_postgres_g13_an_edit_in_sql_is_detected() -> Result<()> {
    let (database, world) = (Database::create().await?, tempfile::NamedTempFile::new()?);
    let graph = dosing(world.path(), database.open().await?.shared())?;
    for edit in [
        "UPDATE pk_agent.events SET body = replace(body, '10', '100') WHERE",
        "UPDATE pk_agent.events SET number = -number WHERE",
        "UPDATE pk_agent.events SET digest = '' WHERE",
        "DELETE FROM pk_agent.events WHERE number = 3 AND",
    ] {
        let thread = graph.invoke(order(10)).await?.thread;
        database.sql(&format!("{edit} thread = '{thread}'"))?;
        assert!(matches!(graph.load(thread).await, Err(Error::Tampered { .. })), "{edit}");
    }
    Ok(())
}

#[tokio::test]
#[ignore = "needs Postgres; run by make test-real"]
async fn real_postgres_stores_nothing_after_a_commit_that_failed() -> Result<()> {
    let (database, world) = (Database::create().await?, tempfile::NamedTempFile::new()?);
    let store = database.open().await?;
    let thread = dosing(world.path(), store.clone().shared())?.invoke(order(1)).await?.thread;
    let lease = Lease::fresh();
    let commit = |access, task: &str| {
        let events = vec![Event::Retried { task: task.into(), error: String::new() }];
        store.commit(Commit { thread, access, events, leave: None })
    };
    let stored = commit(Access::Claim(lease), "first").await?.events;

    database.sql("ALTER TABLE pk_agent.events ADD CHECK (body NOT LIKE '%second%')")?;
    assert!(commit(Access::Hold(lease), "second").await.is_err());
    assert!(commit(Access::Hold(lease), "third").await.is_err());
    assert_eq!(Log::load(&store, thread).await?.records().len() as u64, stored);
    Ok(())
}

#[tokio::test]
#[ignore = "needs Postgres; run by make test-real"]
async fn real_postgres_takes_any_text_and_keys_of_any_length() -> Result<()> {
    let database = Database::create().await?;
    let store = database.open().await?.shared();
    let key: String = (0..500).map(|n| format!("{}\0", Digest::of(format!("{n}")))).collect();
    let graph = one_node("notes", key.clone(), store.clone(), |ctx, _| async move {
        ctx.remember("shelf", ctx.deps(), "µg\0'", &"a\0b")?;
        bail!("a\0b")
    })?;
    assert!(matches!(
        graph.invoke(order(1)).title("a\0b").key(&key).await,
        Err(Error::Failed { .. })
    ));

    let found =
        store.threads(ThreadFilter { key: Some(key.clone()), ..Default::default() }).await?;
    let log = Log::load(&*store, found[0].id).await?;
    assert_eq!((&*log.started().title, log.failure()), ("a\0b", Some("a\0b")));
    let recalled = pk_runtime::recall::<String>(&*store, "shelf", "µg", 1).await?;
    assert_eq!(recalled[0].value, "a\0b");
    assert!(matches!(find_thread(&*store, "\0").await, Err(Error::UnknownThread(_))));
    Ok(())
}
