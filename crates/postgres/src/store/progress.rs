//! Words of progress, from the process that runs a node to the desks that show it.

use std::time::Duration;

use futures::stream::{self, BoxStream, StreamExt};
use pk_runtime::ThreadId;
use sqlx::postgres::{PgListener, PgPoolOptions};
use sqlx::{PgPool, Result};
use tokio::sync::mpsc::{Sender, channel};

use super::rows::storable;

/// Words that wait for the database. Any more are dropped.
const MOST_WAITING: usize = 256;
/// In bytes. Postgres takes no notice above 8,000.
const LONGEST_MESSAGE: usize = 2_000;
const NOTIFY: &str =
    "SELECT pg_notify(name, notice) FROM pk_agent.progress_channel, unnest($1) AS notice";

/// Sends words on from a task of its own, which ends with the last clone.
#[derive(Clone)]
pub(super) struct Herald(Sender<String>);

impl Herald {
    pub fn start(db: PgPool) -> Self {
        let (sender, mut waiting) = channel(MOST_WAITING);
        tokio::spawn(async move {
            let mut notices = Vec::<String>::new();
            while waiting.recv_many(&mut notices, MOST_WAITING).await > 0 {
                // If the database is out of reach, the thread's next commit says so.
                let _ = sqlx::query(NOTIFY).bind(std::mem::take(&mut notices)).execute(&db).await;
            }
        });
        Self(sender)
    }

    pub fn tell(&self, thread: ThreadId, message: &str) {
        let message = storable(&message[..message.floor_char_boundary(LONGEST_MESSAGE)]);
        let _ = self.0.try_send(format!("{thread} {message}"));
    }
}

/// Listens on a connection of its own, and again after an outage.
pub(super) fn listen(db: &PgPool) -> BoxStream<'static, (ThreadId, String)> {
    let options = (*db.connect_options()).clone();
    let db = PgPoolOptions::new().max_connections(1).connect_lazy_with(options);
    let notices = stream::unfold((db, None), |(db, mut listener)| async move {
        loop {
            match receive(&db, listener.take()).await {
                Ok((notice, listener)) => return Some((notice, (db, Some(listener)))),
                Err(_) => tokio::time::sleep(Duration::from_secs(1)).await,
            }
        }
    });
    let words = notices.filter_map(async |notice| {
        let (thread, message) = notice.split_once(' ')?;
        Some((thread.parse().ok()?, message.to_owned()))
    });
    words.boxed()
}

async fn receive(db: &PgPool, listener: Option<PgListener>) -> Result<(String, PgListener)> {
    let mut listener = match listener {
        Some(listener) => listener,
        None => {
            let name = sqlx::query_scalar("SELECT name FROM pk_agent.progress_channel");
            let name: String = name.fetch_one(db).await?;
            let mut listener = PgListener::connect_with(db).await?;
            listener.listen(&name).await?;
            listener
        }
    };
    Ok((listener.recv().await?.payload().to_owned(), listener))
}
