//! Named columns, and the rows that hold data.

use std::borrow::Cow;

use anyhow::{Context as _, Result};

use super::Problem;
use super::decimals::{Decimals, number};
use super::header::{self, NO_HEADER};
use super::rows::{self, Row};

/// These start as a comment does.
const SPREADSHEET_ERRORS: [&str; 6] = ["#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!"];
const MISSING: [&str; 7] = ["", ".", "NA", "N/A", "#N/A", "NaN", "NULL"];

#[derive(Debug)]
pub(super) struct Table {
    /// In upper case, and all different.
    pub names: Vec<String>,
    /// The units that the header and a row of units state, each with its column.
    units: Vec<(usize, String)>,
    /// Each has a cell for every name.
    pub rows: Vec<Row>,
    pub comment_rows: usize,
    pub decimals: Decimals,
}

impl Table {
    pub fn parse(bytes: &[u8], problems: &mut Vec<Problem>) -> Result<Self> {
        let (mut rows, separator) = rows::read(bytes)?;
        let at = header::find(&rows).context(NO_HEADER)?;
        let header = rows.drain(..=at).next_back().context(NO_HEADER)?;
        rows.retain(|row| !row.cells.iter().all(str::is_empty));
        let (names, in_header) = header::names_and_units(&header, &rows, problems)?;
        let mut units = stated_units(in_header);
        if rows.first().is_some_and(|first| first.gives_units(&names)) {
            let message = "It is skipped as a row of units. No unit is converted.";
            let row = rows.remove(0);
            problems.push(Problem::info(message).at(row.number));
            units.extend(stated_units(&row.cells));
        }

        let c_is_a_mark = c_is_a_mark(&header, &rows);
        let mut comment_rows = 0;
        rows.retain(|row| {
            let is_comment = row.is_comment(&names[0], c_is_a_mark) || row.cells == header.cells;
            if is_comment {
                comment_rows += 1;
                problems.push(row.skipped());
            }
            !is_comment && row.fits(names.len(), problems)
        });
        let decimals = Decimals::of(&names, &rows, separator);
        Ok(Self { names, units, rows, comment_rows, decimals })
    }

    pub fn column(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|known| known == name)
    }

    pub fn units_of(&self, name: &str) -> impl Iterator<Item = &str> {
        let column = self.column(name);
        self.units.iter().filter(move |(at, _)| Some(*at) == column).map(|(_, unit)| &**unit)
    }

    /// A cell's text, with a decimal point if it is a number. Nothing if it is missing.
    pub fn text<'a>(&self, row: &'a Row, column: usize) -> Option<Cow<'a, str>> {
        let cell = &row.cells[column];
        (!is_missing(cell)).then(|| self.decimals.respelt(cell))
    }
}

impl Row {
    /// Words under the header, with nothing in them that could be a time or a measurement.
    fn gives_units(&self, names: &[String]) -> bool {
        let is_wordy = |(name, cell): (&String, &str)| match &**name {
            "TIME" => !cell.contains(char::is_numeric),
            _ => number(&cell.replace(',', ".")).is_none(),
        };
        !self.is_comment(&names[0], false) && names.iter().zip(&self.cells).all(is_wordy)
    }

    fn is_comment(&self, first_name: &str, c_is_a_mark: bool) -> bool {
        let first = &self.cells[0];
        (first_name == "C" && first.starts_with(['C', 'c']))
            || (c_is_a_mark && is_c(first))
            || is_remark(first)
    }

    /// A comment with numbers in it may be a dose that was not meant to go.
    fn skipped(&self) -> Problem {
        let problem = match self.cells.iter().filter_map(number).count() {
            0 | 1 => Problem::info("It is skipped as a comment."),
            _ => Problem::warning("It holds numbers, but is skipped as a comment."),
        };
        problem.at(self.number)
    }

    /// With a cell too many or too few, nobody knows which column a value belongs to.
    fn fits(&self, columns: usize, problems: &mut Vec<Problem>) -> bool {
        let cells = self.cells.len();
        let fits = cells >= columns && self.cells.iter().skip(columns).all(str::is_empty);
        if !fits {
            let message = format!(
                "It has {cells} cells, but the header has {columns}. Write `.` for a missing value, \
                 start a remark with #, and keep line breaks out of cells."
            );
            problems.push(Problem::error(message).at(self.number));
        }
        fits
    }
}

fn stated_units<'a>(cells: impl IntoIterator<Item = &'a str>) -> Vec<(usize, String)> {
    let units = cells.into_iter().map(|cell| cell.trim_matches(['(', ')', '[', ']', ' ']));
    let is_stated = |unit: &str| unit.contains(char::is_alphabetic) && !is_missing(unit);
    units
        .enumerate()
        .filter(|(_, unit)| is_stated(unit))
        .map(|(at, unit)| (at, unit.into()))
        .collect()
}

fn is_missing(cell: &str) -> bool {
    MISSING.iter().any(|mark| cell.eq_ignore_ascii_case(mark))
}

/// In a first column of words, C can be a cohort. It marks a comment only among numbers.
fn c_is_a_mark(header: &Row, rows: &[Row]) -> bool {
    let data = rows.iter().filter(|row| row.cells != header.cells);
    let firsts = data.filter_map(|row| row.cells.get(0));
    let mut others =
        firsts.filter(|cell| !is_missing(cell) && !is_c(cell) && !is_remark(cell)).peekable();
    others.peek().is_some() && others.all(|cell| number(cell).is_some())
}

fn is_c(cell: &str) -> bool {
    cell == "C" || cell.starts_with("C ")
}

fn is_remark(cell: &str) -> bool {
    cell.starts_with(['#', '@', ';']) && !SPREADSHEET_ERRORS.contains(&cell)
}
