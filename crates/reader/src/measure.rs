//! What a number measures, and the name that a paper gives it.

use pk_schemas::{Dimension, Unit};
use serde::Deserialize;

use crate::{terms::Qualifier, vocabulary::Matches};

/// A quantity by its meaning. Which parameter of a model it is depends on its neighbours.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Measure {
    Clearance,
    /// By one organ or pathway, or in vitro.
    PartialClearance,
    /// Between compartments.
    Flow,
    Volume,
    CentralVolume,
    PeripheralVolume,
    TerminalVolume,
    SteadyStateVolume,
    AbsorptionRate,
    Lag,
    Bioavailability,
    HalfLife,
    /// Of absorption or distribution.
    PhaseHalfLife,
    Auc,
    Peak,
    Concentration,
    PeakTime,
    Duration,
    Transit,
    InputDuration,
    EliminationRate,
    TransferRate,
    MaximumRate,
    MichaelisConstant,
    Potency,
    Effect,
    Fraction,
    Ratio,
    /// AUC/MIC, which some papers give in hours.
    ExposureRatio,
    Amount,
    Permeability,
    ObjectiveFunction,
    /// Creatinine clearance, blood flow and the like.
    Physiology,
    Nothing,
}

impl Measure {
    pub fn is_volume(self) -> bool {
        use Measure::*;
        matches!(
            self,
            Volume | CentralVolume | PeripheralVolume | TerminalVolume | SteadyStateVolume
        )
    }

    pub fn is_clearance(self) -> bool {
        matches!(self, Self::Clearance | Self::PartialClearance | Self::Flow)
    }

    /// Whether it is a clearance or a volume of any kind.
    pub fn is_disposition(self) -> bool {
        self.is_volume() || self.is_clearance()
    }

    /// Whether it says something about a drug.
    pub fn is_estimate(self) -> bool {
        !matches!(self, Self::ObjectiveFunction | Self::Physiology | Self::Nothing)
    }

    /// Whether it can be a parameter of a model.
    pub fn is_structural(self) -> bool {
        let is_absorption =
            matches!(self, Self::AbsorptionRate | Self::Lag | Self::Bioavailability);
        self.is_disposition() || is_absorption
    }

    /// Whether two names may be for one quantity, as in "central volume (V1)".
    pub fn is_akin(self, other: Self) -> bool {
        let is_half_life = |measure| matches!(measure, Self::HalfLife | Self::PhaseHalfLife);
        self == other
            || (self.is_volume() && other.is_volume())
            || (self.is_clearance() && other.is_clearance())
            || (is_half_life(self) && is_half_life(other))
    }

    /// Whether it needs no unit.
    pub fn is_dimensionless(self) -> bool {
        matches!(self, Self::Bioavailability | Self::Fraction | Self::Ratio | Self::ExposureRatio)
    }

    /// Whether a value in this unit can be of this measure.
    pub fn accepts(self, unit: Unit) -> bool {
        use {Dimension as D, Measure::*};
        let dimension = unit.dimension;
        let is_concentration = matches!(
            dimension,
            D::Concentration | D::MolarConcentration | D::ActivityConcentration
        );
        let is_odd = dimension == D::Other;
        match self {
            Clearance | PartialClearance | Flow => dimension == D::Flow || is_odd,
            Volume | CentralVolume | PeripheralVolume | TerminalVolume | SteadyStateVolume => {
                dimension == D::Volume
            }
            AbsorptionRate | EliminationRate | TransferRate => dimension == D::Rate,
            Lag | HalfLife | PhaseHalfLife | PeakTime | Duration | InputDuration => {
                dimension == D::Time
            }
            Transit => matches!(dimension, D::Time | D::Rate),
            Bioavailability | Fraction | Ratio => dimension == D::Fraction,
            ExposureRatio => matches!(dimension, D::Time | D::Fraction),
            Auc => {
                is_odd || matches!(dimension, D::Exposure | D::MolarExposure | D::ActivityExposure)
            }
            Peak | Concentration | MichaelisConstant => is_concentration || is_odd,
            Potency => is_concentration || is_odd || dimension == D::Mass,
            MaximumRate => dimension == D::MassRate || is_odd,
            Effect => dimension == D::Fraction || is_odd,
            Amount => matches!(dimension, D::Mass | D::Moles | D::Fraction),
            Permeability => is_odd,
            Physiology => matches!(dimension, D::Flow | D::Volume),
            ObjectiveFunction | Nothing => false,
        }
    }

    /// The more exact of two names for one quantity.
    pub fn or_narrower(self, other: Self) -> Self {
        let is_broad = matches!(self, Self::Clearance | Self::Volume | Self::HalfLife);
        if is_broad && self.is_akin(other) { other } else { self }
    }

    /// The measure that the words around its name make of it. Words outrank symbols, because
    /// one paper's `Vp` is peripheral and another's is the volume of plasma.
    pub fn narrowed(self, words: &Matches<Qualifier>) -> Self {
        let (central, peripheral) =
            (words.has(Qualifier::Central), words.has(Qualifier::Peripheral));
        match self {
            Self::Clearance if words.has(Qualifier::Between) || peripheral => Self::Flow,
            Self::Clearance if words.has(Qualifier::Partial) => Self::PartialClearance,
            // A flow into a sampled fluid such as CSF leads to no peripheral compartment.
            Self::Flow if words.has(Qualifier::OtherMatrix) && !peripheral => {
                Self::PartialClearance
            }
            _ if !self.is_volume() => self,
            _ if central && !peripheral => Self::CentralVolume,
            _ if (peripheral || words.has(Qualifier::Between)) && !central => {
                Self::PeripheralVolume
            }
            Self::Volume if words.has(Qualifier::SteadyState) => Self::SteadyStateVolume,
            _ => self,
        }
    }
}

/// A measure as one row or phrase names it.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Name {
    pub measure: Measure,
    /// The 2 of `V2`.
    pub index: Option<u8>,
    /// Whether `/F` is printed.
    pub over_f: bool,
    /// Whether it is called apparent or oral. An "apparent volume" need not be divided by F.
    pub called_apparent: bool,
    pub of_metabolite: bool,
    /// The words that no vocabulary knows, in lower case. They often name an analyte or a group.
    pub variant: String,
}

impl Name {
    pub const NOTHING: Self = Self {
        measure: Measure::Nothing,
        index: None,
        over_f: false,
        called_apparent: false,
        of_metabolite: false,
        variant: String::new(),
    };

    /// The name of a measure, with `tail` the text after its symbol and `words` those around it.
    pub fn new(measure: Measure, tail: &str, words: &Matches<Qualifier>) -> Self {
        let over_f = words.has(Qualifier::OverF);
        let mut name = Self { measure, index: index(tail), over_f, ..Self::NOTHING };
        name.describe(words);
        name
    }

    /// Takes in another name for the same quantity.
    pub fn absorb(&mut self, other: &Self) {
        self.measure = self.measure.or_narrower(other.measure);
        self.index = self.index.or(other.index);
        self.over_f |= other.over_f;
    }

    /// Takes in a description of it.
    pub fn describe(&mut self, words: &Matches<Qualifier>) {
        self.measure = self.measure.narrowed(words);
        self.called_apparent |= words.has(Qualifier::Apparent);
        self.of_metabolite |= words.has(Qualifier::Metabolite) && !words.has(Qualifier::Parent);
    }
}

/// The one digit that numbers a symbol. The 2 of `V2std` does, and the 5 of `CL5FU` does not.
fn index(tail: &str) -> Option<u8> {
    let mut chars = tail.trim_start_matches(['_', ',']).chars();
    let digit = match chars.next()? {
        subscript @ '₁'..='₉' => subscript as u32 - '₀' as u32,
        other => other.to_digit(10)?,
    };
    let rest = chars.as_str();
    let is_typical = ["std", "STD", "pop"].iter().any(|suffix| rest.starts_with(suffix));
    (is_typical || !rest.starts_with(char::is_alphanumeric)).then_some(digit as u8)
}
