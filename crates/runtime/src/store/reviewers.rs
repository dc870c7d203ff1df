//! Who may log in, and who may answer.
//!
//! A reviewer is a name that holds a credential. A store keeps only the hash of each secret.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Store, StoreError};
use crate::id::random_bytes;
use crate::{Actor, Digest};

const LONGEST_NAME: usize = 100;
const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// What a store knows of a secret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Credential {
    /// The secret's hash. The secret is 256 random bits, so a slow hash would add nothing.
    pub digest: Digest,
    /// Whose it is.
    pub reviewer: String,
    /// What it is for.
    pub kind: CredentialKind,
    /// When it was made.
    pub issued: Timestamp,
}

/// What a secret is for. It is good for nothing else.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CredentialKind {
    /// Opens one session, within a day.
    Link,
    /// Keeps a browser logged in for 30 days.
    Session,
    /// Lets a program in, until it is revoked.
    Token,
}

spelt_as_in_json!(CredentialKind);

/// Which credentials to list or remove.
#[derive(Clone, Copy, Debug)]
pub enum CredentialFilter {
    /// Every one.
    All,
    /// The one with this hash.
    Only(Digest),
}

impl Credential {
    /// Whether it has not expired.
    pub fn is_live(&self) -> bool {
        let age = Timestamp::now().duration_since(self.issued).unsigned_abs();
        match self.kind {
            CredentialKind::Link => age < DAY,
            CredentialKind::Session => age < 30 * DAY,
            CredentialKind::Token => true,
        }
    }
}

/// Makes a secret for a reviewer. It cannot be shown again.
pub async fn issue(store: &dyn Store, name: &str, kind: CredentialKind) -> anyhow::Result<String> {
    let reviewer = name.trim().to_owned();
    anyhow::ensure!(
        (1..=LONGEST_NAME).contains(&reviewer.chars().count())
            && !reviewer.contains(char::is_control),
        "a reviewer's name is one line of 1 to {LONGEST_NAME} characters"
    );
    let secret: String = (0..4).map(|_| hex::encode(random_bytes())).collect();
    let (digest, issued) = (Digest::of(&secret), Timestamp::now());
    store.add_credential(Credential { digest, reviewer, kind, issued }).await?;
    Ok(secret)
}

/// The person whose secret this is, if it is live and of this kind. A link is used up.
pub async fn authenticate(
    store: &dyn Store,
    secret: &str,
    kind: CredentialKind,
) -> Result<Option<Actor>, StoreError> {
    let digest = Digest::of(secret);
    let found = store.credentials(CredentialFilter::Only(digest)).await?.pop();
    let Some(found) = found.filter(|found| found.kind == kind && found.is_live()) else {
        return Ok(None);
    };
    // Of two who open one link at once, only one removes it.
    let is_good = kind != CredentialKind::Link || store.remove_credential(digest).await?;
    Ok(is_good.then_some(Actor { name: found.reviewer, authenticated: true }))
}

/// Removes a reviewer's tokens, sessions and links, and says how many there were.
pub async fn revoke(store: &dyn Store, name: &str) -> Result<usize, StoreError> {
    let mut removed = 0;
    for credential in store.credentials(CredentialFilter::All).await? {
        if is_same_person(&credential.reviewer, name) {
            removed += usize::from(store.remove_credential(credential.digest).await?);
        }
    }
    Ok(removed)
}

/// The rule for an answer in a store that [requires a second person](Store::require_second_person).
///
/// `starters` are the [`Commit::starters`](super::Commit::starters) of the thread and, if it is a
/// fork, of all that it descends from.
pub fn admit_second_person(by: &Actor, starters: &[String]) -> Result<(), StoreError> {
    if !by.authenticated {
        Err(StoreError::NotLoggedIn)
    } else if starters.iter().any(|starter| is_same_person(starter, &by.name)) {
        Err(StoreError::OwnThread(by.name.clone()))
    } else {
        Ok(())
    }
}

fn is_same_person(one: &str, other: &str) -> bool {
    one.trim().to_lowercase() == other.trim().to_lowercase()
}
