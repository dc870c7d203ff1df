//! Credentials, and the rule of the second person.

use pk_runtime::Digest;
use pk_runtime::store::reviewers::{Credential, CredentialFilter};
use sqlx::postgres::PgRow;
use sqlx::{PgPool, Result, Row};

use super::read::Query;
use super::reader::Reader;
use super::rows::{parsed, timestamp};

pub(super) async fn add_credential(db: &PgPool, credential: Credential) -> Result<()> {
    let Credential { digest, reviewer, kind, issued } = credential;
    sqlx::query("INSERT INTO pk_agent.credentials VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING")
        .bind(digest.0)
        .bind(reviewer)
        .bind(kind.to_string())
        .bind(issued.as_microsecond())
        .execute(db)
        .await
        .map(drop)
}

pub(super) async fn credentials(db: &Reader, filter: CredentialFilter) -> Result<Vec<Credential>> {
    let mut query = Query::new("SELECT digest, reviewer, kind, issued FROM pk_agent.credentials");
    if let CredentialFilter::Only(digest) = filter {
        query.require("digest = ", digest.0, "");
    }
    let read = |columns: &PgRow| {
        Ok(Credential {
            digest: Digest(columns.try_get(0)?),
            reviewer: columns.try_get(1)?,
            kind: parsed(columns, 2)?,
            issued: timestamp(columns.try_get(3)?)?,
        })
    };
    query.run(db, "issued", None, read).await
}

pub(super) async fn remove_credential(db: &PgPool, digest: Digest) -> Result<bool> {
    let delete = sqlx::query("DELETE FROM pk_agent.credentials WHERE digest = $1").bind(digest.0);
    Ok(delete.execute(db).await?.rows_affected() > 0)
}

pub(super) async fn require_second_person(db: &PgPool) -> Result<()> {
    let insert = "INSERT INTO pk_agent.rules VALUES ('second_person') ON CONFLICT DO NOTHING";
    sqlx::query(insert).execute(db).await.map(drop)
}

pub(super) async fn requires_second_person(db: &PgPool) -> Result<bool> {
    let select = "SELECT EXISTS (SELECT FROM pk_agent.rules WHERE name = 'second_person')";
    sqlx::query_scalar(select).fetch_one(db).await
}
