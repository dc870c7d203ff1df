//! The template, and the guard on a model's summary.

use pk_llm_provider::{ErrorKind, LlmError, Scripted, ScriptedModel};
use pk_nodes::{Report, Reporter};
use pk_pharmacometrics::{apply_review, derive_and_check};
use pk_prompts::Prompts;
use pk_schemas::ParameterKind::{self, *};
use pk_schemas::{
    Analysis, Evidence, Extraction, Feature, FeatureKind, Parameter, PkModel, Printed, Reported,
    ReportedKind, Review, Route,
};

use crate::transcript;

const GOOD: &str = "Drugamab was studied in 24 healthy adults after intravenous administration. \
    A one-compartment model was used to describe the data. \
    The volume of distribution is 4.8 L and the clearance is 0.35 L/h. \
    The elimination half-life is 9.5 hours.";

fn draft(
    parameters: &[(ParameterKind, f64, &str)],
    change: impl FnOnce(&mut PkModel),
) -> Extraction {
    let parameter =
        |&(kind, value, unit)| Parameter::new(kind, Printed::new(value, unit), Evidence::default());
    let parameters = parameters.iter().map(parameter).collect();
    let mut model =
        PkModel { compartments: Some(1), route: Some(Route::Iv), parameters, ..PkModel::default() };
    model.population.subjects = Some(24);
    change(&mut model);
    let mut extraction =
        Extraction { drug: Some("Drugamab".into()), models: vec![model], ..Extraction::default() };
    derive_and_check(&mut extraction);
    extraction
}

const ONE: [(ParameterKind, f64, &str); 2] = [(CL, 0.35, "L/h"), (V, 4.8, "L")];
const TWO: [(ParameterKind, f64, &str); 4] =
    [(CL, 5.0, "L/h"), (V, 10.0, "L"), (Q, 8.0, "L/h"), (Vp, 40.0, "L")];

fn every_case() -> Vec<(&'static str, Extraction)> {
    let edit =
        Review::Edit { choose: None, set: vec!["CL=0.4 L/h".into()], reason: "Erratum.".into() };
    let three = [&TWO[..], &[(Q2, 1.0, "L/h"), (Vp2, 200.0, "L")]].concat();
    let oral =
        [(CL, 0.7, "L/min/70 kg"), (V, 75.0, "L/70 kg"), (Ka, 1.2, "1/h"), (Tlag, 30.0, "min")];
    vec![
        ("one compartment", draft(&ONE, |_| {})),
        ("two compartments", draft(&TWO, |model| model.compartments = Some(2))),
        ("three compartments", draft(&three, |model| model.compartments = Some(3))),
        ("two compartments, incomplete", draft(&ONE, |model| model.compartments = Some(2))),
        ("unknown structure", draft(&ONE, |model| model.compartments = None)),
        ("no clearance", draft(&ONE[1..], |_| {})),
        ("no unit", draft(&[(CL, 0.35, ""), ONE[1]], |_| {})),
        (
            "per kg",
            draft(&[(CL, 5.0, "mL/h/kg"), (V, 68.6, "mL/kg"), (F, 0.654, "")], |model| {
                model.route = Some(Route::Mixed);
                model.population.species = Some("goat".into());
                model.analyte = Some("5-hydroxydrugamab".into());
            }),
        ),
        (
            "apparent",
            draft(&oral, |model| {
                (model.route, model.analysis) = (Some(Route::Oral), Some(Analysis::Population));
                model.parameters[..2].iter_mut().for_each(|parameter| parameter.apparent = true);
            }),
        ),
        (
            "non-compartmental",
            draft(&ONE, |model| {
                (model.compartments, model.analysis) = (None, Some(Analysis::NonCompartmental));
                let printed = Printed::new(11.0, "h");
                model.reported.push(Reported::new(
                    ReportedKind::HalfLife,
                    printed,
                    Evidence::default(),
                ));
            }),
        ),
        (
            "saturable",
            draft(&ONE, |model| {
                let kind = FeatureKind::SaturableElimination;
                model.unsupported.push(Feature { kind, evidence: Evidence::default() });
            }),
        ),
        ("edited", apply_review(&draft(&ONE, |_| {}), &edit, "ana").unwrap()),
        ("none reported", Extraction::default()),
    ]
}

async fn report(
    extraction: &Extraction,
    model: Option<&ScriptedModel>,
) -> Result<Report, LlmError> {
    Reporter::new(model.map(ScriptedModel::llm), &Prompts::default()).run(extraction).await
}

fn saying(text: &str) -> ScriptedModel {
    let text = text.to_owned();
    ScriptedModel::from_fn(move |_| Scripted::text(&text))
}

#[tokio::test]
async fn the_template_covers_every_case_and_passes_the_guard() {
    let mut all = String::new();
    for (case, extraction) in every_case() {
        let text = report(&extraction, None).await.unwrap().text;
        assert!((4..=5).contains(&text.split(". ").count()), "{text}");
        let echoed = report(&extraction, Some(&saying(&text))).await.unwrap();
        assert_eq!(echoed.findings, [], "{text}");
        all += &format!("{case}:\n{}\n\n", text.replace(". ", ".\n"));
    }
    insta::assert_snapshot!(all);
}

#[tokio::test]
async fn a_wrong_half_life_is_sent_back_and_the_correction_is_used() {
    let model = ScriptedModel::new([GOOD.replace("9.5", "6.7"), GOOD.into()].map(Scripted::text));
    let written = report(&draft(&ONE, |_| {}), Some(&model)).await.unwrap();
    assert_eq!((&*written.text, &*written.written_by.name), (GOOD, model.llm().id()));
    assert_eq!(written.written_by.prompt_hash, Some(Prompts::default().reporter.hash()));
    insta::assert_snapshot!(transcript(&model.requests()[1]));
}

#[tokio::test]
async fn a_faulty_summary_never_reaches_the_user() {
    let extraction = draft(&ONE, |_| {});
    let template = report(&extraction, None).await.unwrap().text;
    for (right, wrong, fault) in [
        ("9.5 hours", "29 days", "not given"),
        ("9.5 hours", "9.5 hours (t29)", "not given"),
        ("9.5 hours", "9.5 days", "wrong quantity or unit"),
        ("9.5 hours", "4.8 h", "wrong quantity or unit"),
        ("9.5 hours", "24 h", "not given"),
        ("9.5 hours", "9.5 h, or half a day", "amount in words"),
        ("9.5 hours", "short", "leaves out a key number"),
        ("0.35 L/h", "0.35 L/h/kg", "wrong quantity or unit"),
        ("0.35 L/h", "0.35", "wrong quantity or unit"),
        ("the clearance", "the creatinine clearance", "wrong quantity or unit"),
        (
            "4.8 L and the clearance is 0.35 L/h",
            "0.35 L/h and the clearance is 4.8 L",
            "wrong quantity",
        ),
        ("the clearance", "the apparent clearance", "apparent"),
        ("one-comp", "two-comp", "misstates the analysis"),
        ("one-comp", "2-comp", "misstates the analysis"),
        ("intravenous", "oral", "misstates the route"),
        ("Drugamab", "Aspirin", "does not name the drug"),
        ("hours.", "hours. These values allow weekly dosing.", "speculates"),
        ("hours.", "hours. The study found it safe.", "speculates"),
        ("hours.", "hours. It is made in Peru.", "strays"),
        ("Drugamab", "**Drugamab**", "plain sentences"),
    ] {
        let model = saying(&GOOD.replace(right, wrong));
        let written = report(&extraction, Some(&model)).await.unwrap();
        assert_eq!((&written.text, &*written.written_by.name), (&template, "built-in"), "{wrong}");
        assert!(written.findings[0].message.contains(fault), "{wrong}: {:?}", written.findings);
        assert_eq!(model.requests().len(), 2);
    }
}

#[tokio::test]
async fn volumes_and_half_lives_of_two_compartments_cannot_be_swapped() {
    let extraction = draft(&TWO, |model| model.compartments = Some(2));
    let text = report(&extraction, None).await.unwrap().text;
    for (a, b) in [("10 L", "40 L"), ("5 L/h", "8 L/h"), ("terminal", "distribution half")] {
        let swapped = text.replace(a, "\0").replace(b, a).replace('\0', b);
        let written = report(&extraction, Some(&saying(&swapped))).await.unwrap();
        assert_eq!(written.text, text);
    }
}

#[tokio::test]
async fn values_listed_respectively_are_accepted() {
    let text = GOOD.replace(
        "is 4.8 L and the clearance is 0.35 L/h",
        "and clearance are 4.8 L and 0.35 L/h, respectively",
    );
    assert_eq!(report(&draft(&ONE, |_| {}), Some(&saying(&text))).await.unwrap().text, text);
}

#[tokio::test]
async fn an_unreachable_model_is_an_error() {
    let model = ScriptedModel::new([Scripted::error(ErrorKind::Unavailable, "connection refused")]);
    let error = report(&draft(&ONE, |_| {}), Some(&model)).await.unwrap_err();
    assert_eq!(error.kind, ErrorKind::Unavailable);
}
