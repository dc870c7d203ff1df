use pk_pharmacometrics::derive_and_check;
use pk_schemas::ParameterKind::*;
use pk_schemas::ReportedKind::{self, Auc, Cmax, Dose, HalfLife, PartialAuc};
use pk_schemas::{Absorption, Finding, Interval, PkModel, Printed, Reported, Route};

use crate::{alarms, checked, drugamab, edited, model, table};

fn reporting(model: PkModel, values: &[(ReportedKind, f64, &str)]) -> PkModel {
    let reported = |&(kind, value, unit)| Reported::new(kind, Printed::new(value, unit), table());
    PkModel { reported: values.iter().map(reported).collect(), ..model }
}

fn bolus(values: &[(ReportedKind, f64, &str)]) -> PkModel {
    reporting(PkModel { absorption: Some(Absorption::Bolus), ..drugamab() }, values)
}

#[test]
fn a_consistent_paper_has_no_findings() {
    let model = bolus(&[
        (Dose, 5.0, "mg/kg"),
        (Cmax, 73.2, "µg/mL"),
        (Auc, 1000.0, "µg·h/mL"),
        (PartialAuc, 70.0, "µg·h/mL"),
        (HalfLife, 0.4, "days"),
    ]);
    assert_eq!(checked(model).findings, []);
}

#[test]
fn reported_results_that_contradict_the_model_are_warnings() {
    assert_eq!(
        alarms(&checked(bolus(&[(Cmax, 73.2, "µg/mL"), (Auc, 71.4, "µg·h/mL")]))),
        ["The reported AUC of 71.4 µg·h/mL (Table 1) is 14 times too low for this model: \
          Cmax · V / CL gives 1000 mg·h/L."]
    );
    for (values, words) in [
        (&[(HalfLife, 21.0, "h")][..], "half-life of 21 h (Table 1) is 2.2 times too high"),
        (&[(Dose, 350.0, "mg"), (Auc, 1000.0, "ng·h/mL")], "1000 times too low"),
        (&[(Dose, 350.0, "mg"), (Cmax, 7.3, "mg/L")], "one dose of 350 mg gives 72.9 mg/L"),
    ] {
        let extraction = checked(bolus(values));
        assert!(
            matches!(alarms(&extraction)[..], [only] if only.contains(words)),
            "{extraction:?}"
        );
    }
}

#[test]
fn results_that_cannot_be_compared_raise_no_alarm() {
    let several_doses = bolus(&[(Dose, 10.0, "mg"), (Dose, 350.0, "mg"), (Auc, 990.0, "mg·h/L")]);
    let molar = bolus(&[(Dose, 350.0, "mg"), (Auc, 6.7, "µM·h")]);
    let flip_flop = model(1, &[(CL, 10.0, "L/h"), (V, 10.0, "L"), (Ka, 0.01, "1/h")]);
    for model in [several_doses, molar, reporting(flip_flop, &[(HalfLife, 70.0, "h")])] {
        assert_eq!(alarms(&checked(model)), [""; 0]);
    }
}

#[test]
fn a_value_that_makes_no_sense_is_named() {
    let mut outside = drugamab();
    outside.parameters[0].interval =
        Some(Interval { low: 0.4, high: 0.5, level_percent: None, method: None });
    let mut slipped = edited(drugamab(), "IIV.CL=0.3 sd");
    slipped.variability[0].printed.scale = pk_schemas::Scale::CvPercent;
    for (model, words) in [
        (slipped, "Check the IIV on CL: 0.3 is a spread of about 0.3% as cv%"),
        (outside, "CL is 0.35 L/h, outside its own interval of 0.4 to 0.5."),
        (model(1, &[(CL, -0.4, "L/h"), (V, 4.8, "L")]), "must be positive"),
        (model(1, &[(CL, 0.4, "L"), (V, 4.8, "L")]), "`L` is a unit of volume, not of flow"),
        (model(1, &[(CL, 0.4, "L/h/kg"), (V, 4800.0, "L/kg")]), "implausibly large"),
        (model(1, &[(V, 4.8, "L")]), "The model needs CL, which was not found."),
        (PkModel { route: Some(Route::Oral), ..drugamab() }, "needs ka"),
    ] {
        let extraction = checked(model);
        assert!(
            matches!(alarms(&extraction)[..], [only] if only.contains(words)),
            "{extraction:?}"
        );
    }
}

#[test]
fn a_mouse_sized_volume_is_doubted_only_in_people() {
    let mut small = model(1, &[(CL, 0.01, "mL/h"), (V, 1.5, "mL")]);
    assert_eq!(alarms(&checked(small.clone())), [""; 0]);
    small.population.species = Some("human".into());
    assert!(alarms(&checked(small))[0].contains("implausibly small"));
}

#[test]
fn checking_again_changes_nothing() {
    let mut once = checked(model(1, &[(V, 4.8, "L")]));
    once.findings.insert(0, Finding::warning("The abstract disagrees."));
    let mut twice = once.clone();
    derive_and_check(&mut twice);
    assert_eq!(once, twice);
}
