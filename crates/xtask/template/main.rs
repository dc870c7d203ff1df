//! A workflow of your own. Run it with `cargo run --bin lesson_template`.

use std::fmt;
use std::process::ExitCode;

use pk_runtime::prelude::*;
use pk_terminal::{Terminal, ThreadCommand};
use serde::Serialize;

/// What the nodes read and update. `Serialize` gives `--json`, and `Display` the plain output.
#[derive(State, Clone, Default, Serialize)]
struct Order {
    weight_kg: f64,
    dose_mg: f64,
    // An update adds to this list. It replaces any other field.
    #[state(append)]
    notes: Vec<String>,
}

impl fmt::Display for Order {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} mg for {} kg. {}", self.dose_mg, self.weight_kg, self.notes.join(" "))
    }
}

/// A node returns only what it changes.
async fn calculate(_: Ctx, order: Arc<Order>) -> Result<OrderUpdate> {
    const DRUGAMAB_MG_PER_KG: f64 = 5.0;
    Ok(Order::update().dose_mg(DRUGAMAB_MG_PER_KG * order.weight_kg))
}

#[derive(Route)]
enum Verdict {
    Yes,
    No,
}

/// A node can wait for a person, and choose the way on.
async fn confirm(ctx: Ctx, order: Arc<Order>) -> Result<(OrderUpdate, Verdict)> {
    let reply = ctx.ask("dose", &Confirm::new(format!("Is {} mg right?", order.dose_mg))).await?;
    let update = Order::update().notes([format!("Checked by {}.", reply.by)]);
    Ok((update, if reply.answer { Verdict::Yes } else { Verdict::No }))
}

/// The nodes, and what runs after each.
fn graph(store: SharedStore) -> Result<Graph<Order>> {
    let mut g = Graph::builder("lesson_template", ());
    let calculate = g.node("calculate", calculate);
    let confirm = g.node("confirm", confirm);

    g.edge(START, calculate);
    g.edge(calculate, confirm);
    g.route(confirm, |verdict| match verdict {
        Verdict::Yes => END,
        Verdict::No => REJECTED,
    });
    Ok(g.build(store)?)
}

/// Works out a dose of the invented drug Drugamab, and asks you to confirm it.
#[derive(clap::Args)]
struct Arguments {
    /// The body weight in kg
    #[arg(long, default_value_t = 70.0)]
    weight: f64,
}

async fn lesson(
    terminal: Terminal,
    arguments: Arguments,
    command: Option<ThreadCommand>,
) -> Result<()> {
    let graph = graph(terminal.store.clone())?;
    // A command such as `inbox` or `approve` is about an earlier thread.
    if let Some(command) = command {
        return terminal.command(command, &graph).await;
    }
    if arguments.weight <= 0.0 {
        // `bail!` ends the function with an error, as `stop()` or `raise` would.
        bail!("the weight must be above 0 kg, such as --weight 72.5");
    }
    let order = Order { weight_kg: arguments.weight, ..Order::default() };
    terminal.run(&graph, graph.invoke(order)).await
}

fn main() -> ExitCode {
    pk_terminal::program(lesson)
}
