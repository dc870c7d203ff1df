//! The list of estimates.

use crate::document;

/// Each sentence, and its estimates as `parameter = value unit ± deviation`.
const CASES: &[(&str, &str)] = &[
    ("CL was 3.1 ± 0.4 L/h.", "CL = 3.1 L/h ± 0.4"),
    ("Cmax was 12 (9–15) ng/mL at 2 h.", "Cmax = 12 ng/mL ± 9–15"),
    ("The half-life was 9.6 min (SD, 4.6).", "half-life = 9.6 min ± 4.6"),
    ("t(1/2) ranged from 3 to 5 h.", "t(1/2) = 3 to 5 h"),
    ("Tmax rose from 1 h to 3 h after 7 days.", "Tmax = 1 h; Tmax = 3 h"),
    (
        "AUC0–24 h was 41 and 62 mg·h/L after 10 and 20 mg.",
        "AUC0–24 h = 41 mg·h/L; AUC0–24 h = 62 mg·h/L",
    ),
    (
        "CL, V1, Q and V2 were 1 L/h, 2 L, 3 L/h and 4 L.",
        "CL = 1 L/h; V1 = 2 L; Q = 3 L/h; V2 = 4 L",
    ),
    ("Apparent clearance (CL/F = 8.2 L/h) was low.", "Apparent clearance (CL/F = 8.2 L/h"),
    ("Renal clearance was 2 L/h.", "Renal clearance = 2 L/h"),
    ("Vss (L/kg) was 0.8.", "Vss = 0.8 L/kg"),
    ("It had 64% bioavailability and a 5-h half-life.", "bioavailability = 64 %; half-life = 5 h"),
    ("Its half-life is about two hours.", "half-life = two hours"),
    ("The AUC/MIC was 125 on day 3.", "AUC/MIC = 125"),
    ("XR-1855 blocked CYP3A4 with an IC50 of 2 µM.", "IC50 = 2 µM"),
    ("Cmax was 4 mg/L, and the time to reach it was 2 h.", "Cmax = 4 mg/L"),
    ("Bioavailability increased by 30%, and AUC was 2.1-fold higher (p = 0.01).", ""),
    ("Clearance correlated with age (r = 0.57; Table 2).", ""),
    ("Peak levels were seen 3 h after a dose of 5 mg/kg.", ""),
    ("Creatinine clearance was 80 mL/min.", ""),
    ("The variability in bioavailability was 40%.", ""),
    ("Samples were eluted in a volume of 2 mL.", ""),
];

#[test]
fn names_find_their_values() {
    for (sentence, wanted) in CASES {
        let estimates = pk_reader::estimates(&document("a.txt", sentence));
        let show = |e: &pk_reader::Estimate| {
            let unit = e.unit.iter().map(|unit| format!(" {unit}"));
            let deviation = e.deviation.iter().map(|deviation| format!(" ± {deviation}"));
            format!("{} = {}{}", e.parameter, e.value, unit.chain(deviation).collect::<String>())
        };
        assert_eq!(
            estimates.iter().map(show).collect::<Vec<_>>().join("; "),
            *wanted,
            "{sentence}"
        );
    }
}

#[test]
fn spans_count_code_points_from_the_start_of_a_text_file() {
    let text = "Naïve ≥ 5 µg.\r\n\r\nIn β-thalassaemia, t½ was 3.1 h.\r\n\r\nName\tValue\r\nCL (µL/min)\t≈ 42\r\n";
    let cut = |[start, end]: [usize; 2]| text.chars().take(end).skip(start).collect::<String>();
    let estimates = pk_reader::estimates(&document("a.txt", text));
    let found: Vec<_> =
        estimates.iter().flat_map(|e| [cut(e.parameter_span), cut(e.value_span)]).collect();
    assert_eq!(found, ["t½", "3.1", "CL (µL/min)", "42"]);
}

#[test]
fn a_citation_is_not_part_of_a_number() {
    let paper = r#"<article><body><p>The half-life was 12<sup><xref ref-type="bibr">34</xref></sup> h.</p></body></article>"#;
    let estimates = pk_reader::estimates(&document("a.xml", paper));
    assert_eq!((estimates[0].value.as_str(), estimates[0].unit.as_deref()), ("12", Some("h")));
}
