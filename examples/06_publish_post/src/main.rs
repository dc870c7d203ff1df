//! Lesson 06: publishing a post. Run it with `cargo run --bin 06_publish_post -- --scripted`.

mod script;

use std::path::Path;
use std::process::ExitCode;

use clap::Parser;
use pk_agents::Model;
use pk_agents::publishing::{self, Publication};
use pk_graph_builder::Resources;
use pk_terminal::{Options, Terminal, ThreadCommand};

/// Drafts a post about a paper, and puts it on Bluesky once you have said yes twice.
#[derive(Parser)]
struct Arguments {
    /// A few words to search for
    #[arg(default_value = "model-informed precision dosing")]
    topic: String,
    /// Let a script play the model's part. The search and the posting are real
    #[arg(long)]
    scripted: bool,
    #[command(subcommand)]
    command: Option<ThreadCommand>,
    #[command(flatten)]
    options: Options,
}

fn main() -> ExitCode {
    let Arguments { topic, scripted, command, options } = Arguments::parse();
    pk_terminal::main(async {
        let terminal = Terminal::open(&options).await?;
        let resources = Resources::new(&terminal.settings)?;
        let model = Model::for_agents(&resources.gateway)?.with_script(&script::model());
        let graph = publishing::graph(
            model.clone(),
            resources.settings,
            &resources.prompts,
            terminal.store.clone(),
        )?;
        if let Some(command) = command {
            return terminal.command(command, &graph).await;
        }
        // What is missing is better said now than after three questions.
        model.for_thread(scripted)?;
        terminal.settings.bluesky()?;
        let input = Publication { scripted, ..Publication::new(&topic, Path::new("."))? };
        terminal.run(&graph, graph.invoke(input).title(topic)).await
    })
}
