//! Reading on one connection while it is free, and else on the pool.
//!
//! The pool takes its connections in turn and tests each one that it gets back, which doubles the
//! cost of a small read.

use std::time::Instant;

use sqlx::postgres::{PgArguments, PgRow};
use sqlx::query::Query;
use sqlx::{PgConnection, PgPool, Postgres, Result};
use tokio::sync::Mutex;

use super::connect::is_alive;

pub(super) struct Reader {
    pool: PgPool,
    /// With the time of its last use. A read that fails or is dropped does not put it back.
    own: Mutex<Option<(PgConnection, Instant)>>,
}

impl Reader {
    pub fn new(pool: PgPool) -> Self {
        Self { pool, own: Mutex::default() }
    }

    pub async fn fetch(&self, query: Query<'_, Postgres, PgArguments>) -> Result<Vec<PgRow>> {
        let Ok(mut own) = self.own.try_lock() else { return query.fetch_all(&self.pool).await };
        let mut db = if let Some((mut db, used)) = own.take()
            && is_alive(&mut db, used.elapsed()).await
        {
            db
        } else {
            self.pool.acquire().await?.detach()
        };
        let rows = query.fetch_all(&mut db).await?;
        *own = Some((db, Instant::now()));
        Ok(rows)
    }
}
