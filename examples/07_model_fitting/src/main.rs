//! Lesson 07: an agent that fits a model. Run it with `cargo run --bin 07_model_fitting`.

use std::path::PathBuf;
use std::process::ExitCode;

use pk_fitting::{Analysis, Deps, Task};
use pk_graph_builder::Resources;
use pk_runtime::prelude::*;
use pk_terminal::{Sharing, Terminal, ThreadCommand};

/// Writes an R script, runs it once you approve, and repairs it until the fit converges.
#[derive(clap::Args)]
struct Arguments {
    /// A NONMEM-style data set, or a folder of data [default: a simulated sample]
    data: Option<PathBuf>,
    /// What to do, in words. It takes a language model to read them
    #[arg(long)]
    task: Option<String>,
    /// Let a script play the model's part, slip included. R and its errors are real
    #[arg(long)]
    scripted: bool,
    #[command(flatten)]
    sharing: Sharing,
}

async fn lesson(
    terminal: Terminal,
    arguments: Arguments,
    command: Option<ThreadCommand>,
) -> Result<()> {
    let Arguments { data, task, scripted, sharing } = arguments;
    let terminal = terminal.on_cancel(pk_fitting::stop_jobs);
    let Resources { settings, gateway, prompts } = Resources::new(&terminal.settings)?;
    let mut deps = Deps::new(settings, &gateway, &prompts)?;
    deps.model = deps.model.with_script(&pk_fitting::lesson_script());
    let graph = pk_fitting::graph("07_model_fitting", deps.clone(), terminal.store.clone())?;
    if let Some(command) = command {
        return terminal.command(command, &graph).await;
    }

    let data = match data {
        Some(path) => {
            sharing.confirm(&terminal)?;
            pk_fitting::store_data(&*terminal.store, &path).await?
        }
        None => vec![pk_fitting::store_sample(&*terminal.store).await?],
    };
    let title = data[0].file.clone();
    let input = Analysis::new(Task { words: task, data, ..Task::default() }, &deps);
    let input = if scripted { input.scripted() } else { input };
    terminal.run(&graph, graph.invoke(input).title(title)).await
}

fn main() -> ExitCode {
    // Each script is watched by a second copy of this program, which outlives the first.
    pk_fitting::serve_if_runner();
    pk_terminal::program(lesson)
}
