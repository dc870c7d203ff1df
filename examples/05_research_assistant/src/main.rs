//! Lesson 05: a research assistant. Run it with `cargo run --bin 05_research_assistant -- --scripted`.

mod script;

use std::process::ExitCode;

use pk_agents::Model;
use pk_agents::research::{self, Research};
use pk_graph_builder::Resources;
use pk_runtime::prelude::*;
use pk_terminal::{Terminal, ThreadCommand};

/// Searches the literature, and answers with its sources.
#[derive(clap::Args)]
struct Arguments {
    /// What to find out
    #[arg(default_value = "What is the clearance of vancomycin in neonates?")]
    question: String,
    /// Let a script play the model's part. The search is real
    #[arg(long)]
    scripted: bool,
}

async fn lesson(
    terminal: Terminal,
    arguments: Arguments,
    command: Option<ThreadCommand>,
) -> Result<()> {
    let Arguments { question, scripted } = arguments;
    let Resources { settings, gateway, prompts } = Resources::new(&terminal.settings)?;
    let model = Model::for_agents(&gateway)?.with_script(&script::model());
    let graph = research::graph(model.clone(), settings, &prompts, terminal.store.clone())?;
    if let Some(command) = command {
        return terminal.command(command, &graph).await;
    }
    model.for_thread(scripted)?;
    let input = Research { scripted, ..Research::new(&question)? };
    // The terminal reads the run as a stream, and prints each step as it comes.
    terminal.run(&graph, graph.invoke(input).title(question)).await
}

fn main() -> ExitCode {
    pk_terminal::program(lesson)
}
