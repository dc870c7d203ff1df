//! Faults that no one row's meaning shows: in how cells are spelt, and among a subject's rows.

use std::collections::BTreeSet;

use super::Problem;
use super::events::{Event, Kind, by_subject};
use super::table::Table;

/// NONMEM adds these to `TIME`. Nothing else does.
const DATES: [&str; 4] = ["DATE", "DAT1", "DAT2", "DAT3"];

/// Cells that a script could get otherwise than they were meant, in whichever column.
pub(super) fn spelling(table: &Table, problems: &mut Vec<Problem>) {
    for (column, name) in table.names.iter().enumerate() {
        let mut cells = table.rows.iter().filter_map(|row| Some((row.number, row.spelt(column)?)));
        for (row, cell) in cells.clone().filter(|(_, cell)| table.decimals.is_ambiguous(cell)) {
            let message = format!(
                "{name} is `{cell}`, whose point may group thousands in a file like this. Write it \
                 with no grouping, or keep it as a number in a workbook."
            );
            // An ID only has to differ from the others.
            problems.extend((name != "ID").then(|| Problem::error(message).at(row)));
        }
        // Two names that differ only in such letters would become one.
        if let Some((row, _)) = cells.find(|(_, cell)| cell.contains(char::REPLACEMENT_CHARACTER)) {
            let message = format!(
                "{name} holds a character that is not UTF-8. Save the file as xlsx or CSV UTF-8."
            );
            problems.push(Problem::error(message).at(row));
        }
    }
}

/// Where a subject's date changes, `TIME` may be a time of day, and would then lose the days between.
pub(super) fn dates(table: &Table, events: &[Event]) -> Option<Problem> {
    DATES.into_iter().find_map(|name| {
        let column = table.column(name)?;
        let date = |at: usize| table.text(&table.rows[at], column);
        let changes =
            |&at: &usize| events[at].subject == events[at - 1].subject && date(at) != date(at - 1);
        let at = (1..events.len()).find(changes)?;
        let message = format!(
            "{name} changes, but dates are not added to TIME. Make TIME the time since the first \
             dose, and then remove or rename {name}."
        );
        Some(Problem::error(message).at(events[at].row))
    })
}

pub(super) fn subjects(events: &[Event], problems: &mut Vec<Problem>) {
    let subjects_with = |kind| -> BTreeSet<_> {
        events.iter().filter(|event| event.kind == kind).map(|event| event.subject).collect()
    };
    let (dosed, observed) = (subjects_with(Kind::Dose), subjects_with(Kind::Observation));
    if observed.is_empty() {
        problems.push(Problem::error("There are no observations."));
    }
    if dosed.is_empty() {
        problems.push(Problem::warning("There are no doses: no row has an amount in AMT."));
    }

    let mut seen = BTreeSet::new();
    for rows in by_subject(events) {
        let Event { subject, row, .. } = rows[0];
        if !seen.insert(subject) {
            // NONMEM would count a new subject here, and nlmixr2 would not.
            let message = "This ID came before, with others in between. Sort by ID, then by TIME.";
            problems.push(Problem::error(message).at(row));
            continue;
        }
        for (some, what) in [(&dosed, "doses"), (&observed, "observations")] {
            if !some.is_empty() && !some.contains(&subject) {
                problems.push(Problem::warning(format!("This subject has no {what}.")).at(row));
            }
        }
        problems.extend(rows.windows(2).filter_map(|pair| succession(&pair[0], &pair[1])));
    }
}

fn succession(before: &Event, event: &Event) -> Option<Problem> {
    let (earlier, time) = (before.time?, event.time?);
    let repeats = time == earlier
        && (before.kind, before.compartment) == (event.kind, event.compartment)
        && (before.amount, before.value) == (event.amount, event.value);
    let problem = if time < earlier && !event.resets() {
        Problem::error(format!(
            "TIME goes back from {earlier} to {time}. Sort by TIME, or start a new period with EVID 4."
        ))
    } else if repeats && event.kind != Kind::Other {
        Problem::warning("It repeats the row before, and both will count.")
    } else {
        return None;
    };
    Some(problem.at(event.row))
}
