//! Whether a random effect is printed as a variance, an SD or a CV%.

use pk_schemas::{ResidualKind, Scale};

use crate::{
    entry::Role,
    figure::Figure,
    terms::{Head, QUALIFIERS, Qualifier},
    vocabulary::Matches,
};

/// A variance or SD on the log scale is never this large, so a larger number is a percentage.
const LARGEST_VARIANCE: f64 = 8.0;
/// The share by which rounding may part a CV% from the variance that it comes from.
const ROUNDING: f64 = 0.03;

/// The scales that some words state, the likeliest first. `%` outranks `ω²`, which often only
/// names the row.
pub(super) fn scales_in(words: &Matches<Qualifier>) -> impl Iterator<Item = Scale> + use<> {
    use Qualifier::*;
    let symbols = [OmegaSquared, SigmaSquared, Variance, Covariance, StandardDeviation];
    let stated = [words.first_of(&[Correlation, Cv]), words.first_of(&symbols)];
    stated.into_iter().flatten().map(|word| match word {
        Correlation => Scale::Correlation,
        Cv => Scale::CvPercent,
        StandardDeviation => Scale::Sd,
        _ => Scale::Variance,
    })
}

/// Whether a row may take the scale that a heading or a column gives to all. An additive error is
/// no percentage, and with a unit such as mg/L it may be no variance.
pub(super) fn may_inherit(role: &Role, unit: Option<&str>, scale: Scale) -> bool {
    match (role, scale) {
        (Role::Residual(ResidualKind::Additive, _), Scale::CvPercent) => false,
        (Role::Residual(ResidualKind::Additive, _), Scale::Variance) => {
            unit.is_none_or(|unit| unit.contains(['2', '²']))
        }
        _ => true,
    }
}

/// Gives a random effect the scale that its cell states, or else the first of those stated
/// `elsewhere` that the number allows.
pub(super) fn settle(role: &mut Role, cell: &str, figure: &Figure, elsewhere: &[Scale]) {
    let is_relative = matches!(
        role,
        Role::Variability(..)
            | Role::Residual(ResidualKind::Proportional | ResidualKind::Exponential, _)
    );
    let is_unnamed_error = matches!(role, Role::Residual(ResidualKind::Unclear, _));
    let (Role::Variability(_, scale) | Role::Residual(_, scale) | Role::Covariance(_, scale)) =
        role
    else {
        return;
    };
    let after = cell[figure.span.end..].split(['(', '[']).next().unwrap_or_default();
    let in_cell = scales_in(&QUALIFIERS.find(after)).next();
    let names_cv = figure.asides.iter().any(|aside| aside.statistic == Some(Head::Cv));
    if (names_cv || elsewhere.contains(&Scale::Variance)) && has_its_cv_beside_it(figure) {
        *scale = in_cell.unwrap_or(Scale::Variance);
        return;
    }
    let is_credible = |scale: &Scale| match scale {
        Scale::CvPercent if is_relative || is_unnamed_error => figure.number.value >= 1.0,
        Scale::Variance | Scale::Sd if is_relative => figure.number.value <= LARGEST_VARIANCE,
        _ => true,
    };
    *scale = in_cell.or(elsewhere.iter().copied().find(is_credible)).unwrap_or(Scale::Unclear);
}

/// A random effect of no stated scale is a variance, if a column of CVs has the CV% of that.
pub(super) fn settle_by_cv(role: &mut Role, value: f64, beside: &[f64]) {
    if let Role::Variability(_, scale @ Scale::Unclear) | Role::Residual(_, scale @ Scale::Unclear) =
        role
        && beside.iter().any(|&number| is_cv_of(value, number))
    {
        *scale = Scale::Variance;
    }
}

/// Whether the bracket in `1.21 (153)` is the CV% of that variance.
fn has_its_cv_beside_it(figure: &Figure) -> bool {
    let mut beside = figure.asides.iter().flat_map(|aside| &aside.numbers);
    beside.any(|&number| is_cv_of(figure.number.value, number))
}

/// Whether a number is the CV% of a variance, by either formula.
fn is_cv_of(variance: f64, number: f64) -> bool {
    let percentages = [variance, variance.exp_m1()].map(|square| 100.0 * square.sqrt());
    percentages.iter().any(|cv| (number / cv - 1.0).abs() < ROUNDING)
}
