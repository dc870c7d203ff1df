//! NONMEM-style data sets: one row for each dose or observation.
//!
//! A [`DataSet`] is read as users really save it. Engines get its [clean copy](DataSet::to_csv),
//! so they see the very doses and observations that its [`Summary`] counts.

mod checks;
mod decimals;
mod events;
mod header;
mod rows;
mod summary;
mod table;
#[cfg(test)]
mod tests;
mod units;
mod unread;

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use anyhow::{Context as _, Result, bail, ensure};
pub use decimals::DecimalMark;
use decimals::number;
pub(crate) use events::{Event, Kind};
pub use summary::{Column, Evid, Problem, Summary};
use table::Table;
pub(crate) use unread::ROUTES;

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
    ///
    /// ```
    /// let saved = "Subject;Time (h);AMT;DV\n1;0;100;\n1;1,5;;2,25\n";
    /// let data = pk_fitting::data::DataSet::parse(saved.as_bytes())?;
    /// assert_eq!((data.summary().doses, data.summary().observations), (1, 1));
    /// assert_eq!(data.to_csv()?, b"ID,TIME,AMT,DV,EVID,MDV\n1,0,100,.,1,1\n1,1.5,.,2.25,0,0\n");
    /// # anyhow::Ok(())
    /// ```
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let mut problems = Vec::new();
        let table = Table::parse(bytes, &mut problems)?;
        checks::spelling(&table, &mut problems);
        units::check(&table, &mut problems);
        let events = events::read(&table, &mut problems);
        unread::check(&table, &events, &mut problems);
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
        let (kept, measured) = (self.kept_columns(), self.table.column("DV"));
        for (row, event) in self.table.rows.iter().zip(&self.events) {
            for &column in &kept {
                // One `BLQ` on a row that does not count would make R read all of DV as text.
                let is_usable = |text: &&str| Some(column) != measured || number(text).is_some();
                let text = self.table.text(row, column);
                csv.write_field(text.as_deref().filter(is_usable).unwrap_or("."))?;
            }
            let mdv = if event.kind == Kind::Observation { "0" } else { "1" };
            csv.write_record([&event.evid.to_string(), mdv])?;
        }
        Ok(csv.into_inner()?)
    }

    /// NONMEM skips a row that starts with a letter, and parts cells at spaces and commas, even in
    /// quotes. It would then fit other data than these.
    pub(crate) fn check_for_nonmem(&self) -> Result<()> {
        for (place, column) in self.kept_columns().into_iter().enumerate() {
            let name = &self.table.names[column];
            let is_misread = |text: &str| match &**name {
                "DV" => false,
                _ if place == 0 || name == "ID" => number(text).is_none(),
                _ => text.contains([' ', ',', '\t', ';']),
            };
            for row in &self.table.rows {
                if let Some(text) = self.table.text(row, column).filter(|text| is_misread(text)) {
                    bail!(
                        "NONMEM would misread `{text:.40}` in row {}: recode {name} as numbers, and \
                         start again",
                        row.number
                    );
                }
            }
        }
        Ok(())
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
        self.values(name, kind).collect::<HashSet<_>>().len() > 1
    }

    /// A column's cells on rows of this kind, with equal numbers spelt alike.
    pub(crate) fn values(&self, name: &str, kind: Kind) -> impl Iterator<Item = Option<String>> {
        let column = self.table.column(name);
        let rows = self.table.rows.iter().zip(&self.events);
        rows.filter(move |(_, event)| event.kind == kind).map(move |(row, _)| {
            let text = self.table.text(row, column?)?;
            Some(number(&text).map_or_else(|| text.into_owned(), |value| value.to_string()))
        })
    }

    /// Comment marks and row names have done their work, and `EVID` and `MDV` are written afresh.
    fn kept_columns(&self) -> Vec<usize> {
        let is_kept = |&column: &usize| {
            !matches!(
                (column, &*self.table.names[column]),
                (0, "C" | header::ROW_NAMES) | (_, "EVID" | "MDV")
            )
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
