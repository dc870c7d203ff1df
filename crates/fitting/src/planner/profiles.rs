//! What the shape of the concentrations says, before any model is fitted.

use std::collections::BTreeMap;
use std::f64::consts::LN_2;

use pk_schemas::ParameterKind::{self, CL, Ka, Q, V, Vp};

use crate::data::{DataSet, Event, Kind};

pub(super) fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<_> = values.filter(|value| value.is_normal()).collect();
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied()
}

/// The positive concentrations that follow each of these doses, by the time since.
fn profiles(data: &DataSet, after: fn(&Event) -> bool) -> impl Iterator<Item = Vec<(f64, f64)>> {
    let intervals =
        data.subjects().flat_map(|rows| rows.chunk_by(|_, next| next.kind != Kind::Dose));
    intervals.filter(move |rows| rows[0].kind == Kind::Dose && after(&rows[0])).filter_map(|rows| {
        let measured = rows.iter().filter(|row| row.kind == Kind::Observation && row.value > 0.0);
        let points = measured.filter_map(|row| Some((row.time? - rows[0].time?, row.value)));
        let points: Vec<_> = points.filter(|&(time, _)| time > 0.0).collect();
        (!points.is_empty()).then_some(points)
    })
}

/// Infusions are left aside, since concentrations rise during them by any route.
pub(super) fn concentrations_rise(data: &DataSet) -> bool {
    let change = |points: Vec<(f64, f64)>| Some(points.get(1)?.1 / points[0].1);
    median(profiles(data, |dose| !dose.is_infusion).filter_map(change))
        .is_some_and(|ratio| ratio > 1.0)
}

/// V from the peaks, elimination from the last slopes, and absorption from the times of the peaks.
pub(super) fn rough_values(data: &DataSet) -> Option<BTreeMap<ParameterKind, f64>> {
    let largest_dose = median(
        data.subjects().map(|rows| rows.iter().fold(0.0, |most, row| row.amount.max(most))),
    )?;
    let peak = |points: &[(f64, f64)]| points.iter().copied().max_by(|a, b| a.1.total_cmp(&b.1));
    let peaks: Vec<_> = profiles(data, |_| true).filter_map(|points| peak(&points)).collect();
    let volume = largest_dose / median(peaks.iter().map(|peak| peak.1))?;
    let time_of_peak = median(peaks.iter().map(|peak| peak.0))?;

    let slope = |points: Vec<(f64, f64)>| match points[..] {
        [.., (t1, c1), (t2, c2)] if c1 > c2 => Some((c1 / c2).ln() / (t2 - t1)),
        _ => None,
    };
    // With no slope to go by, a study usually lasts a few half-lives.
    let length =
        median(data.subjects().filter_map(|rows| Some(rows.last()?.time? - rows[0].time?)))?;
    let elimination =
        median(profiles(data, |_| true).filter_map(slope)).unwrap_or(2.0 * LN_2 / length);
    let absorption = (2.5 / time_of_peak).max(3.0 * elimination);
    let clearance = elimination * volume;
    Some(
        [(CL, clearance), (V, volume), (Q, clearance), (Vp, volume / 2.0), (Ka, absorption)].into(),
    )
}
