//! Reaching the database.

use std::net::IpAddr;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use futures::FutureExt;
use sqlx::postgres::{PgConnectOptions, PgPoolOptions, PgSslMode};
use sqlx::{Connection, PgConnection, PgPool};

/// How long to wait for a database that does not answer, or is restarting.
pub(super) const PATIENCE: Duration = Duration::from_secs(20);
/// The writer and the reader each have one more connection.
pub(super) const POOL_SIZE: usize = 3;

/// No error quotes the URL, since it may hold a password.
pub(super) fn options(url: &str) -> Result<PgConnectOptions> {
    const ADVICE: &str = "its URL must look like postgres://USER:PASSWORD@HOST:PORT/DATABASE, \
                          with any @ / ? # in the password written as %40 %2F %3F %23";
    // Part of such a password would be taken for the host or the database, and shown as one.
    let after_host = url.splitn(2, "://").last().and_then(|rest| rest.split_once(['/', '?', '#']));
    ensure!(!after_host.is_some_and(|(_, rest)| rest.contains('@')), ADVICE);
    let options = url.parse::<PgConnectOptions>().ok().context(ADVICE)?;

    let host = options.get_host().trim_matches(['[', ']']);
    let is_local = options.get_socket().is_some()
        || host.starts_with('/')
        || host == "localhost"
        || host.parse().is_ok_and(|address: IpAddr| address.is_loopback());
    // Postgres's default would send papers in the clear to whoever answers.
    let is_default = matches!(options.get_ssl_mode(), PgSslMode::Prefer);
    Ok(if is_default && !is_local { options.ssl_mode(PgSslMode::VerifyFull) } else { options })
}

pub(super) async fn connect(options: &PgConnectOptions) -> sqlx::Result<PgConnection> {
    let connecting = tokio::time::timeout(PATIENCE, PgConnection::connect_with(options));
    let mut db = connecting.await.map_err(std::io::Error::from)??;
    prepare(&mut db).await?;
    Ok(db)
}

pub(super) fn pool(options: &PgConnectOptions) -> PgPool {
    PgPoolOptions::new()
        .max_connections(POOL_SIZE as u32)
        .acquire_timeout(PATIENCE)
        .after_connect(|db, _| Box::pin(prepare(db)))
        .test_before_acquire(false)
        .before_acquire(|db, use_| Box::pin(is_alive(db, use_.idle_for).map(Ok)))
        .connect_lazy_with(options.clone())
}

/// A connection that was in use a moment ago is not worth a round trip to test.
pub(super) async fn is_alive(db: &mut PgConnection, idle_for: Duration) -> bool {
    idle_for < Duration::from_millis(100)
        || matches!(tokio::time::timeout(PATIENCE, db.ping()).await, Ok(Ok(())))
}

/// Plans are kept, so one made while a table is small must not read all of it. And an
/// acknowledged commit must be on the disk, whatever the server's default.
async fn prepare(db: &mut PgConnection) -> sqlx::Result<()> {
    let settings = "SET enable_seqscan = off; SET jit = off;
                    SELECT set_config('synchronous_commit', 'on', false)
                    WHERE current_setting('synchronous_commit') = 'off'";
    sqlx::Executor::execute(db, settings).await.map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_machine_must_prove_its_name_unless_the_url_says_otherwise() {
        for (url, expected) in [
            ("postgres://db.example/pk?sslmode=prefer", "VerifyFull"),
            ("postgres://db.example/pk?sslmode=disable", "Disable"),
            ("postgres://localhost/pk?sslmode=prefer", "Prefer"),
            ("postgres://127.0.0.1/pk?sslmode=prefer", "Prefer"),
            ("postgres://[::1]/pk?sslmode=prefer", "Prefer"),
        ] {
            assert_eq!(format!("{:?}", options(url).unwrap().get_ssl_mode()), expected, "{url}");
        }
    }

    #[test]
    fn a_password_that_breaks_the_url_is_not_quoted() {
        for password in ["12/hunter", "hunter/2", "12?hunter", "12#hunter"] {
            let error = options(&format!("postgres://ann:{password}@localhost/pk")).unwrap_err();
            let message = format!("{error:#}");
            assert!(message.contains("%2F") && !message.contains("hunter"), "{message}");
        }
    }
}
