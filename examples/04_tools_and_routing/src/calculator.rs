//! Part 2: a model with four tools.

use pk_agents::calculator::{convert_units, half_life};
use pk_agents::{Agent, Chat, Model, Tool};
use pk_runtime::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

// The model is shown this type as a JSON Schema, with the `///` comments as its descriptions.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
// Without this line, a third number would be dropped and the sum would be wrong.
#[serde(deny_unknown_fields)]
pub struct Pair {
    /// The first number.
    pub a: f64,
    /// The second number.
    pub b: f64,
}

async fn add(pair: Pair) -> Result<f64> {
    Ok(pair.a + pair.b)
}

async fn multiply(pair: Pair) -> Result<f64> {
    Ok(pair.a * pair.b)
}

pub fn graph(model: Model, instructions: &str, store: SharedStore) -> Result<Graph<Chat>> {
    Agent::new(model, instructions)
        .tool(Tool::new("add", "Adds two numbers.", add)?)
        .tool(Tool::new("multiply", "Multiplies two numbers.", multiply)?)
        .tool(convert_units()?)
        .tool(half_life()?)
        .graph("04_tools_and_routing", store)
}
