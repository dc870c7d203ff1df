//! Finding the row that names the columns, and reading its names.

use std::collections::HashSet;
use std::num::NonZeroU32;

use anyhow::{Result, ensure};
use csv::StringRecord;

use super::Problem;
use super::decimals::number;
use super::rows::Row;

pub(super) const NO_HEADER: &str =
    "no row names the columns: a header with ID, TIME, AMT and DV is needed";
pub(super) const MOST_ROWS_ABOVE: usize = 100;
/// The name given to the first column of a file from R, which numbers its rows.
pub(super) const ROW_NAMES: &str = "ROW_NAME";
const MOST_COLUMNS: usize = 1000;
/// The columns by which a header is known, each with the names that can stand in for it.
/// `DOSE` is no name for `AMT`, since it is usually repeated on every row.
const KEY_COLUMNS: [(&str, &[&str]); 4] = [
    ("ID", &["SUBJECT", "SUBJ", "SUBJID", "USUBJID"]),
    ("TIME", &[]),
    ("DV", &["CONC", "CONCENTRATION"]),
    ("AMT", &["AMOUNT"]),
];

/// The last row that names columns, before any numbers. A comment above it may name them too.
pub(super) fn find(rows: &[Row]) -> Option<usize> {
    let top = &rows[..rows.len().min(MOST_ROWS_ABOVE)];
    let first = top.iter().position(|row| is_one(&row.cells))?;
    let is_remark = top[first].cells[0].starts_with(['#', ';']);
    let below = top.iter().enumerate().skip(first + 1).filter(|_| is_remark);
    let mut below = below.take_while(|(_, row)| row.cells.iter().filter_map(number).count() < 2);
    Some(below.find(|(_, row)| is_one(&row.cells)).map_or(first, |(at, _)| at))
}

pub(super) fn is_one(cells: &StringRecord) -> bool {
    let names: Vec<_> = cells.iter().map(plain_name).collect();
    let is_there = |(key, others): &&(&str, &[&str])| {
        names.iter().any(|name| name == key || others.contains(&&**name))
    };
    KEY_COLUMNS.iter().filter(is_there).count() >= 2
}

/// `#ID` and `Time (h)` are `ID` and `TIME`.
fn plain_name(cell: &str) -> String {
    let name = cell.trim_start_matches(['#', '@']).split(['(', '[']).next().unwrap_or_default();
    name.trim().to_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}

/// `min` in `DUR (min)`.
fn unit_in(head: &str) -> &str {
    head.split(['(', '[']).nth(1).and_then(|rest| rest.split([')', ']']).next()).unwrap_or_default()
}

/// Whether each row starts with a number of its own, from 1 up.
fn is_numbered(rows: &[Row]) -> bool {
    let mut seen = HashSet::new();
    rows.iter().all(|row| row.cells[0].parse::<NonZeroU32>().is_ok_and(|name| seen.insert(name)))
}

/// Each column's name, and what its head gives in brackets.
pub(super) fn names_and_units<'a>(
    header: &'a Row,
    rows: &[Row],
    problems: &mut Vec<Problem>,
) -> Result<(Vec<String>, Vec<&'a str>)> {
    ensure!(header.cells.len() <= MOST_COLUMNS, "it has more than {MOST_COLUMNS} columns");
    let mut heads: Vec<_> = header.cells.iter().collect();
    let is_unused = |column| rows.iter().all(|row| row.cells.get(column).is_none_or(str::is_empty));
    while heads.last() == Some(&"") && is_unused(heads.len() - 1) {
        heads.pop();
    }
    // `# ID TIME DV`: a mark that stands alone is no column.
    if heads.first() == Some(&"#") && rows.iter().all(|row| row.cells.len() != heads.len()) {
        heads.remove(0);
    }
    if is_numbered(rows) {
        // R's `write.csv` gives its row names an empty head, and `write.table` none.
        let has_one_more = |row: &Row| row.cells.len() == header.cells.len() + 1;
        if heads.first() == Some(&"") {
            heads[0] = ROW_NAMES;
        } else if rows.iter().all(has_one_more) && !is_unused(header.cells.len()) {
            heads.insert(0, ROW_NAMES);
        }
    }
    let mut names: Vec<_> = heads.iter().map(|head| plain_name(head)).collect();
    for (key, others) in KEY_COLUMNS {
        if names.iter().any(|name| name == key) {
            continue;
        }
        let mut candidates = names.iter_mut().filter(|name| others.contains(&name.as_str()));
        let Some(name) = candidates.next() else { continue };
        // Two IDs name the same subjects, but two concentrations may be of two substances.
        if let Some(other) = candidates.next().filter(|_| key != "ID") {
            let message =
                format!("Both {name} and {other} could be {key}. Name one of them {key}.");
            problems.push(Problem::error(message));
        }
        *name = key.to_owned();
    }
    let mut seen = HashSet::new();
    for (column, (name, head)) in names.iter_mut().zip(&heads).enumerate() {
        if name.is_empty() {
            *name = format!("COLUMN{}", column + 1);
        } else if !head.trim_start_matches(['#', '@']).eq_ignore_ascii_case(name) {
            problems.push(Problem::info(format!("The column `{head}` is read as {name}.")));
        }
        ensure!(seen.insert(name.clone()), "two columns are named {name}: rename one");
    }
    Ok((names, heads.into_iter().map(unit_in).collect()))
}
