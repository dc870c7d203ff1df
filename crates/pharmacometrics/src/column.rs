//! From a paper's name for a covariate to the name of a data column.

use pk_schemas::Basis;

/// The column of body weight, in kg.
pub const WEIGHT: &str = "WT";
/// The column of body surface area, in m².
pub const SURFACE_AREA: &str = "BSA";

const WEIGHT_NAMES: [&str; 8] =
    ["WT", "BW", "TBW", "WGT", "WEIGHT", "BODYWEIGHT", "BODY_WEIGHT", "TOTAL_BODY_WEIGHT"];
/// Names known to mean nothing to R, rxode2 or NONMEM. Any other gets [`PREFIX`].
const CUSTOMARY: [&str; 21] = [
    "AGE", "ALB", "ALT", "AST", "BILI", "BMI", "BSA", "BUN", "CLCR", "CRCL", "EGFR", "FFM", "FOOD",
    "GFR", "HCT", "HT", "LBW", "PMA", "SCR", "SEX", "WBC",
];
const PREFIX: &str = "COV_";
/// NONMEM's limit.
const LONGEST: usize = 20;

/// The column for a covariate: `eGFR` is `EGFR`, and `poor metaboliser` is `COV_POOR_METABOLISER`.
///
/// Whatever the paper says, the result is a plain name, so it is safe in code and in a command.
pub fn column(covariate: &str) -> String {
    let upper = covariate.trim().to_uppercase();
    let words = upper.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let plain = words.collect::<Vec<_>>().join("_");
    let is_whole = upper.chars().all(|c| c.is_ascii_alphanumeric() || c == ' ' || c == '_');
    let name = match &*plain {
        plain if is_whole && WEIGHT_NAMES.contains(&plain) => WEIGHT.to_owned(),
        "BODY_SURFACE_AREA" if is_whole => SURFACE_AREA.to_owned(),
        plain if CUSTOMARY.contains(&plain) || plain.starts_with(PREFIX) => plain.to_owned(),
        plain => format!("{PREFIX}{plain}"),
    };
    if is_whole && name.len() <= LONGEST && !plain.is_empty() {
        return name;
    }
    // "age < 2" and "age > 2" must not share a column.
    let checksum = upper.bytes().fold(0_u16, |sum, b| sum.wrapping_mul(31).wrapping_add(b.into()));
    let start = format!("{PREFIX}{}", name.trim_start_matches(PREFIX));
    format!("{}_{checksum:04X}", start[..start.len().min(LONGEST - 5)].trim_end_matches('_'))
}

/// The column that a basis refers to, its reference size and its exponent.
pub(crate) fn size_of(basis: Basis) -> (&'static str, f64, f64) {
    match basis {
        Basis::Kilograms(size) => (WEIGHT, size, 1.0),
        Basis::SquareMetres(size) => (SURFACE_AREA, size, 1.0),
        Basis::AllometricKilograms(exponent) => (WEIGHT, 1.0, exponent),
    }
}

/// Whether a column is one of body size.
pub(crate) fn is_size(column: &str) -> bool {
    [WEIGHT, SURFACE_AREA].contains(&column)
}
