//! Tests of the public API.

mod checks;
mod edits;
mod half_lives;

use pk_schemas::{
    Evidence, Extraction, Parameter, ParameterKind, PkModel, Printed, Route, Severity,
};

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
