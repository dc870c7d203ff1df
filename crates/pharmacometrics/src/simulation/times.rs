//! The times at which concentrations are given. Every limit is checked here, before any work.

use std::f64::consts::LN_2;

use pk_schemas::ParameterKind::{Ka, Tlag};
use pk_schemas::significant;

use super::SimulationError::{self, Invalid};
use super::{Administration, Parameters, Scenario};
use crate::LinearModel;
use crate::half_life::phase_rates;

const MOST_DOSES: u32 = 100_000;
const MOST_STEPS: f64 = 1e6;
/// Subjects times the sum of times and doses: 400 MB of concentrations.
const MOST_WORK: f64 = 5e7;
/// So many of the first doses, and of the last, get extra times around their peaks.
const DOSES_IN_DETAIL: u32 = 50;

pub(super) fn times(
    model: &LinearModel,
    typical: &Parameters,
    way: Administration,
    scenario: &Scenario,
) -> Result<Vec<f64>, SimulationError> {
    let mut rates = phase_rates(&typical[..2 * model.compartments]);
    // The time from a dose to the last sudden change that it brings.
    let (delay, infusion) = match way {
        Administration::Depot => (typical[Tlag as usize], None),
        Administration::Bolus => (0.0, None),
        Administration::Infusion { hours } => (hours, Some(hours)),
    };
    rates.extend((way == Administration::Depot).then_some(typical[Ka as usize]));
    rates.sort_by(f64::total_cmp);
    let (slowest, fastest) = (rates[0], rates[rates.len() - 1]);

    let (count, interval) = scenario.repeat.unzip();
    let count = count.unwrap_or(1);
    let mut given = [interval, infusion, scenario.until_h, scenario.step_h].into_iter().flatten();
    ensure(
        given.all(|hours| (1e-6..=1e7).contains(&hours)),
        "times must be from 0.000001 to 10000000 h",
    )?;
    ensure(
        (1..=MOST_DOSES).contains(&count),
        format!("the number of doses must be from 1 to {MOST_DOSES}"),
    )?;
    let start = |dose: u32| f64::from(dose) * interval.unwrap_or(0.0);

    let washed_out = start(count - 1) + delay + 5.0 * LN_2 / slowest;
    let unit = round_hours(washed_out / 4.0);
    let until = scenario.until_h.unwrap_or((washed_out / unit).ceil() * unit);
    let wanted = (until / 300.0).min(interval.unwrap_or(f64::INFINITY) / 24.0);
    let step = scenario.step_h.unwrap_or_else(|| round_hours(wanted.max(until / 5000.0)));
    let steps = (until / step + 1e-9).floor();
    ensure(
        (1.0..=MOST_STEPS).contains(&steps),
        format!("the time span must hold from 1 to {MOST_STEPS} steps"),
    )?;
    let mut times: Vec<_> = (0..=steps as u32).map(|index| f64::from(index) * step).collect();

    // A step that suits the slowest phase can miss a whole peak, and so understate it.
    if scenario.step_h.is_none() {
        let fine = round_hours(0.25 / fastest);
        let extra = if fine < step { (6.0 / fastest / fine) as u32 } else { 0 };
        for dose in (0..count).filter(|&dose| dose.min(count - 1 - dose) < DOSES_IN_DETAIL) {
            times.extend((0..=extra).map(|index| start(dose) + delay + f64::from(index) * fine));
            times.push(start(dose));
        }
        times.retain(|&time| time < until);
        times.push(until);
    }
    times.iter_mut().for_each(|time| *time = significant(*time, 14));
    times.sort_by(f64::total_cmp);
    times.dedup();

    let subjects = scenario.population.map_or(1, |(subjects, _)| subjects);
    ensure(subjects > 0, "there must be at least one subject")?;
    ensure(
        subjects as f64 * (times.len() as f64 + f64::from(count)) <= MOST_WORK,
        format!(
            "subjects × (times + doses) must be at most {MOST_WORK}: use fewer subjects or a longer step"
        ),
    )?;
    Ok(times)
}

fn ensure(holds: bool, rule: impl Into<String>) -> Result<(), SimulationError> {
    if holds { Ok(()) } else { Err(Invalid(rule.into())) }
}

/// A round number of hours near `hours`. From a minute to a day, it divides a day.
fn round_hours(hours: f64) -> f64 {
    const ROUND: [f64; 12] = [0.01, 0.02, 0.05, 0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 12.0, 24.0, 168.0];
    match ROUND.into_iter().rfind(|&round| round <= hours) {
        Some(round) if hours < 1000.0 => round,
        _ => significant(hours, 1),
    }
}
