//! Lesson 05: a research assistant. Run it with `cargo run --bin 05_research_assistant -- --scripted`.

mod script;

use std::process::ExitCode;

use clap::Parser;
use pk_agents::Model;
use pk_agents::research::{self, Research};
use pk_graph_builder::Resources;
use pk_terminal::{Options, Terminal, ThreadCommand};

/// Searches the literature, and answers with its sources.
#[derive(Parser)]
struct Arguments {
    /// What to find out
    #[arg(default_value = "What is the clearance of vancomycin in neonates?")]
    question: String,
    /// Let a script play the model's part. The search is real
    #[arg(long)]
    scripted: bool,
    #[command(subcommand)]
    command: Option<ThreadCommand>,
    #[command(flatten)]
    options: Options,
}

fn main() -> ExitCode {
    let Arguments { question, scripted, command, options } = Arguments::parse();
    pk_terminal::main(async {
        let terminal = Terminal::open(&options).await?;
        let resources = Resources::new(&terminal.settings)?;
        let model = Model::for_agents(&resources.gateway)?.with_script(&script::model());
        let graph = research::graph(
            model.clone(),
            resources.settings,
            &resources.prompts,
            terminal.store.clone(),
        )?;
        if let Some(command) = command {
            return terminal.command(command, &graph).await;
        }
        model.for_thread(scripted)?;
        let input = Research { scripted, ..Research::new(&question)? };
        // The terminal reads the run as a stream, and prints each step as it comes.
        terminal.run(&graph, graph.invoke(input).title(question)).await
    })
}
