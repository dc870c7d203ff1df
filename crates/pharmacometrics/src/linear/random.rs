//! Variability between subjects, as variances and covariances of log-normal effects.

use pk_schemas::{
    Covariance, CvFormula, Level, Origin, ParameterKind, PkModel, Scale, Spread, Variability,
    significant,
};

use super::{Concern, LinearModel, Obstacles};
use crate::spread::{self, Relative};

/// Random effects that are correlated with each other, and with no others.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Block {
    pub on: Vec<ParameterKind>,
    /// The lower triangle of their covariance matrix, by rows.
    pub rows: Vec<Vec<f64>>,
    pub sources: Vec<String>,
}

impl Block {
    /// The lower triangle L with L · Lᵀ equal to the matrix. Only a possible matrix has one.
    pub fn cholesky(&self) -> Option<Vec<Vec<f64>>> {
        let mut lower: Vec<Vec<f64>> = Vec::new();
        for covariances in &self.rows {
            let mut row = Vec::new();
            for (above, covariance) in lower.iter().zip(covariances) {
                row.push((covariance - dot(above, &row)) / above[row.len()]);
            }
            let rest = covariances[row.len()] - dot(&row, &row);
            row.push((rest > 0.0).then(|| rest.sqrt())?);
            lower.push(row);
        }
        Some(lower)
    }

    /// Takes in another block, with no covariance between the two so far.
    fn join(&mut self, other: Self) {
        let zeros = vec![0.0; self.on.len()];
        self.rows.extend(other.rows.iter().map(|row| [&zeros[..], row].concat()));
        self.on.extend(other.on);
        self.sources.extend(other.sources);
    }
}

pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

pub(super) fn add(model: &mut LinearModel, paper: &PkModel, obstacles: &mut Obstacles) {
    let mut effects: Vec<_> = paper.variability.iter().filter(|v| v.printed.value != 0.0).collect();
    effects.sort_by_key(|effect| effect.on);
    for effect in &effects {
        let block = block_of_one(effect, model, paper, obstacles);
        model.blocks.extend(block);
    }
    for pair in paper.covariances.iter().filter(|pair| pair.printed.value != 0.0) {
        let is_reported = |kind| effects.iter().any(|effect| effect.on == kind);
        let [first, second] = pair.between;
        // A variance that is reported but unusable has an obstacle of its own.
        if pair
            .between
            .iter()
            .any(|&kind| is_reported(kind) && model.varying().all(|on| on != kind))
        {
            continue;
        }
        if let Err(why) = add_covariance(&mut model.blocks, pair) {
            let problem = format!(
                "The covariance of {first} and {second}, {}, cannot be used: {why}.",
                pair.printed
            );
            let choices = ["NUMBER covariance", "NUMBER correlation", "none"]
                .map(|value| format!("IIV.{first}.{second}={value}"));
            obstacles.add(Concern::Variability, problem, &choices.each_ref().map(String::as_str));
        }
    }
    if model.blocks.iter().any(|block| block.cholesky().is_none()) {
        let problem = "The variances and covariances are impossible together: their matrix is not positive definite.";
        obstacles.add(Concern::Variability, problem, &["simplify=covariances"]);
    }
    if !model.apparent && model.varying().any(|on| on == ParameterKind::F) {
        model.notes.push("The IIV on F is taken as log-normal, so a subject's F can exceed 1. The paper may use a logit.".into());
    }
}

fn block_of_one(
    effect: &Variability,
    model: &LinearModel,
    paper: &PkModel,
    obstacles: &mut Obstacles,
) -> Option<Block> {
    let Variability { on, printed, evidence, .. } = effect;
    let mut refuse = |problem: String, choices: &[&str]| {
        obstacles.add(Concern::Variability, problem, choices);
        None
    };
    let (restate, remove) = (format!("IIV.{on}=NUMBER SCALE"), format!("IIV.{on}=none"));
    if effect.level == Level::Occasion {
        return refuse(
            "Variability between occasions cannot be represented.".into(),
            &["simplify=iov"],
        );
    }
    if model.typical(*on).is_none() {
        return refuse(format!("There is IIV on {on}, which the model does not have."), &[&remove]);
    }
    if printed.value < 0.0 || model.varying().any(|other| other == *on) {
        return refuse(
            format!("The IIV on {on} is negative, or is given twice."),
            &[&restate, &remove],
        );
    }
    if let Some(fault) = Relative::Variability.fault(printed) {
        let problem = format!("The scale of the IIV on {on} is in doubt: {fault}.");
        offer_scales(&problem, &format!("IIV.{on}"), &[effect], paper, obstacles);
        return None;
    }
    match variance(printed, paper) {
        Ok((variance, _)) if !variance.is_normal() => {
            refuse(format!("The IIV on {on} is too extreme."), &[&restate, &remove])
        }
        Ok((variance, how)) => {
            let source = format!("IIV on {on} (a variance): {printed}, from {evidence}.{how}");
            Some(Block { on: vec![*on], rows: vec![vec![variance]], sources: vec![source] })
        }
        Err(Doubt::Formula) => refuse(no_formula(paper), &FORMULAS),
        Err(Doubt::Scale) => {
            no_scale(effect, paper, obstacles);
            None
        }
    }
}

/// One setting serves all the IIV with no scale, if some scale suits them all.
fn no_scale(effect: &Variability, paper: &PkModel, obstacles: &mut Obstacles) {
    let is_unclear =
        |v: &&Variability| v.level == Level::Subject && v.printed.scale == Scale::Unclear;
    let all: Vec<_> = paper.variability.iter().filter(is_unclear).collect();
    let (name, effects) = match is_unclear(&effect) && !possible_scales(&all).is_empty() {
        true => ("IIV".to_owned(), all),
        false => (format!("IIV.{}", effect.on), vec![effect]),
    };
    let list: Vec<_> = effects.iter().map(|v| format!("{} on {}", v.printed.value, v.on)).collect();
    let problem = format!("The scale of the IIV is not stated: {}.", list.join(", "));
    offer_scales(&problem, &name, &effects, paper, obstacles);
}

fn possible_scales(effects: &[&Variability]) -> Vec<Scale> {
    let values: Vec<_> = effects.iter().map(|effect| effect.printed.value).collect();
    Relative::Variability.scales(&values)
}

/// Offers the scales that these effects can have, and shows what each makes of the first.
fn offer_scales(
    problem: &str,
    name: &str,
    effects: &[&Variability],
    paper: &PkModel,
    obstacles: &mut Obstacles,
) {
    let scales = possible_scales(effects);
    let mut choices = scale_choices(name, &scales, paper.cv_formula.is_none());
    choices.extend(scales.is_empty().then(|| format!("{name}=NUMBER SCALE")));
    let removals: Vec<_> = effects.iter().map(|effect| format!("IIV.{}=none", effect.on)).collect();
    choices.push(removals.join(" & "));
    let problem = format!("{problem} {}.", spread::readings(effects[0].printed.value, &scales));
    obstacles.add(Concern::Variability, problem, &Vec::from_iter(choices.iter().map(|c| &**c)));
}

pub(super) fn scale_choices(name: &str, scales: &[Scale], needs_formula: bool) -> Vec<String> {
    let choice = |&scale: &Scale| {
        let formula = if needs_formula && scale == Scale::CvPercent { " & cv=FORMULA" } else { "" };
        Some(format!("{name}={}{formula}", spread::word(scale)?))
    };
    scales.iter().filter_map(choice).collect()
}

/// The largest CV shows how much the choice matters.
pub(super) fn no_formula(paper: &PkModel) -> String {
    let spreads = paper.variability.iter().map(|effect| &effect.printed);
    let spreads = spreads.chain(paper.residual.iter().map(|term| &term.printed));
    let percents = spreads.filter(|spread| spread.scale == Scale::CvPercent);
    let largest = percents.map(|spread| spread.value).fold(0.0, f64::max);
    let squared = (largest / 100.0).powi(2);
    format!(
        "Variability is given as CV%, and the paper's formula for it was not found. {largest}% is a \
         variance of {} if CV = sqrt(exp(variance) - 1), which is log_normal, and of {} if \
         CV = sqrt(variance), which is approximate.",
        significant(squared.ln_1p(), 3),
        significant(squared, 3)
    )
}

pub(super) const FORMULAS: [&str; 2] = ["cv=log_normal", "cv=approximate"];

/// Why a printed spread gives no variance.
pub(super) enum Doubt {
    Scale,
    Formula,
}

/// The variance of a log-normal effect, and a sentence on any convention that it rests on.
pub(super) fn variance(printed: &Spread, paper: &PkModel) -> Result<(f64, String), Doubt> {
    let (variance, how) = match printed.scale {
        Scale::Variance => (printed.value, String::new()),
        Scale::Sd => (printed.value.powi(2), String::new()),
        Scale::Correlation | Scale::Unclear => return Err(Doubt::Scale),
        Scale::CvPercent => {
            let squared = (printed.value / 100.0).powi(2);
            let (variance, formula) = match paper.cv_formula.ok_or(Doubt::Formula)? {
                CvFormula::Approximate => (squared, "CV^2"),
                CvFormula::LogNormal => (squared.ln_1p(), "log(1 + CV^2)"),
            };
            let whose = match &paper.cv_formula_origin {
                Origin::Paper => "the paper's own convention".to_owned(),
                Origin::Edit { by, .. } => format!("the convention chosen by the reviewer, {by}"),
            };
            (variance, format!(" Variance = {formula}, by {whose}."))
        }
    };
    Ok((significant(variance, 12), how))
}

fn add_covariance(blocks: &mut Vec<Block>, pair: &Covariance) -> Result<(), &'static str> {
    let Covariance { between: [first, second], printed, evidence } = pair;
    let block_of = |kind| {
        blocks.iter().position(|block| block.on.contains(kind)).ok_or("one of them has no IIV")
    };
    let (a, b) = (block_of(first)?, block_of(second)?);
    if a != b {
        let later = blocks.remove(a.max(b));
        blocks[a.min(b)].join(later);
    }
    let block = &mut blocks[a.min(b)];
    let places: Vec<_> =
        (0..block.on.len()).filter(|&i| pair.between.contains(&block.on[i])).collect();
    let [column, row] = places[..] else { return Err("it names one parameter twice") };
    block.rows[row][column] = match printed.scale {
        Scale::Variance => printed.value,
        Scale::Correlation if printed.value.abs() < 1.0 => significant(
            printed.value * (block.rows[row][row] * block.rows[column][column]).sqrt(),
            12,
        ),
        Scale::Correlation => return Err("a correlation lies between -1 and 1"),
        _ => return Err("it may be a covariance or a correlation"),
    };
    block.sources.push(format!("Covariance of {first} and {second}: {printed}, from {evidence}."));
    Ok(())
}
