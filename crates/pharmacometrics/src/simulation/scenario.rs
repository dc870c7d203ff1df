//! What to simulate: the doses, the subject and the times.

use std::fmt;
use std::str::FromStr;

use pk_schemas::{
    Basis, Dimension, Kind, PkModel, Printed, Quantity, ReportedKind, Unit, significant,
};

use super::SimulationError::{self, Invalid};
use crate::edit::leading_number;

/// A regimen and its subjects. The default is one dose to the typical subject.
#[derive(Debug, Clone, Default)]
pub struct Scenario {
    /// Each dose. Without it, the first that the paper reports, or else a round figure.
    pub dose: Option<Dose>,
    /// Without it, the depot if the model has one, and otherwise a bolus.
    pub administration: Option<Administration>,
    /// The number of doses in all, and the hours between them.
    pub repeat: Option<(u32, f64)>,
    /// The last time in hours. Without it, about five half-lives after the last dose.
    pub until_h: Option<f64>,
    /// The hours between times. Without it, a round step, with more times around each peak.
    pub step_h: Option<f64>,
    /// Values by name, such as `WT`. A covariate that is not given stays at the paper's reference.
    pub covariates: Vec<(String, f64)>,
    /// How many subjects to draw, and the seed that makes the draw repeatable.
    pub population: Option<(usize, u64)>,
}

/// How a dose is given.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Administration {
    /// By mouth, or by any other route that the model's `ka` stands for.
    Depot,
    /// Into a vein, all at once.
    Bolus,
    /// Into a vein, at a constant rate.
    Infusion {
        /// Its duration.
        hours: f64,
    },
}

impl fmt::Display for Administration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Depot => f.write_str("with first-order absorption"),
            Self::Bolus => f.write_str("as an intravenous bolus"),
            Self::Infusion { hours: hours @ ..1.0 } => {
                write!(f, "infused over {} min", significant(hours * 60.0, 4))
            }
            Self::Infusion { hours } => write!(f, "infused over {} h", significant(*hours, 4)),
        }
    }
}

/// A positive amount such as `100 mg`, `5 mg/kg` or `2000 IU`. A bare number is in mg.
#[derive(Debug, Clone, PartialEq)]
pub struct Dose {
    /// In the standard unit of `dimension`, for each `per`.
    pub(super) amount: f64,
    pub(super) dimension: Dimension,
    pub(super) per: Option<Basis>,
    printed: Printed,
}

impl Dose {
    pub(super) fn new(quantity: &Quantity<ReportedKind>) -> Option<Self> {
        let amount = quantity
            .value()
            .filter(|&amount| amount > 0.0 && quantity.kind() == ReportedKind::Dose)?;
        Some(Self {
            amount,
            dimension: quantity.dimension()?,
            per: quantity.per(),
            printed: quantity.printed().clone(),
        })
    }
}

impl FromStr for Dose {
    type Err = SimulationError;

    fn from_str(text: &str) -> Result<Self, SimulationError> {
        // `30 mg/kg/day` is seldom a rate of infusion, so the amount is not worked out.
        let is_time =
            |part: &str| part.parse().is_ok_and(|unit: Unit| unit.dimension == Dimension::Time);
        if text.split('/').skip(1).any(is_time) {
            return Err(Invalid(
                "this is a rate, but the total amount of each dose is needed: 2 mg/kg/h infused \
                 for 3 h is 6 mg/kg"
                    .into(),
            ));
        }
        Self::new(&quantity(ReportedKind::Dose, text)?)
            .ok_or_else(|| Invalid("a dose must be positive".into()))
    }
}

impl fmt::Display for Dose {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.printed.fmt(f)
    }
}

/// Reads a duration such as `30 min` or `2 weeks`. A bare number is in hours.
pub fn hours(text: &str) -> Result<f64, SimulationError> {
    let time = quantity(ReportedKind::HalfLife, text)?;
    time.value()
        .filter(|&hours| hours > 0.0 && time.per().is_none())
        .ok_or_else(|| Invalid("a time must be positive".into()))
}

fn quantity(kind: ReportedKind, text: &str) -> Result<Quantity<ReportedKind>, SimulationError> {
    let (value, unit) = leading_number(text.trim(), "a number, with or without its unit")
        .map_err(|error| Invalid(error.to_string()))?;
    let unit = if unit.is_empty() { kind.dimensions()[0].symbol() } else { unit };
    let printed = Printed::new(value, unit);
    kind.unit_of(&printed).map_err(|error| Invalid(error.to_string()))?;
    Ok(Quantity::new(kind, printed))
}

/// The first dose in the paper that `fits`, or else `round`, with a note that says which.
pub(super) fn default_dose(
    paper: &PkModel,
    fits: impl Fn(&Dose) -> bool,
    round: &str,
) -> Result<(Dose, String), SimulationError> {
    let reported = paper
        .reported
        .iter()
        .find_map(|reported| Some((Dose::new(&reported.quantity).filter(&fits)?, reported)));
    Ok(match reported {
        Some((dose, reported)) => (
            dose,
            format!("The dose is one that the paper mentions ({}).", reported.evidence.place),
        ),
        None => (
            round.parse()?,
            "The dose is only an example: concentrations are proportional to it.".to_owned(),
        ),
    })
}
