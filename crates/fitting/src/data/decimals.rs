//! Whether a point or a comma is the decimal mark, so that `1,000` and `1.000` are never guessed at.

use serde::{Deserialize, Serialize};

use super::table::{Row, number};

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
            columns.any(|column| rows.iter().any(|row| test(&row.cells[column])))
        };
        let is_used = |mark| any_cell(&|name| name != "ID", &|cell| has_mark(cell, mark));
        let is_proven = |mark| {
            let proves = |cell: &str| has_mark(cell, mark) && !could_group(cell, mark);
            any_cell(&|name| MEASURES.contains(&name), &proves)
        };
        let has_commas = is_proven(',') && !is_used('.');
        // Semicolons are what a spreadsheet writes where points group thousands.
        let points_may_group = match separator {
            Some(b';') => is_used(',') || !is_proven('.'),
            Some(b'\t' | b' ') => is_used(',') && !is_proven('.'),
            _ => false,
        };
        let mark = if has_commas { DecimalMark::Comma } else { DecimalMark::Point };
        Self { mark, points_may_group }
    }

    /// Whether this is a cell such as `1.000`, in a file where that could be a thousand.
    pub fn is_ambiguous(&self, cell: &str) -> bool {
        self.points_may_group && could_group(cell, '.')
    }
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
