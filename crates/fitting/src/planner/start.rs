//! Where a fit starts: a structure and rough values, from the data or from a library model.

use std::collections::BTreeMap;
use std::f64::consts::LN_2;

use anyhow::{Context as _, Result, ensure};
use pk_pharmacometrics::{WEIGHT, column};
use pk_schemas::ParameterKind::{self, CL, Ka, Q, V, Vp};
use pk_schemas::{Basis, PkModel, ResidualKind, Route, significant};
use serde::{Deserialize, Serialize};

use crate::Task;
use crate::data::{DataSet, Event, Kind, Summary};

/// A library model's values are scaled to this adult, if the data have no weights.
const ADULT_KG: f64 = 70.0;
const ADULT_SQUARE_METRES: f64 = 1.73;
/// Columns that say what was measured.
const ANALYTE_COLUMNS: [&str; 5] = ["DVID", "YTYPE", "ANALYTE", "PARAMCD", "PCTESTCD"];

/// How the doses were given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Dosing {
    /// Into a vein, as a bolus or an infusion
    Iv,
    /// By mouth, or by any other route with first-order absorption
    Oral,
}

/// All that a script needs to fit one data set.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Start {
    /// The clean copy's name.
    pub(super) file: String,
    pub(super) columns: Vec<String>,
    /// For two compartments. One compartment uses those that it has.
    pub(super) typical: BTreeMap<ParameterKind, f64>,
    pub(super) error: ResidualKind,
    pub(super) error_sd: f64,
    /// Whether the library model has a second compartment.
    pub(super) expects_two_compartments: bool,
    /// What was assumed, and why.
    pub(super) reasons: String,
}

impl Start {
    /// The error says why these data are beyond a model with one route and one analyte.
    pub(crate) fn new(file: &str, data: &DataSet, task: &Task) -> Result<Self> {
        let of = |kind| data.subjects().flatten().filter(move |event| event.kind == kind);
        check_scope(data)?;
        let compartment = |kind| of(kind).next().map_or(0.0, |event| event.compartment);
        let (dosed, observed) = (compartment(Kind::Dose), compartment(Kind::Observation));

        let library = task.start_from.as_ref();
        let (dosing, because) = match (task.dosing, library.and_then(|model| model.route)) {
            (Some(dosing), _) => (dosing, "you said so"),
            _ if of(Kind::Dose).any(|dose| dose.is_infusion) => (Dosing::Iv, "some are infusions"),
            _ if 0.0 < dosed && dosed < observed => {
                (Dosing::Oral, "they go into another CMT than is observed")
            }
            _ if concentrations_rise(data) => (Dosing::Oral, "concentrations rise after them"),
            (_, Some(Route::Oral | Route::Other)) => (Dosing::Oral, "the library model has it so"),
            _ => (Dosing::Iv, "no rise is seen after them"),
        };
        let mut typical =
            rough_values(data).context("no dosed subject has a positive concentration")?;
        typical.extend(library.iter().flat_map(|model| library_values(model, data.summary())));
        typical.retain(|&kind, _| kind != Ka || dosing == Dosing::Oral);
        typical.values_mut().for_each(|value| *value = significant(*value, 3));

        // A proportional error cannot explain a zero, nor a measurement before any dose.
        let has_zeros = of(Kind::Observation).any(|event| event.value <= 0.0)
            || data.subjects().any(is_observed_before_dosing);
        let middle =
            median(of(Kind::Observation).map(|event| event.value).filter(|&value| value > 0.0));
        let ((error, error_sd), why_this_error) = match middle.filter(|_| has_zeros) {
            Some(middle) => (
                (ResidualKind::Additive, significant(0.2 * middle, 2)),
                "additive, since some observations are zero or come before any dose",
            ),
            None => ((ResidualKind::Proportional, 0.2), "proportional"),
        };

        let route =
            if dosing == Dosing::Iv { "intravenous" } else { "absorbed at a first-order rate" };
        let source = match library {
            Some(_) => {
                "the library model, which assumes hours, and concentrations in the dose's unit per litre"
            }
            None => "the peaks and slopes of the data",
        };
        Ok(Self {
            file: file.to_owned(),
            columns: data.clean_columns().into_iter().map(String::from).collect(),
            typical,
            error,
            error_sd,
            expects_two_compartments: library.is_some_and(|model| model.parameter(Q).is_some()),
            reasons: format!(
                "Doses are taken as {route}, because {because}. The residual error is \
                 {why_this_error}. Starting values are from {source}."
            ),
        })
    }
}

/// Refuses data that the built-in models would fit wrongly.
fn check_scope(data: &DataSet) -> Result<()> {
    let mut doses = data.subjects().flatten().filter(|event| event.kind == Kind::Dose);
    ensure!(data.summary().doses > 0, "the data have no doses");
    ensure!(!data.varies("CMT", Kind::Dose), "doses go into more than one CMT");
    ensure!(!data.varies("CMT", Kind::Observation), "observations are in more than one CMT");
    for name in ANALYTE_COLUMNS {
        ensure!(
            !data.varies(name, Kind::Observation),
            "{name} names more than one kind of observation"
        );
    }
    ensure!(
        !doses.any(|dose| dose.has_modelled_rate),
        "a RATE of -1 or -2 needs a model of the infusion"
    );
    ensure!(data.summary().censored == 0, "CENS marks some observations as only a limit");
    Ok(())
}

fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<_> = values.filter(|value| value.is_normal()).collect();
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied()
}

fn is_observed_before_dosing(subject: &[Event]) -> bool {
    let first = |kind| subject.iter().find(|event| event.kind == kind).and_then(|event| event.time);
    first(Kind::Observation)
        .is_some_and(|observed| first(Kind::Dose).is_none_or(|dosed| observed <= dosed))
}

/// The positive concentrations that follow each dose, by the time since.
fn profiles(data: &DataSet) -> impl Iterator<Item = Vec<(f64, f64)>> {
    let intervals =
        data.subjects().flat_map(|rows| rows.chunk_by(|_, next| next.kind != Kind::Dose));
    intervals.filter(|rows| rows[0].kind == Kind::Dose).filter_map(|rows| {
        let measured = rows.iter().filter(|row| row.kind == Kind::Observation && row.value > 0.0);
        let points = measured.filter_map(|row| Some((row.time? - rows[0].time?, row.value)));
        let points: Vec<_> = points.filter(|&(time, _)| time > 0.0).collect();
        (!points.is_empty()).then_some(points)
    })
}

fn concentrations_rise(data: &DataSet) -> bool {
    let change = |points: Vec<(f64, f64)>| Some(points.get(1)?.1 / points[0].1);
    median(profiles(data).filter_map(change)).is_some_and(|ratio| ratio > 1.0)
}

/// V from the peaks, elimination from the last slopes, and absorption from the times of the peaks.
fn rough_values(data: &DataSet) -> Option<BTreeMap<ParameterKind, f64>> {
    let largest_dose = median(
        data.subjects().map(|rows| rows.iter().fold(0.0, |most, row| row.amount.max(most))),
    )?;
    let peak = |points: &[(f64, f64)]| points.iter().copied().max_by(|a, b| a.1.total_cmp(&b.1));
    let peaks: Vec<_> = profiles(data).filter_map(|points| peak(&points)).collect();
    let volume = largest_dose / median(peaks.iter().map(|peak| peak.1))?;
    let time_of_peak = median(peaks.iter().map(|peak| peak.0))?;

    let slope = |points: Vec<(f64, f64)>| match points[..] {
        [.., (t1, c1), (t2, c2)] if c1 > c2 => Some((c1 / c2).ln() / (t2 - t1)),
        _ => None,
    };
    // With no slope to go by, a study usually lasts a few half-lives.
    let length =
        median(data.subjects().filter_map(|rows| Some(rows.last()?.time? - rows[0].time?)))?;
    let elimination = median(profiles(data).filter_map(slope)).unwrap_or(2.0 * LN_2 / length);
    let absorption = (2.5 / time_of_peak).max(3.0 * elimination);
    let clearance = elimination * volume;
    Some(
        [(CL, clearance), (V, volume), (Q, clearance), (Vp, volume / 2.0), (Ka, absorption)].into(),
    )
}

fn library_values(model: &PkModel, data: &Summary) -> Vec<(ParameterKind, f64)> {
    let weights = data
        .columns
        .iter()
        .find(|known| column(&known.name) == WEIGHT)
        .and_then(|weights| weights.range);
    let kg =
        weights.filter(|[low, _]| *low > 0.0).map_or(ADULT_KG, |[low, high]| (low * high).sqrt());
    let value = |kind| {
        let parameter = model.parameter(kind)?;
        let size = match parameter.per() {
            None => 1.0,
            Some(Basis::Kilograms(reference)) => kg / reference,
            Some(Basis::AllometricKilograms(exponent)) => kg.powf(exponent),
            Some(Basis::SquareMetres(reference)) => ADULT_SQUARE_METRES / reference,
        };
        Some((kind, parameter.value().filter(|&value| value > 0.0)? * size))
    };
    [CL, V, Q, Vp, Ka].into_iter().filter_map(value).collect()
}

#[cfg(test)]
mod tests {
    use pk_schemas::{Evidence, Parameter, Printed};

    use super::*;

    fn start(rows: &str, task: &Task) -> Result<Start> {
        let data = DataSet::parse(format!("ID TIME AMT DV CMT WT\n{rows}").as_bytes())?;
        Start::new("data.csv", &data, task)
    }

    const FALLING: &str = "1 0 100 . 1 20\n1 1 0 8 1 20\n1 3 0 4 1 20";

    #[test]
    fn values_and_route_come_from_the_shape_of_the_data() {
        let falling = start(FALLING, &Task::default()).unwrap();
        assert_eq!((falling.typical[&V], falling.typical[&CL]), (12.5, 4.33));
        assert_eq!((falling.typical.get(&Ka), falling.error), (None, ResidualKind::Proportional));

        let rising = "1 0 100 . 1 20\n1 0 0 0 1 20\n1 1 0 5 1 20\n1 2 0 8 1 20\n1 9 0 4 1 20";
        let rising = start(rising, &Task::default()).unwrap();
        assert_eq!((rising.typical[&Ka], rising.error), (1.25, ResidualKind::Additive));
    }

    #[test]
    fn a_library_value_per_kg_is_scaled_to_the_subjects() {
        let per_kg = Parameter::new(CL, Printed::new(2.0, "mL/min/kg"), Evidence::default());
        let start_from = Some(PkModel { parameters: vec![per_kg], ..PkModel::default() });
        let start = start(FALLING, &Task { start_from, ..Task::default() }).unwrap();
        assert_eq!((start.typical[&CL], start.typical[&V]), (2.4, 12.5));
    }

    #[test]
    fn what_the_models_cannot_represent_is_refused() {
        for (name, [dose, first, second], words) in [
            ("DVID", [".", "cp", "pca"], "DVID names more than one"),
            ("DVID", ["0", "0", "1"], "DVID names more than one"),
            ("CMT", ["depot", "parent", "metab"], "more than one CMT"),
            ("CENS", ["0", "0", "1"], "only a limit"),
            ("RATE", ["-2", "0", "0"], "a model of the infusion"),
        ] {
            let text =
                format!("ID TIME AMT DV {name}\n1 0 9 . {dose}\n1 1 0 8 {first}\n1 3 0 4 {second}");
            let refusal = check_scope(&DataSet::parse(text.as_bytes()).unwrap()).unwrap_err();
            assert!(refusal.to_string().contains(words), "{refusal}");
        }
    }

    #[test]
    fn two_analytes_are_never_fitted_as_one() {
        let refusal = start(&format!("{FALLING}\n1 3 0 1 2 20"), &Task::default()).unwrap_err();
        assert_eq!(refusal.to_string(), "observations are in more than one CMT");
    }
}
