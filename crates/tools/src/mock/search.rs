//! Europe PMC and Tavily, over three invented papers on Drugamab.

use serde_json::{Value, json};

use super::server::{Answer, Call};
use super::{TAVILY_KEY, World};

const OPEN_ACCESS_PAPER: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<article><front><article-meta><title-group>
<article-title>Population pharmacokinetics of drugamab in adults</article-title>
</title-group></article-meta></front><body><sec><title>Results</title>
<p>A one-compartment model described intravenous drugamab. Clearance was 0.35 L/h and the volume of
distribution was 5.2 L.</p></sec></body></article>"#;

fn records() -> [Value; 3] {
    [
        json!({
            "source": "MED", "id": "90000001", "pmcid": "PMC1234567", "doi": "10.5555/drugamab.1",
            "title": "Population pharmacokinetics of drugamab in adults.", "pubYear": "2021",
            "authorString": "Example A, Sample B.",
            "journalInfo": { "journal": { "title": "Journal of Invented Kinetics" } },
            "abstractText": "<h4>Results</h4>Clearance was 0.35 L/h and the volume 5.2 L (p<0.05).",
        }),
        json!({
            "source": "MED", "id": "90000002", "pmcid": "PMC7654321", "pubYear": "2023",
            "title": "Drugamab in children, <i>in vivo</i>.", "authorString": "Specimen C.",
            "abstractText": "Drugamab clearance was 0.12 L/h at 10<sup>3</sup> &#181;g/L.",
        }),
        json!({ "source": "PPR", "id": "PPR900003", "title": "A note on drugamab assays" }),
    ]
}

/// The records that hold any word of the query.
fn matches(world: &mut World, query: &str) -> Vec<Value> {
    world.queries.push(query.to_owned());
    let query = query.to_lowercase();
    let words = || query.split(|c: char| !c.is_alphanumeric()).filter(|word| word.len() > 5);
    let is_match =
        |record: &Value| words().any(|word| record.to_string().to_lowercase().contains(word));
    records().into_iter().filter(is_match).collect()
}

pub(super) fn europe_pmc(world: &mut World, call: &Call) -> Answer {
    let given = |name| call.query.get(name).map_or("", String::as_str);
    if given("format") != "json" {
        return (200, "<responseWrapper/>".into());
    }
    if !(1..1500).contains(&given("query").len()) {
        let error = json!({ "errCode": 404, "errMsg": "Give a query of under 1500 characters" });
        return (200, error.to_string());
    }
    let mut found = matches(world, given("query"));
    if given("resultType") != "core" {
        found.iter_mut().for_each(|record| record["abstractText"] = Value::Null);
    }
    (200, json!({ "hitCount": found.len(), "resultList": { "result": found } }).to_string())
}

pub(super) fn full_text(id: &str) -> Answer {
    if id == "PMC1234567" { (200, OPEN_ACCESS_PAPER.into()) } else { (404, String::new()) }
}

pub(super) fn tavily(world: &mut World, call: &Call) -> Answer {
    let refuse = |status, why: &str| (status, json!({ "detail": { "error": why } }).to_string());
    let query = call.body["query"].as_str().unwrap_or_default();
    if call.bearer.as_deref() != Some(TAVILY_KEY) {
        return refuse(401, "The key is missing or invalid");
    }
    if !(1..=400).contains(&query.chars().count()) || call.body["max_results"].as_u64() > Some(20) {
        return refuse(400, "The query or the number of results is out of range");
    }
    let page = |record: Value| {
        json!({
            "title": record["title"],
            "url": format!("https://example.org/{}", record["id"].as_str().unwrap_or_default()),
            "content": record["abstractText"].as_str().unwrap_or_default(),
            "raw_content": null,
        })
    };
    let results: Vec<_> = matches(world, query).into_iter().map(page).collect();
    (200, json!({ "query": query, "answer": null, "results": results }).to_string())
}
