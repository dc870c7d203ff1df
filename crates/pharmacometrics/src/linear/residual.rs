//! The residual error, as standard deviations.

use pk_schemas::{Dimension, PkModel, Residual, ResidualKind, Scale, Unit, significant};

use super::random::{self, FORMULAS, no_formula};
use super::{Concern, LinearModel, Obstacles};
use crate::spread::{self, Relative};

/// One term of the error. Its kind is never [`ResidualKind::Unclear`].
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct ErrorTerm {
    pub kind: ResidualKind,
    pub sd: f64,
    pub source: String,
}

pub(super) fn add(model: &mut LinearModel, paper: &PkModel, obstacles: &mut Obstacles) {
    for term in paper.residual.iter().filter(|term| term.printed.value != 0.0) {
        let converted = convert(term, model, paper, obstacles);
        model.residual.extend(converted);
    }
    let has = |kind| model.residual.iter().any(|term| term.kind == kind);
    if has(ResidualKind::Exponential) && model.residual.len() > 1 {
        let problem = "An exponential error cannot be combined with another.";
        let choices = ["residual.exponential=proportional", "residual.exponential=none"];
        obstacles.add(Concern::Residual, problem, &choices);
    }
}

fn convert(
    term: &Residual,
    model: &mut LinearModel,
    paper: &PkModel,
    obstacles: &mut Obstacles,
) -> Option<ErrorTerm> {
    let Residual { kind, printed, evidence } = term;
    let (value, remove) = (printed.value, format!("residual.{kind}=none"));
    let mut refuse = |why: &str, choices: &[&str]| {
        let problem = format!("The {kind} residual error, {printed}, cannot be used: {why}.");
        obstacles.add(Concern::Residual, problem, &[choices, &[&remove]].concat());
        None
    };
    let unit = if *kind == ResidualKind::Additive { " UNIT" } else { "" };
    let scale = match printed.scale {
        Scale::Sd => "sd",
        Scale::Variance => "variance",
        _ => "SCALE",
    };
    let restate = |number: &str| format!("residual.{kind}={number}{unit} {scale}");
    let concentration = printed.unit.as_deref().and_then(concentration_unit);
    let (sd, how) = match (kind, printed.scale) {
        (ResidualKind::Unclear, _) => {
            return refuse(
                "it may be additive, proportional or exponential",
                &[
                    "residual.unclear=additive",
                    "residual.unclear=proportional",
                    "residual.unclear=exponential",
                ],
            );
        }
        _ if value < 0.0 || model.residual.iter().any(|other| other.kind == *kind) => {
            return refuse("it is negative, or is given twice", &[&restate("NUMBER")]);
        }
        (ResidualKind::Additive, Scale::CvPercent) => {
            let formula = if paper.cv_formula.is_some() { "" } else { " & cv=FORMULA" };
            return refuse(
                "as a percentage it may be additive on the log scale",
                &[&format!("residual.additive=exponential{formula}")],
            );
        }
        (ResidualKind::Additive, _) if concentration.is_none() => {
            return refuse("it needs a unit of concentration", &[&restate(&value.to_string())]);
        }
        (ResidualKind::Additive, Scale::Unclear | Scale::Correlation) => {
            let as_variance = significant(value.sqrt(), 3);
            let why = format!(
                "it may be an SD or a variance, and so an SD of {value} or of {as_variance}"
            );
            return refuse(&why, &["residual.additive=sd", "residual.additive=variance"]);
        }
        (_, Scale::Unclear | Scale::Correlation) => {
            let (readings, choices) = possible_scales(term, paper);
            return refuse(&readings, &Vec::from_iter(choices.iter().map(|c| &**c)));
        }
        _ if let Some(fault) =
            Relative::of_residual(*kind).and_then(|error| error.fault(printed)) =>
        {
            let (readings, choices) = possible_scales(term, paper);
            let why = format!("{fault}; {readings}");
            return refuse(&why, &Vec::from_iter(choices.iter().map(|c| &**c)));
        }
        (_, Scale::Sd) => (value, String::new()),
        (_, Scale::Variance) => (value.sqrt(), String::new()),
        // The CV of a proportional error is its SD, whatever the convention for log-normal effects.
        (ResidualKind::Proportional, Scale::CvPercent) => (value / 100.0, String::new()),
        (ResidualKind::Exponential, Scale::CvPercent) => {
            let Ok((variance, how)) = random::variance(printed, paper) else {
                obstacles.add(Concern::Residual, no_formula(paper), &FORMULAS);
                return None;
            };
            (variance.sqrt(), how)
        }
    };
    let concentration = concentration.filter(|_| *kind == ResidualKind::Additive);
    let sd = significant(concentration.map_or(sd, |unit| unit.convert(sd)), 12);
    if !sd.powi(2).is_normal() {
        return refuse("it is too extreme", &[&restate("NUMBER")]);
    }
    model.concentration = model.concentration.or(concentration.map(|unit| unit.dimension));
    Some(ErrorTerm {
        kind: *kind,
        sd,
        source: format!("The {kind} error: {printed}, from {evidence}.{how}"),
    })
}

/// What a relative error is on each scale that it can have, and the settings that choose one.
fn possible_scales(term: &Residual, paper: &PkModel) -> (String, Vec<String>) {
    let (name, value) = (format!("residual.{}", term.kind), term.printed.value);
    let scales = Relative::Error.scales(&[value]);
    let needs_formula = term.kind == ResidualKind::Exponential && paper.cv_formula.is_none();
    let mut choices = random::scale_choices(&name, &scales, needs_formula);
    choices.extend(scales.is_empty().then(|| format!("{name}=NUMBER SCALE")));
    (spread::readings(value, &scales), choices)
}

fn concentration_unit(text: &str) -> Option<Unit> {
    use Dimension::{ActivityConcentration, Concentration, MolarConcentration};
    let unit: Unit = text.parse().ok()?;
    matches!(unit.dimension, Concentration | MolarConcentration | ActivityConcentration)
        .then_some(unit)
}
