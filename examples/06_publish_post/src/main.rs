//! Lesson 06: publishing a post. Run it with `cargo run --bin 06_publish_post -- --scripted`.

mod script;

use std::path::Path;
use std::process::ExitCode;

use pk_agents::Model;
use pk_agents::publishing::{self, Publication};
use pk_graph_builder::Resources;
use pk_runtime::prelude::*;
use pk_terminal::{Terminal, ThreadCommand};

/// Drafts a post about a paper, and puts it on Bluesky once you have said yes twice.
#[derive(clap::Args)]
struct Arguments {
    /// A few words to search for
    #[arg(default_value = "model-informed precision dosing")]
    topic: String,
    /// Let a script play the model's part. The search and the posting are real
    #[arg(long)]
    scripted: bool,
}

async fn lesson(
    terminal: Terminal,
    arguments: Arguments,
    command: Option<ThreadCommand>,
) -> Result<()> {
    let Arguments { topic, scripted } = arguments;
    let Resources { settings, gateway, prompts } = Resources::new(&terminal.settings)?;
    let model = Model::for_agents(&gateway)?.with_script(&script::model());
    let graph = publishing::graph(model.clone(), settings, &prompts, terminal.store.clone())?;
    if let Some(command) = command {
        return terminal.command(command, &graph).await;
    }
    // What is missing is better said now than after three questions.
    settings.bluesky()?;
    model.for_thread(scripted)?;
    let input = Publication { scripted, ..Publication::new(&topic, Path::new("."))? };
    terminal.run(&graph, graph.invoke(input).title(topic)).await
}

fn main() -> ExitCode {
    pk_terminal::program(lesson)
}
