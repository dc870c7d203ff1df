//! Reads `.env`, taking every value literally.

use std::collections::BTreeMap;

/// dotenvy reads `\` as an escape, which spoils Windows paths, and expands `$NAME` from the real
/// environment, which would let a stranger's file borrow the user's key. So both signs hide
/// behind Unicode noncharacters while it parses.
const BACKSLASH: &str = "\u{FDD0}";
const DOLLAR: &str = "\u{FDD1}";

/// The variables of a `.env` file, with their names in capitals.
pub(crate) fn parse(text: &str) -> Result<BTreeMap<String, String>, String> {
    let hidden = text.replace('\\', BACKSLASH).replace('$', DOLLAR) + "\n";
    dotenvy::from_read_iter(hidden.as_bytes())
        .map(|entry| match entry {
            Ok((name, value)) => {
                Ok((name.to_uppercase(), value.replace(BACKSLASH, "\\").replace(DOLLAR, "$")))
            }
            Err(error) => Err(explain(&error, &hidden)),
        })
        .collect()
}

/// Names the line by its number: dotenvy's own message quotes it, key and all.
fn explain(error: &dotenvy::Error, text: &str) -> String {
    let dotenvy::Error::LineParse(culprit, _) = error else {
        return error.to_string();
    };
    let culprit = culprit.lines().next().unwrap_or_default().trim();
    let is_culprit = |line: &str| line.contains(culprit) && !line.trim_start().starts_with('#');
    let number = text.lines().position(is_culprit).unwrap_or_default() + 1;
    format!("line {number} is not NAME=value; put a value that has spaces in quotes")
}
