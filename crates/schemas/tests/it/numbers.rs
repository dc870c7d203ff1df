use pk_schemas::Number;
use proptest::prelude::*;

#[test]
fn printed_forms_are_read() {
    for (text, value) in [
        ("4.8", 4.8),
        (".31", 0.31),
        ("−0.205", -0.205),
        ("− 0.365", -0.365),
        ("56,893.56", 56_893.56),
        ("1,234,567", 1_234_567.0),
        ("39\u{2009}300", 39_300.0),
        ("0,350", 0.35),
        ("1.234,5", 1234.5),
        ("1.234", 1.234),
        ("4·105", 4.105),
        ("7.20E-04", 7.2e-4),
        ("1.28 × 10⁶", 1.28e6),
        ("1.28 x 10^6", 1.28e6),
        ("5·10−3", 5e-3),
        ("3 × 10(-2)", 0.03),
    ] {
        assert_eq!(text.parse(), Ok(Number { value, alternative: None }), "{text}");
    }
}

#[test]
fn an_ambiguous_number_has_both_readings() {
    for (text, value, other) in [
        ("1,784", 1784.0, 1.784),
        ("4,8", 4.8, 4.0),
        ("72 838", 72_838.0, 72.0),
        ("1.28 × 106", 1.28e6, 1.28),
    ] {
        assert_eq!(text.parse(), Ok(Number { value, alternative: Some(other) }), "{text}");
    }
}

#[test]
fn a_number_ends_where_the_text_goes_on() {
    for (number, rest) in [
        ("4.8", ". Then"),
        ("2", " × 100 mg"),
        ("9.52", "-54.9"),
        ("3", ", 4"),
        ("1.234", ",5.678"),
        ("5", "each"),
    ] {
        let text = format!("{number}{rest}");
        assert_eq!(Number::parse_prefix(&text).map(|(_, length)| &text[..length]), Some(number));
    }
    for text in ["", "-", ".", "NaN", "inf", "1e999", "3.260.685"] {
        assert!(text.parse::<Number>().is_err(), "{text}");
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn any_finite_number_reads_back(value in proptest::num::f64::NORMAL) {
        for text in [format!("{value}"), format!("{value:e}"), format!("{value:e}").replace('e', " × 10^").replace('-', "−")] {
            prop_assert_eq!(text.parse(), Ok(Number { value, alternative: None }));
        }
    }

    #[test]
    fn no_text_gives_a_broken_number(text in r"([0-9]{1,4}|[-−,.·e ^(⁶⁻)×]|10){0,10}") {
        if let Some((number, length)) = Number::parse_prefix(&text) {
            prop_assert!(number.value.is_finite() && text.is_char_boundary(length));
        }
    }
}
