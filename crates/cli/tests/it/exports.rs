//! `export` and `simulate`.

use std::fs;

use calamine::{Data, Reader, Xlsx, open_workbook};
use pk_testing::{Program, field, masked};
use serde_json::Value;

use crate::{SAMPLE, pk_agent};

/// An invented population model whose CV% formula is not given, and whose clearance matures.
const POPULATION: &str = "\
# Population pharmacokinetics of examplinib in infants

## Abstract

A one-compartment model with first-order absorption and maturation of clearance described oral examplinib.

## Results

Table 1. Parameter estimates of the final model.

| Parameter | Estimate | RSE (%) |
|---|---|---|
| CL/F (L/h/kg) | 0.2 | 5 |
| V/F (L/kg) | 1.5 | 7 |
| ka (1/h) | 1.2 (fixed) | |
| TM50 (weeks) | 47 | 9 |
| IIV on CL/F (CV%) | 30 | 12 |
| Proportional error (%) | 20 | 8 |
";

/// The thread of a paper that was read and then edited, or approved as it is.
fn reviewed(pk: &Program, paper: &str, settings: &[&str]) -> String {
    pk.write("next.md", paper);
    decide(pk, &pk.json(&["extract", "--again", "next.md"]), settings)
}

fn decide(pk: &Program, waiting: &Value, settings: &[&str]) -> String {
    let sets = settings.iter().flat_map(|setting| ["--set", setting]);
    let command: Vec<_> = match settings {
        [] => vec!["approve", field(waiting, "ask")],
        _ => ["edit", field(waiting, "ask"), "--reason", "See the text."]
            .into_iter()
            .chain(sets)
            .collect(),
    };
    field(&pk.json(&command), "thread").to_owned()
}

#[test]
fn every_export_of_a_draft_must_be_asked_for_and_is_marked() {
    let pk = pk_agent();
    let draft = pk.json(&["extract", "paper.md"]);
    let (thread, ask) = (field(&draft, "thread"), field(&draft, "ask"));
    let exports = ["nlmixr2", "nonmem", "csv", "json", "html"]
        .map(|format| vec!["export", thread, "--to", format]);
    for command in exports.into_iter().chain([vec!["simulate", thread]]) {
        assert_eq!(pk.fail(&command, &format!("approve {ask}")).stdout, "");
        let marked = pk.run(&[&command[..], &["--draft"]].concat()).stdout;
        assert!(marked.contains("DRAFT") && !marked.contains("Approved"), "{marked}");
    }
    pk.run(&["reject", ask, "--reason", "Wrong drug"]);
    pk.fail(&["export", thread, "--to", "csv"], "Wrong drug");
}

#[test]
fn an_export_names_its_approval_and_a_digest_that_verifies() {
    let pk = pk_agent();
    let thread = reviewed(&pk, SAMPLE, &["CL=9.6 L/day"]);
    let digest = field(&pk.json(&["show", &thread]), "digest").to_owned();
    for file in ["model.R", "model.ctl", "table.CSV", "table.json", "report.html"] {
        let printed = pk.run(&["export", &thread[..6], "--out", file]);
        assert!(
            printed.stdout.is_empty()
                && printed.stderr.contains("Approved by")
                && printed.stderr.contains(&digest)
        );
        let text = fs::read_to_string(pk.file(file)).unwrap();
        assert!(
            text.contains(&digest)
                && text.contains("0.4")
                && text.contains("not authenticated")
                && !text.contains("DRAFT"),
            "{text}"
        );
    }
    pk.run(&["verify", &thread, "--digest", &digest]);
    pk.fail(&["export", &thread, "--out", "table.docx"], "--to");
    pk.fail(&["export", &thread, "--out", "no/folder.csv"], "cannot write");
}

#[test]
fn a_refusal_gives_the_commands_that_lead_to_a_simplified_model() {
    let pk = pk_agent();
    let first = reviewed(&pk, POPULATION, &["drug=Examplinib"]);
    let refusal = pk.fail(&["export", &first, "--to", "nonmem"], &format!("fork {first}\n")).stderr;
    insta::assert_snapshot!(masked(&refusal));
    pk.fail(&["simulate", &first, "--weight", "5"], "simplify=maturation");
    assert!(pk.run(&["export", &first, "--to", "html"]).stdout.contains("No curve is drawn"));

    for simplify in ["simplify=maturation", "unsupported=none"] {
        let thread = decide(&pk, &pk.json(&["fork", &first]), &[simplify, "cv=log_normal"]);
        for format in ["nlmixr2", "nonmem", "csv", "json", "html"] {
            let text = pk.run(&["export", &thread, "--to", format]).stdout;
            assert!(
                text.to_lowercase().contains("simplified")
                    && text.contains("maturation of clearance"),
                "{text}"
            );
        }
        pk.fail(&["simulate", &thread], "--weight KG");
        let printed = pk.run(&["simulate", &thread, "--weight", "5", "--subjects", "3"]);
        assert!(
            printed.stdout.contains("\n3,0,0.0,SIMPLIFIED\n")
                && printed.stderr.contains("maturation")
                && printed.stderr.contains("Edits: ")
                && printed.stderr.contains("Model: "),
            "{printed:?}"
        );
    }
}

#[test]
fn many_threads_make_one_table_in_which_text_stays_text() {
    let pk = pk_agent();
    let name = "=1+1, \"x\" <script>";
    let one = reviewed(&pk, SAMPLE, &[&format!("drug={name}")]);
    let (two, empty) =
        (reviewed(&pk, POPULATION, &[]), reviewed(&pk, "# A letter\n\nNo numbers here.", &[]));
    let export =
        |more: &[&str]| pk.run(&[&["export", &one, &two, &empty, &one], more].concat()).stdout;

    let rows: Vec<Value> = serde_json::from_str(&export(&["--to", "json"])).unwrap();
    let names: Vec<_> = rows.iter().map(|row| row["name"].as_str().unwrap_or("none")).collect();
    assert_eq!(names, ["CL", "V", "half_life", "CL/F", "V/F", "ka", "CL", "proportional", "none"]);
    assert_eq!((field(&rows[0], "drug"), field(&rows[3], "unit")), (name, "L/h/kg"));
    assert!(
        export(&["--to", "csv"])
            .contains("\n\"'=1+1, \"\"x\"\" <script>\",approved,parameter,CL,0.35,L/h,")
    );

    export(&["--out", "all.xlsx"]);
    let mut workbook: Xlsx<_> = open_workbook(pk.file("all.xlsx")).unwrap();
    let sheet = workbook.worksheet_range("Values").unwrap();
    assert_eq!(
        (sheet.height(), &sheet[(1, 0)], &sheet[(1, 4)]),
        (10, &Data::String(name.into()), &Data::Float(0.35))
    );

    pk.run(&["simulate", &one, "--plot", "curve.svg", "--log"]);
    for markup in [export(&["--to", "html"]), fs::read_to_string(pk.file("curve.svg")).unwrap()] {
        assert!(
            markup.contains("<polyline") && markup.contains("=1+1") && !markup.contains("<script")
        );
        assert!(!markup.contains("src=") && !markup.contains("href="));
    }
    pk.fail(&["export", &one, &two, "--to", "nlmixr2"], "one thread at a time");
    pk.fail(&["export", &empty, "--to", "nonmem"], "no model was found");
}

#[test]
fn a_simulation_converts_its_dose_and_times() {
    let pk = pk_agent();
    let thread = reviewed(&pk, SAMPLE, &[]);
    let papers_dose = pk.json(&["simulate", &thread, "--weight", "70"]);
    assert!((papers_dose["typical"][0].as_f64().unwrap() - 350.0 / 4.8).abs() < 1e-9);

    let regimen = [
        "--dose",
        "0.35 g",
        "--infusion",
        "60 min",
        "--doses",
        "2",
        "--every",
        "1 day",
        "--until",
        "25",
        "--step",
        "1h",
    ];
    let csv = pk.run(&[&["simulate", &thread], &regimen[..]].concat()).stdout;
    assert!(csv.starts_with("subject,time_h,concentration_mg_per_L\ntypical,0,0.0\n"), "{csv}");
    let peak: f64 =
        csv.lines().last().unwrap().strip_prefix("typical,25,").unwrap().parse().unwrap();
    let left_after = |hours: f64| (-0.35 / 4.8 * hours).exp();
    assert!((peak - 1000.0 * (1.0 - left_after(1.0)) * (1.0 + left_after(24.0))).abs() < 1e-9);

    pk.fail(&["simulate", &thread, "--dose", "5 mg/kg"], "--weight KG");
    pk.fail(&["simulate", &thread, "--plot", "curve.png"], ".svg");
}

#[test]
fn a_review_says_what_a_model_file_will_need() {
    let pk = pk_agent();
    pk.write("table.md", include_str!("released/two_compartments.md"));
    let shown = pk.run(&["extract", "table.md"]).stdout;
    assert!(shown.contains("For a model file") && shown.contains("cv=log_normal"), "{shown}");
    assert!(!pk.run(&["extract", "paper.md"]).stdout.contains("For a model file"));
}
