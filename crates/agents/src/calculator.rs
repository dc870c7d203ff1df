//! The PK calculator: tools that do the arithmetic, so that a model never has to.

use anyhow::{Result, anyhow, ensure};
use pk_pharmacometrics::half_lives;
use pk_schemas::{
    Dimension, Evidence, Kind, Parameter, ParameterKind, PkModel, Printed, Unit, significant,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Tool;

/// A number with its unit.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Measure {
    /// The number, as it was given.
    pub value: f64,
    /// Its unit, as it was given, such as mL/min or L/kg.
    pub unit: String,
}

/// A value to convert.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Conversion {
    /// The number.
    pub value: f64,
    /// Its unit, such as mL/min.
    pub from: String,
    /// The unit wanted, such as L/h.
    pub to: String,
}

/// A linear model of one to three compartments.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Disposition {
    /// The elimination clearance, CL.
    pub clearance: Measure,
    /// The volume of the central compartment, V.
    pub volume: Measure,
    /// The other compartments. Empty for a one-compartment model.
    #[serde(default)]
    pub peripherals: Vec<Peripheral>,
}

/// A peripheral compartment.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Peripheral {
    /// The intercompartmental clearance, Q.
    pub clearance: Measure,
    /// Its volume, Vp.
    pub volume: Measure,
}

/// The tool `convert_units`.
pub fn convert_units() -> Result<Tool<Conversion, String>> {
    let description =
        "Converts a clearance, volume, rate, time, dose, concentration or AUC to another unit.";
    Tool::new("convert_units", description, async |conversion: Conversion| conversion.result())
}

/// The tool `half_life`.
pub fn half_life() -> Result<Tool<Disposition, String>> {
    let description = "Gives the half-life from clearances and volumes, which may be in any units.";
    Tool::new("half_life", description, async |model: Disposition| model.half_lives())
}

impl Conversion {
    fn result(&self) -> Result<String> {
        let Self { value, from, to } = self;
        let (have, want): (Unit, Unit) = (from.parse()?, to.parse()?);
        let (had, wanted) = (have.dimension, want.dimension);
        ensure!(had == wanted, "{from} measures {had}, but {to} measures {wanted}");
        ensure!(had != Dimension::Other, "{from} is not a unit that this tool converts");
        ensure!(have.per == want.per, "{from} and {to} are not for the same body size");
        let converted = have.convert(*value) / want.convert(1.0);
        ensure!(converted.is_normal() || *value == 0.0, "the value is too extreme");
        Ok(format!("{} {to}", significant(converted, 10)))
    }
}

impl Disposition {
    fn half_lives(&self) -> Result<String> {
        use ParameterKind::{CL, Q, Q2, V, Vp, Vp2};
        let peripherals = self.peripherals.iter().flat_map(|one| [&one.clearance, &one.volume]);
        let measures = [&self.clearance, &self.volume].into_iter().chain(peripherals);
        let parameters = [CL, V, Q, Vp, Q2, Vp2].into_iter().zip(measures).map(parameter);
        let model = PkModel {
            compartments: u8::try_from(self.peripherals.len() + 1).ok(),
            parameters: parameters.collect::<Result<_>>()?,
            ..PkModel::default()
        };
        let phases = half_lives(&model).map_err(|why| anyhow!("no half-life, because {why}"))?;
        let hours = |hours: &f64| format!("{} h", significant(*hours, 4));
        Ok(match Vec::from_iter(phases.distribution.iter().map(hours)).join(" and ") {
            faster if faster.is_empty() => hours(&phases.terminal),
            faster => format!("{} (terminal); {faster} (distribution)", hours(&phases.terminal)),
        })
    }
}

fn parameter((kind, measure): (ParameterKind, &Measure)) -> Result<Parameter> {
    let printed = Printed::new(measure.value, &measure.unit);
    kind.unit_of(&printed).map_err(|why| anyhow!("{kind}: {why}"))?;
    Ok(Parameter::new(kind, printed, Evidence::default()))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn said(result: Result<String>) -> String {
        result.unwrap_or_else(|error| error.to_string())
    }

    #[test]
    fn units_convert_within_one_dimension_and_one_body_size() {
        for (value, from, to, expected) in [
            (5.0, "mL/min", "L/h", "0.3 L/h"),
            (0.35, "L/h", "L/day", "8.4 L/day"),
            (2.5, "µg/mL", "ng/mL", "2500 ng/mL"),
            (2.0, "mL/min/kg", "L/h/kg", "0.12 L/h/kg"),
            (1.0, "L/h/kg", "L/h", "L/h/kg and L/h are not for the same body size"),
            (1.0, "L", "h", "L measures volume, but h measures time"),
            (1.0, "ng/g", "µL/min/mg", "ng/g is not a unit that this tool converts"),
            (1.0, "L", "firkin", "`firkin` is not a known unit"),
            (1e308, "L", "µL", "the value is too extreme"),
        ] {
            let conversion = Conversion { value, from: from.into(), to: to.into() };
            assert_eq!(said(conversion.result()), expected);
        }
    }

    #[test]
    fn half_lives_follow_the_structure_and_the_units() {
        let pair = |cl: f64, cl_unit: &str, v: f64| json!({ "clearance": { "value": cl, "unit": cl_unit }, "volume": { "value": v, "unit": "L" } });
        let of = |mut central: Value, peripherals: Vec<Value>| {
            central["peripherals"] = peripherals.into();
            said(serde_json::from_value::<Disposition>(central).unwrap().half_lives())
        };
        assert_eq!(of(pair(5.0, "mL/min", 6.0), vec![]), "13.86 h");
        // The rates are the roots of x² − 3x + 1.
        let one = || pair(1.0, "L/h", 1.0);
        assert_eq!(of(one(), vec![one()]), "1.815 h (terminal); 0.2648 h (distribution)");
        assert!(of(one(), vec![one(); 3]).contains("one to three compartments"));
        assert!(of(pair(1.0, "L/h/kg", 6.0), vec![]).contains("same body size"));
        assert!(of(pair(0.0, "L/h", 6.0), vec![]).contains("CL has no usable value"));
        assert!(of(pair(1.0, "mg", 6.0), vec![]).contains("a unit of mass"));
    }
}
