//! What a data set holds, in counts and words.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::fmt;

use pk_schemas::Severity;
use serde::{Deserialize, Serialize};

use super::DecimalMark;
use super::decimals::number;
use super::events::{Event, Kind};
use super::table::Table;

/// More than this are only counted.
const MOST_PROBLEMS: usize = 100;

/// A data set's columns, counts and problems.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// Different IDs.
    pub subjects: usize,
    /// Rows that give a dose.
    pub doses: usize,
    /// Further doses that those rows ask for with `ADDL`.
    pub additional_doses: usize,
    /// Rows with a measurement that counts in a fit.
    pub observations: usize,
    /// Those of them that `CENS` marks, whose `DV` is only a limit.
    pub censored: usize,
    /// Rows that are neither, such as resets and missing measurements.
    pub other_rows: usize,
    /// Rows below the header that were skipped as comments.
    pub comment_rows: usize,
    /// How doses were told from observations.
    pub evid: Evid,
    /// How its numbers were read.
    pub decimal_mark: DecimalMark,
    /// In the order of the file.
    pub columns: Vec<Column>,
    /// The gravest first, and then by row.
    pub problems: Vec<Problem>,
    /// How many more there are than are listed.
    pub more_problems: usize,
}

/// How doses were told from observations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Evid {
    /// By the `EVID` column.
    Stated,
    /// There is no such column, so a row with an amount or an infusion is a dose.
    Inferred,
}

/// One column.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Column {
    /// In upper case.
    pub name: String,
    /// The lowest and the highest of its numbers.
    pub range: Option<[f64; 2]>,
    /// How many different values it has.
    pub distinct: usize,
    /// How many of its cells hold something other than a number.
    pub text: usize,
    /// How many of its cells hold nothing.
    pub missing: usize,
}

/// Something that is wrong with a data set, or worth knowing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Problem {
    /// An error stops a fit.
    pub severity: Severity,
    /// Where it is, as an editor or a spreadsheet counts. None if it concerns the whole file.
    pub row: Option<usize>,
    /// What it is.
    pub message: String,
}

impl Summary {
    pub(super) fn new(table: &Table, events: &[Event], mut problems: Vec<Problem>) -> Self {
        let of = |kind| events.iter().filter(move |event| event.kind == kind);
        let columns: Vec<_> =
            (0..table.names.len()).map(|column| Column::new(table, column)).collect();
        // Text in DV is an error of its own where it matters.
        let is_mixed =
            |column: &&Column| column.range.is_some() && column.text > 0 && column.name != "DV";
        for Column { name, .. } in columns.iter().filter(is_mixed) {
            problems.push(Problem::warning(format!("{name} holds both numbers and text.")));
        }
        problems.sort_by_key(|problem| (Reverse(problem.severity), problem.row));
        let more_problems = problems.len().saturating_sub(MOST_PROBLEMS);
        problems.truncate(MOST_PROBLEMS);
        Self {
            subjects: events.iter().map(|event| event.subject + 1).max().unwrap_or(0),
            doses: of(Kind::Dose).count(),
            additional_doses: of(Kind::Dose).map(|dose| dose.additional_doses).sum::<f64>()
                as usize,
            observations: of(Kind::Observation).count(),
            censored: of(Kind::Observation).filter(|event| event.is_censored).count(),
            decimal_mark: table.decimals.mark,
            other_rows: of(Kind::Other).count(),
            comment_rows: table.comment_rows,
            evid: if table.column("EVID").is_some() { Evid::Stated } else { Evid::Inferred },
            columns,
            problems,
            more_problems,
        }
    }

    /// The first problem that stops a fit, if there is one.
    pub fn error(&self) -> Option<&Problem> {
        self.problems.iter().find(|problem| problem.severity == Severity::Error)
    }

    pub(crate) fn warnings(&self) -> impl Iterator<Item = &Problem> {
        self.problems.iter().filter(|problem| problem.severity == Severity::Warning)
    }

    pub(crate) fn counts(&self) -> String {
        let Self { subjects, doses, additional_doses, observations, .. } = self;
        let more =
            (*additional_doses > 0).then(|| format!(" (and {additional_doses} more by ADDL)"));
        format!(
            "{subjects} subjects, {doses} doses{}, {observations} observations",
            more.unwrap_or_default()
        )
    }
}

impl Column {
    fn new(table: &Table, column: usize) -> Self {
        let (mut numbers, mut words) = (Vec::new(), HashSet::new());
        let mut text = 0;
        for cell in table.rows.iter().filter_map(|row| table.text(row, column)) {
            match number(&cell) {
                Some(value) => numbers.push(value),
                None => {
                    text += 1;
                    words.insert(cell);
                }
            }
        }
        let missing = table.rows.len() - numbers.len() - text;
        numbers.sort_unstable_by(f64::total_cmp);
        numbers.dedup();
        let range = numbers.first().zip(numbers.last()).map(|(&low, &high)| [low, high]);
        let distinct = numbers.len() + words.len();
        Self { name: table.names[column].clone(), range, distinct, text, missing }
    }
}

impl Problem {
    pub(super) fn info(message: impl Into<String>) -> Self {
        Self { severity: Severity::Info, row: None, message: message.into() }
    }

    pub(super) fn warning(message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::info(message) }
    }

    pub(super) fn error(message: impl Into<String>) -> Self {
        Self { severity: Severity::Error, ..Self::info(message) }
    }

    pub(super) fn at(self, row: usize) -> Self {
        Self { row: Some(row), ..self }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.row {
            Some(row) => write!(f, "Row {row}: {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl fmt::Display for Column {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let facts = [
            self.range.map(|[low, high]| format!("{low} to {high}")),
            Some(format!("{} distinct", self.distinct)),
            (self.text > 0).then(|| format!("{} as text", self.text)),
            (self.missing > 0).then(|| format!("{} missing", self.missing)),
        ];
        write!(
            f,
            "{:<10}  {}",
            self.name,
            facts.into_iter().flatten().collect::<Vec<_>>().join(", ")
        )
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.counts())?;
        let extras = [
            (self.censored, "of them censored"),
            (self.other_rows, "other rows"),
            (self.comment_rows, "comment rows"),
        ];
        for (count, what) in extras.into_iter().filter(|(count, _)| *count > 0) {
            write!(f, "; {what}: {count}")?;
        }
        f.write_str(match self.evid {
            Evid::Stated => "\nEVID is stated.",
            Evid::Inferred => "\nEVID is inferred: a row with an amount or an infusion is a dose.",
        })?;
        f.write_str(match self.decimal_mark {
            DecimalMark::Point => "\nNumbers are read with decimal points.",
            DecimalMark::Comma => "\nNumbers are read with decimal commas, so 1,000 is one.",
        })?;
        f.write_str("\n\nColumns")?;
        self.columns.iter().try_for_each(|column| write!(f, "\n  {column}"))?;
        f.write_str(if self.problems.is_empty() { "\n\nNo problems." } else { "\n\nProblems" })?;
        for problem in &self.problems {
            write!(f, "\n  {:<10}  {problem}", problem.severity)?;
        }
        if self.more_problems > 0 {
            write!(f, "\n  and {} more", self.more_problems)?;
        }
        Ok(())
    }
}
