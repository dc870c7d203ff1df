//! The sample paper and its variants, which a plain workflow gets silently wrong.

use pk_llm_provider::{ErrorKind, Scripted, ScriptedModel};
use pk_nodes::Draft;
use pk_prompts::Prompts;
use serde_json::json;

use crate::*;

const V: (&str, &str, &str) = ("V", "4.8", "L");
const CL: (&str, &str, &str) = ("CL", "0.35", "L/h");
const CL_SENTENCE: &str = "The clearance (CL) was 0.35 L/h.";

#[tokio::test]
async fn the_built_in_reader_drafts_the_sample() {
    let draft = extract(SAMPLE, None).await;
    let model = &draft.extraction.models[0];
    assert_eq!(
        draft.extraction.drug.as_deref().map(str::to_lowercase).as_deref(),
        Some("drugamab")
    );
    assert_eq!(values(&draft.extraction), ["CL 0.35 L/h", "V 4.8 L"]);
    assert!((model.half_life_h.unwrap() - 9.506).abs() < 1e-3);
    assert_eq!(alarms(&draft.extraction), "");
    let evidence =
        model.parameters.iter().map(|p| (p.kind(), &p.evidence.quote, &p.evidence.place));
    insta::assert_json_snapshot!((&draft.read_by, evidence.collect::<Vec<_>>()));
    assert_eq!(serde_json::from_value::<Draft>(json!(draft)).unwrap(), draft);
}

#[tokio::test]
async fn a_model_reads_the_sample_independently() {
    let model = insisting_on(set(&[V, CL]));
    let draft = extract(SAMPLE, Some(&model)).await;
    let [request] = &model.requests()[..] else { panic!("a right answer is not sent back") };
    insta::assert_snapshot!("request", transcript(request));
    insta::assert_json_snapshot!("schema", json!(request)["output_schema"]);
    insta::assert_json_snapshot!("findings", draft.extraction.findings);
    assert_eq!(draft.read_by[1].name, model.llm().id());
    assert_ne!(extractor(Some(&model)).settings_key(), extractor(None).settings_key());
    assert_eq!(draft.read_by[1].prompt_hash, Some(Prompts::default().extractor.hash()));
}

#[tokio::test]
async fn code_converts_the_units_and_keeps_a_body_size() {
    let absolute = ["CL 0.35 L/h", "V 4.8 L"];
    for (v, cl, wanted) in [
        (V, ("CL", "5.83", "mL/min"), absolute),
        (V, ("CL", "8.4", "L/day"), absolute),
        (("V", "4800", "mL"), CL, absolute),
        (("V", "68.6", "mL/kg"), ("CL", "5", "mL/h/kg"), ["CL 0.005 L/h/kg", "V 0.0686 L/kg"]),
    ] {
        let printed = |(_, value, unit)| format!("{value} {unit}");
        let paper = sample_with(&[("4.8 L", &printed(v)), ("0.35 L/h", &printed(cl))]);
        for model in [None, Some(&insisting_on(set(&[v, cl])))] {
            let extraction = extract(&paper, model).await.extraction;
            assert_eq!(values(&extraction), wanted);
            assert!((extraction.models[0].half_life_h.unwrap() - 9.51).abs() < 0.01);
            assert_eq!(alarms(&extraction), "");
        }
    }
}

#[tokio::test]
async fn an_absent_clearance_stays_absent() {
    let decoy = "The mean creatinine clearance (CL) was 110 mL/min.";
    for (sentence, claim) in [("", CL), (decoy, ("CL", "110", "mL/min"))] {
        let paper = sample_with(&[(CL_SENTENCE, sentence)]);
        for model in [None, Some(&insisting_on(set(&[V, claim])))] {
            let extraction = extract(&paper, model).await.extraction;
            assert_eq!(values(&extraction), ["V 4.8 L"]);
            assert_eq!(extraction.models[0].half_life_h, None);
            assert!(alarms(&extraction).contains("needs CL, which was not found"));
        }
    }
}

#[tokio::test]
async fn an_invented_value_is_sent_back_once_and_then_dropped() {
    let model = insisting_on(set(&[V, CL, ("ka", "1.2", "1/h")]));
    let extraction = extract(SAMPLE, Some(&model)).await.extraction;
    assert_eq!(values(&extraction), ["CL 0.35 L/h", "V 4.8 L"]);
    assert_eq!(extraction.models.len(), 1);
    let [_, second] = &model.requests()[..] else { panic!("it is asked exactly twice") };
    insta::assert_json_snapshot!((second.messages.last(), alarms(&extraction)));
}

#[tokio::test]
async fn a_model_that_converts_a_unit_can_correct_itself() {
    let paper = sample_with(&[("0.35 L/h", "8.4 L/day")]);
    let corrected = set(&[V, ("CL", "8.4", "L/day")]);
    let model = ScriptedModel::new([answer(&[set(&[V, CL])]), answer(&[corrected])]);
    assert_eq!(alarms(&extract(&paper, Some(&model)).await.extraction), "");
    assert_eq!(model.requests().len(), 2);
}

#[tokio::test]
async fn a_real_number_under_the_wrong_name_or_unit_is_dropped() {
    for claim in [
        ("V", "73.2", "L"),
        ("V", "73.2", "µg/mL"),
        ("CL", "0.35", "mL/min"),
        ("CL", "0.35", "L/h/kg"),
        ("CL", "0.35", ""),
        ("Q", "0.35", "L/h"),
        ("Vp", "4.8", "L"),
        ("tlag", "9.5", "h"),
        ("F", "0.05", ""),
        ("CL", "quite fast", "L/h"),
    ] {
        let model = insisting_on(set(&[claim]));
        let extraction = extract(SAMPLE, Some(&model)).await.extraction;
        assert_eq!(extraction.models, extract(SAMPLE, None).await.extraction.models, "{claim:?}");
        assert!(alarms(&extraction).contains("were dropped"), "{claim:?}");
    }
}

#[tokio::test]
async fn junk_is_a_finding_and_an_unreachable_model_is_an_error() {
    let junk = ScriptedModel::from_fn(|_| Scripted::text("The half-life is 29 days."));
    let extraction = extract(SAMPLE, Some(&junk)).await.extraction;
    assert_eq!(values(&extraction), ["CL 0.35 L/h", "V 4.8 L"]);
    assert!(alarms(&extraction).contains("no usable answer"));
    assert!(!json!(extraction).to_string().contains("29 days"));

    let down = || Scripted::error(ErrorKind::Unavailable, "connection refused");
    for script in [vec![down()], vec![answer(&[set(&[("V", "9", "L")])]), down()]] {
        let result = extractor(Some(&ScriptedModel::new(script))).run(&document(SAMPLE), &[]).await;
        assert_eq!(result.unwrap_err().kind, ErrorKind::Unavailable);
    }
}

#[tokio::test]
async fn a_long_paper_is_cut_to_its_relevant_parts_and_says_so() {
    let filler =
        "The ethics committee met again and approved the amended protocol.\n\n".repeat(400);
    let paper = sample_with(&[("## Results", &format!("{filler}## Results"))]);
    let model = insisting_on(set(&[V, CL])).with_context_tokens(2000);
    let extraction = extract(&paper, Some(&model)).await.extraction;
    let sent = transcript(&model.requests()[0]);
    assert!(sent.contains(CL_SENTENCE) && pk_llm_provider::estimate_tokens(&sent) < 2000);
    assert!(extraction.findings.iter().any(|f| f.message.contains("longer than the context")));
}
