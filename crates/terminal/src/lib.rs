//! Any workflow on a terminal: progress, questions, results, and the thread commands.
//!
//! It knows nothing of what a workflow is about. A state is shown through its `Display` and
//! `Serialize`, a question through its text, and the prompts for an answer come from its schema.
//! Results go to standard output, and everything else to standard error.
//!
//! This is a whole program. It asks its question on the terminal or leaves it for later, and has
//! `inbox`, `answer`, `history` and the other [thread commands](ThreadCommand):
//!
//! ```no_run
//! use pk_runtime::prelude::*;
//!
//! #[derive(State, Clone, Default, serde::Serialize)]
//! struct Order {
//!     dose_mg: f64,
//!     agreed: bool,
//! }
//!
//! impl std::fmt::Display for Order {
//!     fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
//!         write!(f, "{} mg, agreed: {}", self.dose_mg, self.agreed)
//!     }
//! }
//!
//! async fn confirm(ctx: Ctx, order: Arc<Order>) -> Result<OrderUpdate> {
//!     let reply = ctx.ask("dose", &Confirm::new(format!("Give {} mg?", order.dose_mg))).await?;
//!     Ok(Order::update().agreed(reply.answer))
//! }
//!
//! #[derive(clap::Args)]
//! struct Arguments {
//!     #[arg(long, default_value_t = 10.0)]
//!     dose_mg: f64,
//! }
//!
//! fn main() -> std::process::ExitCode {
//!     pk_terminal::program(async |terminal, Arguments { dose_mg }, command| {
//!         let mut g = Graph::builder("order", ());
//!         let confirm = g.node("confirm", confirm);
//!         g.edge(START, confirm);
//!         g.edge(confirm, END);
//!         let graph = g.build(terminal.store.clone())?;
//!         match command {
//!             Some(command) => terminal.command(command, &graph).await,
//!             None => terminal.run(&graph, graph.invoke(Order { dose_mg, agreed: false })).await,
//!         }
//!     })
//! }
//! ```

mod answering;
mod commands;
mod form;
mod history;
mod listing;
mod options;
pub mod output;
mod process;
mod progress;
mod sharing;
mod shell;
mod terminal;

pub use commands::ThreadCommand;
pub use history::describe;
pub use options::{Options, plain_number};
pub use process::{AlreadyReported, main, program};
pub use progress::bar;
pub use sharing::Sharing;
pub use shell::quoted;
pub use terminal::{Terminal, Workflows, question_text};
