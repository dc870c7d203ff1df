//! Half-lives of linear models with one to three compartments.
//!
//! After a dose, the concentration is a sum of exponentials, one for each compartment. Their
//! rates are the eigenvalues of the model's rate matrix. Only with one compartment is the
//! half-life ln 2 · V / CL; with more, that formula always gives too short a time.

use std::f64::consts::LN_2;

use pk_schemas::{Analysis, FeatureKind, ParameterKind, PkModel};

/// The half-lives of a model's phases of disposition, in hours.
#[derive(Debug, Clone, PartialEq)]
pub struct HalfLives {
    /// The slowest phase.
    pub terminal: f64,
    /// The other phases, fastest first. Empty for one compartment.
    pub distribution: Vec<f64>,
}

/// Why a model has no half-life. Each message completes "No half-life is derived, because …".
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum NoHalfLife {
    /// There is no model to derive it from.
    #[error("the analysis is non-compartmental")]
    NonCompartmental,
    /// The formula depends on the structure.
    #[error("the number of compartments was not found")]
    UnknownStructure,
    /// There are more than three compartments.
    #[error("only models of one to three compartments are supported")]
    UnsupportedStructure,
    /// Disposition is not linear and constant.
    #[error("the model has {0}")]
    Feature(FeatureKind),
    /// The structure needs a parameter that is not there.
    #[error("{0} was not found")]
    Lacks(ParameterKind),
    /// A parameter has no usable unit, or is not positive.
    #[error("{0} has no usable value")]
    Unusable(ParameterKind),
    /// A parameter belongs to a compartment that the structure does not have.
    #[error("{0} does not fit the number of compartments")]
    Surplus(ParameterKind),
    /// Body size would not cancel, as with CL per kg and V in litres.
    #[error("the clearances and volumes are not given for the same body size")]
    DifferentBases,
    /// Bioavailability would not cancel, as with CL/F and V.
    #[error("only some of the clearances and volumes are apparent")]
    PartlyApparent,
    /// The arithmetic overflows.
    #[error("the values are too extreme")]
    OutOfRange,
}

/// Clearance and volume of the central compartment, then of each peripheral one.
const DISPOSITION: [ParameterKind; 6] = {
    use ParameterKind::*;
    [CL, V, Q, Vp, Q2, Vp2]
};

/// The clearances and volumes that a structure needs, and those that it has no place for.
pub(crate) fn needed_and_surplus(
    compartments: u8,
) -> Option<(&'static [ParameterKind], &'static [ParameterKind])> {
    DISPOSITION.split_at_checked(2 * usize::from(compartments)).filter(|_| compartments > 0)
}

/// The half-lives of `model`, or the reason why none can be given.
///
/// If the parameters are given for a body size, such as 70 kg, so are the half-lives.
pub fn half_lives(model: &PkModel) -> Result<HalfLives, NoHalfLife> {
    let rates = phase_rates(&disposition(model)?);
    let mut phases: Vec<f64> = rates.iter().map(|rate| LN_2 / rate).collect();
    let in_range = phases.iter().all(|hours| hours.is_normal());
    let terminal = phases.pop().filter(|_| in_range).ok_or(NoHalfLife::OutOfRange)?;
    Ok(HalfLives { terminal, distribution: phases })
}

/// The values that the structure needs, in the order of [`DISPOSITION`], if they can be combined.
fn disposition(model: &PkModel) -> Result<Vec<f64>, NoHalfLife> {
    if model.analysis == Some(Analysis::NonCompartmental) {
        return Err(NoHalfLife::NonCompartmental);
    }
    let compartments = model.compartments.ok_or(NoHalfLife::UnknownStructure)?;
    let (needed, surplus) =
        needed_and_surplus(compartments).ok_or(NoHalfLife::UnsupportedStructure)?;
    if let Some(feature) = model.unsupported.iter().find(|f| f.kind.affects_disposition()) {
        return Err(NoHalfLife::Feature(feature.kind));
    }
    if let Some(&kind) = surplus.iter().find(|&&kind| model.parameter(kind).is_some()) {
        return Err(NoHalfLife::Surplus(kind));
    }
    let find = |kind| model.parameter(kind).ok_or(NoHalfLife::Lacks(kind));
    let clearance = find(ParameterKind::CL)?;
    let value = |&kind| {
        let parameter = find(kind)?;
        match parameter.value().filter(|&value| value > 0.0) {
            None => Err(NoHalfLife::Unusable(kind)),
            Some(_) if parameter.per() != clearance.per() => Err(NoHalfLife::DifferentBases),
            Some(_) if parameter.apparent != clearance.apparent => Err(NoHalfLife::PartlyApparent),
            Some(value) => Ok(value),
        }
    };
    needed.iter().map(value).collect()
}

/// The rates of the phases, fastest first, from values in the order of [`DISPOSITION`].
pub(crate) fn phase_rates(values: &[f64]) -> Vec<f64> {
    match *values {
        [cl, v] => vec![cl / v],
        [cl, v, q, vp] => two_phases(cl / v, q / v, q / vp).to_vec(),
        [cl, v, q, vp, q2, vp2] => {
            three_phases(cl / v, [q / v, q2 / v], [q / vp, q2 / vp2]).to_vec()
        }
        _ => Vec::new(),
    }
}

/// α and β from the micro-constants.
fn two_phases(k10: f64, k12: f64, k21: f64) -> [f64; 2] {
    roots_of_quadratic(k10 + k12 + k21, k10 * k21)
}

/// α, β and γ: the roots of λ³ − sum · λ² + pairs · λ − product.
fn three_phases(k10: f64, [k12, k13]: [f64; 2], [k21, k31]: [f64; 2]) -> [f64; 3] {
    let sum = k10 + k12 + k13 + k21 + k31;
    let pairs = k10 * (k21 + k31) + k21 * k31 + k12 * k31 + k13 * k21;
    let product = k10 * k21 * k31;

    // The trigonometric solution is accurate for the largest root only. It loses the digits of a
    // slow γ, which is the one that matters, so the other two come from what is left of the cubic.
    let radius = (sum * sum - 3.0 * pairs).max(0.0).sqrt() / 3.0;
    let cosine = (2.0 * sum.powi(3) - 9.0 * sum * pairs + 27.0 * product) / (54.0 * radius.powi(3));
    let alpha = sum / 3.0 + 2.0 * radius * (cosine.clamp(-1.0, 1.0).acos() / 3.0).cos();
    let [beta, gamma] = roots_of_quadratic((pairs - product / alpha) / alpha, product / alpha);
    [alpha, beta, gamma]
}

/// The two numbers with this sum and product, larger first. Dividing for the smaller one avoids
/// the subtraction of two nearly equal numbers.
fn roots_of_quadratic(sum: f64, product: f64) -> [f64; 2] {
    let larger = (sum + (sum * sum - 4.0 * product).max(0.0).sqrt()) / 2.0;
    [larger, product / larger]
}
