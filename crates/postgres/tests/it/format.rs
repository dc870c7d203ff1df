//! Migrations, and the databases that are refused.

use futures::future::try_join_all;
use pk_runtime::Digest;
use pk_runtime::prelude::*;

use crate::database::{Database, refusal};

#[test]
fn a_released_migration_is_never_edited() {
    let words = Vec::from_iter(include_str!("../../migrations/1.sql").split_whitespace());
    assert_eq!(
        Digest::of(words.join(" ")).to_string(),
        "9072072bb907ca3759308c12f4f627b5a1e28adeade3cacbac66d45996f2a79e",
        "existing databases would not get this change: put it in a new migration"
    );
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Postgres; run by make test-real"]
async fn real_postgres_migrates_once_for_simultaneous_starts() -> Result<()> {
    let database = Database::create().await?;
    try_join_all((0..8).map(|_| database.open())).await?;
    assert_eq!(database.sql("SELECT number FROM pk_agent.migrations")?, "1");
    Ok(())
}

#[tokio::test]
#[ignore = "needs Postgres; run by make test-real"]
async fn real_postgres_refuses_a_newer_format_untouched() -> Result<()> {
    let database = Database::create().await?;
    database.open().await?;
    database
        .sql("INSERT INTO pk_agent.migrations VALUES (2); DROP SCHEMA pk_agent_jobs CASCADE")?;
    let before = database.dump()?;
    assert!(refusal(&database.url).await?.contains("upgrade the program"));
    assert_eq!(database.dump()?, before);
    Ok(())
}

#[tokio::test]
#[ignore = "needs Postgres; run by make test-real"]
async fn real_postgres_refuses_another_encoding_untouched() -> Result<()> {
    let database = Database::create().await?;
    database.sql(
        "UPDATE pg_database SET encoding = pg_char_to_encoding('LATIN1')
         WHERE datname = current_database()",
    )?;
    let before = database.dump()?;
    assert!(refusal(&database.url).await?.contains("--encoding UTF8"));
    assert_eq!(database.dump()?, before);
    Ok(())
}
