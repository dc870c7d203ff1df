//! The residual error, as standard deviations.

use pk_schemas::{
    Dimension, ParameterKind, PkModel, Residual, ResidualKind, Scale, Unit, significant,
};

use super::random::{self, FORMULAS, no_formula};
use super::{Concern, LinearModel, Obstacles};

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
        let choices = ["residual.exponential=proportional", "simplify=residual"];
        obstacles.add(Concern::Residual, problem, &choices);
    }
    doubt_varying_lag(model, paper, obstacles);
}

/// A subject's lag can move up to a sample, whose prediction is then zero. If the error vanishes
/// with it, FOCEi in nlmixr2 5.0 finds a false optimum there, and reports no fault.
fn doubt_varying_lag(model: &LinearModel, paper: &PkModel, obstacles: &mut Obstacles) {
    let has_additive = paper.residual.iter().any(|term| {
        term.printed.value != 0.0
            && matches!(term.kind, ResidualKind::Additive | ResidualKind::Unclear)
    });
    let Some(only) = model.residual.first().filter(|_| !has_additive) else { return };
    if model.varying().any(|on| on == ParameterKind::Tlag) {
        let problem = "nlmixr2 fits IIV on the lag time wrongly unless the error has an additive \
            part. Add one, such as half the limit of quantification; NONMEM needs no change.";
        let additive = match only.kind {
            ResidualKind::Exponential => {
                "residual.exponential=proportional & residual.additive=NUMBER UNIT sd"
            }
            _ => "residual.additive=NUMBER UNIT sd",
        };
        obstacles.add(Concern::Nlmixr2, problem, &[additive, "IIV.tlag=none", "simplify=residual"]);
    }
}

fn convert(
    term: &Residual,
    model: &mut LinearModel,
    paper: &PkModel,
    obstacles: &mut Obstacles,
) -> Option<ErrorTerm> {
    let Residual { kind, printed, evidence } = term;
    let mut refuse = |why: &str, choices: &[&str]| {
        let problem = format!("The {kind} residual error, {printed}, cannot be used: {why}.");
        obstacles.add(Concern::Residual, problem, &[choices, &["simplify=residual"]].concat());
        None
    };
    let (value, remove) = (printed.value, format!("residual.{kind}=none"));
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
            return refuse("it is negative, or is given twice", &[&restate("NUMBER"), &remove]);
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
        (_, Scale::Unclear | Scale::Correlation) => {
            let choices = ["sd", "variance", "cv%"].map(|scale| format!("residual.{kind}={scale}"));
            let choices = choices.each_ref().map(String::as_str);
            if *kind == ResidualKind::Additive {
                return refuse("it may be an SD or a variance", &choices[..2]);
            }
            let [as_sd, as_variance] = [value, value.sqrt()].map(|sd| significant(100.0 * sd, 3));
            let why = format!(
                "it may be an SD or a variance, and so an error of {as_sd}% or of {as_variance}%"
            );
            return refuse(&why, &choices);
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
        return refuse("it is too extreme", &[&restate("NUMBER"), &remove]);
    }
    model.concentration = model.concentration.or(concentration.map(|unit| unit.dimension));
    Some(ErrorTerm {
        kind: *kind,
        sd,
        source: format!("The {kind} error: {printed}, from {evidence}.{how}"),
    })
}

fn concentration_unit(text: &str) -> Option<Unit> {
    use Dimension::{ActivityConcentration, Concentration, MolarConcentration};
    let unit: Unit = text.parse().ok()?;
    matches!(unit.dimension, Concentration | MolarConcentration | ActivityConcentration)
        .then_some(unit)
}
