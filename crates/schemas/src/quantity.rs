//! A printed number together with its conversion, which can never drift apart.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Basis, Dimension, Unit, UnitError, significant};

/// A number and its unit as the paper prints them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Printed {
    /// The number.
    pub value: f64,
    /// The unit in the paper's spelling, or null if none is printed.
    pub unit: Option<String>,
}

impl Printed {
    /// A blank unit counts as none.
    pub fn new(value: f64, unit: &str) -> Self {
        let unit = unit.trim();
        Self { value, unit: (!unit.is_empty()).then(|| unit.to_owned()) }
    }
}

impl fmt::Display for Printed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.unit {
            Some(unit) => write!(f, "{} {unit}", self.value),
            None => write!(f, "{}", self.value),
        }
    }
}

/// What a quantity measures, which decides the units that it may have.
pub trait Kind: Copy + fmt::Display {
    /// The dimensions that make sense for it, the usual one first.
    fn dimensions(self) -> &'static [Dimension];

    /// The unit that converts `printed`, or why there is none.
    fn unit_of(self, printed: &Printed) -> Result<Unit, UnitError> {
        /// Above this, a bare bioavailability is more likely a percentage that lost its sign.
        const LARGEST_BARE_FRACTION: f64 = 2.0;

        let wanted = self.dimensions()[0];
        let Some(text) = &printed.unit else {
            let is_fraction =
                wanted == Dimension::Fraction && printed.value < LARGEST_BARE_FRACTION;
            return if is_fraction { Ok(Unit::FRACTION) } else { Err(UnitError::Missing(wanted)) };
        };
        let unit: Unit = text.parse()?;
        if self.dimensions().contains(&unit.dimension) {
            Ok(unit)
        } else {
            Err(UnitError::WrongDimension { unit: text.clone(), found: unit.dimension, wanted })
        }
    }
}

/// A printed value and the same value in the standard unit of its dimension.
///
/// The fields are private and decoding repeats the conversion, so a quantity whose two values
/// disagree cannot exist.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "Stored<K>", into = "Stored<K>")]
pub struct Quantity<K: Kind> {
    kind: K,
    printed: Printed,
    unit: Option<Unit>,
}

impl<K: Kind> Quantity<K> {
    /// Converts `printed`. With no usable unit there is no converted value; [`Kind::unit_of`]
    /// says why.
    pub fn new(kind: K, printed: Printed) -> Self {
        let unit = kind.unit_of(&printed).ok();
        let unit = unit.filter(|unit| unit.convert(printed.value).is_finite());
        Self { kind, printed, unit }
    }

    /// What is measured.
    pub fn kind(&self) -> K {
        self.kind
    }

    /// The value as printed.
    pub fn printed(&self) -> &Printed {
        &self.printed
    }

    /// The value in the standard unit of its [`dimension`](Self::dimension).
    pub fn value(&self) -> Option<f64> {
        self.unit.map(|unit| unit.convert(self.printed.value))
    }

    /// The dimension of the printed unit.
    pub fn dimension(&self) -> Option<Dimension> {
        self.unit.map(|unit| unit.dimension)
    }

    /// The body size that the value is given for.
    pub fn per(&self) -> Option<Basis> {
        self.unit?.per
    }

    /// The standard unit with its basis, such as `L/h/70 kg`. It is empty for a fraction.
    pub fn standard_unit(&self) -> Option<String> {
        let symbol = self.dimension()?.symbol();
        Some(self.per().map_or_else(|| symbol.to_owned(), |per| format!("{symbol}/{per}")))
    }
}

/// The converted value for people to read, or the printed one if it has no usable unit.
impl<K: Kind> fmt::Display for Quantity<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Some(value), Some(unit)) = (self.value(), self.standard_unit()) else {
            return self.printed.fmt(f);
        };
        // 5.83 mL/min is 0.3498 L/h, but the paper's three figures support only 0.35.
        let figures = (3..12).find(|&n| significant(self.printed.value, n) == self.printed.value);
        Printed::new(significant(value, figures.unwrap_or(12)), &unit).fmt(f)
    }
}

/// A value as printed, and converted by code.
#[derive(Serialize, Deserialize, JsonSchema)]
struct Stored<K> {
    /// What is measured.
    kind: K,
    /// The value in `unit`; null if no usable unit is printed.
    value: Option<f64>,
    /// The standard unit, such as L, L/h, 1/h or h; null for a fraction.
    unit: Option<String>,
    /// The body size that the value is given for, such as `kg`, `70 kg` or `m²`.
    per: Option<String>,
    /// The value as printed.
    printed: Printed,
}

impl<K: Kind> From<Quantity<K>> for Stored<K> {
    fn from(quantity: Quantity<K>) -> Self {
        let symbol = quantity.dimension().map(Dimension::symbol);
        Self {
            kind: quantity.kind,
            value: quantity.value(),
            unit: symbol.filter(|symbol| !symbol.is_empty()).map(str::to_owned),
            per: quantity.per().map(|per| per.to_string()),
            printed: quantity.printed,
        }
    }
}

impl<K: Kind> TryFrom<Stored<K>> for Quantity<K> {
    type Error = String;

    fn try_from(stored: Stored<K>) -> Result<Self, String> {
        let Stored { kind, value, unit, per, printed } = stored;
        // A value stored unconverted stays so, even if a later version has learnt its unit:
        // a record reads back as its reviewer saw it.
        let quantity = match value {
            Some(_) => Self::new(kind, printed),
            None => Self { kind, printed, unit: None },
        };
        let right = Stored::from(quantity.clone());
        if (value, unit, per) == (right.value, right.unit, right.per) {
            Ok(quantity)
        } else {
            Err(format!("the converted {kind} disagrees with its printed value, {}", right.printed))
        }
    }
}
