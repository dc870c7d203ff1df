use crate::support::*;

#[tokio::test]
async fn a_paper_goes_from_upload_through_an_edit_to_a_download() -> Result<()> {
    let desk = Served::start().await?;
    let reviewer = desk.reviewer("one").await?;
    let (thread, ask) = reviewer.add_paper("paper.md", PAPER).await.expect(201).ids();
    assert_eq!(reviewer.add_paper("paper.md", PAPER).await.expect(200).ids().0, thread);
    let export = format!("/api/threads/{thread}/export?to=csv");
    reviewer.get(&export).await.expect(422).says("not approved");

    let edit = |setting| json!({ "decision": "edit", "set": [setting], "reason": "Checked." });
    reviewer.answer(&ask, edit("CL=13 L")).await.expect(422);
    let done = reviewer.answer(&ask, edit("CL=200 mL/min")).await.expect(200).json();
    assert_eq!(done["status"], "done");
    assert_eq!(done["models"][0]["parameters"][0]["value"], 12.0);
    assert_eq!(done["decision"]["by"], json!({ "name": "one", "authenticated": true }));
    reviewer.get(&export).await.expect(200).says("mL/min");
    assert_eq!(reviewer.get("/api/library?q=examplinib").await.json()[0]["thread"], thread);
    Ok(())
}

#[tokio::test]
async fn of_two_answers_one_wins_and_the_other_is_told_who() -> Result<()> {
    let desk = Served::start().await?;
    let (one, two) = (desk.reviewer("one").await?, desk.reviewer("two").await?);
    let (_, ask) = one.order(5.0).await;
    let (first, second) =
        tokio::join!(one.answer(&ask, json!(true)), two.answer(&ask, json!(false)));
    let (winner, loser) = if first.status == 200 { ("one", second) } else { ("two", first) };
    let told = format!("already answered by {winner} at");
    loser.expect(409).says(&told);
    one.get(&format!("/api/asks/{ask}")).await.expect(200).says(&told);
    Ok(())
}

#[tokio::test]
async fn a_key_starts_one_thread_for_one_request_of_one_reviewer() -> Result<()> {
    let desk = Served::start().await?;
    let (one, two) = (desk.reviewer("one").await?, desk.reviewer("two").await?);
    let start = |by: &Visitor, dose: u32| {
        let request = by.with_json("/api/threads", &json!({ "workflow": "order", "input": dose }));
        send(request.header("idempotency-key", "k"))
    };
    let replies = futures::future::join_all((0..8).map(|_| start(&one, 5))).await;
    assert_eq!(replies.iter().filter(|reply| reply.status == 201).count(), 1);
    assert!(replies.iter().all(|reply| reply.json()["thread"] == replies[0].json()["thread"]));
    start(&one, 50).await.expect(409).says("another input");
    start(&two, 5).await.expect(201);
    Ok(())
}

#[tokio::test]
async fn lists_come_in_pages_and_doubtful_papers_first() -> Result<()> {
    let desk = Served::start().await?;
    let reviewer = desk.reviewer("one").await?;
    let (oldest, second) = (reviewer.order(1.0).await, reviewer.order(2.0).await);
    let doubtful = reviewer.add_paper("paper.md", PAPER).await.ids();
    for (list, id, expected) in [
        ("threads", "thread", [&doubtful.0, &second.0, &oldest.0]),
        ("asks", "ask", [&doubtful.1, &oldest.1, &second.1]),
    ] {
        let page = reviewer.get(&format!("/api/{list}?limit=2")).await.json();
        let next = page["next"].as_str().context("no next page")?;
        let last = reviewer.get(&format!("/api/{list}?limit=2&after={next}")).await.json();
        let found = [&page["items"][0][id], &page["items"][1][id], &last["items"][0][id]];
        assert_eq!((json!(found), &last["next"]), (json!(expected), &Value::Null));
    }
    Ok(())
}

#[tokio::test]
async fn refusals_name_their_cause_in_json() -> Result<()> {
    let desk = Served::start().await?;
    let reviewer = desk.reviewer("one").await?;
    let (thread, ask) = reviewer.order(5.0).await;
    let act =
        async |verb, body| reviewer.post(&format!("/api/threads/{thread}/{verb}"), body).await;
    reviewer.get("/api/threads/0000000000000000").await.expect(404).says("no thread");
    reviewer.get("/api/threads/nonsense").await.expect(400).says(r#"{"error":"#);
    reviewer.post("/api/threads", json!({ "workflow": "other", "input": 1 })).await.expect(422);
    reviewer.answer(&ask, json!("no")).await.expect(422).says("nothing has changed");
    act("fork", json!({ "at": 9 })).await.expect(422).says("no checkpoint 9");
    assert_eq!(act("cancel", json!({})).await.expect(200).json()["status"], "cancelled");
    act("resume", json!({})).await.expect(409);
    reviewer.answer(&ask, json!(true)).await.expect(409).says("cancelled");
    Ok(())
}
