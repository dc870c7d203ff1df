//! Reviewers' secrets, and the rule of the second person.

use jiff::{SignedDuration, Timestamp};

use super::support::*;
use crate::Digest;
use crate::store::reviewers::CredentialKind::{Link, Session, Token};
use crate::store::reviewers::{Credential, CredentialFilter, authenticate, issue, revoke};

fn logged_in(name: &str) -> Actor {
    Actor { name: name.to_owned(), authenticated: true }
}

pub async fn a_secret_serves_only_its_purpose_until_it_is_revoked(
    store: SharedStore,
) -> Result<()> {
    let store = &*store;
    let (token, session) = (issue(store, "one", Token).await?, issue(store, "One", Session).await?);
    let other = issue(store, "two", Token).await?;
    assert!(!format!("{:?}", store.credentials(CredentialFilter::All).await?).contains(&token));
    assert_eq!(authenticate(store, &token, Token).await?, Some(logged_in("one")));
    assert_eq!(authenticate(store, &token, Session).await?, None);
    assert_eq!(authenticate(store, &Digest::of(&token).to_string(), Token).await?, None);

    assert_eq!(revoke(store, "ONE").await?, 2);
    assert_eq!(authenticate(store, &token, Token).await?, None);
    assert_eq!(authenticate(store, &session, Session).await?, None);
    assert_eq!(authenticate(store, &other, Token).await?, Some(logged_in("two")));
    assert!(issue(store, " ", Token).await.is_err() && issue(store, "a\nb", Token).await.is_err());
    Ok(())
}

pub async fn a_link_works_once_and_expires(store: SharedStore) -> Result<()> {
    let link = issue(&*store, "one", Link).await?;
    let visits = (0..8).map(|_| authenticate(&*store, &link, Link));
    assert_eq!(futures::future::try_join_all(visits).await?.into_iter().flatten().count(), 1);

    let (digest, issued) = (Digest::of("old"), Timestamp::now() - SignedDuration::from_hours(25));
    store.add_credential(Credential { digest, reviewer: "one".into(), kind: Link, issued }).await?;
    assert_eq!(authenticate(&*store, "old", Link).await?, None);
    Ok(())
}

pub async fn a_second_person_must_answer_even_in_a_fork(store: SharedStore) -> Result<()> {
    let (graph, doses) = one_node(&store, gate);
    // The rule covers threads that were started before it, on the command line too.
    let first = graph.invoke(dose(1.0)).by(Actor::unverified("Starter")).await?;
    assert!(!store.requires_second_person().await?);
    store.require_second_person().await?;
    assert!(store.requires_second_person().await?);
    let fork = graph.fork(first.thread, 0, |_| {}).by(logged_in("forker")).await?;
    let fork_of_fork = graph.fork(fork.thread, 0, |_| {}).await?;

    for ask in [&first, &fork, &fork_of_fork].map(only_question) {
        refused_with(graph.answer(ask, true, Actor::unverified("other")).await, "logged in");
        refused_with(graph.answer(ask, true, logged_in("starter")).await, "second person");
    }
    let last = only_question(&fork_of_fork);
    refused_with(graph.answer(last, true, logged_in("forker")).await, "second person");
    assert_eq!(doses.count(), 0);

    graph.answer(only_question(&first), true, logged_in("forker")).await?;
    graph.answer(last, true, logged_in("other")).await?;
    assert_eq!(doses.count(), 2);
    Ok(())
}

pub async fn whoever_gives_new_input_is_a_starter(store: SharedStore) -> Result<()> {
    store.require_second_person().await?;
    let (graph, _) = one_node(&store, gate);
    let first = graph.invoke(dose(1.0)).by(logged_in("one")).await?;
    graph.answer(only_question(&first), true, logged_in("two")).await?;
    let again = graph.continue_with(first.thread, Trial::update().dose(9.0)).by(logged_in("two"));
    let ask = only_question(&again.await?);
    refused_with(graph.answer(ask, true, logged_in("two")).await, "second person");
    Ok(())
}
