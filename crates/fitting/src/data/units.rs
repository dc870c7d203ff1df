//! The units that a header or a row of units states. None is converted, so they must agree.

use pk_schemas::{Dimension, Unit, significant};

use super::Problem;
use super::table::Table;

/// Engines take the times in these columns to be in the unit of `TIME`.
const TIMED: [&str; 4] = ["TIME", "DUR", "II", "RATE"];

pub(super) fn check(table: &Table, problems: &mut Vec<Problem>) {
    let (clock, amount) = (table.units_of("TIME").next(), table.units_of("AMT").next());
    for name in TIMED {
        let Some(unit) = table.units_of(name).find(|unit| !keeps_time(unit, clock)) else {
            continue;
        };
        let clock =
            clock.map_or("has no stated unit".to_owned(), |unit| format!("is in {unit:.40}"));
        problems.push(Problem::error(format!(
            "{name} is in {unit:.40}, but TIME {clock}, and no unit is converted. Give both in one \
             unit of time, and state it for both."
        )));
    }
    if let Some(rate) = table.units_of("RATE").find(|rate| !delivers(rate, amount)) {
        problems.push(Problem::error(format!(
            "RATE is in {rate:.40}, but must be in the unit of AMT for each unit of TIME. Convert \
             it, or give the length of each infusion in DUR."
        )));
    }
    problems.extend(amount.zip(table.units_of("DV").next()).and_then(scale_of_volumes));
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty())
}

/// The hours in the unit of time that `min`, `in minutes` or `mg/min` names.
fn hours_in(text: &str) -> Option<f64> {
    let mut units = words(text).filter_map(|word| word.parse::<Unit>().ok());
    units.find(|unit| unit.dimension == Dimension::Time).map(|unit| unit.convert(1.0))
}

/// A clock with no stated unit is taken to be in hours. Unknown units must be spelt alike.
fn keeps_time(unit: &str, clock: Option<&str>) -> bool {
    match hours_in(unit) {
        Some(hours) => clock.map_or(Some(1.0), hours_in) == Some(hours),
        None => unit.contains(' ') || clock.is_some_and(|clock| unit.ends_with(clock)),
    }
}

/// Whether a rate such as `mg/kg/h` counts what the amount does.
fn delivers(rate: &str, amount: Option<&str>) -> bool {
    let counted = |text: &str| {
        let substance = words(text).next()?.parse::<Unit>().ok()?;
        Some((substance, text.parse::<Unit>().ok().and_then(|unit| unit.per)))
    };
    match (counted(rate), amount.and_then(counted)) {
        (Some(rate), Some(amount)) => rate == amount,
        (Some((substance, _)), None) => substance.dimension != Dimension::Volume,
        (None, _) => true,
    }
}

/// A volume is an amount over a concentration, so mg and ng/mL do not give litres.
fn scale_of_volumes((amount, measured): (&str, &str)) -> Option<Problem> {
    let [dose, level] = [amount.parse::<Unit>().ok()?, measured.parse().ok()?];
    let litres = match (dose.dimension, level.dimension) {
        (Dimension::Mass, Dimension::Concentration)
        | (Dimension::Moles, Dimension::MolarConcentration)
        | (Dimension::Activity, Dimension::ActivityConcentration) => {
            significant(dose.convert(1.0) / level.convert(1.0), 6)
        }
        _ => return None,
    };
    (litres != 1.0).then(|| {
        Problem::warning(format!(
            "AMT is in {amount} and DV in {measured}, so fitted volumes and clearances must be \
             multiplied by {litres} to be in litres."
        ))
    })
}
