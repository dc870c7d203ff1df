//! Serves a workflow of your own: `cargo run -p pk-server --example own_workflow`

use pk_runtime::prelude::*;
use pk_server::{Desk, Offer};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(State, Clone, Default, Serialize)]
struct Order {
    dose_mg: f64,
    agreed: bool,
}

impl std::fmt::Display for Order {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} mg, {}", self.dose_mg, if self.agreed { "agreed" } else { "not agreed" })
    }
}

/// What a request may say. It is not the state, so that nobody can send `agreed`.
#[derive(Deserialize, JsonSchema)]
struct Input {
    /// The dose to ask about.
    dose_mg: f64,
}

async fn confirm(ctx: Ctx, order: Arc<Order>) -> Result<OrderUpdate> {
    let reply = ctx.ask("dose", &Confirm::new(format!("Give {} mg?", order.dose_mg))).await?;
    Ok(Order::update().agreed(reply.answer))
}

#[tokio::main]
async fn main() -> Result<()> {
    let store = MemoryStore::shared();
    let mut g = Graph::builder("order", ());
    let confirm = g.node("confirm", confirm);
    g.edge(START, confirm);
    g.edge(confirm, END);
    let graph = g.build(store.clone())?;

    let offer = Offer::graph(graph, |Input { dose_mg }| Order { dose_mg, agreed: false });
    Desk::new(store).offer(offer).serve(0, "author").await
}
