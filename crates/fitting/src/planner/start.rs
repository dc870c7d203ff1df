//! Where a fit starts: a structure and rough values, from the data or from a library model.

use std::collections::BTreeMap;

use anyhow::{Context as _, Result, ensure};
use pk_pharmacometrics::{WEIGHT, column, size_of};
use pk_schemas::ParameterKind::{self, CL, Ka, Q, V, Vp};
use pk_schemas::{PkModel, ResidualKind, significant};
use serde::{Deserialize, Serialize};

use super::profiles::{median, rough_values};
use super::route::{self, Dosing};
use crate::Task;
use crate::data::{DataSet, Event, Kind, Summary};

/// A library model's values are scaled to this adult, if the data have no weights.
const ADULT_KG: f64 = 70.0;
const ADULT_SQUARE_METRES: f64 = 1.73;
/// Columns that say what was measured.
const ANALYTE_COLUMNS: [&str; 12] = [
    "DVID", "YTYPE", "DVTYPE", "OBSID", "OUTEQ", "FLAG", "ANALYTE", "COMPOUND", "MATRIX",
    "PARAMCD", "PCTESTCD", "PCSPEC",
];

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
        let (dosing, because) = route::judge(data, task)?;
        let library = task.start_from.as_ref();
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

fn is_observed_before_dosing(subject: &[Event]) -> bool {
    let first = |kind| subject.iter().find(|event| event.kind == kind).and_then(|event| event.time);
    first(Kind::Observation)
        .is_some_and(|observed| first(Kind::Dose).is_none_or(|dosed| observed <= dosed))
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
        let size = parameter.per().map(size_of).map_or(1.0, |(column, reference, exponent)| {
            let own = if column == WEIGHT { kg } else { ADULT_SQUARE_METRES };
            (own / reference).powf(exponent)
        });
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
    fn a_column_may_state_the_route_but_only_one() {
        let planned = |[first, second]: [&str; 2], [early, late]: [u8; 2], duration: u8| {
            let subject = |id, route, duration| {
                format!(
                    "{id},0,9,.,{route},{duration}\n{id},1,0,{early},.,0\n{id},3,0,{late},.,0\n"
                )
            };
            let rows = subject(1, first, duration) + &subject(2, second, 0);
            let data = DataSet::parse(format!("ID,TIME,AMT,DV,Route,DUR\n{rows}").as_bytes())?;
            Start::new("data.csv", &data, &Task::default()).map(|s| s.typical.contains_key(&Ka))
        };
        let (falling, rising) = ([8, 4], [4, 8]);
        assert!(planned(["p.o.", "PO"], falling, 0).unwrap());
        assert!(!planned(["IV infusion", "i.v. bolus"], falling, 1).unwrap());
        for (routes, duration, words) in [
            (["IV", "PO"], 0, "more than one route"),
            (["1", "2"], 0, "more than one route"),
            (["IV", "IV"], 0, "concentrations rise"),
            ([".", "."], 1, "concentrations rise"),
        ] {
            let refusal = planned(routes, rising, duration).unwrap_err();
            assert!(refusal.to_string().contains(words), "{refusal}");
        }
    }

    #[test]
    fn two_analytes_are_never_fitted_as_one() {
        let refusal = start(&format!("{FALLING}\n1 3 0 1 2 20"), &Task::default()).unwrap_err();
        assert_eq!(refusal.to_string(), "observations are in more than one CMT");
    }
}
