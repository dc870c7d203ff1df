//! Runs the cases in `tests/cases`. A case is `=== name`, a paper in Markdown or JATS, and lines
//! of `> aspect: expected`. A case that expects no `warning` must raise none.

use pk_pharmacometrics::{LinearModel, apply_review};
use pk_schemas::{Extraction, Level, PkModel, Review, Severity};
use serde_json::json;

use crate::document;

#[test]
fn prose() {
    check(include_str!("../cases/prose.txt"));
}

#[test]
fn table_layouts() {
    check(include_str!("../cases/layouts.txt"));
}

#[test]
fn choice_of_set() {
    check(include_str!("../cases/sets.txt"));
}

#[test]
fn meaning_of_rows() {
    check(include_str!("../cases/meanings.txt"));
}

#[test]
fn spellings_of_names_and_numbers() {
    check(include_str!("../cases/spellings.txt"));
}

#[test]
fn random_effects() {
    check(include_str!("../cases/random_effects.txt"));
}

#[test]
fn habits_of_journals_and_programs() {
    check(include_str!("../cases/journals.txt"));
}

#[test]
fn what_the_context_decides() {
    check(include_str!("../cases/contexts.txt"));
}

#[test]
fn what_is_in_doubt_is_flagged() {
    check(include_str!("../cases/doubts.txt"));
}

#[test]
fn papers_without_a_model() {
    check(include_str!("../cases/none.txt"));
}

#[test]
fn an_unplaced_effect_stops_a_model_file_until_a_reviewer_settles_it() {
    let table = "Table 1. Population model for intravenous doses\n\
        Parameter\tEstimate\nCL (L/h)\t4\nV (L)\t15\nθ age\t0.3";
    let draft = pk_reader::read(&document("a.txt", table));
    let refusal = LinearModel::new(&draft.models[0]).unwrap_err().to_string();
    assert!(refusal.contains("θ age | 0.3"), "{refusal}");

    for setting in ["CL.AGE=power 0.3 at 40", "simplify=covariates"] {
        let edit = Review::Edit { choose: None, set: vec![setting.into()], reason: "Seen.".into() };
        let edited = apply_review(&draft, &edit, "ana").unwrap();
        assert!(LinearModel::new(&edited.models[0]).is_ok(), "{setting}");
    }
}

fn check(cases: &str) {
    let mut failures = Vec::new();
    for case in cases.split("=== ").skip(1) {
        let (name, body) = case.split_once('\n').unwrap();
        let (expected, paper): (Vec<_>, Vec<_>) = body.lines().partition(|l| l.starts_with("> "));
        assert!(!expected.is_empty(), "{name} expects nothing");
        let file_name = if paper[0].starts_with("<article") { "a.xml" } else { "a.md" };
        let extraction = pk_reader::read(&document(file_name, &paper.join("\n")));

        let mut expected: Vec<_> =
            expected.iter().map(|l| l[2..].split_once(": ").unwrap()).collect();
        if expected.iter().all(|(aspect, _)| *aspect != "warning") {
            expected.push(("warning", "none"));
        }
        for (aspect, wanted) in expected {
            let found = describe(&extraction, aspect);
            let found = if found.is_empty() { "none".to_owned() } else { found.join("; ") };
            let is_met = found == wanted
                || (aspect == "warning" && wanted != "none" && found.contains(wanted));
            if !is_met {
                failures.push(format!("{name}, {aspect}\n  wanted {wanted}\n   found {found}"));
            }
        }
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

fn describe(extraction: &Extraction, aspect: &str) -> Vec<String> {
    let warnings = extraction.findings.iter().filter(|f| f.severity > Severity::Info);
    let of_model = |at: usize, aspect| extraction.models.get(at).map(|m| describe_model(m, aspect));
    match aspect {
        "warning" => warnings.map(|finding| finding.message.clone()).collect(),
        "drug" => extraction.drug.iter().cloned().collect(),
        "second" => of_model(1, "printed").unwrap_or_default(),
        _ => of_model(0, aspect).unwrap_or_default(),
    }
}

fn describe_model(model: &PkModel, aspect: &str) -> Vec<String> {
    let parameters = model.parameters.iter();
    match aspect {
        "printed" => parameters.map(|p| format!("{} {}", p.name(), p.printed().value)).collect(),
        "converted" => parameters.map(|p| format!("{} {}", p.name(), p.quantity)).collect(),
        "quotes" => parameters.map(|p| p.evidence.quote.clone()).collect(),
        "estimation" => parameters.map(|p| name(p.estimation)).collect(),
        "rse" => parameters.filter_map(|p| Some(p.rse_percent?.to_string())).collect(),
        "intervals" => parameters
            .flat_map(|p| &p.interval)
            .map(|i| format!("{} to {}", i.low, i.high))
            .collect(),
        "rivals" => {
            parameters.flat_map(|p| &p.rivals).map(|r| r.printed.value.to_string()).collect()
        }
        "structure" => vec![name(model.analysis), name(model.compartments), name(model.route)],
        "absorption" => vec![name(model.absorption)],
        "analyte" => vec![name(&model.analyte), name(&model.matrix)],
        "unsupported" => model.unsupported.iter().map(|feature| name(feature.kind)).collect(),
        "variability" => {
            let suffix = |level| if level == Level::Occasion { " by occasion" } else { "" };
            let all = model.variability.iter();
            all.map(|v| {
                format!("{} {} {}{}", v.on, v.printed.value, name(v.printed.scale), suffix(v.level))
            })
            .collect()
        }
        "covariances" => {
            let all = model.covariances.iter();
            all.map(|c| {
                format!(
                    "{} {} {} {}",
                    c.between[0],
                    c.between[1],
                    c.printed.value,
                    name(c.printed.scale)
                )
            })
            .collect()
        }
        "residual" => {
            let all = model.residual.iter();
            all.map(|r| format!("{} {} {}", name(r.kind), r.printed.value, name(r.printed.scale)))
                .collect()
        }
        "cv formula" => vec![name(model.cv_formula)],
        "covariates" => {
            let all = model.covariates.iter();
            all.map(|c| {
                format!("{} {} {} {}", c.on, c.covariate, name(c.form), name(c.coefficient))
            })
            .collect()
        }
        "unplaced" => {
            model.open_effects().map(|e| format!("{} {}", e.covariate, e.coefficient)).collect()
        }
        "references" => {
            model.covariates.iter().flat_map(|c| &c.reference).map(ToString::to_string).collect()
        }
        "reference weight" => model.reference_weight.iter().map(|weight| name(weight.kg)).collect(),
        "reported" => model
            .reported
            .iter()
            .map(|r| format!("{} {}", r.quantity.kind(), r.quantity.printed()))
            .collect(),
        "population" => {
            let population = &model.population;
            vec![
                name(&population.species),
                name(population.subjects),
                name(&population.age),
                name(&population.weight),
            ]
        }
        _ => panic!("unknown aspect `{aspect}`"),
    }
}

/// A value as the JSON output spells it.
fn name(value: impl serde::Serialize) -> String {
    json!(value).to_string().replace('"', "")
}
