//! Printing. Text from a paper or a model passes through here, and cannot steer the terminal.

use std::borrow::Cow;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use anyhow::{Context, ensure};
use console::Term;
use serde::Serialize;

use crate::progress;

const WIDEST_LINE: usize = 110;

/// Prints a result. On a terminal, long lines are wrapped under their last column.
pub fn text(text: impl Display) -> io::Result<()> {
    let text = fit(&text.to_string(), &Term::stdout());
    progress::aside(|| writeln!(io::stdout(), "{text}"))
}

/// Prints a result that another program will read, such as a model file, with no wrapping.
pub fn verbatim(text: &str) -> io::Result<()> {
    progress::aside(|| writeln!(io::stdout(), "{}", harmless(text.trim_end())))
}

/// Prints a result as one line of JSON.
pub fn json(value: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    progress::aside(|| io::stdout().write_all(&line))
}

/// Prints rows in aligned columns, under their heads.
pub fn table<const N: usize>(
    heads: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> io::Result<()> {
    let clean = |row: [String; N]| row.map(|cell| harmless(&cell).replace('\n', " "));
    let rows: Vec<_> = std::iter::once(heads.map(String::from)).chain(rows).map(clean).collect();
    let widest =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: [usize; N] = std::array::from_fn(widest);
    let mut out = io::BufWriter::new(io::stdout());
    for row in &rows {
        let padded = row
            .iter()
            .zip(widths)
            .map(|(cell, width)| cell.clone() + &" ".repeat(width - cell.chars().count()));
        writeln!(out, "{}", padded.collect::<Vec<_>>().join("  ").trim_end())?;
    }
    out.flush()
}

/// Writes a result to a file, and says so. It replaces an earlier file, but never a store.
pub fn file(
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> anyhow::Result<()> {
    let write = || {
        if path.is_file() {
            let mut start = Vec::new();
            File::open(path)?.take(16).read_to_end(&mut start)?;
            ensure!(start != b"SQLite format 3\0", "it is a database: name another file");
        }
        let mut file = io::BufWriter::new(File::create(path)?);
        fill(&mut file)?;
        Ok(file.flush()?)
    };
    write().with_context(|| format!("cannot write {}", path.display()))?;
    note(format!("Wrote {}", path.display()));
    Ok(())
}

/// Whether a file's name has this ending, in any letter case.
pub fn has_ending(path: &Path, ending: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(ending))
}

/// Tells the user something that is not a result.
pub fn note(text: impl Display) {
    let text = fit(&text.to_string(), &Term::stderr());
    let _ = progress::aside(|| writeln!(io::stderr(), "{text}"));
}

/// Replaces what could move the cursor, recolour text or reverse digits.
pub(crate) fn harmless(text: &str) -> Cow<'_, str> {
    let steers = |c: char| {
        (c.is_control() && c != '\n' && c != '\t')
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if text.contains(steers) {
        text.replace("\r\n", "\n").replace(steers, "\u{fffd}").into()
    } else {
        text.into()
    }
}

fn fit(text: &str, terminal: &Term) -> String {
    let text = harmless(text.trim_end());
    match terminal.size_checked() {
        Some((_, columns)) if terminal.is_term() => {
            wrap(&text, usize::from(columns).min(WIDEST_LINE))
        }
        _ => text.into_owned(),
    }
}

fn wrap(text: &str, width: usize) -> String {
    let wrap_line = |line: &str| {
        // Two spaces or more, early in the line, end a label.
        let start: String = line.chars().take(width / 3).collect();
        let label = start.rfind("  ").map_or(0, |gap| gap + 2);
        let indent = " ".repeat(line[..label].chars().count());
        let options =
            textwrap::Options::new(width).initial_indent(&line[..label]).subsequent_indent(&indent);
        textwrap::fill(
            &line[label..],
            options.break_words(false).word_splitter(textwrap::WordSplitter::NoHyphenation),
        )
    };
    text.lines().map(wrap_line).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_codes_and_reversals_are_shown_not_obeyed() {
        assert_eq!(
            harmless("CL 4\x1b[1D9\r\u{202e}01\r\nµ"),
            "CL 4\u{fffd}[1D9\u{fffd}\u{fffd}01\nµ"
        );
    }

    #[test]
    fn a_long_line_wraps_under_its_last_column() {
        let wrapped = wrap("  CL   the clearance was said to be low\n\nend", 30);
        assert_eq!(wrapped, "  CL   the clearance was said\n       to be low\n\nend");
    }
}
