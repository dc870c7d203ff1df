use std::f64::consts::LN_2;

use pk_pharmacometrics::{NoHalfLife, half_lives};
use pk_schemas::ParameterKind::*;
use pk_schemas::{Analysis, Feature, FeatureKind, PkModel, significant};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::{drugamab, model, table};

fn phases(model: &PkModel) -> Vec<f64> {
    let derived = half_lives(model).unwrap();
    [derived.distribution, vec![derived.terminal]].concat()
}

fn three_compartments([cl, v, q, vp, q2, vp2]: [f64; 6]) -> PkModel {
    let flows = [(CL, cl, "L/h"), (Q, q, "L/h"), (Q2, q2, "L/h")];
    model(3, &[flows, [(V, v, "L"), (Vp, vp, "L"), (Vp2, vp2, "L")]].concat())
}

/// The expected values are ln 2 over the eigenvalues of the rate matrix, from NumPy.
#[test]
fn half_lives_match_the_eigenvalues() {
    let rounded = |model| phases(&model).iter().map(|&h| significant(h, 6)).collect::<Vec<_>>();
    assert_eq!(rounded(drugamab()), [9.50602]);
    let two = model(2, &[(CL, 5.0, "L/h"), (V, 10.0, "L"), (Q, 8.0, "L/h"), (Vp, 40.0, "L")]);
    assert_eq!(rounded(two), [0.484693, 9.91251]);
    assert_eq!(
        rounded(three_compartments([60.0, 5.0, 90.0, 15.0, 20.0, 200.0])),
        [0.0185109, 0.268638, 9.30139]
    );
}

#[test]
fn a_shared_body_size_cancels() {
    let per_kg = model(1, &[(CL, 5.0, "mL/h/kg"), (V, 0.05, "L/kg")]);
    assert!((phases(&per_kg)[0] - 10.0 * LN_2).abs() < 1e-12);
}

#[test]
fn no_half_life_is_given_where_the_formula_does_not_hold() {
    let with =
        |kind| PkModel { unsupported: vec![Feature { kind, evidence: table() }], ..drugamab() };
    let mut partly_apparent = drugamab();
    partly_apparent.parameters[0].apparent = true;
    for (model, reason) in [
        (PkModel { compartments: Some(2), ..drugamab() }, NoHalfLife::Lacks(Q)),
        (PkModel { compartments: None, ..drugamab() }, NoHalfLife::UnknownStructure),
        (PkModel { compartments: Some(4), ..drugamab() }, NoHalfLife::UnsupportedStructure),
        (
            PkModel { analysis: Some(Analysis::NonCompartmental), ..drugamab() },
            NoHalfLife::NonCompartmental,
        ),
        (model(1, &[(V, 4.8, "L")]), NoHalfLife::Lacks(CL)),
        (model(1, &[(CL, 1.0, ""), (V, 4.8, "L")]), NoHalfLife::Unusable(CL)),
        (model(1, &[(CL, 1.0, "L/h"), (V, -4.8, "L")]), NoHalfLife::Unusable(V)),
        (model(1, &[(CL, 1.0, "L/h/70 kg"), (V, 1.0, "L/kg")]), NoHalfLife::DifferentBases),
        (model(1, &[(CL, 1.0, "L/h"), (V, 1.0, "L"), (Vp, 9.0, "L")]), NoHalfLife::Surplus(Vp)),
        (model(1, &[(CL, 1e-300, "L/h"), (V, 1e300, "L")]), NoHalfLife::OutOfRange),
        (partly_apparent, NoHalfLife::PartlyApparent),
        (with(FeatureKind::Maturation), NoHalfLife::Feature(FeatureKind::Maturation)),
    ] {
        assert_eq!(half_lives(&model), Err(reason));
    }
    assert_eq!(half_lives(&with(FeatureKind::TransitAbsorption)), half_lives(&drugamab()));
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    /// The time constants add up to the trace of the inverse rate matrix: Vss/CL + Vp/Q + Vp2/Q2.
    #[test]
    fn three_phases_are_ordered_and_add_up(logs in prop::array::uniform6(-3.0..3.0f64)) {
        let values @ [cl, v, q, vp, q2, vp2] = logs.map(|log| 10f64.powf(log));
        let phases = phases(&three_compartments(values));
        prop_assert!(phases.is_sorted());
        let trace = (v + vp + vp2) / cl + vp / q + vp2 / q2;
        prop_assert!((phases.iter().sum::<f64>() / LN_2 / trace - 1.0).abs() < 1e-6);
    }
}
