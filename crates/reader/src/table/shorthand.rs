//! The names that modelling programs print, spelt out in words that the vocabulary knows.

/// An element of these matrices, such as NONMEM's `OMEGA(1,1)`, is a variance or a covariance.
const MATRICES: [(&str, &str); 6] = [
    ("OMEGA(", "ω² ("),
    ("Ω(", "ω² ("),
    ("Ω_(", "ω² ("),
    ("SIGMA(", "σ² ("),
    ("Σ(", "σ² ("),
    ("Σ_(", "σ² ("),
];

/// The residual errors of ADAPT and Phoenix, which are standard deviations.
const ERRORS: [(&str, &str); 9] = [
    ("SD slope", "proportional error SD"),
    ("SD_slope", "proportional error SD"),
    ("SD intercept", "additive error SD"),
    ("SD_intercept", "additive error SD"),
    ("SD_int", "additive error SD"),
    ("CMultStdev", " proportional error SD"),
    // This is no error by itself: it multiplies `stdev0`.
    ("CMixRatio", " residual"),
    ("stdev0", "residual SD"),
    ("Stdev0", "residual SD"),
];

/// The parameter whose logarithm nlmixr2's users call `tcl` or `lcl`.
pub(super) fn logarithm_of(name: &str) -> Option<&'static str> {
    let symbol = name.strip_prefix(['t', 'l']).filter(|rest| !rest.contains(char::is_uppercase))?;
    let symbols = ["CL", "V", "Vc", "Vp", "V1", "V2", "V3", "Q", "ka"];
    symbols.into_iter().find(|known| known.eq_ignore_ascii_case(symbol))
}

pub(super) fn in_plain_words(stub: String) -> String {
    let has_element = |(matrix, _): &&(&str, &str)| {
        let indices = stub.split_once(matrix).map_or("", |(_, indices)| indices);
        matches!(indices.as_bytes(), [b'1'..=b'9', b',', ..])
    };
    let error = || ERRORS.iter().find(|(name, _)| stub.contains(name));
    if let Some((short, long)) = MATRICES.iter().find(has_element).or_else(error) {
        return stub.replace(short, long);
    }
    let first = stub.split([' ', '|', '(']).next().unwrap_or_default();
    if let Some(symbol) = logarithm_of(first) {
        return stub.replacen(first, &format!("log {symbol}"), 1);
    }
    // Phoenix writes `dCldWT` for the effect of weight on clearance.
    let effect = first.strip_prefix('d').filter(|rest| rest.starts_with(['C', 'V', 'K']));
    if let Some((parameter, covariate)) = effect.and_then(|rest| rest.split_once('d')) {
        return format!("{covariate} on {parameter}");
    }
    match first.trim_end_matches(|c: char| c == '_' || c.is_ascii_digit()) {
        // Monolix.
        "a" => format!("additive error SD {stub}"),
        "b" => format!("proportional error SD {stub}"),
        // nlmixr2.
        _ if first.starts_with("eta.") || first.ends_with(".sd") => {
            stub.replacen(first, &first.to_uppercase(), 1)
        }
        // A w is typed for an omega.
        _ if ["w^2", "w_C", "w_V"].iter().any(|start| first.starts_with(start)) => {
            stub.replacen('w', "ω", 1)
        }
        _ => stub,
    }
}
