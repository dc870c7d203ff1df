use pk_pharmacometrics::{EditError, apply_review};
use pk_schemas::ParameterKind::*;
use pk_schemas::{
    Evidence, Extraction, Feature, FeatureKind, Finding, Origin, PkModel, Printed, Review, Rival,
};

use crate::{alarms, checked, drugamab, edited, model, table};

fn edit(draft: &Extraction, choose: Option<usize>, set: &[&str]) -> Result<Extraction, EditError> {
    let set = set.iter().map(|setting| setting.to_string()).collect();
    apply_review(draft, &Review::Edit { choose, set, reason: "See the erratum.".into() }, "ana")
}

#[test]
fn a_typed_value_is_converted_and_names_its_author() {
    let edited = edit(&checked(drugamab()), None, &[" cl = 9.6 L/day "]).unwrap();
    let clearance = edited.models[0].parameter(CL).unwrap();
    assert_eq!(clearance.value(), Some(0.4));
    assert_eq!(
        clearance.origin,
        Origin::Edit { by: "ana".into(), reason: "See the erratum.".into() }
    );
    assert_eq!(clearance.evidence, Evidence::new("cl = 9.6 L/day", "edit by ana"));
    assert_eq!(clearance.rivals[0].printed, Printed::new(0.35, "L/h"));
    assert!((edited.models[0].half_life_h.unwrap() - 8.3178).abs() < 1e-4);
}

#[test]
fn findings_follow_the_edit() {
    let lacking = checked(model(1, &[(V, 4.8, "L")]));
    assert_eq!(alarms(&edit(&lacking, None, &["CL=0.35 L/h"]).unwrap()), [""; 0]);

    let two = edit(&checked(drugamab()), None, &["compartments=2", "Q=1 L/h"]).unwrap();
    assert_eq!(alarms(&two), ["The model needs Vp, which was not found."]);
    assert_eq!(two.models[0].half_life_h, None);

    let removed = edit(&checked(drugamab()), None, &["CL=none"]).unwrap();
    assert_eq!(removed.models[0].parameters, lacking.models[0].parameters);
}

#[test]
fn a_rival_comes_with_its_evidence_and_settles_the_doubt() {
    let mut draft = checked(drugamab());
    let evidence = Evidence::new("CL was 0.36 L/h.", "Abstract");
    let rival = Rival { printed: Printed::new(0.36, "L/h"), evidence, note: "abstract".into() };
    draft.models[0].parameters[0].rivals.push(rival.clone());
    draft.findings.push(Finding::warning("The abstract gives 0.36.").about(CL));

    let edited = edit(&draft, None, &["CL=rival 1"]).unwrap();
    let clearance = &edited.models[0].parameters[0];
    assert_eq!((clearance.value(), &clearance.evidence), (Some(0.36), &rival.evidence));
    assert_eq!(clearance.rivals[0].evidence.place, "Table 1");
    assert_eq!(alarms(&edited), [""; 0]);
}

#[test]
fn settings_apply_to_the_chosen_model() {
    let mut draft = checked(drugamab());
    draft.drug = Some("drugamab".into());
    draft.models.push(PkModel { analyte: Some("M1".into()), ..model(1, &[(V, 9.0, "L")]) });

    let edited = edit(&draft, Some(2), &["apparent=yes", "CL=1 L/h"]).unwrap();
    assert_eq!(edited.drug.as_deref(), Some("M1"));
    assert_eq!(
        edited.models[0].parameters.iter().map(|p| p.name()).collect::<Vec<_>>(),
        ["CL/F", "V/F"]
    );
    assert_eq!(edited.models[1].parameters, draft.models[0].parameters);
    assert_eq!(edit(&edited, Some(2), &[]).unwrap().drug, draft.drug);
}

#[test]
fn a_model_can_be_entered_where_none_was_found() {
    let settings = ["drug=Examplinib", "compartments=1", "route=iv", "CL=1 L/h", "V=10 L"];
    let edited = edit(&Extraction::default(), None, &settings).unwrap();
    assert_eq!(edited.drug.as_deref(), Some("Examplinib"));
    assert!((edited.models[0].half_life_h.unwrap() - 6.9315).abs() < 1e-4);
}

#[test]
fn whatever_is_taken_out_stays_on_the_record() {
    let mut paper = edited(drugamab(), "IIV.CL=0.1 variance; CL.age=linear 0.1 at 40");
    paper.unsupported.push(Feature { kind: FeatureKind::Maturation, evidence: table() });
    for (setting, part) in [
        ("simplify=maturation", "maturation of clearance"),
        ("unsupported=none", "maturation of clearance"),
        ("IIV.CL=none", "IIV on CL"),
        ("simplify=variability", "IIV on CL"),
        ("CL.AGE=none", "the effect of age on CL"),
        ("simplify=covariates", "the effect of age on CL"),
        ("V=none", "V of 4.8 L"),
    ] {
        let recorded = edited(paper.clone(), setting).simplifications;
        let recorded: Vec<_> = recorded.iter().map(ToString::to_string).collect();
        assert_eq!(recorded, [format!("without {part}, as decided by ana: As in the paper.")]);
    }
}

#[test]
fn a_bad_decision_says_what_is_wrong() {
    let draft = checked(drugamab());
    for (setting, words) in [
        ("CL=0.4", "it has no unit, and needs a unit of flow, such as L/h"),
        ("CL=0.4 L", "`L` is a unit of volume, not of flow"),
        ("CL=0.4 L/h or so", "is not a known unit"),
        ("CL=0 L/h", "must be positive"),
        ("V=-4 L", "must be positive"),
        ("V=4,800 mL", "could mean 4800 or 4.8"),
        ("V=NaN L", "a number with its unit"),
        ("F=65", "such as %"),
        ("half_life=3 h", "`half_life` cannot be set"),
        ("CL 0.4 L/h", "NAME=VALUE"),
        ("CL=rival 1", "CL has 0"),
        ("ka=none", "the model has no ka"),
        ("IIV.CL=0.3", "a number and its scale"),
        ("IIV.CL=-1 sd", "must be positive"),
        ("IIV.CL=variance", "no such part"),
        ("IIV.CL.V=30 correlation", "between -1 and 1"),
        ("residual.additive=0.3 sd", "0.3 mg/L sd"),
        ("CL.WT=power 0.75", "power 0.75 at 70"),
        ("ka.WT=power 1 at 70", "the model has no ka"),
        ("allometry=0.75 1", "reference weight"),
        ("cv=usual", "log_normal or approximate"),
        ("simplify=everything", "maturation"),
        ("simplify=or", "one of absorption, body_size"),
        ("IIV.CL=0.3 cv%", "0.3% as cv%, which is not plausible"),
        ("residual.proportional=20 sd", "2000% as sd, which is not plausible"),
        ("apply_F=yes", "the model has no F"),
        ("simplify=maturation", "no such part"),
        ("compartments=4", "1, 2, 3 or none"),
    ] {
        let message = edit(&draft, None, &[setting]).unwrap_err().to_string();
        assert!(message.contains(setting) && message.contains(words), "{message}");
    }
    assert_eq!(edit(&draft, Some(0), &[]), Err(EditError::NoSuchModel { chosen: 0, count: 1 }));
    assert_eq!(edit(&draft, None, &[]), Err(EditError::NoChange));
    let unexplained = Review::Reject { reason: " ".into() };
    assert_eq!(apply_review(&draft, &unexplained, "ana"), Err(EditError::NoReason));
}

#[test]
fn a_name_is_set_only_once_however_it_is_spelt() {
    let draft = checked(edited(drugamab(), "IIV.CL=0.1 variance; CL.age=linear 0.1 at 40"));
    for twice in [
        ["CL=0.4 L/h", "cl/F=4 L/h"],
        ["CL.WT=power 1 at 70", "CL.weight=power 0.75 at 70"],
        ["IIV.CL.V=0.1 correlation", "IIV.V.CL=0.2 correlation"],
        ["CL.CLcr=power 1 at 90", "CL.creatinine clearance=power 1 at 90"],
        ["V=none", "V=misread"],
        ["route=iv", "Route=oral"],
    ] {
        let message = edit(&draft, None, &twice).unwrap_err().to_string();
        assert!(message.contains(twice[1]) && message.contains("set twice"), "{message}");
    }
    assert!(edit(&draft, None, &["simplify=variability", "simplify=covariates"]).is_ok());
}

#[test]
fn a_smaller_model_is_simplified_unless_the_draft_was_misread() {
    let two = edited(drugamab(), "compartments=2; Q=1 L/h; Vp=9 L");
    let left_out = |settings| {
        let parts = edited(two.clone(), settings).simplifications.into_iter();
        parts.map(|part| part.without).collect::<Vec<_>>()
    };
    assert_eq!(
        left_out("compartments=1; Q=none; Vp=none"),
        ["1 of its 2 compartments", "Q of 1 L/h", "Vp of 9 L"]
    );
    assert_eq!(left_out("compartments=1 misread; Q=misread; Vp=Misread"), [""; 0]);
    assert_eq!(edited(two, "Q=misread").parameter(Q), None);
}

#[test]
fn an_edit_never_undoes_itself() {
    let draft = checked(drugamab());
    for pair in [
        ["CL.BSA=linear 0.7 at 1.9", "simplify=body_size"],
        ["allometry=0.75 1 at 70", "simplify=body_size"],
        ["CL.WT=power 0.6 at 70", "allometry=0.75 1 at 70"],
        ["CL.age=power 0.6 at 70", "CL=none"],
        ["IIV.V=0.1 variance", "simplify=variability"],
    ] {
        let message = edit(&draft, None, &pair).unwrap_err().to_string();
        assert!(message.contains(&format!("would undo `{}`", pair[0])), "{message}");
    }
    assert!(edit(&draft, None, &["allometry=0.75 1 at 70", "CL.WT=power 0.6 at 70"]).is_ok());
}

#[test]
fn another_name_for_a_covariate_replaces_its_effect() {
    let paper = edited(drugamab(), "CL.CLcr=power 0.5 at 80");
    let effects = edited(paper, "CL.CRCL=power 0.7 at 90").covariates;
    assert_eq!(effects.iter().map(|e| e.coefficient).collect::<Vec<_>>(), [Some(0.7)]);
}

#[test]
fn a_change_of_route_does_not_hide_a_relative_f() {
    let draft = checked(edited(drugamab(), "route=mixed; apparent=yes; ka=1 1/h; F=60%"));
    assert!(edit(&draft, None, &["route=oral"]).unwrap_err().to_string().contains("apply_F=yes"));
    assert!(edit(&draft, None, &["apply_F=yes", "route=oral"]).is_ok());
}
