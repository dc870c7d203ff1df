use pk_pharmacometrics::simulation::{
    Administration, Scenario, SimulationError, illustrate, simulate,
};
use pk_schemas::{PkModel, UnplacedEffect};
use proptest::prelude::*;

use crate::{edited, entered, table};

const IV: &str = "compartments=1; route=iv; CL=2 L/h; V=10 L";

fn grid(until: f64, step: f64) -> Scenario {
    Scenario {
        dose: "100".parse().ok(),
        until_h: Some(until),
        step_h: Some(step),
        ..Scenario::default()
    }
}

fn weighing(kg: f64, scenario: Scenario) -> Scenario {
    Scenario { covariates: vec![("weight".into(), kg)], ..scenario }
}

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found / expected - 1.0).abs() < tolerance, "{found} should be {expected}");
}

#[test]
fn two_compartments_by_mouth_give_what_rxode2_gives() {
    let paper = entered(
        "compartments=2; route=oral; CL=5 L/h; V=30 L; Q=10 L/h; Vp=60 L; ka=1.2 1/h; apparent=yes",
    );
    let curve = simulate(&paper, &grid(24.0, 1.0)).unwrap().typical;
    for (hour, expected) in [(1, 1.76562318), (4, 1.01443387), (12, 0.43124257), (24, 0.25051157)] {
        assert_near(curve[hour], expected, 1e-7);
    }
}

#[test]
fn repeated_doses_reach_the_textbook_steady_state() {
    let boluses = Scenario { repeat: Some((2000, 0.3)), ..grid(599.7, 0.1) };
    let peak = *simulate(&entered(IV), &boluses).unwrap().typical.last().unwrap();
    assert_near(peak, 10.0 / (1.0 - (-0.06_f64).exp()), 1e-9);

    let overlapping =
        Scenario { administration: Some(Administration::Infusion { hours: 0.9 }), ..boluses };
    let plateau = *simulate(&entered(IV), &overlapping).unwrap().typical.last().unwrap();
    assert_near(plateau, 100.0 / 0.3 / 2.0, 1e-9);
}

#[test]
fn absorption_may_have_the_rate_of_elimination() {
    let paper = edited(entered(IV), "route=oral; ka=0.2 1/h; tlag=1 h; F=50%");
    let curve = simulate(&paper, &grid(6.0, 1.0)).unwrap().typical;
    assert_eq!(curve[..2], [0.0, 0.0]);
    assert_near(curve[6], 5.0 * (-1.0_f64).exp(), 1e-12);
}

#[test]
fn the_default_times_do_not_miss_a_peak() {
    let slow = entered(
        "compartments=2; route=mixed; CL=0.1 L/h; V=5 L; Q=20 L/h; Vp=200 L; ka=2 1/h; tlag=0.3 h; F=1",
    );
    for way in [Administration::Depot, Administration::Infusion { hours: 1.0 / 3.0 }] {
        let peak = |scenario| {
            let curve = simulate(&slow, &Scenario { administration: Some(way), ..scenario })
                .unwrap()
                .typical;
            curve.into_iter().fold(0.0, f64::max)
        };
        assert_near(peak(Scenario::default()), peak(grid(2.0, 1.0 / 3000.0)), 0.01);
    }
}

#[test]
fn a_weight_is_never_assumed() {
    let per_kg = edited(entered(IV), "CL=0.1 L/h/kg; V=0.5 L/kg");
    let needs_weight = Err(SimulationError::NeedsSize("WT".into()));
    assert_eq!(simulate(&per_kg, &grid(1.0, 1.0)), needs_weight);
    assert_eq!(
        simulate(&entered(IV), &Scenario { dose: "5 mg/kg".parse().ok(), ..grid(1.0, 1.0) }),
        needs_weight
    );
    assert_eq!(simulate(&per_kg, &weighing(20.0, grid(1.0, 1.0))).unwrap().typical[0], 10.0);
    let example = illustrate(&per_kg).unwrap();
    assert_eq!((&*example.regimen, example.typical[0]), ("1 mg/kg as an intravenous bolus", 2.0));

    let at_70_kg = edited(entered(IV), "CL=2 L/h/70 kg; V=10 L/70 kg");
    assert!(simulate(&at_70_kg, &grid(1.0, 1.0)).unwrap().notes[0].contains("for 70 kg"));
    assert!(matches!(
        simulate(&at_70_kg, &weighing(35.0, grid(1.0, 1.0))),
        Err(SimulationError::Model(_))
    ));
    let scaled =
        simulate(&edited(at_70_kg, "allometry=0.75 1 at 70"), &weighing(35.0, grid(1.0, 1.0)))
            .unwrap();
    assert_near(scaled.typical[1], 20.0 * (-2.0 * 0.5_f64.powf(0.75) / 5.0).exp(), 1e-12);
}

#[test]
fn drawn_subjects_have_the_models_variances_and_follow_the_seed() {
    let paper =
        edited(entered(IV), "IIV.CL=0.09 variance; IIV.V=0.04 variance; IIV.CL.V=0.5 correlation");
    let draw = |subjects, seed| {
        simulate(&paper, &Scenario { population: Some((subjects, seed)), ..grid(1.0, 1.0) })
            .unwrap()
    };
    let etas = |curve: &[f64]| {
        let volume = 100.0 / curve[0];
        [((curve[0] / curve[1]).ln() * volume / 2.0).ln(), (volume / 10.0).ln()]
    };
    let many = draw(20_000, 7);
    let moment = |a: usize, b: usize| {
        many.subjects().map(etas).map(|eta| eta[a] * eta[b]).sum::<f64>() / 20_000.0
    };
    for (a, b, expected) in [(0, 0, 0.09), (1, 1, 0.04), (0, 1, 0.03)] {
        assert_near(moment(a, b), expected, 0.05);
    }
    let [low, high] = many.percentiles([5.0, 95.0])[0];
    assert_near(high / low, (2.0 * 1.645 * 0.2_f64).exp(), 0.02);
    assert!(draw(3, 7).subjects().eq(many.subjects().take(3)));
    assert_ne!(draw(3, 7).subjects().next(), draw(3, 8).subjects().next());
}

#[test]
fn a_scenario_that_cannot_be_right_is_refused() {
    let apparent = edited(
        entered(IV),
        "route=oral; ka=1 1/h; apparent=yes; CL.age=linear -0.1 at 40; V.sex=factor 0.8; IIV.CL=30%",
    );
    let covariate =
        |name: &str, value| Scenario { covariates: vec![(name.into(), value)], ..grid(1.0, 1.0) };
    let refusals: [(&PkModel, Scenario, &str); 10] = [
        (
            &apparent,
            Scenario { administration: Some(Administration::Bolus), ..grid(1.0, 1.0) },
            "cannot predict an intravenous",
        ),
        (&apparent, covariate("age", 60.0), "CL is not a positive number"),
        (&apparent, covariate("sex", 2.0), "0 or 1"),
        (&apparent, covariate("egfr", 60.0), "it has AGE, SEX"),
        (&apparent, covariate("WT", -1.0), "cannot be -1"),
        (&apparent, Scenario { population: Some((9, 1)), ..grid(1.0, 1.0) }, "formula"),
        (&entered(IV), Scenario { population: Some((9, 1)), ..grid(1.0, 1.0) }, "no variability"),
        (&entered(IV), grid(1e6, 1e-3), "steps"),
        (&entered(IV), grid(f64::NAN, 1.0), "times must be"),
        (
            &entered(IV),
            Scenario { population: Some((usize::MAX, 1)), ..grid(1.0, 1.0) },
            "fewer subjects",
        ),
    ];
    for (paper, scenario, words) in refusals {
        let message = simulate(paper, &scenario).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::with_cases(32) })]

    /// Whatever the compartments, a long infusion settles at rate / CL, and a bolus starts at dose / V.
    #[test]
    fn three_compartments_keep_their_mass(logs in prop::array::uniform6(-1.0..1.0_f64)) {
        let [cl, v, q, vp, q2, vp2] = logs.map(|log| 10_f64.powf(log));
        let paper = entered(&format!("compartments=3; route=iv; CL={cl} L/h; V={v} L; Q={q} L/h; Vp={vp} L; Q2={q2} L/h; Vp2={vp2} L"));
        assert_near(simulate(&paper, &grid(1.0, 1.0)).unwrap().typical[0], 100.0 / v, 1e-9);
        let infusion = Scenario { administration: Some(Administration::Infusion { hours: 1e5 }), ..grid(1e5, 1e4) };
        assert_near(simulate(&paper, &infusion).unwrap().typical[10], 1e-3 / cl, 1e-9);
    }
}

#[test]
fn a_dose_may_have_a_decimal_comma_unless_it_could_group() {
    let read = |text: &str| text.parse::<pk_pharmacometrics::simulation::Dose>();
    assert_eq!(read("1,5 mg").unwrap().to_string(), "1.5 mg");
    assert!(read("1,500 mg").unwrap_err().to_string().contains("1500 or 1.5"));
    assert!(read("2 mg/kg/h").unwrap_err().to_string().contains("total amount"));
}

#[test]
fn a_relative_f_is_applied_for_its_own_route_only() {
    let paper = edited(entered(IV), "route=mixed; apparent=yes; ka=0.2 1/h; F=60%");
    for (setting, share) in [("apply_F=yes", 0.6), ("apply_F=no", 1.0)] {
        let curve = simulate(&edited(paper.clone(), setting), &grid(5.0, 1.0)).unwrap().typical;
        assert_near(curve[5], share * 10.0 * (-1.0_f64).exp(), 1e-12);
    }
}

#[test]
fn a_weight_is_not_passed_over_while_an_effect_is_unread() {
    for covariate in ["weight", "θ7"] {
        let mut paper = entered(IV);
        let (covariate, evidence) = (covariate.to_owned(), table());
        paper.unplaced_effects.push(UnplacedEffect { covariate, coefficient: 1.2, evidence });
        assert!(simulate(&paper, &grid(1.0, 1.0)).is_ok());
        let heavy = simulate(&paper, &weighing(100.0, grid(1.0, 1.0)));
        assert!(matches!(heavy, Err(SimulationError::Model(_))), "{heavy:?}");
    }
}
