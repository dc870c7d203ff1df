//! What each row means: a dose, an observation or neither.

use std::collections::HashMap;

use super::Problem;
use super::decimals::number;
use super::rows::Row;
use super::table::Table;

/// Numbers that other programs write for a missing value.
const MISSING_CODES: [f64; 3] = [-99.0, -999.0, -9999.0];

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
    /// Whether `ADDL` or `SS` makes it stand for several doses.
    pub repeats: bool,
    pub is_infusion: bool,
    /// A `RATE` of -1 or -2 leaves the rate or the duration to the model.
    pub has_modelled_rate: bool,
    pub value: f64,
    /// Whether the value is only a limit.
    pub is_censored: bool,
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
        problems.push(Problem::error(format!("There is no {name} column. Add or rename one.")));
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
    /// How each number was first written.
    spellings: HashMap<u64, String>,
}

impl Subjects {
    fn new(table: &Table) -> Self {
        let column = table.column("ID");
        let ids = table.rows.iter().filter_map(|row| number(&table.text(row, column?)?));
        Self {
            column,
            are_numbered: 2 * ids.count() > table.rows.len(),
            seen: HashMap::new(),
            spellings: HashMap::new(),
        }
    }

    fn identify(&mut self, cells: &mut Cells) -> usize {
        let Some(column) = self.column else { return 0 };
        let id = match cells.table.text(cells.row, column) {
            None => {
                cells.error("ID is missing. Every row needs it, so unmerge any merged cells.");
                None
            }
            Some(id) if self.are_numbered => self.numbered(&id, cells),
            Some(id) => Some(id.into_owned()),
        };
        let next = self.seen.len();
        id.map_or(next.saturating_sub(1), |id| *self.seen.entry(id).or_insert(next))
    }

    /// 1 and 1.0 are one subject. 1.1 and 1.10 may be two, but an engine would merge them.
    fn numbered(&mut self, written: &str, cells: &mut Cells) -> Option<String> {
        let value = cells.parse("ID", written)?;
        let id = written.trim_end_matches('0').strip_suffix('.').unwrap_or(written);
        let first = self.spellings.entry(value.to_bits()).or_insert_with(|| id.to_owned());
        if first != id && !self.seen.contains_key(id) {
            cells.error(format!(
                "The IDs `{first:.40}` and `{id:.40}` are one number, so a fit would merge them. Renumber one."
            ));
        }
        Some(id.to_owned())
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
        self.check_codes();
        let is_censored =
            kind == Kind::Observation && self.number("CENS").is_some_and(|code| code != 0.0);
        if is_dose {
            if steady_state != 0.0 && amount > 0.0 && interval <= 0.0 {
                self.error("SS asks for a steady state, but II gives no interval.");
            }
            self.check_dose(amount, steady_state != 0.0 && is_infusion);
            if additional_doses > 0.0 && interval <= 0.0 {
                self.error("ADDL asks for more doses, but II gives no interval.");
            }
        } else if amount != 0.0 {
            self.error(format!("It has an AMT, but EVID {evid} says that it is no dose."));
        } else if is_measured && self.is_missing("DV") {
            self.warning("DV is missing, so the row is not counted as an observation.");
        } else if let Some(code) = value.filter(|value| MISSING_CODES.contains(value)) {
            self.error(format!(
                "DV is {code}, which would be fitted. Write `.` for a missing value."
            ));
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
            repeats: additional_doses > 0.0 || steady_state != 0.0,
            is_infusion,
            has_modelled_rate: rate < 0.0,
            value: value.unwrap_or(0.0),
            is_censored,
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

    /// Columns in which only some numbers have a meaning.
    fn check_codes(&mut self) {
        let mut check = |name, allowed, is_allowed: fn(f64) -> bool| {
            if let Some(value) = self.lenient(name).filter(|&value| !is_allowed(value)) {
                self.error(format!("{name} is {value}, but must be {allowed}."));
            }
        };
        check("RATE", "0 or more, -1 or -2", |rate| rate >= 0.0 || [-1.0, -2.0].contains(&rate));
        check("DUR", "0 or more", |duration| duration >= 0.0);
        check("II", "0 or more", |interval| interval >= 0.0);
        check("ADDL", "a whole number, 0 or more", |doses| doses >= 0.0 && doses.fract() == 0.0);
        check("SS", "0, 1, 2 or 3", |code| [0.0, 1.0, 2.0, 3.0].contains(&code));
        check("CENS", "0, 1 or -1", |code| [0.0, 1.0, -1.0].contains(&code));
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
        self.parse(name, &text)
    }

    fn parse(&mut self, name: &str, text: &str) -> Option<f64> {
        let value = number(text);
        if value.is_none() {
            let advice = match name {
                _ if text.contains(',') => {
                    " Write it as 1.5 or 1500: with a decimal point, and no grouping."
                }
                _ if text.contains(' ') && number(&text.replace(' ', "")).is_some() => {
                    " Write it with no spaces."
                }
                "DV" => {
                    " To leave it out, write `.` or set MDV to 1. To fit it as below a limit, \
                     give the limit, and 1 in a column CENS."
                }
                "TIME" => " Give the time since the first dose, such as 1.5 for 1:30.",
                "ID" => " To leave a row out, start it with #.",
                _ => " Give the number alone, or `.` for none.",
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
