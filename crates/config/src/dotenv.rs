//! Reads `.env`, taking every value literally.

use std::collections::BTreeMap;

/// dotenvy reads `\` as an escape, which spoils Windows paths, and expands `$NAME` from the real
/// environment, which would let a stranger's file borrow the user's key. So both signs hide
/// behind Unicode noncharacters while it parses.
const BACKSLASH: &str = "\u{FDD0}";
const DOLLAR: &str = "\u{FDD1}";

/// The variables of a `.env` file, with their names in capitals.
///
/// Each line is read alone, so that a stray quote cannot swallow the settings below it.
pub(crate) fn parse(text: &str) -> Result<BTreeMap<String, String>, String> {
    let mut variables = BTreeMap::new();
    for (number, line) in (1..).zip(text.lines()) {
        // dotenvy can take an apostrophe in a comment for a quote.
        let without_comment = line.split(" #").next().unwrap_or(line);
        // Its own message quotes the line, key and all.
        let variable = parse_line(line).or_else(|_| parse_line(without_comment)).map_err(|_| {
            format!(
                "line {number} is not NAME=value; put a value that has spaces or an apostrophe in \
                 double quotes"
            )
        })?;
        variables.extend(variable);
    }
    Ok(variables)
}

fn parse_line(line: &str) -> dotenvy::Result<Option<(String, String)>> {
    let straight = line.replace(['“', '”', '„'], "\"").replace('\u{a0}', " ");
    let hidden = without_command(straight.trim()).replace('\\', BACKSLASH).replace('$', DOLLAR);
    let variable = dotenvy::from_read_iter(hidden.as_bytes()).next().transpose()?;
    Ok(variable.map(|(name, value)| {
        (name.to_uppercase(), value.replace(BACKSLASH, "\\").replace(DOLLAR, "$"))
    }))
}

/// Lines are often copied from instructions for cmd or PowerShell. dotenvy knows only `export`.
fn without_command(line: &str) -> &str {
    let after = |command: &str| {
        let (start, rest) = line.split_at_checked(command.len())?;
        start.eq_ignore_ascii_case(command).then_some(rest)
    };
    after("set ").or_else(|| after("$env:")).unwrap_or(line)
}
