//! Lesson 08: a supervisor and its specialists. Run it with `cargo run --bin 08_supervisor`.

mod graph;
mod project;
mod script;
mod supervisor;
mod writing;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use pk_agents::Model;
use pk_fitting::Sharing;
use pk_graph_builder::Resources;
use pk_nodes::study::Paper;
use pk_runtime::prelude::*;
use pk_terminal::{Options, Terminal, ThreadCommand};
use project::{Author, Project};

/// Reads papers, has you approve each model, fits data from the best one, and writes a report.
#[derive(Parser)]
struct Arguments {
    /// Papers on the drug [default: three invented ones, with simulated data]
    #[arg(requires = "drug")]
    papers: Vec<PathBuf>,
    /// The drug that your papers and data are about
    #[arg(long, requires = "papers")]
    drug: Option<String>,
    /// A NONMEM-style data set to fit
    #[arg(long, conflicts_with = "no_fit")]
    data: Option<PathBuf>,
    /// Leave out the fit of the simulated data, which needs R and nlmixr2
    #[arg(long)]
    no_fit: bool,
    /// Let a script play the supervisor, the writer and the critic
    #[arg(long)]
    scripted: bool,
    #[command(flatten)]
    sharing: Sharing,
    #[command(subcommand)]
    command: Option<ThreadCommand>,
    #[command(flatten)]
    options: Options,
}

const SAMPLES: [(&str, &str); 2] = [
    ("sample_paper_monkeys.md", include_str!("../../../data/sample_paper_monkeys.md")),
    ("sample_paper_patients.md", include_str!("../../../data/sample_paper_patients.md")),
];

async fn input(arguments: &Arguments, terminal: &Terminal) -> Result<Project> {
    let (store, settings) = (&*terminal.store, &terminal.settings);
    let mut project =
        Project { drug: arguments.drug.clone().unwrap_or("Drugamab".into()), ..Project::default() };
    for path in &arguments.papers {
        project.papers.push(Paper::from_path(store, path).await?);
    }
    if arguments.papers.is_empty() {
        project.papers.push(Paper::sample(store).await?);
        for (file, text) in SAMPLES {
            project.papers.push(Paper::from_bytes(store, file, text.as_bytes()).await?);
        }
    }
    project.data = match &arguments.data {
        Some(path) => pk_fitting::store_data(store, path, settings, arguments.sharing).await?,
        None if arguments.papers.is_empty() && !arguments.no_fit => {
            vec![pk_fitting::store_sample(store).await?]
        }
        None => Vec::new(),
    };
    Ok(project)
}

fn main() -> ExitCode {
    pk_fitting::serve_if_runner();
    let arguments = Arguments::parse();
    pk_terminal::main(async {
        let terminal = Terminal::open(&arguments.options).await?.on_cancel(pk_fitting::stop_jobs);
        let resources = Resources::new(&terminal.settings)?;
        let model = Model::for_agents(&resources.gateway)?.with_script(&script::model());
        let author = match model.for_thread(false) {
            _ if arguments.scripted => Author::Script,
            Ok(_) => Author::Model,
            Err(_) => Author::BuiltIn,
        };
        let graph = graph::graph(model, &resources, terminal.store.clone())?;
        if let Some(command) = arguments.command.clone() {
            return terminal.command(command, &graph).await;
        }
        let project = Project { author, ..input(&arguments, &terminal).await? };
        let title = project.drug.clone();
        terminal.run(&graph, graph.invoke(project).title(title)).await
    })
}
