use pk_pharmacometrics::write::{NonmemData, Remarks, nlmixr2, nonmem};
use pk_pharmacometrics::{LinearModel, column};
use pk_schemas::ParameterKind::*;
use pk_schemas::{
    Absorption, CovariateForm, Evidence, Feature, FeatureKind, PkModel, ReferenceWeight,
    ResidualKind, Scale, UnplacedEffect,
};
use proptest::prelude::*;

use crate::{AWKWARD_TEXT, edited, entered, table};

const ORAL: &str = "compartments=1; route=oral; CL/F=5 L/h; V/F=50 L; ka=1 1/h";

fn oral(more: &str) -> PkModel {
    edited(entered(ORAL), more)
}

fn files(paper: &PkModel, remarks: &Remarks) -> [String; 2] {
    let model = LinearModel::new(paper).unwrap();
    [nlmixr2(&model, remarks), nonmem(&model, &NonmemData::usual(&model), remarks)]
}

/// The lines of both files that are not comments.
fn code(paper: &PkModel, remarks: &Remarks) -> String {
    let text = files(paper, remarks).concat();
    text.lines()
        .map(str::trim)
        .filter(|line| !line.starts_with(['#', ';']))
        .collect::<Vec<_>>()
        .join("\n")
}

#[track_caller]
fn assert_writes(paper: &PkModel, lines: &[&str]) {
    let code = code(paper, &Remarks::default());
    lines.iter().for_each(|line| assert!(code.contains(line), "no {line:?} in\n{code}"));
}

#[test]
fn each_scale_becomes_what_each_tool_takes() {
    assert_writes(
        &oral("cv=log_normal; IIV.CL=50%"),
        &["eta.cl ~ 0.223143551314", "$OMEGA 0.223143551314"],
    );
    assert_writes(
        &oral("cv=approximate; IIV.CL=50%; IIV.V=0.3 sd"),
        &["eta.cl ~ 0.25", "eta.v ~ 0.09"],
    );
    assert_writes(
        &oral("residual.proportional=0.04 variance; residual.additive=300 ng/mL sd"),
        &[
            "prop.sd <- 0.2",
            "add.sd <- 0.3",
            "$SIGMA 0.04",
            "$SIGMA 0.09",
            "Y = IPRED + IPRED * EPS(1) + EPS(2)",
        ],
    );
    assert_writes(
        &oral("residual.additive=2500 ng/mL variance"),
        &["add.sd <- 0.05", "$SIGMA 0.0025"],
    );
    let [r, _] = files(&oral("cv=approximate; IIV.CL=50%"), &Remarks::default());
    assert!(
        r.replace("\n    # ", " ").contains("the convention chosen by the reviewer, ana"),
        "{r}"
    );
}

#[test]
fn a_setting_is_read_as_other_locales_and_shells_give_it() {
    assert_writes(
        &oral("CL=4,5\u{a0}L/h; 'ka=0,25 1/h'; ‘cv=approximate’; IIV.CL=12,5%"),
        &["tcl <- log(4.5)", "tka <- log(0.25)", "eta.cl ~ 0.015625"],
    );
}

#[test]
fn bioavailability_is_applied_once() {
    assert!(!code(&oral("F=65%"), &Remarks::default()).contains("0.65"));
    assert_writes(
        &oral("F=65%; apparent=no"),
        &["tfdepot <- log(0.65)", "<- fdepot * ka * depot", "F1 = TVF1"],
    );
    assert_writes(
        &oral("F=65%; IIV.F=0.1 variance"),
        &["tfdepot <- fix(log(1))", "$THETA 1 FIX ; POP_F1"],
    );
}

#[test]
fn a_value_for_70_kg_is_scaled_by_its_exponent_and_never_divided() {
    assert_writes(
        &oral("CL=5 L/h/70 kg; V=0.7 L/kg; CL.weight=power 0.75 at 70 fixed"),
        &[
            "tcl <- log(5)",
            "cl <- exp(tcl) * (WT / 70)^cl.WT",
            "cl.WT <- fix(0.75)",
            "TVV = TVV * WT**THETA(5)",
            "DV WT",
        ],
    );
}

#[test]
fn an_exponent_that_a_reviewer_took_out_is_not_in_doubt() {
    assert_writes(&oral("allometry=0.75 1 at 70; V.WT=none"), &["(WT / 70)^cl.WT"]);
}

#[test]
fn initial_estimates_decide_the_structure() {
    let typical = [(CL, 2.0), (V, 30.0), (Q, 1.0), (Vp, 9.0), (Ka, 1.5)];
    let model = LinearModel::from_initial_estimates(
        &typical,
        &[(CL, 0.1)],
        &[(ResidualKind::Additive, 0.7)],
    )
    .unwrap();
    assert!(!nlmixr2(&model, &Remarks::default()).contains('#'));
    assert!(
        nonmem(&model, &NonmemData::usual(&model), &Remarks::default()).contains("ADVAN4 TRANS4")
    );
    assert!(LinearModel::from_initial_estimates(&[(CL, f64::NAN), (V, 30.0)], &[], &[]).is_err());
}

#[test]
fn every_doubt_is_refused_and_each_choice_offered_settles_it() {
    let changed = |more, change: fn(&mut PkModel)| {
        let mut paper = oral(more);
        change(&mut paper);
        paper
    };
    let maturation = |m: &mut PkModel| {
        m.unsupported.push(Feature { kind: FeatureKind::Maturation, evidence: table() })
    };
    let doubts = [
        (oral("IIV.CL=30%"), "formula"),
        (oral("IOV.CL=0.1 variance"), "between occasions"),
        (oral("IIV.Q=0.1 variance"), "does not have"),
        (
            oral("IIV.CL=0.1 variance; IIV.V=0.1 variance; IIV.CL.V=0.2 covariance"),
            "positive definite",
        ),
        (oral("tlag=1 h; IIV.tlag=0.1 variance; residual.exponential=0.2 sd"), "on the lag"),
        (oral("tlag=1 h; IIV.tlag=0.1 variance; residual.proportional=0.2 sd"), "on the lag"),
        (
            oral(
                "tlag=1 h; IIV.tlag=0.1 variance; residual.proportional=0.2 sd; residual.additive=0.1 ng/mL sd",
            ),
            "on the lag",
        ),
        (
            changed("IIV.CL=30%", |m| m.variability[0].printed.scale = Scale::Variance),
            "not plausible",
        ),
        (
            changed("residual.exponential=30%", |m| m.residual[0].printed.scale = Scale::Sd),
            "not plausible",
        ),
        (
            changed("drug=x", |m| {
                let (covariate, evidence) = ("θ smoker".into(), table());
                m.unplaced_effects.push(UnplacedEffect { covariate, coefficient: 1.3, evidence })
            }),
            "which parameter",
        ),
        (oral("apparent=no"), "bioavailability was not found"),
        (oral("route=mixed; F=65%"), "may be relative"),
        (oral("compartments=none; Q=1 L/h; Vp=9 L"), "number of compartments"),
        (
            changed("residual.proportional=20%", |m| m.residual[0].kind = ResidualKind::Additive),
            "log scale",
        ),
        (oral("ka=misread"), "ka was not found"),
        (oral("CL=5 L/h/70 kg"), "exponents of weight"),
        (
            changed("CL.WT=power 0.75 at 70", |m| {
                m.reference_weight = Some(ReferenceWeight { kg: Some(70.0), evidence: table() })
            }),
            "no exponent was found for V",
        ),
        (oral("CL=5 L/h/1.73 m2"), "its exponent"),
        (oral("CL=0.1 L/h/kg; CL.WT=power 0.75 at 70"), "a second time"),
        (oral("residual.exponential=0.2 sd; residual.additive=1 mg/L sd"), "combined"),
        (changed("drug=x", maturation), "maturation"),
        (changed("drug=x", |m| m.absorption = Some(Absorption::ZeroOrder)), "zero-order"),
        (
            changed("drug=x", |m| {
                m.reference_weight = Some(ReferenceWeight { kg: None, evidence: table() })
            }),
            "no reference",
        ),
        (
            changed("IIV.CL=0.2 sd", |m| m.variability[0].printed.scale = Scale::Unclear),
            "scale of the IIV",
        ),
        (
            changed("residual.proportional=0.2 sd", |m| {
                m.residual[0].printed.scale = Scale::Unclear
            }),
            "44.7% as variance, or 20% as sd",
        ),
        (
            changed("residual.proportional=0.2 sd", |m| {
                m.residual[0].kind = ResidualKind::Additive
            }),
            "unit of concentration",
        ),
        (
            changed("residual.proportional=0.2 sd", |m| m.residual[0].kind = ResidualKind::Unclear),
            "may be additive",
        ),
        (
            changed("CL.CYP2D6*4=power 0.5 at 9", |m| {
                m.covariates[0].form = CovariateForm::Unclear
            }),
            "form is not known",
        ),
        (
            changed("CL.age=linear 0.5 at 9", |m| m.covariates[0].reference = None),
            "reference value",
        ),
    ];
    let blanks = [
        ("PARAMETER", "CL"),
        ("NUMBER", "0.5"),
        ("CL_EXPONENT", "0.75"),
        ("V_EXPONENT", "1"),
        ("EXPONENT", "1"),
        ("KG", "70"),
        ("REFERENCE", "9"),
        ("SCALE", "sd"),
        ("UNIT", "mg/L"),
        ("FORMULA", "log_normal"),
        ("FORM", "power"),
    ];
    for (paper, words) in doubts {
        assert_eq!(LinearModel::new(&paper).is_ok(), words == "on the lag");
        let refusal = LinearModel::for_nlmixr2(&paper).unwrap_err();
        assert!(refusal.0.len() == 1 && refusal.0[0].problem.contains(words), "{words}: {refusal}");
        for choice in &refusal.0[0].choices {
            let settings = blanks
                .iter()
                .fold(choice.join("; "), |text, (blank, value)| text.replace(blank, value));
            let left = LinearModel::for_nlmixr2(&edited(paper.clone(), &settings)).err();
            // An error that turns out to be additive needs a unit next.
            assert_eq!(
                left.is_some(),
                settings == "residual.unclear=additive",
                "{settings}: {left:?}"
            );
        }
    }
}

fn choices(paper: &PkModel) -> Vec<String> {
    let obstacles = LinearModel::new(paper).unwrap_err().0;
    obstacles.iter().flat_map(|obstacle| &obstacle.choices).map(|c| c.join(" & ")).collect()
}

#[test]
fn only_the_scales_that_a_number_can_have_are_offered() {
    let unclear = |settings| {
        let mut paper = edited(oral("cv=log_normal"), settings);
        paper.variability.iter_mut().for_each(|effect| effect.printed.scale = Scale::Unclear);
        paper.residual.iter_mut().for_each(|term| term.printed.scale = Scale::Unclear);
        choices(&paper)
    };
    assert_eq!(
        unclear("residual.proportional=64%"),
        ["residual.proportional=cv%", "residual.proportional=none"]
    );
    assert_eq!(
        unclear("IIV.CL=0.3 sd; IIV.V=2 sd"),
        ["IIV=variance", "IIV=sd", "IIV.CL=none & IIV.V=none"]
    );
    assert_eq!(
        unclear("IIV.CL=0.3 sd; IIV.V=45%"),
        ["IIV.CL=variance", "IIV.CL=sd", "IIV.CL=none", "IIV.V=cv%", "IIV.V=none"]
    );
}

#[test]
fn a_doubt_about_size_is_settled_without_losing_what_is_known() {
    let mut vague = entered(ORAL);
    vague.reference_weight = Some(ReferenceWeight { kg: None, evidence: table() });
    assert_writes(&edited(vague, "CL.BSA=linear 0.7 at 1.9"), &["cl.BSA <- 0.7"]);

    let partly = oral("CL=5 L/h/70 kg; V=50 L/70 kg; CL.WT=power 0.75 at 70");
    assert_eq!(choices(&partly), ["V.WT=power EXPONENT at 70", "V.WT=power 0 at 70 fixed"]);
}

#[test]
fn weight_on_one_parameter_asks_for_other_exponents_only_under_allometry() {
    let scaled_as = |quote: &str| {
        let mut model = oral("CL.WT=power 0.6 at 70");
        let evidence = Evidence::new(quote, "Results");
        model.reference_weight = Some(ReferenceWeight { kg: None, evidence });
        model
    };
    assert_writes(&scaled_as("Weight on CL | 0.6"), &["cl.WT <- 0.6"]);
    assert_eq!(
        choices(&scaled_as("Allometric scaling was applied.")),
        ["V.WT=power EXPONENT at KG", "V.WT=power 0 at KG fixed"]
    );
}

#[test]
fn a_doubt_shows_what_depends_on_it_and_what_to_type() {
    let shown = LinearModel::new(&oral("IIV.CL=20%; IIV.V=50%")).unwrap_err().0[0].to_string();
    assert!(shown.contains("50% is a variance of 0.223 if") && shown.contains("of 0.25 if"));
    assert!(shown.ends_with("\n     --set \"cv=log_normal\"\n  or --set \"cv=approximate\""));
}

#[test]
fn covariates_that_differ_get_columns_that_differ() {
    assert_eq!(
        ["eGFR", "body weight", "time", "birth weight", "fat-free mass", "CLcr"].map(column),
        ["EGFR", "WT", "COV_TIME", "COV_BIRTH_WEIGHT", "FFM", "CRCL"]
    );
    for [a, b] in [
        ["age < 2", "age > 2"],
        ["α", "β"],
        ["CYP2C19 genotype group 1", "CYP2C19 genotype group 2"],
    ] {
        assert_ne!(column(a), column(b));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::with_cases(64) })]

    #[test]
    fn a_column_is_a_plain_name_that_names_itself(covariate in ".{0,40}") {
        let name = column(&covariate);
        prop_assert!(name.len() <= 20 && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'), "{}", name);
        prop_assert_eq!(column(&name), name);
    }

    #[test]
    fn no_text_changes_the_code(text in prop_oneof![Just(AWKWARD_TEXT.to_owned()), "(?s).{0,300}"]) {
        let plain = oral("IIV.CL=0.1 variance; residual.proportional=0.2 sd");
        let mut quoting = plain.clone();
        quoting.parameters[0].evidence.quote.clone_from(&text);
        quoting.variability[0].evidence.place.clone_from(&text);
        let remarks = Remarks { heading: vec![text.clone()], approval: text };
        prop_assert_eq!(code(&quoting, &remarks), code(&plain, &Remarks::default()));
        let [r, control] = files(&quoting, &remarks);
        prop_assert!(!r.contains('\r') && control.is_ascii() && control.lines().all(|line| line.len() <= 160));
    }
}
