//! Concentrations over time, for the typical subject or for a population.

mod curve;

mod scenario;
mod subject;
mod times;

use std::io::{self, Write};

use pk_schemas::{Absorption, Basis, PkModel, significant};

pub use scenario::{Administration, Dose, Scenario, hours};

use self::SimulationError::Invalid;
use self::curve::Parameters;
use self::scenario::default_dose;
use self::subject::Covariates;
use crate::column::{is_unknown, size_of};

use crate::linear::Concern;
use crate::{LinearModel, Refusal};

/// Why nothing was simulated.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum SimulationError {
    /// A part of the model that this scenario needs is in doubt.
    #[error(transparent)]
    Model(#[from] Refusal),
    /// The model or the dose is per kg or per m², and the scenario lacks this column.
    #[error("the model or the dose is {}, which is never assumed", if .0 == crate::WEIGHT { "per kg, and needs a weight" } else { "per m², and needs a body surface area" })]
    NeedsSize(String),
    /// The scenario is impossible, too large, or does not fit the model.
    #[error("{0}")]
    Invalid(String),
}

/// Predicted concentrations, without residual error.
#[derive(Debug, Clone, PartialEq)]
pub struct Simulation {
    /// The regimen in words.
    pub regimen: String,
    /// What the curve rests on: defaults that were used, and parts of the model that were not.
    pub notes: Vec<String>,
    /// The unit of the concentrations, which follows from the dose's: `mg/L`.
    pub unit: String,
    /// The times in hours, from the first dose.
    pub times: Vec<f64>,
    /// The concentrations of a subject with no random effects.
    pub typical: Vec<f64>,
    /// The drawn subjects' concentrations, one subject after another.
    drawn: Vec<f64>,
}

/// Simulates a paper's model. A doubt stops it only if the scenario depends on that part.
pub fn simulate(paper: &PkModel, scenario: &Scenario) -> Result<Simulation, SimulationError> {
    let covariates = Covariates::new(&scenario.covariates)?;
    let model = LinearModel::as_far_as_needed(paper, |concern| match concern {
        Concern::Structure => true,
        Concern::Covariate(column) => {
            covariates.departs_from_reference(column, paper)
                || (is_unknown(column) && covariates.has_idle_size(paper, scenario.dose.as_ref()))
        }
        Concern::Variability => scenario.population.is_some(),
        Concern::Residual | Concern::Nlmixr2 => false,
    })?;
    let mut notes = model.notes.clone();
    let dose = match &scenario.dose {
        Some(dose) => dose.clone(),
        None => {
            let (dose, note) =
                default_dose(paper, |dose| covariates.amount(dose).is_ok(), "100 mg")?;
            notes.push(note);
            dose
        }
    };
    let typical = covariates.apply(&model, &dose, &mut notes)?;
    let way = administration(&model, paper, scenario, &mut notes)?;
    let (count, interval) = scenario.repeat.unwrap_or((1, 0.0));
    let times = times::times(&model, &typical, way, scenario)?;
    let events = curve::schedule(covariates.amount(&dose)?, way, count, interval);
    let curve = |parameters: &Parameters, out: &mut Vec<f64>| {
        curve::concentrations(parameters, model.compartments, &events, &times, out);
    };

    let (mut typical_curve, mut drawn) = (Vec::new(), Vec::new());
    curve(&typical, &mut typical_curve);
    if let Some((subjects, seed)) = scenario.population {
        drawn.reserve_exact(subjects * times.len());
        subject::draw(&model, typical, seed)?
            .take(subjects)
            .for_each(|subject| curve(&subject, &mut drawn));
        notes.push(format!("{subjects} subjects were drawn with the seed {seed}. Each parameter is log-normal, and there is no residual error."));
    }
    if !typical_curve.iter().chain(&drawn).all(|concentration| concentration.abs() < 1e100) {
        return Err(Invalid("the values are too extreme to simulate".into()));
    }
    let repeats = if count > 1 {
        format!(", {count} doses {} h apart", significant(interval, 4))
    } else {
        String::new()
    };
    let (regimen, unit) =
        (format!("{dose} {way}{repeats}"), format!("{}/L", dose.dimension.symbol()));
    Ok(Simulation { regimen, notes, unit, times, typical: typical_curve, drawn })
}

/// One dose to the typical subject, for a report. It asks for nothing: where the model is per kg or
/// per m² throughout, so is the dose, and body size cancels.
pub fn illustrate(paper: &PkModel) -> Result<Simulation, SimulationError> {
    let mut bases = paper.parameters.iter().filter(|p| p.kind().is_disposition()).map(|p| p.per());
    let basis = bases.next().flatten().filter(|&first| bases.all(|basis| basis == Some(first)));
    let Some(basis @ (Basis::Kilograms(1.0) | Basis::SquareMetres(1.0))) = basis else {
        return simulate(paper, &Scenario::default());
    };
    let column = size_of(basis).0;
    if paper.covariates.iter().any(|effect| crate::column(&effect.covariate) == column) {
        return Err(SimulationError::NeedsSize(column.to_owned()));
    }
    let (dose, note) =
        default_dose(paper, |dose| dose.per == Some(basis), &format!("1 mg/{basis}"))?;
    let scenario = Scenario {
        dose: Some(dose),
        covariates: vec![(column.to_owned(), 1.0)],
        ..Scenario::default()
    };
    let mut simulation = simulate(paper, &scenario)?;
    simulation.notes.retain(|note| *note != subject::given_note(column, 1.0));
    simulation.notes.extend([
        note,
        format!("The dose and the model are both per {basis}, so body size cancels."),
    ]);
    Ok(simulation)
}

fn administration(
    model: &LinearModel,
    paper: &PkModel,
    scenario: &Scenario,
    notes: &mut Vec<String>,
) -> Result<Administration, SimulationError> {
    let usual = if model.has_depot() { Administration::Depot } else { Administration::Bolus };
    if scenario.administration.is_none()
        && paper.absorption == Some(Absorption::Infusion)
        && !model.has_depot()
    {
        notes.push("The paper's doses were infused. A bolus gives a higher peak.".into());
    }
    match scenario.administration.unwrap_or(usual) {
        Administration::Depot if !model.has_depot() => Err(Invalid("the model is intravenous, and has no absorption".into())),
        Administration::Bolus | Administration::Infusion { .. } if model.apparent => {
            Err(Invalid("the values are apparent (divided by an unknown F), so they cannot predict an intravenous dose".into()))
        }
        way => Ok(way),
    }
}

impl Simulation {
    /// Each drawn subject's concentrations. There are none unless the scenario has a population.
    pub fn subjects(&self) -> impl ExactSizeIterator<Item = &[f64]> {
        self.drawn.chunks_exact(self.times.len())
    }

    /// These percentiles of the drawn subjects at each time, or nothing if none were drawn.
    pub fn percentiles<const N: usize>(&self, percents: [f64; N]) -> Vec<[f64; N]> {
        let Some(last) = self.subjects().len().checked_sub(1) else { return Vec::new() };
        let ranks =
            percents.map(|percent| ((percent / 100.0 * last as f64).round() as usize).min(last));
        let at = |time: usize| {
            let mut values: Vec<_> = self.subjects().map(|curve| curve[time]).collect();
            ranks.map(|rank| *values.select_nth_unstable_by(rank, f64::total_cmp).1)
        };
        (0..self.times.len()).map(at).collect()
    }

    /// One row for each subject and time. A `status`, such as `DRAFT`, is a column of its own.
    pub fn write_csv(&self, out: &mut dyn Write, status: Option<&str>) -> io::Result<()> {
        let unit = self.unit.replace('/', "_per_").replace('µ', "u");
        let (head, status) =
            status.map(|status| (",status", format!(",{status}"))).unwrap_or_default();
        writeln!(out, "subject,time_h,concentration_{unit}{head}")?;
        let times: Vec<_> = self.times.iter().map(|time| format!(",{time},")).collect();
        // There can be millions of rows, and `write!` would take most of a simulation's time.
        let (mut text, mut digits) = (String::new(), zmij::Buffer::new());
        let mut rows = |subject: &str, curve: &[f64]| {
            text.clear();
            for (time, &value) in times.iter().zip(curve) {
                text.extend([subject, time, digits.format(value), &status, "\n"]);
            }
            out.write_all(text.as_bytes())
        };
        if self.drawn.is_empty() {
            return rows("typical", &self.typical);
        }
        (1_u32..)
            .zip(self.subjects())
            .try_for_each(|(number, curve)| rows(&number.to_string(), curve))
    }
}
