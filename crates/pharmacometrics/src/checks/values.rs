//! Does each value make sense by itself?

use std::ops::RangeInclusive;

use pk_schemas::{Basis, Finding, Kind, Parameter, ParameterKind, PkModel};

use crate::spread::Relative;

/// Body weights in kg, from a premature infant to a heavy adult, and from a mouse to a horse.
const HUMAN_WEIGHTS: (f64, f64) = (0.5, 150.0);
const ANIMAL_WEIGHTS: (f64, f64) = (0.01, 1000.0);
/// The weight that goes with 1 m² of body surface, from a mouse to an adult.
const WEIGHTS_PER_SQUARE_METRE: (f64, f64) = (3.0, 40.0);

pub(super) fn check(model: &PkModel) -> Vec<Finding> {
    let is_human = model.population.species.as_deref() == Some("human");
    let check_one = |parameter: &Parameter| {
        [magnitude(parameter, is_human), interval(parameter)]
            .map(|finding| finding.map(|finding| finding.about(parameter.kind())))
    };
    model.parameters.iter().flat_map(check_one).flatten().chain(spreads(model)).collect()
}

fn spreads(model: &PkModel) -> impl Iterator<Item = Finding> {
    let variability = model.variability.iter().filter_map(|effect| {
        let fault = Relative::Variability.fault(&effect.printed)?;
        Some(format!("Check the {} on {}: {fault}.", effect.level, effect.on))
    });
    let errors = model.residual.iter().filter_map(|term| {
        let fault = Relative::of_residual(term.kind)?.fault(&term.printed)?;
        Some(format!("Check the {} residual error: {fault}.", term.kind))
    });
    variability.chain(errors).map(Finding::warning)
}

fn magnitude(parameter: &Parameter, is_human: bool) -> Option<Finding> {
    let (kind, name, printed) = (parameter.kind(), parameter.name(), parameter.printed());
    if printed.value < 0.0 || (printed.value == 0.0 && kind != ParameterKind::Tlag) {
        return Some(Finding::error(format!(
            "{name} is {printed}, but it must be positive. \
             This may be a logarithm or a covariate effect."
        )));
    }
    let Some(value) = parameter.value() else {
        let why =
            kind.unit_of(printed).map_or_else(|e| e.to_string(), |_| "it is too large".into());
        return Some(Finding::warning(format!("{name} ({printed}) is not converted: {why}.")));
    };
    let range = plausible_range(parameter, is_human);
    (!range.contains(&value)).then(|| {
        let size = if value < *range.start() { "small" } else { "large" };
        let shown = &parameter.quantity;
        Finding::warning(format!("{name} of {shown} is implausibly {size}. Check it and its unit."))
    })
}

/// Wide enough for antibodies, chloroquine and depot injections: it catches slips of unit and of
/// row, not unusual drugs.
fn plausible_range(parameter: &Parameter, is_human: bool) -> RangeInclusive<f64> {
    use ParameterKind::*;
    let (low_per_kg, high_per_kg) = match parameter.kind() {
        Ka => return 1e-5..=500.0,
        Tlag => return 0.0..=1000.0,
        // Sampling error takes a complete bioavailability somewhat above 1.
        F => return 1e-4..=1.25,
        CL => (1e-5, 30.0),
        Q | Q2 => (1e-6, 100.0),
        V => (0.01, 300.0),
        Vp | Vp2 => (1e-3, 1000.0),
    };
    let (lightest, heaviest) = match parameter.per() {
        Some(Basis::Kilograms(weight)) => (weight, weight),
        Some(Basis::AllometricKilograms(_)) => (0.3, 5.0),
        Some(Basis::SquareMetres(area)) => {
            (area * WEIGHTS_PER_SQUARE_METRE.0, area * WEIGHTS_PER_SQUARE_METRE.1)
        }
        None if is_human => HUMAN_WEIGHTS,
        None => ANIMAL_WEIGHTS,
    };
    // Dividing by a bioavailability of a few percent inflates an apparent value.
    let inflation = if parameter.apparent { 20.0 } else { 1.0 };
    low_per_kg * lightest..=high_per_kg * heaviest * inflation
}

fn interval(parameter: &Parameter) -> Option<Finding> {
    let (interval, printed) = (parameter.interval.as_ref()?, parameter.printed());
    (!(interval.low..=interval.high).contains(&printed.value)).then(|| {
        Finding::warning(format!(
            "{} is {printed}, outside its own interval of {} to {}.",
            parameter.name(),
            interval.low,
            interval.high
        ))
    })
}
