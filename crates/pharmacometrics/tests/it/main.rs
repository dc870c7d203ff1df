//! Tests of the public API.

mod checks;
mod edits;
mod half_lives;
mod judges;
mod simulations;
mod writers;

use pk_schemas::{
    Evidence, Extraction, Parameter, ParameterKind, PkModel, Printed, Review, Route, Severity,
};

/// Text that would end a comment, a string or an element, if it could.
const AWKWARD_TEXT: &str =
    "10⁶ µg\"); stop('ran') })\r\n$THETA 9 ; x &\n})\0\u{2028}ini({ </text><script>";

/// The model after a reviewer's settings, which `;` parts.
#[track_caller]
fn edited(model: PkModel, settings: &str) -> PkModel {
    let set = settings.split(';').map(String::from).collect();
    let review = Review::Edit { choose: None, set, reason: "As in the paper.".into() };
    pk_pharmacometrics::apply_review(&checked(model), &review, "ana").unwrap().models.remove(0)
}

#[track_caller]
fn entered(settings: &str) -> PkModel {
    edited(PkModel::default(), settings)
}

/// An intravenous model with these parameters.
fn model(compartments: u8, parameters: &[(ParameterKind, f64, &str)]) -> PkModel {
    let parameter = |&(kind, value, unit)| Parameter::new(kind, Printed::new(value, unit), table());
    PkModel {
        label: "final model".into(),
        compartments: Some(compartments),
        route: Some(Route::Iv),
        parameters: parameters.iter().map(parameter).collect(),
        ..PkModel::default()
    }
}

fn drugamab() -> PkModel {
    model(1, &[(ParameterKind::CL, 0.35, "L/h"), (ParameterKind::V, 4.8, "L")])
}

fn table() -> Evidence {
    Evidence::new("a cell", "Table 1")
}

fn checked(model: PkModel) -> Extraction {
    let mut extraction = Extraction { models: vec![model], ..Extraction::default() };
    pk_pharmacometrics::derive_and_check(&mut extraction);
    extraction
}

/// The messages of the warnings and errors.
fn alarms(extraction: &Extraction) -> Vec<&str> {
    let alarms = extraction.findings.iter().filter(|finding| finding.severity > Severity::Info);
    alarms.map(|finding| &*finding.message).collect()
}
