//! Whether a point or a comma is the decimal mark, so that `1,000` and `1.000` are never guessed at.

use std::borrow::Cow;

use pk_schemas::Number;
use serde::{Deserialize, Serialize};

use super::rows::Row;

/// Only these can prove a mark. In another column, `1,2` may be a list of visits.
const MEASURES: [&str; 6] = ["TIME", "AMT", "DV", "RATE", "DUR", "II"];

/// What parts a number's whole from its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DecimalMark {
    /// As in `2.5`.
    Point,
    /// As in `2,5`.
    Comma,
}

/// How one file writes its numbers.
#[derive(Debug)]
pub(super) struct Decimals {
    pub mark: DecimalMark,
    points_may_group: bool,
}

impl Decimals {
    /// A workbook has no separator.
    pub fn of(names: &[String], rows: &[Row], separator: Option<u8>) -> Self {
        let any_cell = |is_in: &dyn Fn(&str) -> bool, test: &dyn Fn(&str) -> bool| {
            let mut columns = (0..names.len()).filter(|&column| is_in(&names[column]));
            columns.any(|column| rows.iter().filter_map(|row| row.spelt(column)).any(test))
        };
        let is_used = |mark| any_cell(&|name| name != "ID", &|cell| has_mark(cell, mark));
        let is_proven = |mark| {
            let proves = |cell: &str| has_mark(cell, mark) && !could_group(cell, mark);
            any_cell(&|name| MEASURES.contains(&name), &proves)
        };
        let has_commas = is_proven(',') && !is_used('.');
        // Semicolons are what a spreadsheet writes where points group thousands, and a workbook's
        // text may have been typed anywhere.
        let points_may_group = match separator {
            Some(b';') | None => is_used(',') || !is_proven('.'),
            Some(b'\t' | b' ' | b'|') => is_used(',') && !is_proven('.'),
            _ => false,
        };
        let mark = if has_commas { DecimalMark::Comma } else { DecimalMark::Point };
        Self { mark, points_may_group }
    }

    /// A number as R and NONMEM read it, whatever its minus sign and its grouping. Other text stays.
    pub fn respelt<'a>(&self, cell: &'a str) -> Cow<'a, str> {
        if cell.is_ascii() && !cell.contains([',', '\'']) {
            return cell.into();
        }
        let (mark, other) = if self.mark == DecimalMark::Comma { (',', '.') } else { ('.', ',') };
        let plain = cell.replace(mark, ".").replace('−', "-");
        if number(&plain).is_some() {
            return plain.into();
        }
        let has_foreign_mark = cell.rfind(other) > cell.rfind(mark);
        match cell.parse() {
            Ok(Number { value, alternative: None }) if !has_foreign_mark => {
                value.to_string().into()
            }
            _ => cell.into(),
        }
    }

    /// Whether this is a cell such as `1.000`, in a file where that could be a thousand.
    pub fn is_ambiguous(&self, cell: &str) -> bool {
        self.points_may_group && could_group(cell, '.')
    }
}

pub(super) fn number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|value: &f64| value.is_finite())
}

fn has_mark(cell: &str, mark: char) -> bool {
    cell.contains(mark) && number(&cell.replace(mark, ".").replace('−', "-")).is_some()
}

fn could_group(cell: &str, mark: char) -> bool {
    let digits = cell.trim_start_matches(['-', '−', '+']);
    digits.split_once(mark).is_some_and(|(whole, rest)| {
        matches!((whole.len(), rest.len()), (1..=3, 3))
            && !whole.starts_with('0')
            && whole.bytes().chain(rest.bytes()).all(|byte| byte.is_ascii_digit())
    })
}
