//! Posting to Bluesky, exactly once.
//!
//! A post gets its [`Stamp`] before it is sent. The server keeps one record under each stamp, so
//! sending again after a crash cannot post twice.

mod post;
mod stamp;

use pk_config::{BlueskyAccount, ExposeSecret};
pub use post::{Post, links};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
pub use stamp::Stamp;

use crate::ServiceError;
use crate::http::Server;

const POSTS: &str = "app.bsky.feed.post";

/// A login. It expires within hours, so log in after an approval and not before.
pub struct Session {
    server: Server,
    login: Login,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Login {
    did: String,
    access_jwt: String,
}

/// Where a post now is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Receipt {
    /// Its `at://` address.
    pub uri: String,
    /// Its page on the web.
    pub url: String,
}

impl Session {
    /// Logs in.
    pub async fn open(account: &BlueskyAccount) -> Result<Self, ServiceError> {
        let server = Server::new("Bluesky", account.base_url.clone());
        let password = account.password.expose_secret();
        let body = json!({ "identifier": account.handle, "password": password });
        let request = server.post("xrpc/com.atproto.server.createSession", &body)?;
        let reply = server.send_patiently(request).await?;
        let why = || reply.reason("/message").replace(password, "[password]");
        match reply.status.as_u16() {
            200 => Ok(Self { login: server.read(&reply)?, server }),
            401 => {
                Err(server
                    .failed(&format!("{}; check BLUESKY_HANDLE and BLUESKY_APP_PASSWORD", why())))
            }
            _ => Err(server.failed(&why())),
        }
    }

    /// The account's lasting id.
    pub fn did(&self) -> &str {
        &self.login.did
    }

    /// Publishes a post. Called again with the same stamp, it gives the same receipt.
    pub async fn publish(&self, post: &Post, stamp: &Stamp) -> Result<Receipt, ServiceError> {
        // A repeat is answered with a bare 500, and a lost reply looks like a failure too.
        if let Err(error) = self.create(post, stamp).await {
            let stored = self.record(stamp).await.ok();
            stored.filter(|record| record["text"] == post.text()).ok_or(error)?;
        }
        let (did, key) = (self.did(), &stamp.key);
        Ok(Receipt {
            uri: format!("at://{did}/{POSTS}/{key}"),
            url: format!("https://bsky.app/profile/{did}/post/{key}"),
        })
    }

    async fn create(&self, post: &Post, stamp: &Stamp) -> Result<(), ServiceError> {
        let record = json!({
            "$type": POSTS,
            "text": post.text(),
            "facets": post.facets(),
            "createdAt": format!("{:.3}", stamp.created_at),
        });
        let body =
            json!({ "repo": self.did(), "collection": POSTS, "rkey": stamp.key, "record": record });
        let request = self.server.post("xrpc/com.atproto.repo.createRecord", &body)?;
        let reply = self.server.send(request.bearer_auth(&self.login.access_jwt)).await?;
        match reply.text_at("/uri") {
            Some(_) if reply.status.is_success() => Ok(()),
            _ => Err(self.server.failed(&reply.reason("/message"))),
        }
    }

    /// The record under a stamp, or null.
    async fn record(&self, stamp: &Stamp) -> Result<Value, ServiceError> {
        let query = [("repo", self.did()), ("collection", POSTS), ("rkey", &stamp.key)];
        let request = self.server.get("xrpc/com.atproto.repo.getRecord", &query)?;
        let found: Value = self.server.read(&self.server.send_patiently(request).await?)?;
        Ok(found["value"].clone())
    }
}
