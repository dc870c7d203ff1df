//! From a Rust type to a schema that providers take, and back.

use std::collections::BTreeMap;

use pk_config::Provider;
use pk_llm_provider::{Scripted, ScriptedModel, ToolCall, ToolSpec, mock::Act};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::support::*;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
struct Holder<T> {
    inner: T,
}

#[tokio::test]
async fn a_type_that_no_provider_takes_is_refused_by_its_field() {
    #[derive(Debug, Serialize, Deserialize, JsonSchema)]
    struct Tree {
        children: Vec<Tree>,
    }
    let model = ScriptedModel::new([]);
    let (llm, request) = (model.llm(), question());
    for (error, words) in [
        (
            llm.typed::<Holder<BTreeMap<String, f64>>>(&request).await.unwrap_err(),
            "`inner` is a map",
        ),
        (
            llm.typed::<Holder<Holder<(u8, f64)>>>(&request).await.unwrap_err(),
            "`inner.inner` is a tuple",
        ),
        (llm.typed::<Holder<Vec<Value>>>(&request).await.unwrap_err(), "`inner` may be any JSON"),
        (llm.typed::<Tree>(&request).await.unwrap_err(), "children` is recursive"),
        (ToolSpec::new::<Addends>("add up", "").unwrap_err(), "tool name"),
    ] {
        assert!(error.message.contains(words), "{error}");
    }
    assert!(model.requests().is_empty());
}

#[tokio::test]
async fn more_options_than_claude_has_unions_for_still_pass() {
    #[derive(Debug, Serialize, Deserialize, JsonSchema)]
    struct Five<T> {
        a: T,
        b: T,
        c: T,
        d: T,
        e: Option<Holder<u8>>,
    }
    let five = |each: Value| json!({"a": each, "b": each, "c": each, "d": each});
    for provider in Provider::ALL {
        let mock = Recorded::start(provider, [Act::text(five(five(json!(0.5))))]).await;
        let typed = mock.llm().typed::<Five<Five<Option<f64>>>>(&question()).await.unwrap();
        assert_eq!(typed.value.d.d, Some(0.5));
    }
}

#[tokio::test]
async fn a_model_reads_fields_in_their_declared_order_with_the_tag_first() {
    #[derive(Debug, Serialize, Deserialize, JsonSchema)]
    struct Estimate {
        quote: String,
        amount: f64,
    }
    #[derive(Debug, Serialize, Deserialize, JsonSchema)]
    #[serde(tag = "verdict")]
    enum Reading {
        Found(Estimate),
        Absent,
    }
    let answer = json!({"value": {"verdict": "Found", "quote": "CL 2", "amount": 2}});
    let mock = Recorded::start(Provider::Ollama, [Act::text(answer)]).await;
    assert!(matches!(
        mock.llm().typed::<Reading>(&question()).await.unwrap().value,
        Reading::Found(_)
    ));
    let system = mock.requests()[0]["messages"][0]["content"].as_str().unwrap().to_owned();
    let places = ["verdict", "quote", "amount"].map(|field| system.find(field).unwrap());
    assert!(places.is_sorted(), "{system}");
}

#[tokio::test]
async fn letter_case_is_restored_only_where_it_cannot_change_the_meaning() {
    #[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
    enum Unit {
        #[serde(rename = "mM")]
        Millimolar,
        #[serde(rename = "mm")]
        Millimetre,
        Litre,
    }
    for (written, expected) in
        [("LITRE", Some(Unit::Litre)), ("mm", Some(Unit::Millimetre)), ("MM", None)]
    {
        let model = ScriptedModel::from_fn(move |_| Scripted::json(json!({"inner": written})));
        let typed = model.llm().typed::<Holder<Option<Unit>>>(&question()).await;
        assert_eq!(typed.ok().and_then(|typed| typed.value.inner), expected);
    }
}

#[test]
fn bad_tool_arguments_are_explained_for_the_model() {
    for (arguments, words) in
        [(json!({"a": -1}), "at /a"), (json!({}), "required"), (json!("{a"), "object")]
    {
        let call = ToolCall { id: "1".into(), name: "add".into(), arguments };
        let complaint = add_tool().parse_arguments::<Addends>(&call).unwrap_err();
        assert!(complaint.contains(words), "{complaint}");
    }
}
