use pk_runtime::store::reviewers::revoke;

use crate::support::*;

async fn read_until(stream: &mut reqwest::Response, words: &str) -> Result<String> {
    let mut text = String::new();
    while !text.contains(words) {
        text += str::from_utf8(&stream.chunk().await?.context("the stream ended")?)?;
    }
    Ok(text)
}

fn ids(text: &str) -> Vec<usize> {
    text.lines().filter_map(|line| line.strip_prefix("id: ")?.parse().ok()).collect()
}

#[tokio::test]
async fn a_stream_resumes_without_a_gap_and_shows_another_process_at_work() -> Result<()> {
    let desk = Served::start().await?;
    let reviewer = desk.reviewer("one").await?;
    let (thread, ask) = reviewer.order(5.0).await;
    let events = || reviewer.request(Method::GET, &format!("/api/threads/{thread}/events"));
    let before = read_until(&mut events().send().await?, r#""status":"waiting""#).await?;
    assert_eq!(ids(&before), [1, 2, 3]);

    let resumed = events().header("last-event-id", 2).send().await?;
    orders(&desk.store, false)?
        .answer(ask.parse().unwrap(), true, Actor::unverified("two"))
        .await?;
    let after = resumed.text().await?;
    assert_eq!(ids(&after), [3, 4, 5, 6]);
    assert!(after.contains(r#""status":"done""#));
    Ok(())
}

#[tokio::test]
async fn a_stream_tells_a_revoked_reviewer_nothing_more() -> Result<()> {
    let desk = Served::start().await?;
    let (one, two) = (desk.reviewer("one").await?, desk.reviewer("two").await?);
    let (thread, ask) = one.order(5.0).await;
    let stream = one.request(Method::GET, &format!("/api/threads/{thread}/events")).send().await?;
    revoke(&*desk.store, "one").await?;
    two.answer(&ask, json!(true)).await.expect(200);
    assert_eq!(ids(&stream.text().await?), [1, 2, 3]);
    Ok(())
}
