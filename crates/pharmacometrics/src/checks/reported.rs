//! Do the parameters give the half-life, AUC and Cmax that the paper reports?
//!
//! A paper reports several doses and groups, and its means are not typical values. So a check
//! passes if any reported value is near any expected one, and "near" is generous.

use std::f64::consts::LN_2;

use pk_schemas::{
    Absorption, Basis, Dimension, Finding, Parameter, ParameterKind, PkModel, Printed, Reported,
    ReportedKind, Route, significant,
};

/// How many times too high or too low a reported value may be before it is a finding.
const ONE_PHASE_TOLERANCE: f64 = 1.5;
const TOLERANCE: f64 = 2.0;
/// An absorbed peak also depends on food, on formulation, and on accumulation over doses.
const ABSORBED_PEAK_TOLERANCE: f64 = 5.0;

/// The dimensions of an amount, and of the concentration and AUC that it gives.
const SUBSTANCES: [[Dimension; 3]; 3] = {
    use Dimension::*;
    [
        [Mass, Concentration, Exposure],
        [Moles, MolarConcentration, MolarExposure],
        [Activity, ActivityConcentration, ActivityExposure],
    ]
};

/// What the model predicts for a reported quantity.
struct Expected {
    value: f64,
    dimension: Dimension,
    /// How it was worked out, for the reviewer.
    from: String,
    tolerance: f64,
}

pub(super) fn check(model: &PkModel) -> Vec<Finding> {
    [
        compare(model, ReportedKind::HalfLife, &expected_half_lives(model)),
        compare(model, ReportedKind::Auc, &expected_aucs(model)),
        compare(model, ReportedKind::Cmax, &expected_peaks(model)),
        slow_absorption(model).map(|hours| {
            Finding::info(format!(
                "Absorption is slower than elimination, so concentrations fall with the \
                 absorption half-life of {} h.",
                significant(hours, 3)
            ))
        }),
    ]
    .into_iter()
    .flatten()
    .collect()
}

/// A warning about the closest pair, if even that is too far apart.
fn compare(model: &PkModel, kind: ReportedKind, expected: &[Expected]) -> Option<Finding> {
    let pairs = reported(model, kind).flat_map(|(reported, value)| {
        let comparable =
            expected.iter().filter(|e| reported.quantity.dimension() == Some(e.dimension));
        comparable.map(move |expected| (reported, expected, value / expected.value))
    });
    let fold = |ratio: f64| ratio.max(ratio.recip());
    let (reported, expected, ratio) = pairs
        .filter(|(.., ratio)| ratio.is_normal())
        .min_by(|a, b| (fold(a.2) / a.1.tolerance).total_cmp(&(fold(b.2) / b.1.tolerance)))?;
    (fold(ratio) > expected.tolerance).then(|| {
        Finding::warning(format!(
            "The reported {kind} of {} ({}) is {} times too {} for this model: {} gives {}.",
            reported.quantity.printed(),
            reported.evidence.place,
            significant(fold(ratio), 2),
            if ratio < 1.0 { "low" } else { "high" },
            expected.from,
            Printed::new(significant(expected.value, 3), expected.dimension.symbol()),
        ))
    })
}

fn expected_half_lives(model: &PkModel) -> Vec<Expected> {
    let Some(terminal) = model.half_life_h else { return Vec::new() };
    let faster = &model.distribution_half_lives_h;
    let tolerance = if faster.is_empty() { ONE_PHASE_TOLERANCE } else { TOLERANCE };
    let expect = |value, from: &str| Expected {
        value,
        dimension: Dimension::Time,
        from: from.into(),
        tolerance,
    };
    let terminal_formula = if faster.is_empty() { "ln 2 · V / CL" } else { "its terminal phase" };
    // With three compartments, "elimination half-life" often means the middle phase.
    let middle = faster.get(1).map(|&hours| expect(hours, "its middle phase"));
    let absorption = slow_absorption(model).map(|hours| expect(hours, "ln 2 / ka"));
    [Some(expect(terminal, terminal_formula)), middle, absorption].into_iter().flatten().collect()
}

/// The absorption half-life, if it is the longest ("flip-flop" kinetics).
fn slow_absorption(model: &PkModel) -> Option<f64> {
    let hours = LN_2 / positive(model, ParameterKind::Ka)?.1;
    (hours > model.half_life_h?).then_some(hours)
}

fn expected_aucs(model: &PkModel) -> Vec<Expected> {
    let mut expected = Vec::new();
    let is_linear = !model.unsupported.iter().any(|feature| feature.kind.affects_disposition());
    if let Some((clearance, cl)) = positive(model, ParameterKind::CL).filter(|_| is_linear) {
        expected.extend(doses_for(model, clearance).map(|(dose, amount, [.., auc])| Expected {
            value: amount / cl,
            dimension: auc,
            from: format!("a dose of {dose} over {}", clearance.name()),
            tolerance: TOLERANCE,
        }));
    }
    // After a bolus the peak is dose / V, so this holds even if the dose or the weight is unknown.
    if let Some(elimination) = elimination_rate(model)
        && model.absorption == Some(Absorption::Bolus)
    {
        expected.extend(reported(model, ReportedKind::Cmax).filter_map(|(peak, value)| {
            Some(Expected {
                value: value / elimination,
                dimension: substance(peak)?[2],
                from: "Cmax · V / CL".into(),
                tolerance: TOLERANCE,
            })
        }));
    }
    expected
}

/// The peak after one dose, for one compartment. With more, it depends on the sampling times.
fn expected_peaks(model: &PkModel) -> Vec<Expected> {
    let (Some(k), Some((volume, v))) = (elimination_rate(model), positive(model, ParameterKind::V))
    else {
        return Vec::new();
    };
    let (share_at_peak, tolerance) = match (model.absorption, positive(model, ParameterKind::Ka)) {
        (Some(Absorption::Bolus), _) => (1.0, TOLERANCE),
        (Some(Absorption::FirstOrder), Some((_, ka))) => {
            let time_of_peak = if ka == k { 1.0 / k } else { (ka / k).ln() / (ka - k) };
            ((-k * time_of_peak).exp(), ABSORBED_PEAK_TOLERANCE)
        }
        _ => return Vec::new(),
    };
    let expect =
        |(dose, amount, [_, concentration, _]): (&Printed, f64, [Dimension; 3])| Expected {
            value: share_at_peak * amount / v,
            dimension: concentration,
            from: format!("one dose of {dose}"),
            tolerance,
        };
    doses_for(model, volume).map(expect).collect()
}

/// CL / V of a one-compartment model whose half-life could be derived.
fn elimination_rate(model: &PkModel) -> Option<f64> {
    model.half_life_h.filter(|_| model.compartments == Some(1)).map(|hours| LN_2 / hours)
}

/// Each dose that can be divided by `parameter`, with the amount of it that `parameter` refers to.
fn doses_for<'a>(
    model: &'a PkModel,
    parameter: &'a Parameter,
) -> impl Iterator<Item = (&'a Printed, f64, [Dimension; 3])> {
    let available = match model.route {
        Some(Route::Iv) => Some(1.0),
        _ if parameter.apparent => Some(1.0),
        Some(Route::Oral | Route::Other) => positive(model, ParameterKind::F).map(|(_, f)| f),
        Some(Route::Mixed) | None => None,
    };
    reported(model, ReportedKind::Dose).filter_map(move |(dose, amount)| {
        let scale = match (dose.quantity.per(), parameter.per()) {
            (Some(Basis::Kilograms(1.0)), Some(Basis::Kilograms(weight))) => weight,
            (per_dose, per) if per_dose == per => 1.0,
            // A weight is never assumed.
            _ => return None,
        };
        Some((dose.quantity.printed(), amount * scale * available?, substance(dose)?))
    })
}

fn substance(reported: &Reported) -> Option<[Dimension; 3]> {
    let dimension = reported.quantity.dimension()?;
    SUBSTANCES.into_iter().find(|dimensions| dimensions.contains(&dimension))
}

fn reported(model: &PkModel, kind: ReportedKind) -> impl Iterator<Item = (&Reported, f64)> {
    let of_kind = model.reported.iter().filter(move |reported| reported.quantity.kind() == kind);
    of_kind.filter_map(|reported| Some((reported, reported.quantity.value().filter(|&v| v > 0.0)?)))
}

fn positive(model: &PkModel, kind: ParameterKind) -> Option<(&Parameter, f64)> {
    let parameter = model.parameter(kind)?;
    Some((parameter, parameter.value().filter(|&value| value > 0.0)?))
}
