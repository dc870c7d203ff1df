//! What the conformance suite cannot show: several connections, TLS, and edits in SQL.

use std::time::Duration;

use futures::StreamExt;
use futures::future::{join_all, try_join_all};
use pk_postgres::PostgresStore;
use pk_runtime::log::{Event, Log};
use pk_runtime::prelude::*;
use pk_runtime::store::{Access, Commit, Lease, StoreError, ThreadFilter, find_thread};
use pk_runtime::{Digest, Error, Store};

use crate::database::{Database, refusal, variable};
use crate::dosing::{Order, acts, dosing, one_node, order, reviewer};

#[tokio::test]
#[ignore = "needs Postgres; run by make test-real"]
async fn real_postgres_is_checked_by_its_certificate_and_no_error_shows_the_password() -> Result<()>
{
    let database = Database::create().await?;
    let named = format!("{}?sslmode=verify-full", database.url.replace("127.0.0.1", "localhost"));
    assert!(refusal(&named).await?.contains("?sslrootcert=FILE"));
    PostgresStore::open(&format!("{named}&sslrootcert={}", variable("CERTIFICATE")?)).await?;

    let message = refusal(&database.url.replace('@', "hunter2@")).await?;
    assert!(message.contains("password authentication failed"), "{message}");
    assert!(!message.contains("hunter2") && !message.contains("at line"), "{message}");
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

#[tokio::test]
#[ignore = "needs Postgres; run by make test-real"]
async fn real_postgres_waits_for_the_disk_before_it_acknowledges_an_answer() -> Result<()> {
    let database = Database::create().await?;
    let store = database.open().await?;
    // This notes, for each write of a thread, whether its transaction waits for the disk.
    database.sql(
        "CREATE TABLE waits (number serial, setting text);
         CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
             INSERT INTO waits VALUES (DEFAULT, current_setting('synchronous_commit'));
             RETURN NULL;
         END $$;
         CREATE CONSTRAINT TRIGGER note AFTER UPDATE ON pk_agent.threads INITIALLY DEFERRED
         FOR EACH ROW EXECUTE FUNCTION note()",
    )?;
    let waits = || {
        database.sql(
            "WITH noted AS (DELETE FROM waits RETURNING *)
             SELECT string_agg(setting, ' ' ORDER BY number) FROM noted",
        )
    };
    let graph = one_node("gate", (), store.clone().shared(), |ctx, _| async move {
        ctx.ask("gate", &Confirm::new("Go on?")).await.map(|_| Order::update())
    })?;
    let [awaited, streamed, held] =
        try_join_all([1, 2, 3].map(|dose| graph.invoke(order(dose)).into_future()))
            .await?
            .try_into()
            .expect("three threads");
    let answer = |waiting: &Outcome<Order>| graph.answer(waiting.questions[0].id, true, reviewer());

    answer(&awaited).await?;
    assert_eq!(waits()?, "off on");

    let mut run = answer(&streamed).stream();
    assert!(matches!(run.next().await, Some(RunEvent::Opened { .. })));
    assert!(waits()?.starts_with("on"));
    run.outcome().await?;

    // No commit follows an answer to a thread that another process holds.
    let access = Access::Claim(Lease::fresh());
    store.commit(Commit { thread: held.thread, access, events: Vec::new(), leave: None }).await?;
    waits()?;
    assert_eq!((answer(&held).await?.status, &*waits()?), (Status::Running, "on"));
    Ok(())
}

#[tokio::test]
#[ignore = "needs Postgres; run by make test-real"]
async fn real_postgres_trusts_nothing_that_another_process_may_have_changed() -> Result<()> {
    let (database, world) = (Database::create().await?, tempfile::NamedTempFile::new()?);
    let (store, other) = (database.open().await?, database.open().await?);
    let graph = dosing(world.path(), store.clone().shared())?;
    let waiting = graph.invoke(order(1)).by(reviewer()).await?;
    other.require_second_person().await?;
    let own = graph.answer(waiting.questions[0].id, true, reviewer()).await;
    assert!(matches!(own, Err(Error::Store(StoreError::OwnThread(_)))));

    let (thread, lease) = (waiting.thread, Lease::fresh());
    let commit = |access| store.commit(Commit { thread, access, events: Vec::new(), leave: None });
    assert!(commit(Access::Claim(lease)).await?.holds);
    pk_runtime::cancel(&other, thread, reviewer()).await?;
    assert_eq!(
        commit(Access::Hold(lease)).await,
        Err(StoreError::Ended(thread, Status::Cancelled))
    );
    Ok(())
}

#[tokio::test]
#[ignore = "needs Postgres; run by make test-real"]
async fn real_postgres_commits_once_after_its_connection_was_cut() -> Result<()> {
    let (database, world) = (Database::create().await?, tempfile::NamedTempFile::new()?);
    let graph = dosing(world.path(), database.open().await?.shared())?;
    for dose in 1..=2 {
        assert_eq!(graph.invoke(order(dose)).await?.status, Status::Waiting);
        database.sql(
            "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity
             WHERE datname = current_database() AND pid <> pg_backend_pid()",
        )?;
    }
    assert_eq!(database.sql("SELECT count(*) FROM pk_agent.threads")?, "2");
    Ok(())
}

#[tokio::test]
#[ignore = "needs Postgres; run by make test-real"]
async fn real_postgres_passes_progress_on_cut_short_and_drops_a_flood() -> Result<()> {
    let database = Database::create().await?;
    let (store, desk) = (database.open().await?, database.open().await?);
    let mut words = desk.progress().context("it passes nothing on")?;
    let graph = one_node("talking", (), store.shared(), |ctx, order| async move {
        for _ in 0..order.dose {
            ctx.progress(format!("a\0{}", "µ".repeat(10_000))).await;
        }
        Ok(Order::update())
    })?;
    // The desk hears only what is said once it listens.
    let mut told = Vec::new();
    let (thread, word) = loop {
        anyhow::ensure!(told.len() < 100, "nothing was heard");
        told.push(graph.invoke(order(1_000)).await?.thread);
        if let Ok(heard) = tokio::time::timeout(Duration::from_millis(500), words.next()).await {
            break heard.context("the words have ended")?;
        }
    };
    assert!(told.contains(&thread));
    assert_eq!(word, format!("a\u{fffd}{}", "µ".repeat(999)));
    Ok(())
}
