//! Lesson 08: a supervisor and its specialists. Run it with `cargo run --bin 08_supervisor`.

mod graph;
mod input;
mod project;
mod script;
mod supervisor;
mod writing;

use std::process::ExitCode;

use input::Arguments;
use pk_agents::Model;
use pk_graph_builder::Resources;
use pk_runtime::prelude::*;
use pk_terminal::{Terminal, ThreadCommand};
use project::{Author, Project};

async fn lesson(
    terminal: Terminal,
    arguments: Arguments,
    command: Option<ThreadCommand>,
) -> Result<()> {
    let terminal = terminal.on_cancel(pk_fitting::stop_jobs);
    let resources = Resources::new(&terminal.settings)?;
    let model = Model::for_agents(&resources.gateway)?.with_script(&script::model());
    let author = match model.for_thread(false) {
        _ if arguments.scripted => Author::Script,
        Ok(_) => Author::Model,
        Err(_) => Author::BuiltIn,
    };
    let graph = graph::graph(model, &resources, terminal.store.clone())?;
    if let Some(command) = command {
        return terminal.command(command, &graph).await;
    }
    let project = Project { author, ..input::project(&arguments, &terminal).await? };
    let title = project.drug.clone();
    terminal.run(&graph, graph.invoke(project).title(title)).await
}

fn main() -> ExitCode {
    pk_fitting::serve_if_runner();
    pk_terminal::program(lesson)
}
