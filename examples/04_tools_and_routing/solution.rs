//! The exercise's tool. In `calculator.rs`, which has `Pair` already, add `.tool(divide_tool()?)`.

use pk_agents::Tool;
use pk_runtime::prelude::*;

use crate::calculator::Pair;

/// Its error does not fail the thread. It goes to the model, which may try something else.
async fn divide(pair: Pair) -> Result<f64> {
    if pair.b == 0.0 {
        bail!("no number can be divided by zero");
    }
    Ok(pair.a / pair.b)
}

/// After an edit, the model is told that a person changed its call, and why.
pub fn divide_tool() -> Result<Tool<Pair, f64>> {
    let tool = Tool::new("divide", "Divides the first number by the second.", divide)?;
    Ok(tool.ask_first(|_| Some("Divide these?".into())))
}
