use pk_tools::mock::{MockServices, TAVILY_KEY};
use pk_tools::{EuropePmc, Fetched, PmcId, Search, ServiceError, Source};
use serde_json::json;

fn europe_pmc(services: &MockServices) -> Search {
    Search::new(services.settings(&[]).search().unwrap())
}

fn tavily(services: &MockServices, key: &str) -> Search {
    let settings = services.settings(&[("PK_AGENT_SEARCH", "tavily"), ("TAVILY_API_KEY", key)]);
    Search::new(settings.search().unwrap())
}

#[tokio::test]
async fn records_become_plain_text_with_their_numbers_intact() {
    let services = MockServices::start().await;
    let found = europe_pmc(&services).find("drugamab & µ+\"x\"").await.unwrap();

    assert_eq!(services.queries(), ["drugamab & µ+\"x\""]);
    let expected = Source {
        title: "Population pharmacokinetics of drugamab in adults.".into(),
        url: "https://europepmc.org/article/MED/90000001".into(),
        details: "Example A et al., Journal of Invented Kinetics, 2021, doi:10.5555/drugamab.1, PMC1234567".into(),
        text: "Results: Clearance was 0.35 L/h and the volume 5.2 L (p<0.05).".into(),
    };
    assert_eq!(found[0], expected);
    assert_eq!(found[1].title, "Drugamab in children, in vivo.");
    assert_eq!(found[1].text, "Drugamab clearance was 0.12 L/h at 10^3 µg/L.");
    assert_eq!((&*found[2].details, &*found[2].text), ("", ""));
}

#[tokio::test]
async fn only_a_service_that_found_nothing_gives_an_empty_list() {
    let services = MockServices::start().await;
    for search in [europe_pmc(&services), tavily(&services, TAVILY_KEY)] {
        assert_eq!(search.find("unheard-of").await, Ok(vec![]));
        for (status, body) in [
            (200, r#"{"errCode": 500, "errMsg": "Search is down"}"#),
            (200, r#"{"version": "6.9"}"#),
            (200, r#"{"hitCount": 7, "resultList": {"result": []}}"#),
            (200, "<html>Sign in to the guest network</html>"),
            (302, ""),
            (404, ""),
            (432, r#"{"detail": {"error": "Plan limit"}}"#),
        ] {
            services.answer_next(status, body);
            let found = search.find("drugamab").await;
            assert!(matches!(found, Err(ServiceError::Failed(_))), "{body}: {found:?}");
        }
    }
}

#[tokio::test]
async fn a_long_or_empty_query_is_refused_and_never_cut_short() {
    let services = MockServices::start().await;
    let (europe_pmc, tavily) = (europe_pmc(&services), tavily(&services, TAVILY_KEY));
    for (search, length) in [(&tavily, 401), (&tavily, 0), (&europe_pmc, 1500)] {
        let found = search.find(&"µ".repeat(length)).await;
        assert!(matches!(found, Err(ServiceError::BadQuery(_))), "{found:?}");
    }
    assert!(services.queries().is_empty());
    assert_eq!(tavily.find(&"µ".repeat(400)).await, Ok(vec![]));
}

#[tokio::test]
async fn a_busy_service_is_tried_three_times() {
    let services = MockServices::start().await;
    let search = tavily(&services, TAVILY_KEY);
    [429, 503].into_iter().for_each(|status| services.answer_next(status, ""));
    assert_eq!(search.find("drugamab").await.unwrap().len(), 3);

    (0..3).for_each(|_| services.answer_next(503, ""));
    let error = search.find("drugamab").await.unwrap_err();
    assert_eq!(error.to_string(), "Tavily failed: HTTP 503 Service Unavailable");
}

#[tokio::test]
async fn a_refused_key_is_named_but_not_shown() {
    let services = MockServices::start().await;
    services.answer_next(401, json!({ "detail": { "error": "No key tvly-wrong" } }));
    let error = tavily(&services, "tvly-wrong").find("drugamab").await.unwrap_err();
    assert_eq!(error.to_string(), "Tavily failed: No key [key] (HTTP 401); check TAVILY_API_KEY");
}

#[tokio::test]
async fn a_paper_is_fetched_whole_or_as_its_abstract_or_not_at_all() {
    let services = MockServices::start().await;
    let library = EuropePmc::new(services.settings(&[]).europe_pmc().unwrap());
    let fetch = async |id| library.fetch(PmcId::parse(id).unwrap()).await;

    assert!(matches!(fetch("pmc1234567").await, Ok(Fetched::FullText(_))));
    let closed = fetch("PMC7654321").await.unwrap();
    assert!(matches!(closed, Fetched::AbstractOnly(source) if source.text.contains("0.12 L/h")));
    // The search finds PMC1234567 for this one, which is another paper.
    assert!(fetch("PMC123456").await.unwrap_err().to_string().contains("check the id"));

    services.answer_next(200, "<!DOCTYPE html><html><article>Maintenance</article></html>");
    assert!(fetch("PMC1234567").await.unwrap_err().to_string().contains("is no paper"));
}

#[test]
fn a_file_name_is_no_id() {
    for text in ["PMC", "PMC12.xml", "PMC+12", "1234567", "PMµ1", "PMC12/../x"] {
        assert_eq!(PmcId::parse(text), None, "{text}");
    }
}
