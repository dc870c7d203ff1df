//! The one kind of model that nlmixr2 fits wrongly.
//!
//! A subject's lag can move up to a sample, whose prediction is then zero. If the error all but
//! vanishes with it, FOCEi in nlmixr2 5.0 finds a false optimum there, and reports no fault.

use pk_schemas::ResidualKind::{Additive, Exponential, Unclear};
use pk_schemas::{ParameterKind, PkModel, significant};

use super::{Concern, LinearModel, Obstacles};
use crate::simulation::illustrate;

/// Fits went wrong with an additive SD of 1/15,000 of the peak, and were right from 1/5,000.
const LEAST_SHARE_OF_PEAK: f64 = 1.0 / 2000.0;

pub(super) fn doubt(model: &LinearModel, paper: &PkModel, obstacles: &mut Obstacles) {
    let has = |kind| model.residual.iter().any(|term| term.kind == kind);
    let has_relative_error = model.residual.iter().any(|term| term.kind != Additive);
    if !has_relative_error || model.varying().all(|on| on != ParameterKind::Tlag) {
        return;
    }
    let may_be_additive = paper
        .residual
        .iter()
        .any(|term| term.printed.value != 0.0 && matches!(term.kind, Additive | Unclear));
    let advice = match shortfall(model, paper) {
        Some(shortfall) => shortfall,
        None if may_be_additive => return,
        None => "Add one, such as half the limit of quantification.".to_owned(),
    };
    let problem = format!(
        "nlmixr2 fits IIV on the lag time wrongly unless the error has an additive part. {advice} \
         NONMEM needs no change."
    );
    let first = if has(Exponential) { "residual.exponential=proportional & " } else { "" };
    let additive = format!("{first}residual.additive=NUMBER UNIT sd");
    obstacles.add(Concern::Nlmixr2, problem, &[&additive, "IIV.tlag=none", "simplify=residual"]);
}

/// If the additive error is too small to count, a sentence that says what would do.
fn shortfall(model: &LinearModel, paper: &PkModel) -> Option<String> {
    let additive = model.residual.iter().find(|term| term.kind == Additive)?;
    let example = illustrate(paper).ok()?;
    let peak = example.typical.iter().copied().fold(0.0, f64::max);
    let (least, unit) = (significant(peak * LEAST_SHARE_OF_PEAK, 1), example.unit);
    (unit == model.concentration?.symbol() && additive.sd < least).then(|| {
        format!("Its SD is too small to count: {} needs {least} {unit} or more.", example.regimen)
    })
}
