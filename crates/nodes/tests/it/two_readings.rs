//! What happens where the readings differ, on an invented paper with a table.

use pk_schemas::{ParameterKind, Position};
use serde_json::{Value, json};

use crate::*;

const PAPER: &str = "# Population pharmacokinetics of Drugamab

## Results

Drugamab was given intravenously to 40 patients. A two-compartment model described the data.

Table 1. Parameter estimates

| Parameter | Final model | RSE (%) | Base model |
|---|---|---|---|
| CL (L·h<sup>-1</sup>) | 5.1 | 6 | 4.4 |
| V<sub>1</sub> (L) | 10.2 | 8 | 11.5 |
| Q (L/h) | 8.3 | 12 | 7.6 |
| V<sub>2</sub> (L) | 41 | 15 | 38 |
| IIV on CL (CV%) | 24.9 | 20 | 31.5 |
| Creatinine clearance (mL/min) | 96 | | |
";
const FINAL: [(&str, &str, &str); 4] =
    [("CL", "5.1", "L/h"), ("V", "10.2", "L"), ("Q", "8.3", "L/h"), ("Vp", "41", "L")];
const BASE: [(&str, &str, &str); 4] =
    [("CL", "4.4", "L/h"), ("V", "11.5", "L"), ("Q", "7.6", "L/h"), ("Vp", "38", "L")];

/// A draft after a send-back, in which the model's reading leads.
async fn reread(paper: &str, set: Value) -> (Extraction, ScriptedModel) {
    let (model, comments) = (insisting_on(set), ["Use the base model.".to_owned()]);
    (extractor(Some(&model)).run(&document(paper), &comments).await.unwrap().extraction, model)
}

#[tokio::test]
async fn a_disagreement_is_a_warning_with_the_rival_kept() {
    let extraction = extract(PAPER, Some(&insisting_on(set(&BASE)))).await.extraction;
    assert_eq!(values(&extraction), ["CL 5.1 L/h", "Q 8.3 L/h", "V 10.2 L", "Vp 41 L"]);
    let clearance = extraction.models[0].parameter(ParameterKind::CL).unwrap();
    assert!(clearance.rivals.iter().any(|rival| rival.printed.value == 4.4));
    assert!(alarms(&extraction).contains("The readings differ on CL"));
    let is_base = |model: &pk_schemas::PkModel| model.parameters[0].value() == Some(4.4);
    assert_eq!(extraction.models.iter().filter(|model| is_base(model)).count(), 1);
}

#[tokio::test]
async fn after_a_comment_the_model_leads_with_the_papers_own_evidence() {
    let (extraction, model) = reread(PAPER, set(&BASE)).await;
    assert!(transcript(&model.requests()[0]).ends_with("Use the base model."));
    assert_eq!(values(&extraction), ["CL 4.4 L/h", "Q 7.6 L/h", "V 11.5 L", "Vp 38 L"]);
    let clearance = &extraction.models[0].parameters[0];
    assert_eq!(clearance.printed().unit.as_deref(), Some("L·h-1"));
    assert_eq!(clearance.evidence.column_heads, ["Base model"]);
    assert_eq!(clearance.evidence.position, Some(Position::Cell { table: 0, row: 1, column: 3 }));
}

#[tokio::test]
async fn two_columns_are_never_mixed_in_one_set() {
    let (extraction, _) = reread(PAPER, set(&BASE[..2])).await;
    assert_eq!(values(&extraction), ["CL 4.4 L/h", "V 11.5 L"]);
    let (extraction, _) = reread(PAPER, set(&FINAL[..2])).await;
    assert_eq!(values(&extraction).len(), 4);
    assert!(alarms(&extraction).contains("Only the built-in reader read Vp"));
}

#[tokio::test]
async fn other_rows_and_columns_are_not_taken_for_a_parameter() {
    for claim in [
        ("CL", "24.9", ""),
        ("CL", "24.9", "L/h"),
        ("CL", "6", "L/h"),
        ("CL", "96", "mL/min"),
        ("CL", "8.3", "L/h"),
        ("Vp", "10.2", "L"),
    ] {
        let (extraction, _) = reread(PAPER, set(&[claim])).await;
        assert!(alarms(&extraction).contains("were dropped"), "{claim:?}");
        assert_eq!(values(&extraction), ["CL 5.1 L/h", "Q 8.3 L/h", "V 10.2 L", "Vp 41 L"]);
    }
}

#[tokio::test]
async fn details_are_kept_only_if_the_paper_has_them() {
    let mut claims = set(&BASE);
    claims["label"] = json!("Best model, half-life 29 days");
    claims["compartments"] = json!(2);
    claims["route"] = json!("oral");
    claims["unsupported"] = json!(["maturation"]);
    claims["parameters"][0]["rse_percent"] = json!(3.3);
    claims["variability"] = json!([
        {"on": "CL", "level": "subject", "printed": cited("31.5", "%"), "scale": "cv_percent"},
        {"on": "V", "level": "subject", "printed": cited("31.5", "%"), "scale": "cv_percent"},
    ]);
    let (extraction, _) = reread(PAPER, claims).await;
    let model = &extraction.models[0];
    assert_eq!((&*model.label, model.compartments, model.route), ("set 1", Some(2), None));
    assert_eq!((model.unsupported.len(), model.parameters[0].rse_percent), (0, None));
    assert!(matches!(&model.variability[..], [only] if only.on == ParameterKind::CL));
    assert!(model.half_life_h.unwrap() > std::f64::consts::LN_2 * 11.5 / 4.4);
}

#[tokio::test]
async fn a_position_in_prose_points_at_the_number() {
    let paper = "Doses were 5 µg/m<sup>2</sup>. The V<sub>c</sub> was 4.8 ± 0.6 L in all.";
    let (extraction, _) = reread(paper, set(&[("V", "4.8", "L"), ("CL", "0.6", "L")])).await;
    let evidence = &extraction.models[0].parameters[0].evidence;
    assert_eq!(evidence.quote, "The Vc was 4.8 ± 0.6 L in all.");
    let Some(Position::Text { paragraph, start, end }) = evidence.position else { panic!() };
    assert_eq!(&document(paper).paragraphs[paragraph].text.as_str()[start..end], "4.8");
}

#[tokio::test]
async fn the_built_in_reader_says_that_it_cannot_act_on_a_comment() {
    let draft = extractor(None).run(&document(PAPER), &["Look again.".to_owned()]).await.unwrap();
    assert!(alarms(&draft.extraction).contains("cannot act on comments"));
}
