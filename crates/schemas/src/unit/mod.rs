//! Units, read by a grammar because papers spell the same one in dozens of ways.

mod grammar;
mod words;

use std::fmt;
use std::str::FromStr;

use crate::significant;

/// A parsed unit: what it measures, and how to reach the standard unit of that.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Unit {
    /// What it measures, leaving any body size aside.
    pub dimension: Dimension,
    /// The body size that it is given for. This is kept, and never converted away.
    pub per: Option<Basis>,
    factor: f64,
}

impl Unit {
    /// The unit of a bare fraction.
    pub const FRACTION: Self = Self { dimension: Dimension::Fraction, per: None, factor: 1.0 };

    /// The longest unit at the very start of `text`, and its length in bytes.
    pub fn parse_prefix(text: &str) -> Option<(Self, usize)> {
        grammar::longest_unit(text)
    }

    /// `value` in the standard unit, [`Dimension::symbol`].
    pub fn convert(self, value: f64) -> f64 {
        // Twelve figures drop the noise of binary arithmetic: 8.4 L/day is 0.35 L/h exactly.
        if self.factor == 1.0 { value } else { significant(value * self.factor, 12) }
    }
}

impl FromStr for Unit {
    type Err = UnitError;

    fn from_str(text: &str) -> Result<Self, UnitError> {
        let text = text.trim();
        match Self::parse_prefix(text) {
            Some((unit, length)) if length == text.len() => Ok(unit),
            _ => Err(UnitError::Unknown(text.to_owned())),
        }
    }
}

/// Why a value cannot be converted.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum UnitError {
    /// No unit is given.
    #[error("it has no unit, and needs a unit of {0}, such as {example}", example = .0.example())]
    Missing(Dimension),
    /// The text is not a unit.
    #[error("`{0}` is not a known unit")]
    Unknown(String),
    /// The unit measures something else.
    #[error("`{unit}` is a unit of {found}, not of {wanted} (such as {})", wanted.example())]
    WrongDimension {
        /// The unit as given.
        unit: String,
        /// What it measures.
        found: Dimension,
        /// What it should measure.
        wanted: Dimension,
    },
}

/// What a unit measures. Each dimension has one standard unit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Dimension {
    /// L.
    Volume,
    /// L/h: a clearance.
    Flow,
    /// 1/h.
    Rate,
    /// h.
    Time,
    /// A bare fraction, or a percentage.
    Fraction,
    /// mg: a dose, or a body weight.
    Mass,
    /// µmol.
    Moles,
    /// IU.
    Activity,
    /// mg/L.
    Concentration,
    /// µmol/L.
    MolarConcentration,
    /// IU/L.
    ActivityConcentration,
    /// mg·h/L: an AUC.
    Exposure,
    /// µmol·h/L.
    MolarExposure,
    /// IU·h/L.
    ActivityExposure,
    /// mg/h: an infusion rate, or a Vmax.
    MassRate,
    /// A well-formed unit with no standard one here, such as µL/min/mg of protein or ng/g.
    Other,
}

impl Dimension {
    /// The standard unit. It is empty for a fraction and for [`Dimension::Other`].
    pub fn symbol(self) -> &'static str {
        self.symbol_and_name().0
    }

    fn example(self) -> &'static str {
        if self == Self::Fraction { "%" } else { self.symbol() }
    }

    fn symbol_and_name(self) -> (&'static str, &'static str) {
        match self {
            Self::Volume => ("L", "volume"),
            Self::Flow => ("L/h", "flow"),
            Self::Rate => ("1/h", "rate"),
            Self::Time => ("h", "time"),
            Self::Fraction => ("", "proportion"),
            Self::Mass => ("mg", "mass"),
            Self::Moles => ("µmol", "amount"),
            Self::Activity => ("IU", "activity"),
            Self::Concentration => ("mg/L", "concentration"),
            Self::MolarConcentration => ("µmol/L", "molar concentration"),
            Self::ActivityConcentration => ("IU/L", "activity concentration"),
            Self::Exposure => ("mg·h/L", "exposure"),
            Self::MolarExposure => ("µmol·h/L", "molar exposure"),
            Self::ActivityExposure => ("IU·h/L", "activity exposure"),
            Self::MassRate => ("mg/h", "mass per time"),
            Self::Other => ("", "something else"),
        }
    }
}

impl fmt::Display for Dimension {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.symbol_and_name().1)
    }
}

/// The body size that a value is given for.
///
/// `L/h/70 kg` is the clearance of a 70 kg subject, usually scaled with an exponent. It is not a
/// number to divide by 70.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Basis {
    /// Per kg (1), or at a reference weight (70).
    Kilograms(f64),
    /// Per m² of body surface (1), or at a reference area (1.73).
    SquareMetres(f64),
    /// Per kg raised to this exponent, as in `L/h/kg^0.75`.
    AllometricKilograms(f64),
}

impl fmt::Display for Basis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Kilograms(1.0) => write!(f, "kg"),
            Self::Kilograms(weight) => write!(f, "{weight} kg"),
            Self::SquareMetres(1.0) => write!(f, "m²"),
            Self::SquareMetres(area) => write!(f, "{area} m²"),
            Self::AllometricKilograms(exponent) => write!(f, "kg^{exponent}"),
        }
    }
}
