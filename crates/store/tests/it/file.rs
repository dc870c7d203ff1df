//! The store as a file that people can misname, open and edit.

use std::path::Path;

use pk_runtime::prelude::*;
use pk_runtime::{Error, ThreadId};
use pk_store::SqliteStore;
use rusqlite::Connection;

#[derive(State, Clone, Debug, Default)]
struct Order {
    dose_mg: u32,
}

fn graph(path: &Path) -> Result<Graph<Order>> {
    let mut g = Graph::builder("order", ());
    let confirm = g.node("confirm", |ctx, order: Arc<Order>| async move {
        ctx.ask("dose", &Confirm::new(format!("Give {} mg?", order.dose_mg))).await?;
        Ok(Order::update())
    });
    g.edge(START, confirm);
    g.edge(confirm, END);
    Ok(g.build(SqliteStore::open(path)?.shared())?)
}

async fn waiting_thread(path: &Path) -> Result<ThreadId> {
    Ok(graph(path)?.invoke(Order { dose_mg: 100 }).await?.thread)
}

#[tokio::test]
async fn nothing_is_stored_after_events_that_a_failed_write_lost() -> Result<()> {
    use pk_runtime::log::Event;
    use pk_runtime::store::{Access, Commit, Lease};

    let folder = tempfile::tempdir()?;
    let path = folder.path().join("threads.db");
    let (thread, lease) = (waiting_thread(&path).await?, Lease::fresh());
    Connection::open(&path)?.execute_batch(
        "CREATE TRIGGER full_disk BEFORE INSERT ON events WHEN new.body LIKE '%too much%'
         BEGIN SELECT raise(ABORT, 'the disk is full'); END",
    )?;
    let store = SqliteStore::open(&path)?.shared();
    let write = |access, tasks: &[&str]| {
        let event = |task: &&str| Event::Retried { task: (*task).into(), error: String::new() };
        let events = tasks.iter().map(event).collect();
        store.commit(Commit { thread, access, events, leave: None })
    };
    let before = write(Access::Claim(lease), &[]).await?.events;
    for task in ["too much", "a little"] {
        let error = write(Access::Hold(lease), &[task]).await.unwrap_err();
        assert!(error.to_string().contains("the disk is full"), "{error}");
    }
    assert_eq!(write(Access::Hold(lease), &[]).await?.events, before);
    Ok(())
}

#[tokio::test]
async fn a_damaged_file_is_mended_by_giving_it_again() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("threads.db");
    let (store, bytes) = (SqliteStore::open(&path)?.shared(), Arc::<[u8]>::from(*b"a paper"));
    store.put_file(bytes.clone()).await?;
    Connection::open(&path)?.execute_batch("UPDATE files SET bytes = x'00'")?;
    let digest = store.put_file(bytes.clone()).await?;
    assert_eq!(store.file(digest).await?, Some(bytes));
    Ok(())
}

fn refusal(path: &Path) -> String {
    SqliteStore::open(path).err().expect("the store should be refused").to_string()
}

#[tokio::test]
async fn g13_rows_edited_with_sql_stop_the_thread() -> Result<()> {
    for edit in [
        "UPDATE events SET body = replace(body, '\"dose_mg\",100', '\"dose_mg\",900')",
        "DELETE FROM events WHERE position = (SELECT max(position) FROM events)",
        "UPDATE events SET position = position + 9 WHERE body LIKE '{\"checkpoint\"%'",
    ] {
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("threads.db");
        let thread = waiting_thread(&path).await?;
        assert!(Connection::open(&path)?.execute(edit, [])? > 0);
        let resumed = graph(&path)?.resume(thread).await;
        assert!(matches!(resumed, Err(Error::Tampered { .. })), "{edit}: {resumed:?}");
    }
    Ok(())
}

#[tokio::test]
async fn an_edited_status_cannot_finish_a_thread() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("threads.db");
    let thread = waiting_thread(&path).await?;
    Connection::open(&path)?.execute("UPDATE threads SET status = 'done'", [])?;
    assert_eq!(graph(&path)?.resume(thread).await?.status, Status::Waiting);
    Ok(())
}

#[tokio::test]
async fn history_reads_with_plain_sql() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("études 1/threads.db");
    let thread = waiting_thread(&path).await?;
    let db = Connection::open(&path)?;
    let sql = "SELECT body ->> '$.asked.shown.prompt' FROM history WHERE thread = ? AND event = 3";
    assert_eq!(
        db.query_row(sql, [thread.to_string()], |row| row.get::<_, String>(0))?,
        "Give 100 mg?"
    );
    assert_eq!(db.query_row("PRAGMA journal_mode", [], |row| row.get::<_, String>(0))?, "wal");
    Ok(())
}

#[test]
fn what_is_not_a_store_is_refused_and_left_alone() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let [text, foreign, newer] =
        ["data.csv", "other.db", "newer.db"].map(|name| folder.path().join(name));
    std::fs::write(&text, "ID,TIME,DV\n".repeat(100))?;
    Connection::open(&foreign)?.execute_batch("CREATE TABLE patients (id)")?;
    drop(SqliteStore::open(&newer)?);
    Connection::open(&newer)?.execute_batch("PRAGMA user_version = 99")?;

    for (path, words) in
        [(&text, "not a database"), (&foreign, "other program"), (&newer, "format 99")]
    {
        let before = std::fs::read(path)?;
        assert!(refusal(path).contains(words), "{}", refusal(path));
        assert_eq!(std::fs::read(path)?, before);
    }
    assert!(refusal(folder.path()).contains("it is a folder"));
    Ok(())
}

#[test]
fn many_can_create_one_store_at_once() -> Result<()> {
    for _ in 0..10 {
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("threads.db");
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| drop(SqliteStore::open(&path).unwrap()));
            }
        });
    }
    Ok(())
}

#[cfg(unix)]
#[test]
fn a_new_store_is_private() -> Result<()> {
    use std::os::unix::fs::PermissionsExt;
    let folder = tempfile::tempdir()?;
    let _store = SqliteStore::open(folder.path().join("new/threads.db"))?;
    for (name, mode) in [("new", 0o700), ("new/threads.db", 0o600), ("new/threads.db-wal", 0o600)] {
        assert_eq!(
            folder.path().join(name).metadata()?.permissions().mode() & 0o777,
            mode,
            "{name}"
        );
    }
    Ok(())
}
