//! Whether doses went into a vein or were absorbed.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use pk_schemas::Route;
use serde::{Deserialize, Serialize};

use super::profiles::concentrations_rise;
use crate::Task;
use crate::data::{DataSet, Kind, ROUTES};

const INTO_A_VEIN: [&str; 4] = ["IV", "INTRAVEN", "BOLUS", "INF"];
const ABSORBED: [&str; 8] = ["PO", "ORAL", "PEROS", "SC", "SUBCUT", "IM", "INTRAMUSC", "EXTRAVASC"];

/// How the doses were given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Dosing {
    /// Into a vein, as a bolus or an infusion
    Iv,
    /// By mouth, or by any other route with first-order absorption
    Oral,
}

/// The one route of all the doses, and the reason for thinking so.
pub(super) fn judge(data: &DataSet, task: &Task) -> Result<(Dosing, &'static str)> {
    let stated = stated(data)?;
    if let Some(dosing) = task.dosing {
        return Ok((dosing, "you said so"));
    }
    let of = |kind| data.subjects().flatten().filter(move |event| event.kind == kind);
    let compartment = |kind| of(kind).next().map_or(0.0, |event| event.compartment);
    let (dosed, observed) = (compartment(Kind::Dose), compartment(Kind::Observation));
    let rises = concentrations_rise(data);
    let (dosing, because) = match (stated, task.start_from.as_ref().and_then(|model| model.route)) {
        (Some(dosing), _) => (dosing, "the data say so"),
        _ if of(Kind::Dose).any(|dose| dose.is_infusion) => (Dosing::Iv, "some are infusions"),
        _ if 0.0 < dosed && dosed < observed => {
            (Dosing::Oral, "they go into another CMT than is observed")
        }
        _ if rises => (Dosing::Oral, "concentrations rise after them"),
        (_, Some(Route::Oral | Route::Other)) => (Dosing::Oral, "the library model has it so"),
        _ => (Dosing::Iv, "no rise is seen after them"),
    };
    ensure!(
        !(rises && dosing == Dosing::Iv),
        "the doses seem intravenous, but concentrations rise after some that have no RATE or DUR"
    );
    Ok((dosing, because))
}

/// The route that a column names. Codes such as 1 and 2 tell only whether there are several.
fn stated(data: &DataSet) -> Result<Option<Dosing>> {
    let mut found = None;
    for name in ROUTES {
        let routes: BTreeSet<_> = data.values(name, Kind::Dose).flatten().map(plain).collect();
        ensure!(routes.len() <= 1, "{name} names more than one route");
        found = found.or(routes.first().and_then(|route| match &**route {
            "IV" => Some(Dosing::Iv),
            _ => ABSORBED.iter().any(|start| route.starts_with(start)).then_some(Dosing::Oral),
        }));
    }
    Ok(found)
}

/// `i.v. bolus` and `Infusion` are one route, `IV`.
fn plain(route: String) -> String {
    let route = route.to_uppercase().replace(|c: char| !c.is_alphanumeric(), "");
    if INTO_A_VEIN.iter().any(|start| route.starts_with(start)) { "IV".to_owned() } else { route }
}
