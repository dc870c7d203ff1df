use pk_runtime::store::reviewers::revoke;
use pk_server::Desk;

use crate::support::*;

#[tokio::test]
async fn every_described_operation_and_page_needs_a_login() -> Result<()> {
    let desk = Served::start().await?;
    let stranger = desk.stranger();
    let described = stranger.get("/openapi.json").await.expect(200).json();
    let paths = described["paths"].as_object().context("no paths")?;
    assert!(paths.len() > 10);
    for (path, operations) in paths {
        for method in operations.as_object().into_iter().flat_map(|all| all.keys()) {
            let request = stranger.request(method.to_uppercase().parse()?, path);
            send(request.bearer_auth("0".repeat(64))).await.expect(401).says(r#"{"error":"#);
        }
    }
    for path in ["/", "/threads", "/library", "/asks/0", "/papers/0", "/papers/0/pages/1"] {
        let page = stranger.request(Method::GET, path).header("accept", "text/html");
        let reply = send(page).await.expect(401).says("reviewers link");
        assert!(reply.header("content-security-policy").starts_with("default-src 'none'"));
    }
    for path in ["/healthz", "/readyz", "/metrics"] {
        stranger.get(path).await.expect(200);
        send(stranger.request(Method::GET, path).header("host", "elsewhere.example"))
            .await
            .expect(403);
    }
    Ok(())
}

#[tokio::test]
async fn a_link_opens_one_session_whose_changes_must_come_from_the_desk() -> Result<()> {
    let desk = Served::start().await?;
    let (browser, link) = (desk.stranger(), desk.first_link.replace(&desk.url, ""));
    browser.get(&link).await.expect(200).says("Log in as owner");
    let log_in = |origin| send(browser.request(Method::POST, &link).header("origin", origin));
    log_in("https://elsewhere.example").await.expect(403);
    let login = log_in(&desk.url).await.expect(303);
    log_in(&desk.url).await.expect(401);
    browser.get(&link).await.expect(401).says("has been used");
    let (cookie, attributes) = login.header("set-cookie").split_once(';').context("no cookie")?;
    assert!(attributes.contains("HttpOnly") && attributes.contains("SameSite"));

    let order = json!({ "workflow": "order", "input": 1 });
    let start = || browser.with_json("/api/threads", &order).header("cookie", cookie);
    send(start()).await.expect(403);
    for origin in ["https://elsewhere.example", "null", "http://127.0.0.1:1"] {
        send(start().header("origin", origin)).await.expect(403);
    }
    send(start().header("origin", &desk.url)).await.expect(201);

    let inbox = || browser.request(Method::GET, "/").header("cookie", cookie);
    send(inbox()).await.expect(200).says("owner");
    send(inbox().header("host", "elsewhere.example")).await.expect(403).says("host name");
    let log_out = browser.request(Method::POST, "/logout").header("cookie", cookie);
    send(log_out.header("origin", &desk.url)).await.expect(303);
    send(inbox()).await.expect(401);
    Ok(())
}

#[tokio::test]
async fn a_revoked_token_stops_at_once() -> Result<()> {
    let desk = Served::start().await?;
    let reviewer = desk.reviewer("one").await?;
    reviewer.get("/api/threads").await.expect(200);
    revoke(&*desk.store, "one").await?;
    reviewer.get("/api/threads").await.expect(401);
    Ok(())
}

#[tokio::test]
async fn the_starter_cannot_answer_where_a_second_person_is_required() -> Result<()> {
    let desk = Served::start().await?;
    desk.store.require_second_person().await?;
    let (starter, second) = (desk.reviewer("one").await?, desk.reviewer("two").await?);
    let (thread, ask) = starter.order(5.0).await;
    starter.get(&format!("/asks/{ask}")).await.says("needs a second person");
    starter.answer(&ask, json!(true)).await.expect(403).says("second person");
    let fork =
        second.post(&format!("/api/threads/{thread}/fork?wait=60"), json!({ "at": 0 })).await;
    starter.answer(&fork.ids().1, json!(true)).await.expect(403);
    assert_eq!(second.answer(&ask, json!(true)).await.expect(200).json()["given"], true);
    Ok(())
}

#[tokio::test]
async fn a_file_is_only_ever_a_name_and_a_hash() -> Result<()> {
    let desk = Served::start().await?;
    let reviewer = desk.reviewer("one").await?;
    let upload = reviewer.request(Method::POST, "/api/files?name=..%2F..%5Cpage.svg");
    let file = send(upload.body("<svg><script>1</script></svg>")).await.expect(201).json();
    assert_eq!(file["file"], "page.svg");

    let sha256 = file["sha256"].as_str().context("no hash")?;
    for name in ["../page.svg", "C:page.svg", "..", "a\nb", ""] {
        for input in [json!({ "file": name, "sha256": sha256 }), json!([name, sha256])] {
            let start = json!({ "workflow": "extract", "input": input });
            reviewer.post("/api/threads", start).await.expect(422).says("must be a plain name");
        }
    }
    let download = reviewer.get(&format!("/api/files/{sha256}?name=page.svg")).await.expect(200);
    assert!(download.header("content-disposition").starts_with("attachment"));
    assert!(download.header("content-security-policy").starts_with("sandbox"));
    Ok(())
}

#[tokio::test]
async fn an_upload_above_the_limit_is_refused_before_it_is_sent() -> Result<()> {
    let desk = Served::start().await?;
    let upload = desk.reviewer("one").await?.request(Method::POST, "/api/files?name=large.pdf");
    send(upload.header("content-length", 101 << 20)).await.expect(413).says("100 MB");
    Ok(())
}

#[tokio::test]
async fn each_reviewer_has_an_allowance_for_the_sum_of_their_uploads() -> Result<()> {
    let desk = Served::start_with(async |desk, _| Ok(desk.uploads_mb(1))).await?;
    let (one, two) = (desk.reviewer("one").await?, desk.reviewer("two").await?);
    let upload = |by: &Visitor, kilobytes: usize| {
        send(by.request(Method::POST, "/api/files?name=a.csv").body(vec![0; kilobytes << 10]))
    };
    let check = "/api/files/check?name=a.csv&bytes=1000";
    upload(&one, 900).await.expect(201);
    one.get(check).await.expect(204);
    upload(&one, 1).await.expect(201);
    one.get(check).await.expect(429).says("1 MB a day");
    upload(&one, 1).await.expect(429);
    upload(&two, 900).await.expect(201);
    Ok(())
}

#[tokio::test]
async fn a_link_ends_when_its_reviewer_is_revoked_or_the_desk_starts_again() -> Result<()> {
    let desk = Served::start().await?;
    let log_in = |link: &str| {
        let request = desk.stranger().request(Method::POST, link);
        send(request.header("origin", &desk.url))
    };
    let restarted = Desk::new(desk.store.clone()).listen(0).await?;
    let newer = restarted.first_link("owner").await?.context("no link")?;
    log_in(&desk.first_link.replace(&desk.url, "")).await.expect(401);

    let newer = newer.replace(restarted.url(), "");
    desk.stranger().get(&newer).await.expect(200);
    revoke(&*desk.store, "Owner").await?;
    log_in(&newer).await.expect(401);
    Ok(())
}
