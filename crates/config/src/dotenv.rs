//! Reads `.env`, taking every value literally.

use std::collections::BTreeMap;
use std::iter;

/// dotenvy reads `\` as an escape, which spoils Windows paths, and expands `$NAME` from the real
/// environment, which would let a stranger's file borrow the user's key. So both signs hide
/// behind Unicode noncharacters while it parses.
const BACKSLASH: &str = "\u{FDD0}";
const DOLLAR: &str = "\u{FDD1}";

/// The variables of a `.env` file, with their names in capitals.
///
/// Each line is read alone if it can be, so that a stray quote cannot swallow the settings below it.
pub(crate) fn parse(text: &str) -> Result<BTreeMap<String, String>, String> {
    let text = text.replace(['“', '”', '„'], "\"").replace('\u{a0}', " ");
    let mut variables = Vec::new();
    let mut lines = (1..).zip(text.lines());
    while let Some((number, line)) = lines.next() {
        let line = without_command(line.trim());
        // dotenvy can take an apostrophe in a comment for a quote.
        match parse_line(line).or_else(|_| parse_line(without_comment(line))) {
            Ok(variable) => variables.extend(variable),
            // Its own message quotes the line, key and all.
            Err(_) => {
                let variable = parse_quoted(line, lines.by_ref().map(|(_, line)| line));
                variables.push(variable.map_err(|why| format!("line {number} {why}"))?);
            }
        }
    }
    Ok(variables.into_iter().map(|(name, value)| (name.trim().to_uppercase(), value)).collect())
}

fn without_comment(line: &str) -> &str {
    line.split(" #").next().unwrap_or(line).trim_end()
}

/// cmd's `"NAME=value"`, or a quoted value that holds quotes or goes on below, as a certificate does.
fn parse_quoted<'a>(
    line: &'a str,
    below: impl Iterator<Item = &'a str>,
) -> Result<(String, String), &'static str> {
    const MALFORMED: &str =
        "is not NAME=value; put a value that has spaces or an apostrophe in double quotes";
    let (name, value) = line.split_once('=').ok_or(MALFORMED)?;
    if let (Some(name), Some(value)) = (name.strip_prefix('"'), value.strip_suffix('"')) {
        return Ok((name.to_owned(), value.to_owned()));
    }
    let value = value.trim_start();
    let quote = value.chars().next().filter(|c| ['"', '\''].contains(c)).ok_or(MALFORMED)?;
    let mut whole = String::new();
    for part in iter::once(&value[1..]).chain(below.take_while(|line| !is_a_setting(line))) {
        match without_comment(part).strip_suffix(quote).filter(|last| !last.ends_with('\\')) {
            Some(last) => return Ok((name.trim_start_matches("export ").to_owned(), whole + last)),
            None => whole.extend([part, "\n"]),
        }
    }
    Err("opens a quote that is never closed; close it at the end of the value")
}

/// All our variables have an underscore in their names, which no line of a certificate has.
fn is_a_setting(line: &str) -> bool {
    let variable =
        parse_line(without_command(line.trim()).split_inclusive('=').next().unwrap_or(""));
    variable.ok().flatten().is_some_and(|(name, _)| name.contains('_'))
}

fn parse_line(line: &str) -> dotenvy::Result<Option<(String, String)>> {
    let hidden = line.replace('\\', BACKSLASH).replace('$', DOLLAR);
    let variable = dotenvy::from_read_iter(hidden.as_bytes()).next().transpose()?;
    Ok(variable.map(|(name, value)| (name, value.replace(BACKSLASH, "\\").replace(DOLLAR, "$"))))
}

/// Lines are often copied from instructions for cmd or PowerShell. dotenvy knows only `export`.
fn without_command(line: &str) -> &str {
    let after = |command: &str| {
        let (start, rest) = line.split_at_checked(command.len())?;
        start.eq_ignore_ascii_case(command).then_some(rest)
    };
    after("set ").or_else(|| after("$env:")).unwrap_or(line)
}
