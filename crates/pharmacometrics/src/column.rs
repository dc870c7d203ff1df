//! From a paper's name for a covariate to the name of a data column.

use pk_schemas::Basis;

/// The column of body weight, in kg.
pub const WEIGHT: &str = "WT";
/// The column of body surface area, in m².
pub const SURFACE_AREA: &str = "BSA";

/// Columns known to mean nothing to R, rxode2 or NONMEM, each followed by its other names. Any
/// other column gets [`PREFIX`].
const CUSTOMARY: [&str; 20] = [
    "AGE",
    "ALB ALBUMIN SERUM_ALBUMIN",
    "ALT ALANINE_AMINOTRANSFERASE",
    "AST ASPARTATE_AMINOTRANSFERASE",
    "BILI BIL TBIL TBILI BILIRUBIN TOTAL_BILIRUBIN",
    "BMI BODY_MASS_INDEX",
    "BSA BODY_SURFACE_AREA",
    "BUN BLOOD_UREA_NITROGEN",
    "CRCL CLCR CL_CR CR_CL CCR CLCREAT ECRCL CREATININE_CLEARANCE",
    "EGFR GFR GLOMERULAR_FILTRATION_RATE ESTIMATED_GLOMERULAR_FILTRATION_RATE",
    "FFM FAT_FREE_MASS",
    "FOOD FED",
    "HCT HAEMATOCRIT HEMATOCRIT",
    "HT HEIGHT",
    "LBW LBM LEAN_BODY_WEIGHT LEAN_BODY_MASS",
    "PMA POSTMENSTRUAL_AGE POST_MENSTRUAL_AGE",
    "SCR CR CREA CREAT CREATININE SERUM_CREATININE",
    "SEX GENDER",
    "WBC WHITE_BLOOD_CELL_COUNT",
    "WT BW BWT TBW WGT WEIGHT BODYWEIGHT BODY_WEIGHT TOTAL_BODY_WEIGHT",
];
const PREFIX: &str = "COV_";
/// NONMEM's limit.
const LONGEST: usize = 20;

/// The column for a covariate: `CLcr` is `CRCL`, and `poor metaboliser` is `COV_POOR_METABOLISER`.
///
/// Whatever the paper says, the result is a plain name, so it is safe in code and in a command.
pub fn column(covariate: &str) -> String {
    let upper = covariate.trim().to_uppercase();
    let words = upper.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let plain = words.collect::<Vec<_>>().join("_");
    let is_plain = |text: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || " _".contains(c));
    // A hyphen within a name is spelling. At its end it may be a minus.
    let is_spelt_plainly = upper.split('-').all(|part| !part.is_empty() && is_plain(part));
    let mut customary = CUSTOMARY.iter().map(|names| names.split(' '));
    let customary = customary.find(|names| names.clone().any(|name| name == plain));
    if let Some(first) = customary.filter(|_| is_spelt_plainly).and_then(|mut names| names.next()) {
        return first.to_owned();
    }
    let name = if plain.starts_with(PREFIX) { plain.clone() } else { format!("{PREFIX}{plain}") };
    if is_plain(&upper) && name.len() <= LONGEST && !plain.is_empty() {
        return name;
    }
    // "age < 2" and "age > 2" must not share a column.
    let checksum = upper.bytes().fold(0_u16, |sum, b| sum.wrapping_mul(31).wrapping_add(b.into()));
    let start = format!("{PREFIX}{}", name.trim_start_matches(PREFIX));
    format!("{}_{checksum:04X}", start[..start.len().min(LONGEST - 5)].trim_end_matches('_'))
}

/// The column that a basis refers to, its reference size and its exponent.
pub fn size_of(basis: Basis) -> (&'static str, f64, f64) {
    match basis {
        Basis::Kilograms(size) => (WEIGHT, size, 1.0),
        Basis::SquareMetres(size) => (SURFACE_AREA, size, 1.0),
        Basis::AllometricKilograms(exponent) => (WEIGHT, 1.0, exponent),
    }
}

/// Whether the covariate is none that we know, so that it may be any under another name.
pub(crate) fn is_unknown(column: &str) -> bool {
    column.starts_with(PREFIX)
}

/// Whether a column is one of body size.
pub(crate) fn is_size(column: &str) -> bool {
    [WEIGHT, SURFACE_AREA].contains(&column)
}
