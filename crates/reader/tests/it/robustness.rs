//! Random mixtures of the things that papers print cause no panic, and no span that lies.

use proptest::{prelude::*, sample::select, test_runner::RngSeed};

use crate::document;

const PIECES: &[&str] = &[
    "CL",
    "/F",
    "V",
    "Q",
    "2",
    "1",
    "0.5",
    "1,784",
    "10",
    "e999",
    "AUC",
    "t½",
    "clearance",
    "volume",
    "half-life",
    "peak",
    "θ",
    "ω",
    "σ",
    "IIV",
    "error",
    " ",
    " ",
    " ",
    " and ",
    " was ",
    " of ",
    " for ",
    " in ",
    " to ",
    "(",
    ")",
    "[",
    "]",
    ",",
    ";",
    ". ",
    "=",
    "±",
    "−",
    "–",
    "×",
    "^",
    "_",
    "%",
    "L/h",
    "L",
    "h",
    "µg/mL",
    "é",
    "∞",
    "�",
    "\u{a0}",
    "single",
    "patients",
    "<sub>",
    "</sub>",
    "<sup>",
    "</sup>",
    "<br>",
    "95% CI",
    "Mean",
    "RSE",
];

fn words(most: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(select(PIECES), 0..most).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn spans_in_prose_hold_what_they_claim(text in words(60)) {
        let text = format!("So {text}");
        let document = document("a.txt", &text);
        pk_reader::read(&document);
        let cut = |[start, end]: [usize; 2]| text.chars().take(end).skip(start).collect::<String>();
        for estimate in pk_reader::estimates(&document) {
            prop_assert_eq!(cut(estimate.parameter_span), estimate.parameter);
            prop_assert_eq!(cut(estimate.value_span), estimate.value);
        }
    }

    #[test]
    fn any_table_gives_a_result_that_can_be_stored(
        rows in prop::collection::vec(prop::array::uniform3(words(5)), 1..6),
        note in words(20),
    ) {
        let rows: Vec<_> = rows.iter().map(|row| format!("| {} |\n", row.join(" | "))).collect();
        let (head, body) = (&rows[0], rows[1..].concat());
        let paper = format!("{head}|-|-|-|\n| CL (L/h) | 3 | 4 |\n| V (L) | 5 | 6 |\n{body}\nNote: {note}\n\nSo {note}");
        let document = document("a.md", &paper);
        pk_reader::estimates(&document);
        let extraction = pk_reader::read(&document);
        let stored = serde_json::to_string(&extraction).unwrap();
        prop_assert_eq!(serde_json::from_str::<pk_schemas::Extraction>(&stored).unwrap(), extraction);
    }
}
