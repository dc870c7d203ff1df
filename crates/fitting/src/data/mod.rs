//! NONMEM-style data sets: one row for each dose or observation.
//!
//! A [`DataSet`] is read as users really save it. Engines get its [clean copy](DataSet::to_csv),
//! so they see the very doses and observations that its [`Summary`] counts.

mod checks;
mod decimals;
mod events;
mod summary;
mod table;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use anyhow::{Context as _, Result, ensure};
pub use decimals::DecimalMark;
pub(crate) use events::{Event, Kind};
pub use summary::{Column, Evid, Problem, Summary};
use table::Table;

const MOST_BYTES: u64 = 100 << 20;

/// A data set, with each row understood as a dose, an observation or neither.
#[derive(Debug)]
pub struct DataSet {
    table: Table,
    /// One for each row of the table.
    events: Vec<Event>,
    summary: Summary,
}

impl DataSet {
    /// Reads a workbook, or text that is separated by commas, semicolons, tabs or spaces.
    ///
    /// It fails only if the file holds no table. Faults in the table are [`Summary::problems`].
    pub fn read(path: &Path) -> Result<Self> {
        let parsed = read_file(path).and_then(|bytes| Self::parse(&bytes));
        parsed.with_context(|| format!("cannot read {}", path.display()))
    }

    /// The same as [`read`](Self::read), for a file's bytes.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let mut problems = Vec::new();
        let table = Table::parse(bytes, &mut problems)?;
        let events = events::read(&table, &mut problems);
        checks::subjects(&events, &mut problems);
        problems.extend(checks::dates(&table, &events));
        let summary = Summary::new(&table, &events, problems);
        Ok(Self { table, events, summary })
    }

    /// Its columns, counts and problems.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// The clean copy: CSV with upper-case names, decimal points, `.` for what is missing, no
    /// comments, and `EVID` and `MDV` stated on every row.
    pub fn to_csv(&self) -> Result<Vec<u8>> {
        let mut csv = csv::Writer::from_writer(Vec::new());
        csv.write_record(self.clean_columns())?;
        let kept = self.kept_columns();
        for (row, event) in self.table.rows.iter().zip(&self.events) {
            for &column in &kept {
                csv.write_field(self.table.text(row, column).as_deref().unwrap_or("."))?;
            }
            let mdv = if event.kind == Kind::Observation { "0" } else { "1" };
            csv.write_record([&event.evid.to_string(), mdv])?;
        }
        Ok(csv.into_inner()?)
    }

    /// The names in the header of the clean copy.
    pub(crate) fn clean_columns(&self) -> Vec<&str> {
        let kept = self.kept_columns().into_iter().map(|column| &*self.table.names[column]);
        kept.chain(["EVID", "MDV"]).collect()
    }

    /// Each subject's events, in the order of the file.
    pub(crate) fn subjects(&self) -> impl Iterator<Item = &[Event]> {
        events::by_subject(&self.events)
    }

    /// Whether rows of this kind differ in a column, be it of numbers or of words.
    pub(crate) fn varies(&self, name: &str, kind: Kind) -> bool {
        let Some(column) = self.table.column(name) else { return false };
        let rows = self.table.rows.iter().zip(&self.events).filter(|(_, event)| event.kind == kind);
        let values = rows.map(|(row, _)| {
            let text = self.table.text(row, column)?;
            Some(table::number(&text).map_or_else(|| text.into_owned(), |value| value.to_string()))
        });
        values.collect::<HashSet<_>>().len() > 1
    }

    /// A column of comment marks has done its work, and `EVID` and `MDV` are written afresh.
    fn kept_columns(&self) -> Vec<usize> {
        let is_kept = |&column: &usize| {
            !matches!((column, &*self.table.names[column]), (0, "C") | (_, "EVID" | "MDV"))
        };
        (0..self.table.names.len()).filter(is_kept).collect()
    }
}

pub(crate) fn read_file(path: &Path) -> Result<Vec<u8>> {
    let file = fs::metadata(path)?;
    ensure!(file.is_file(), "it is not a file");
    ensure!(file.len() <= MOST_BYTES, "it is larger than {} MB", MOST_BYTES >> 20);
    Ok(fs::read(path)?)
}
