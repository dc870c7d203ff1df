use pk_schemas::{Evidence, Parameter, ParameterKind, Printed, Review};
use proptest::prelude::*;
use serde_json::{from_value, json, to_value};

fn parameter(kind: ParameterKind, value: f64, unit: &str) -> Parameter {
    Parameter::new(kind, Printed::new(value, unit), Evidence::new("CL | 0.70", "Table 2"))
}

#[test]
fn a_parameter_has_the_documented_json() {
    let wanted = json!({
        "kind": "CL", "value": 42.0, "unit": "L/h", "per": "70 kg",
        "printed": {"value": 0.7, "unit": "l/min/70 kg"},
        "label": "CL", "apparent": false, "estimation": "estimated",
        "evidence": {"quote": "CL | 0.70", "where": "Table 2"}, "origin": {"source": "paper"},
    });
    assert_eq!(to_value(parameter(ParameterKind::CL, 0.7, "l/min/70 kg")).unwrap(), wanted);
}

#[test]
fn a_converted_value_that_disagrees_with_the_printed_one_does_not_decode() {
    for (field, wrong) in
        [("value", json!(0.7)), ("unit", json!("L")), ("per", json!(null)), ("kind", json!("V"))]
    {
        let mut stored = to_value(parameter(ParameterKind::CL, 0.7, "l/min/70 kg")).unwrap();
        stored[field] = wrong;
        let error = from_value::<Parameter>(stored).unwrap_err().to_string();
        assert!(error.contains("disagrees with its printed value"), "{error}");
    }
}

#[test]
fn only_a_unit_of_the_right_dimension_converts() {
    use ParameterKind::{CL, F, V};
    assert_eq!(parameter(CL, 8.4, "L/day").value(), Some(0.35));
    assert_eq!(parameter(F, 65.4, "%").value(), Some(0.654));
    assert_eq!(parameter(F, 0.8, "").value(), Some(0.8));
    for unusable in [parameter(F, 65.4, ""), parameter(V, 4.8, "L/h"), parameter(CL, 1.0, "")] {
        assert_eq!(unusable.value(), None);
    }
}

#[test]
fn a_value_is_shown_with_the_precision_that_was_printed() {
    let shown = |value, unit| parameter(ParameterKind::CL, value, unit).quantity.to_string();
    assert_eq!(shown(5.83, "mL/min"), "0.35 L/h");
    assert_eq!(shown(15.225, "l/h/kg"), "15.225 L/h/kg");
    assert_eq!(shown(3.0, "furlongs"), "3 furlongs");
}

#[test]
fn an_approval_cannot_carry_settings() {
    assert_eq!(from_value::<Review>(json!({"decision": "approve"})).unwrap(), Review::Approve {});
    assert!(from_value::<Review>(json!({"decision": "approve", "set": ["CL=1 L/h"]})).is_err());
    assert!(from_value::<Review>(json!({"decision": "send_back"})).is_err());
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_parameter_survives_storage(value in proptest::num::f64::NORMAL, unit in "(mL/min|L/s|L/day/m2|L|)") {
        let parameter = parameter(ParameterKind::CL, value, &unit);
        let stored = serde_json::to_string(&parameter)?;
        prop_assert_eq!(serde_json::from_str::<Parameter>(&stored)?, parameter);
    }
}
