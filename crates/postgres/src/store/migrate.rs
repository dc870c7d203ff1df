//! Bringing the tables up to date.

use anyhow::{Result, anyhow, ensure};
use sqlx::postgres::PgConnectOptions;
use sqlx::{Connection, Executor, PgConnection};

use super::connect::{connect, pool};
use super::in_words;

/// The schema of graphile_worker's tables, as the migrations name it.
pub(crate) const JOBS_SCHEMA: &str = "pk_agent_jobs";
/// Databases exist that were made by these, so add to them and never edit one.
const MIGRATIONS: [&str; 1] = [include_str!("../../migrations/1.sql")];
/// "pk_agent", as the number of an advisory lock.
const MIGRATION_LOCK: i64 = i64::from_be_bytes(*b"pk_agent");
const OLDEST_POSTGRES: i32 = 14;

/// Of processes that start at once, one migrates and the others wait for it. A database that this
/// program cannot use is refused untouched.
pub(super) async fn migrate(options: &PgConnectOptions) -> Result<()> {
    let mut db = connect(options).await.map_err(|error| {
        let (cause, host, port) = (in_words(&error.into()), options.get_host(), options.get_port());
        if cause.contains("UnknownIssuer") {
            anyhow!("{cause}. Name the authority that vouches for {host} with ?sslrootcert=FILE")
        } else {
            anyhow!("{cause}. Check the store's URL, and the server at {host}:{port}")
        }
    })?;
    if applied(&mut db).await? < MIGRATIONS.len() {
        require_suitable(&mut db).await?;
        // The lock ends with this connection.
        sqlx::query("SELECT pg_advisory_lock($1)").bind(MIGRATION_LOCK).execute(&mut db).await?;
        let applied = applied(&mut db).await?;
        let jobs = pool(options);
        graphile_worker_migrations::migrate(jobs.clone(), JOBS_SCHEMA).await?;
        jobs.close().await;

        let mut transaction = db.begin().await?;
        for (number, sql) in (1..).zip(MIGRATIONS).skip(applied) {
            transaction.execute(sql).await?;
            let note = sqlx::query("INSERT INTO pk_agent.migrations VALUES ($1)");
            note.bind::<i32>(number).execute(&mut *transaction).await?;
        }
        transaction.commit().await?;
    }
    Ok(db.close().await?)
}

async fn require_suitable(db: &mut PgConnection) -> Result<()> {
    let facts = "SELECT current_setting('server_version_num')::integer / 10000,
                        current_setting('server_encoding')";
    let (version, encoding): (i32, String) = sqlx::query_as(facts).fetch_one(db).await?;
    ensure!(
        version >= OLDEST_POSTGRES,
        "the server is Postgres {version}: use {OLDEST_POSTGRES} or later"
    );
    ensure!(encoding == "UTF8", "its encoding is {encoding}: use `createdb --encoding UTF8`");
    Ok(())
}

/// How many migrations the database has had.
async fn applied(db: &mut PgConnection) -> Result<usize> {
    let exists = "SELECT EXISTS (SELECT FROM pg_tables
                                 WHERE schemaname = 'pk_agent' AND tablename = 'migrations')";
    if !sqlx::query_scalar::<_, bool>(exists).fetch_one(&mut *db).await? {
        return Ok(0);
    }
    let last = sqlx::query_scalar::<_, i32>("SELECT max(number) FROM pk_agent.migrations");
    let (format, known) = (usize::try_from(last.fetch_one(db).await?)?, MIGRATIONS.len());
    ensure!(
        format <= known,
        "it has format {format}, and this program reads {known}: upgrade the program"
    );
    Ok(format)
}
