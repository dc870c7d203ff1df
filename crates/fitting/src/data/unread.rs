//! Columns that change what a row means, under names that no engine reads.
//!
//! A fit would pass over them and report no fault, so each is an error where it would matter.

use pk_schemas::Unit;

use super::Problem;
use super::decimals::number;
use super::events::{Event, Kind, by_subject};
use super::table::Table;

/// What a column says about a row.
#[derive(Clone, Copy)]
enum Meaning {
    Infusion,
    Route,
    Repetition,
    BelowLimit,
    Limit,
    Excluded,
    Included,
}

/// Each name is in the form that [`gist`] gives.
const NAMES: [(Meaning, &str); 6] = [
    (
        Meaning::Infusion,
        "DUR DURATION INF INFUSION TINF TINFUSION INFDUR DURINF INFDURATION INFUSIONDUR \
         INFUSIONDURATION DURATIONINFUSION INFT INFTIME TIMEINF INFUSIONTIME TIMEINFUSION INFLEN \
         INFUSIONLENGTH LENGTHINFUSION EXDUR RATE INFRATE RATEINF INFUSIONRATE RATEINFUSION EOI \
         INFEND INFUSIONEND ENDINFUSION",
    ),
    (
        Meaning::Repetition,
        "II TAU INTERVAL INTERDOSEINTERVAL FREQ FREQUENCY DOSFRQ EXDOSFRQ ADDL ADDITIONAL \
         ADDITIONALDOSES SS STEADYSTATE",
    ),
    (
        Meaning::BelowLimit,
        "BLQ BQL BLOQ BLLOQ BLOD BDL ALQ AQL ALOQ BELOWLOQ BELOWLLOQ BELOWLOD BELOWLIMIT \
         ABOVEULOQ CENS CENSOR CENSORED CENSORING",
    ),
    (Meaning::Limit, "LOQ LLOQ LLQ PCLLOQ ALLOQ"),
    (
        Meaning::Excluded,
        "EXCL EXCLUDE EXCLUDED EXCLUSION IGN IGNORE IGNORED OMIT OMITTED DROP SKIP REMOVE OUTLIER \
         INVALID MISSING",
    ),
    (Meaning::Included, "INCL INCLUDE INCLUDED KEEP USE VALID"),
];
/// Columns that say how a dose was given.
pub(crate) const ROUTES: [&str; 10] = [
    "ROUTE",
    "ROA",
    "RTE",
    "EXROUTE",
    "DOSE_ROUTE",
    "ADM",
    "ADMID",
    "ADMINISTRATION",
    "IV",
    "ORAL",
];
/// Words that add nothing to a name.
const FILLERS: [&str; 10] = ["DOSE", "DOSING", "IV", "DV", "CONC", "PK", "IS", "OF", "IN", "YN"];
const FLAG_ENDINGS: [&str; 4] = ["FLAG", "FLG", "FL", "FN"];

pub(super) fn check(table: &Table, events: &[Event], problems: &mut Vec<Problem>) {
    let mut is_dosed_once = vec![false; events.len()];
    for rows in by_subject(events) {
        is_dosed_once[rows[0].subject] = rows.iter().filter(|e| e.kind == Kind::Dose).count() == 1;
    }
    for (column, name) in table.names.iter().enumerate() {
        let Some(meaning) = Meaning::of(name) else { continue };
        let first = table.rows.iter().zip(events).find(|(row, event)| {
            let text = table.text(row, column);
            text.is_some_and(|text| meaning.is_lost(&text, event, is_dosed_once[event.subject]))
        });
        problems.extend(first.map(|(row, _)| meaning.problem(name).at(row.number)));
    }
    problems.extend(logarithms(table, events));
}

/// `Infusion_time_min` is `INFUSIONTIME`, and `is_BLQ_flag` is `BLQ`.
fn gist(name: &str) -> String {
    let is_idle = |word: &&str| FILLERS.contains(word) || word.parse::<Unit>().is_ok();
    let joined: String = name.split('_').filter(|word| !is_idle(word)).collect();
    let bare = FLAG_ENDINGS.iter().find_map(|ending| joined.strip_suffix(ending));
    let bare = bare.unwrap_or(&joined);
    ["IS", "DOSE", "DOSING"]
        .iter()
        .find_map(|start| bare.strip_prefix(start))
        .unwrap_or(bare)
        .into()
}

impl Meaning {
    fn of(name: &str) -> Option<Self> {
        let gist = gist(name);
        let known = NAMES.iter().find(|(_, names)| names.split(' ').any(|known| known == gist));
        known.map(|&(meaning, _)| meaning).or(ROUTES.contains(&name).then_some(Self::Route))
    }

    /// Whether this cell says something that the columns which are read do not.
    fn is_lost(self, text: &str, event: &Event, is_dosed_once: bool) -> bool {
        let is_no = number(text) == Some(0.0)
            || ["N", "NO", "F", "FALSE", "NONE", "ONCE", "SINGLE", "BOLUS", "-"]
                .iter()
                .any(|no| text.eq_ignore_ascii_case(no));
        let is_sudden_dose = event.kind == Kind::Dose && !event.is_infusion;
        let is_measured = event.kind == Kind::Observation && !event.is_censored;
        match self {
            Self::Infusion => is_sudden_dose && !is_no,
            Self::Route => is_sudden_dose && text.to_uppercase().contains("INF"),
            // Beside doses that are listed one by one, an interval is only a covariate.
            Self::Repetition => {
                event.kind == Kind::Dose && is_dosed_once && !event.repeats && !is_no
            }
            Self::BelowLimit => is_measured && !is_no,
            Self::Limit => is_measured && number(text).is_some_and(|limit| event.value < limit),
            Self::Excluded => event.kind != Kind::Other && !is_no,
            Self::Included => event.kind != Kind::Other && is_no,
        }
    }

    fn problem(self, name: &str) -> Problem {
        let fault = match self {
            Self::Infusion | Self::Route => {
                "is not read, so this infusion would be given all at once. Put its length in a \
                 column DUR, in the unit of TIME"
            }
            Self::Repetition => {
                "suggests more doses, but this subject would get only one. Put the interval in II, \
                 with ADDL for the further doses or SS for a steady state"
            }
            Self::BelowLimit => {
                "marks it, but its DV would be fitted as a measurement. Set MDV to 1, or set CENS \
                 to 1 with the limit in DV"
            }
            Self::Limit => {
                return Problem::warning(format!(
                    "DV is below {name}, but is fitted as a measurement. MDV or CENS can mark it."
                ));
            }
            Self::Excluded | Self::Included => {
                "leaves it out, but it would be fitted. Delete such rows, or start them with #"
            }
        };
        Problem::error(format!("{name} {fault}. If {name} means something else, rename it."))
    }
}

/// A `DV` on the log scale shows in its unit, in a column that it copies, or in its signs.
fn logarithms(table: &Table, events: &[Event]) -> Option<Problem> {
    let observed = || table.rows.iter().zip(events).filter(|(_, e)| e.kind == Kind::Observation);
    let is_copied = |(column, name): (usize, &String)| {
        let follows = |from: fn(f64) -> f64| {
            let pairs = observed().filter(|(_, event)| event.value != 0.0).map(|(row, event)| {
                let other = table.text(row, column).and_then(|text| number(&text));
                // A code of 1 would pass for the origin of any small value.
                other.is_some_and(|other| other != 1.0 && (from(other) - event.value).abs() < 0.006)
            });
            pairs.clone().nth(2).is_some() && pairs.clone().all(|is_equal| is_equal)
        };
        match name.contains("LOG") || name.starts_with("LN") || name == "LDV" {
            true => follows(|same| same),
            false => {
                (name.contains("DV") || name.contains("CONC"))
                    && (follows(f64::ln) || follows(f64::log10))
            }
        }
    };
    let is_stated = table.units_of("DV").any(|unit| {
        let unit = unit.to_uppercase();
        unit.contains("LOG") || unit.starts_with("LN")
    });
    let negative = observed().filter(|(_, event)| event.value < 0.0).count();
    let is_often_negative = negative > 2 && 5 * negative > observed().count();
    (is_stated || is_often_negative || table.names.iter().enumerate().any(is_copied)).then(|| {
        Problem::error(
            "DV seems to hold logarithms, which would be fitted as concentrations. Put the \
             concentrations themselves in DV.",
        )
    })
}
