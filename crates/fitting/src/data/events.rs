//! What each row means: a dose, an observation or neither.

use std::collections::HashMap;

use super::Problem;
use super::table::{Row, Table, number};

/// What happens on a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Dose,
    /// A measurement that counts in a fit.
    Observation,
    /// A reset, a change of covariates, or a missing measurement.
    Other,
}

/// One row. A number that is missing or unreadable is zero, except for the time.
#[derive(Clone, Debug)]
pub(crate) struct Event {
    pub row: usize,
    /// Counts from 0, in order of first appearance.
    pub subject: usize,
    pub kind: Kind,
    pub evid: u32,
    pub time: Option<f64>,
    pub amount: f64,
    pub additional_doses: f64,
    pub is_infusion: bool,
    pub value: f64,
    pub compartment: f64,
}

impl Event {
    /// Whether the subject starts afresh here, so that the clock may too.
    pub fn resets(&self) -> bool {
        matches!(self.evid, 3 | 4)
    }
}

pub(super) fn by_subject(events: &[Event]) -> impl Iterator<Item = &[Event]> {
    events.chunk_by(|one, next| one.subject == next.subject)
}

pub(super) fn read(table: &Table, problems: &mut Vec<Problem>) -> Vec<Event> {
    for name in ["ID", "TIME", "DV"].into_iter().filter(|name| table.column(name).is_none()) {
        problems.push(Problem::error(format!("There is no {name} column.")));
    }
    let mut subjects = Subjects::new(table);
    let event = |row| {
        let mut cells = Cells { table, row, problems };
        let subject = subjects.identify(&mut cells);
        cells.event(subject)
    };
    table.rows.iter().map(event).collect()
}

struct Subjects {
    column: Option<usize>,
    /// Among numbers, an ID such as `C12` is more likely a row that was commented out.
    are_numbered: bool,
    seen: HashMap<String, usize>,
}

impl Subjects {
    fn new(table: &Table) -> Self {
        let column = table.column("ID");
        let ids = table.rows.iter().filter_map(|row| number(&table.text(row, column?)?));
        Self { column, are_numbered: 2 * ids.count() > table.rows.len(), seen: HashMap::new() }
    }

    fn identify(&mut self, cells: &mut Cells) -> usize {
        let Some(column) = self.column else { return 0 };
        let id = match cells.table.text(cells.row, column) {
            None => {
                cells.error("ID is missing.");
                None
            }
            // 1 and 1.0 are one subject.
            Some(_) if self.are_numbered => cells.number("ID").map(|id| id.to_string()),
            Some(id) => Some(id.into_owned()),
        };
        let next = self.seen.len();
        id.map_or(next.saturating_sub(1), |id| *self.seen.entry(id).or_insert(next))
    }
}

/// One row, while it is being read.
struct Cells<'a> {
    table: &'a Table,
    row: &'a Row,
    problems: &'a mut Vec<Problem>,
}

impl Cells<'_> {
    fn event(&mut self, subject: usize) -> Event {
        let [amount, rate, duration, additional_doses, interval, steady_state, mdv] =
            ["AMT", "RATE", "DUR", "ADDL", "II", "SS", "MDV"]
                .map(|name| self.number(name).unwrap_or(0.0));
        let is_infusion = rate != 0.0 || duration > 0.0;
        let evid = self.evid().unwrap_or(u32::from(amount != 0.0 || is_infusion));
        // Older nlmixr data sets code a dose's compartment into its EVID, as in 101.
        let is_dose = matches!(evid, 1 | 4 | 101..);
        let is_measured = evid == 0 && mdv == 0.0;
        let value = if is_measured { self.number("DV") } else { None };
        let kind = match value {
            _ if is_dose => Kind::Dose,
            Some(_) => Kind::Observation,
            None => Kind::Other,
        };

        if self.is_missing("TIME") {
            self.error("TIME is missing.");
        }
        if mdv != 0.0 && mdv != 1.0 {
            self.error("MDV must be 0 or 1.");
        }
        if is_dose {
            self.check_dose(amount, steady_state != 0.0 && is_infusion);
            if additional_doses > 0.0 && interval <= 0.0 {
                self.error("ADDL asks for more doses, but II gives no interval.");
            }
        } else if amount != 0.0 {
            self.error(format!("It has an AMT, but EVID {evid} says that it is no dose."));
        } else if is_measured && self.is_missing("DV") {
            self.warning("DV is missing, so the row is not counted as an observation.");
        } else if value.is_some_and(|value| value < 0.0) {
            self.warning("DV is negative. If that stands for a missing value, write `.` instead.");
        }

        Event {
            row: self.row.number,
            subject,
            kind,
            evid: if evid == 0 && kind == Kind::Other { 2 } else { evid },
            time: self.number("TIME"),
            amount,
            additional_doses,
            is_infusion,
            value: value.unwrap_or(0.0),
            compartment: self.lenient("CMT").unwrap_or(0.0),
        }
    }

    fn evid(&mut self) -> Option<u32> {
        if self.is_missing("EVID") {
            // NONMEM reads a missing value as 0.
            return Some(0);
        }
        let evid = self.number("EVID")?;
        if evid.fract() != 0.0 || !((0.0..=4.0).contains(&evid) || evid >= 101.0) {
            self.error(format!("EVID is {evid}, but must be 0, 1, 2, 3 or 4."));
        }
        Some(evid as u32)
    }

    /// Only an infusion at steady state needs no amount.
    fn check_dose(&mut self, amount: f64, is_constant_infusion: bool) {
        if self.table.column("AMT").is_none() {
            self.error("It is a dose, but there is no AMT column.");
        } else if amount < 0.0 {
            self.error("AMT is negative.");
        } else if amount == 0.0 && !is_constant_infusion {
            self.error("It is a dose, but has no amount in AMT.");
        }
        if self.lenient("DV").is_some_and(|value| value != 0.0) {
            self.warning("It is a dose, so its DV is ignored. An observation needs its own row.");
        }
    }

    /// The number in a column. Anything else there is a problem.
    fn number(&mut self, name: &str) -> Option<f64> {
        let text = self.table.text(self.row, self.table.column(name)?)?;
        let value = number(&text);
        if value.is_none() {
            let advice = match name {
                _ if text.contains(',') => " Write it with a decimal point and no commas.",
                "DV" => " To leave a value out, set MDV to 1.",
                "TIME" => " Give the time since the first dose.",
                "ID" => " To leave a row out, start it with #.",
                _ => "",
            };
            self.error(format!("{name} is `{text:.40}`, which is not a number.{advice}"));
        }
        value
    }

    fn lenient(&self, name: &str) -> Option<f64> {
        number(&self.table.text(self.row, self.table.column(name)?)?)
    }

    /// Whether the column is there, with nothing on this row.
    fn is_missing(&self, name: &str) -> bool {
        self.table.column(name).is_some_and(|column| self.table.text(self.row, column).is_none())
    }

    fn error(&mut self, message: impl Into<String>) {
        self.problems.push(Problem::error(message).at(self.row.number));
    }

    fn warning(&mut self, message: impl Into<String>) {
        self.problems.push(Problem::warning(message).at(self.row.number));
    }
}
