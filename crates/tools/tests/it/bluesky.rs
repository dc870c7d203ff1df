use pk_config::BlueskyAccount;
use pk_tools::bluesky::{Post, Session, Stamp, links};
use pk_tools::mock::{HANDLE, MockServices, PASSWORD};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

/// One grapheme of 25 bytes.
const FAMILY: &str = "👨‍👩‍👧‍👦";

fn account(services: &MockServices) -> BlueskyAccount {
    let settings =
        services.settings(&[("BLUESKY_HANDLE", HANDLE), ("BLUESKY_APP_PASSWORD", PASSWORD)]);
    settings.bluesky().unwrap().unwrap()
}

/// What holds for the mock and for the real server alike.
async fn posts_once_with_its_links(account: BlueskyAccount, posts: impl AsyncFn() -> Vec<Value>) {
    let wrong = BlueskyAccount { password: "wrong-password".into(), ..account.clone() };
    let refusal = Session::open(&wrong).await.err().unwrap().to_string();
    assert!(refusal.contains("check BLUESKY_HANDLE and BLUESKY_APP_PASSWORD"), "{refusal}");

    let session = Session::open(&account).await.unwrap();
    let post = Post::new("5 µg 💊 https://example.org/a, and (https://example.org/µ).").unwrap();
    let stamp = Stamp::now();
    let receipt = session.publish(&post, &stamp).await.unwrap();
    assert_eq!(session.publish(&post, &stamp).await.unwrap(), receipt);
    assert!(session.publish(&Post::new("Another text").unwrap(), &stamp).await.is_err());

    let [record] = &posts().await[..] else { panic!("there must be one post") };
    assert_eq!(record["text"], post.text());
    assert_eq!(record["facets"][0]["index"], json!({ "byteStart": 11, "byteEnd": 32 }));
    assert_eq!(record["facets"][1]["index"], json!({ "byteStart": 39, "byteEnd": 61 }));
    assert_eq!(record["facets"][1]["features"][0]["uri"], "https://example.org/µ");

    let longest = Post::new(&(FAMILY.repeat(100) + &"e\u{301}".repeat(100) + &"µ".repeat(100)));
    session.publish(&longest.unwrap(), &Stamp::now()).await.unwrap();
    assert_eq!(posts().await.len(), 2);
}

#[tokio::test]
async fn the_mock_posts_once() {
    let services = MockServices::start().await;
    posts_once_with_its_links(account(&services), async || services.posts()).await;
}

#[tokio::test]
#[ignore = "needs Bluesky's server, from scripts/with-pds.sh; run by make test-real"]
async fn real_pds_posts_once() {
    let address = std::env::var("PK_TEST_PDS_URL").expect("run this through scripts/with-pds.sh");
    let (base_url, handle) = (address.parse().unwrap(), "pk-client.test".to_owned());
    let http = pk_llm_provider::transport::client(&base_url, false).unwrap();
    let list = format!(
        "{address}/xrpc/com.atproto.repo.listRecords?repo={handle}&collection=app.bsky.feed.post"
    );
    let posts = async || {
        let body = http.get(&list).send().await.unwrap().bytes().await.unwrap();
        let listed: Value = serde_json::from_slice(&body).unwrap();
        listed["records"].as_array().unwrap().iter().map(|record| record["value"].clone()).collect()
    };
    posts_once_with_its_links(
        BlueskyAccount { base_url, handle, password: PASSWORD.into() },
        posts,
    )
    .await;
}

#[test]
fn a_post_is_measured_in_graphemes_and_in_bytes() {
    assert!(Post::new(&"💊".repeat(300)).is_ok());
    for (text, why) in [
        ("💊".repeat(301), "301 characters, which is 1 more"),
        (FAMILY.repeat(121), "3025 bytes"),
        (" \n".into(), "empty"),
        ("10\u{8}\u{8}99 mg".into(), "control character"),
    ] {
        assert!(Post::new(&text).unwrap_err().contains(why), "{why}");
        assert!(serde_json::from_value::<Post>(json!({ "text": text })).is_err(), "{why}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(6), ..ProptestConfig::default() })]

    #[test]
    fn a_link_is_found_whole_after_any_text(before in "[a-z µ💊é中.,]{0,40}", after in "[.,!)]?") {
        let text = format!("{before} https://example.org/a?b=1{after}");
        prop_assert_eq!(links(&text).collect::<Vec<_>>(), ["https://example.org/a?b=1"]);
    }
}
