use pk_schemas::{Dimension, Unit};
use proptest::prelude::*;
use proptest::sample::select;

/// One of `text`, in its standard unit.
fn standard(text: &str) -> String {
    let unit: Unit = text.parse().unwrap_or_else(|error| panic!("{error}"));
    let per = unit.per.map(|per| format!(" per {per}")).unwrap_or_default();
    format!("{} {}{per}", unit.convert(1.0), unit.dimension.symbol())
}

#[test]
fn every_spelling_converts() {
    #[rustfmt::skip]
    let cases: &[(&str, &[&str])] = &[
        ("1 L", &["L", "l", "liters", "Litre"]),
        ("1 L/h", &["l/hr", "L/hour", "liters per hour", "L·h⁻¹", "Lh−1", "L h^-1^", "L/h-1", "l h −1"]),
        ("0.06 L/h", &["mL/min", "ml.min-1", "mL min(-1)", "ML/MIN", "mL·min^{-1}"]),
        ("1 L per kg", &["L/kg", "liter/kg", "L·kg−1", "Lkg-1", "L/kg body weight"]),
        ("1 L/h per kg", &["L/hr/kg", "l h−1 kg−1", "l/kg/h", "liter/h.kg", "L/kg h", "L/(h·kg)", "L·kg−1·h−1", "Lh−1kg−1", "L (h kg)-1", "L/h*kg"]),
        ("0.001 L/h per kg", &["(mL/h)/kg", "mL/h kg"]),
        ("0.06 L/h per kg", &["ml/min per kg", "ml min(-1) kg(-1)", "mL/minute/kg", "mL/kg bw/min"]),
        ("60 L/h per 70 kg", &["l · min-1 · 70 kg-1", "L/min/70kg", "l min−1 70 kg−1", "L/min per 70 kg", "l.min-1.70 kg-1", "L/min/(70 kg)"]),
        ("1 L/h per m²", &["L/h/m2", "L/h/m²", "L·h−1·m−2", "L/h/m^2"]),
        ("0.06 L/h per 1.73 m²", &["mL/min/1.73 m2", "mL/min per 1.73m²"]),
        ("1 L/h per kg^0.75", &["L/h/kg^0.75", "L/h/kg0.75", "L·h−1·kg−0.75", "L/h/kg^{0.75}"]),
        ("1 1/h", &["1/h", "/h", "h-1", "h–1", "1/hour", "per hour", "hr⁻¹"]),
        ("24 h", &["d", "days"]),
        ("0.01 ", &["%", "percent"]),
        ("1 mg/L", &["μg/mL", "µg/ml", "microg/mL", "micrograms/ml", "mcg/mL", "ug/mL", "mg x L(-1)", "mgL-1"]),
        ("10 mg/L", &["mg/dL", "mg/100 mL"]),
        ("1 µmol/L", &["μM", "microm", "µmol/L", "nmol/mL", "micromolar"]),
        ("0.001 mg·h/L", &["h•ng/mL", "h × ng/ml", "ng/mL x hours", "ng.h/ml", "ng h/mL", "ng*hr/mL", "ngh/mL", "ng/mL·h", "(ng/mL)·h", "ng-h/mL", "h⋅μg/L"]),
        ("1 mg·h/L", &["microg h/mL", "mg/liter x hours", "micrograms.hr/ml", "mg.h.L-1"]),
        ("1 µmol·h/L", &["µM·h", "h*µmol/L"]),
        ("1 mg per kg", &["mg/kg"]),
        ("1 mg/h", &["mg x h(-1)"]),
        ("1000000 mg", &["kg"]),
        ("1000 IU/L", &["IU/mL", "U/mL"]),
    ];
    for (wanted, spellings) in cases {
        for spelling in *spellings {
            assert_eq!(standard(spelling), *wanted, "{spelling}");
        }
    }
}

#[test]
fn misprints_and_laboratory_units_are_never_taken_for_pk_units() {
    for text in
        ["μl/min/mg", "pmol min(-1) mg(-1)", "h•ng/mL/mL", "pg/ml/h", "ng/g", "ng·h2/mL", "L·kg"]
    {
        assert_eq!(text.parse::<Unit>().map(|unit| unit.dimension), Ok(Dimension::Other), "{text}");
    }
    for text in
        ["", "1/kg", "mm", "nm", "m", "L2", "L/h/patient", "L/kg/kg", "mg/0 mL", "((((L))))"]
    {
        assert!(text.parse::<Unit>().is_err(), "{text}");
    }
}

#[test]
fn a_unit_ends_where_the_sentence_goes_on() {
    for (unit, rest) in [
        ("L/h", " in adults"),
        ("L", ". Minutes later"),
        ("h", "-12 h"),
        ("h", "-1.5 h"),
        ("mg/L", " 2 h after the dose"),
        ("liters", " (L)"),
        ("L/h/70 kg", ", and"),
        ("L/h", " per subject"),
        ("L/h", "ᵃ"),
        ("h", " (h)"),
        ("%", ")"),
    ] {
        let text = format!("{unit}{rest}");
        assert_eq!(Unit::parse_prefix(&text).map(|(_, length)| &text[..length]), Some(unit));
    }
    for text in [
        "healthy adults",
        "dogs",
        "males",
        "percentile",
        "mild",
        "plasma",
        "L/h/kgFFM",
        "L/70 kgLBM",
    ] {
        assert_eq!(Unit::parse_prefix(text), None, "{text}");
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_clearance_is_the_same_in_any_notation(
        (volume, litres) in select(&[("L", 1.0), ("mL", 1e-3), ("dl", 0.1), ("µL", 1e-6)][..]),
        (time, hours) in select(&[("h", 1.0), ("min", 1.0 / 60.0), ("day", 24.0)][..]),
        (before, after) in select(&[("/", ""), (" per ", ""), ("·", "−1"), (" ", "(-1)"), (".", "⁻¹")][..]),
        basis in select(&["kg", "70 kg"][..]),
        value in 1e-3..1e5f64,
    ) {
        let unit: Unit = format!("{volume}{before}{time}{after}{before}{basis}{after}").parse()?;
        prop_assert_eq!(unit.dimension, Dimension::Flow);
        prop_assert_eq!(unit.per.map(|per| per.to_string()), Some(basis.to_owned()));
        prop_assert!((unit.convert(value) / (value * litres / hours) - 1.0).abs() < 1e-10);
    }

    #[test]
    fn a_prefix_is_itself_that_unit(text in r"(mL|L|h|kg|µg|m|M|70|1|2|\.75|[-−/·.() ^⁻¹²x%]|per ){0,12}") {
        if let Some((unit, length)) = Unit::parse_prefix(&text) {
            prop_assert_eq!(text[..length].parse::<Unit>(), Ok(unit));
        }
    }
}
