use crate::support::*;

#[tokio::test]
async fn text_from_papers_and_people_stays_text_on_every_page() -> Result<()> {
    const MARKUP: &str = "<img src=x onerror=alert(1)>";
    let desk = Served::start().await?;
    let reviewer = desk.reviewer(MARKUP).await?;
    let paper = PAPER.replace("final population model", &format!("final `{MARKUP}` model"));
    let added = reviewer.add_paper(&format!("{MARKUP}.md"), &paper).await;
    let ((thread, ask), state) = (added.ids(), added.json());
    let check = async |path: String| {
        let page = reviewer.get(&path).await.expect(200).says("img src=x");
        assert!(!page.text.contains("<img src=x"), "{path}");
    };
    check(format!("/papers/{}?name=a.md", state["sha256"].as_str().context("no hash")?)).await;
    check("/".into()).await;
    let edit = json!({ "decision": "edit", "set": [format!("drug={MARKUP}")], "reason": MARKUP });
    reviewer.answer(&ask, edit).await.expect(200);
    for path in [format!("/asks/{ask}"), format!("/threads/{thread}"), "/threads".into()] {
        check(path).await;
    }
    check("/library?q=<img".into()).await;
    Ok(())
}

#[tokio::test]
async fn a_preview_follows_an_edit_and_stores_nothing() -> Result<()> {
    let desk = Served::start().await?;
    let reviewer = desk.reviewer("one").await?;
    let added = reviewer.add_paper("paper.md", PAPER).await;
    let (thread, ask) = added.ids();
    let preview =
        async |set| reviewer.post(&format!("/asks/{ask}/preview"), json!({ "set": set })).await;

    // One compartment of 100 L, cleared at 10 L/h, has a half-life of 10 ln 2 hours.
    let settings = vec!["Q=none", "Vp=none", "compartments=1", "CL=10 L/h", "V=100 L"];
    preview(settings).await.expect(200).says("6.93 h").says("was 12.4 L/h").says("<svg");
    preview(vec!["CL=10"]).await.expect(422).says("unit");
    let now = reviewer.get(&format!("/api/threads/{thread}")).await.json();
    assert_eq!(now["digest"], added.json()["digest"]);
    Ok(())
}

#[tokio::test]
async fn any_workflow_has_its_pages_and_its_present_node() -> Result<()> {
    let desk = Served::start().await?;
    let reviewer = desk.reviewer("one").await?;
    let ((thread, ask), (_, other)) = (reviewer.order(5.0).await, reviewer.order(6.0).await);
    reviewer.get(&format!("/asks/{ask}")).await.expect(200).says("Give 5 mg?").says("boolean");
    reviewer.get(&format!("/threads/{thread}")).await.expect(200).says("Started by one");
    let graph = format!("/threads/{thread}/graph.svg");
    reviewer.get(&graph).await.expect(200).says("#fde68a");

    reviewer.answer(&ask, json!(true)).await.expect(200);
    assert!(!reviewer.get(&graph).await.text.contains("#fde68a"));
    for (after, next) in [(&ask, format!("/asks/{other}")), (&other, "/".into())] {
        assert_eq!(reviewer.get(&format!("/next?after={after}")).await.header("location"), next);
    }
    Ok(())
}

#[tokio::test]
async fn a_thread_that_a_later_review_overruled_says_so_and_links_to_it() -> Result<()> {
    let desk = Served::start().await?;
    let reviewer = desk.reviewer("one").await?;
    let (thread, ask) = reviewer.add_paper("paper.md", PAPER).await.ids();
    reviewer.answer(&ask, json!({ "decision": "approve" })).await.expect(200);
    let page = format!("/threads/{thread}");
    reviewer.get(&page).await.says("notice good").says("Review again").says("CV%");

    for review in [
        json!({ "decision": "edit", "set": ["CL=13 L/h"], "reason": "An erratum." }),
        json!({ "decision": "reject", "reason": "Retracted." }),
    ] {
        let fork = format!("/api/threads/{thread}/fork?wait=60");
        let (later, ask) = reviewer.post(&fork, json!({ "at": 1 })).await.ids();
        reviewer.answer(&ask, review).await.expect(200);
        let shown = reviewer.get(&page).await.says("SUPERSEDED").says("Do not use");
        assert!(!shown.says(&format!("/threads/{later}")).text.contains("notice good"));
    }
    Ok(())
}
