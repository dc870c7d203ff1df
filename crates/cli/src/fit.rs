//! `pk-agent fit`

use std::path::PathBuf;

use anyhow::Result;
use pk_fitting::{Analysis, Deps, Dosing, Engine, Task};
use pk_graph_builder::Resources;
use pk_nodes::library;
use pk_runtime::Store;
use pk_schemas::PkModel;
use pk_terminal::{Options, Sharing, Terminal, output};

#[derive(clap::Args)]
pub struct Arguments {
    /// A NONMEM-style data set, or a folder of data
    #[arg(value_name = "FILE")]
    data: PathBuf,
    /// What to do, in words, for a language model [default: find the best compartmental model]
    #[arg(long, value_name = "TEXT")]
    task: Option<String>,
    /// What runs the scripts
    #[arg(long, value_enum, default_value_t)]
    engine: Engine,
    /// Take starting values from a model in the library, named by its drug or its thread
    #[arg(long, value_name = "QUERY")]
    from: Option<String>,
    /// How the doses were given [default: judged from the data]
    #[arg(long, value_enum)]
    route: Option<Dosing>,
    /// Try at most this many scripts
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u8).range(1..=50))]
    max_attempts: u8,
    /// Run each script without asking. It is refused where there is no sandbox
    #[arg(long)]
    unattended: bool,
    #[command(flatten)]
    sharing: Sharing,
}

pub async fn run(arguments: Arguments, options: &Options) -> Result<()> {
    let Arguments { data, task, engine, from, route, max_attempts, unattended, sharing } =
        arguments;
    let terminal = Terminal::open(options).await?;
    let Resources { settings, gateway, prompts, .. } = Resources::new(&terminal.settings)?;
    let deps = Deps::new(settings, &gateway, &prompts)?;
    let graph = pk_fitting::graph(engine.workflow(), deps.clone(), terminal.store.clone())?;

    let start_from = match from {
        Some(query) => Some(library_model(&*terminal.store, &query).await?),
        None => None,
    };
    sharing.confirm(&terminal)?;
    let task = Task {
        words: task,
        data: pk_fitting::store_data(&*terminal.store, &data).await?,
        engine,
        start_from,
        dosing: route,
        unattended,
        max_attempts: max_attempts.into(),
    };
    let run = graph.invoke(Analysis::new(task, &deps)).title(data.display().to_string());
    terminal.run(&graph, run).await
}

/// The newest approved model that has the query's words, or else the one from the thread it names.
async fn library_model(store: &dyn Store, query: &str) -> Result<PkModel> {
    let approved = library::model(store, query).await?;
    output::note(format!("Starting from {approved}"));
    Ok(approved.model)
}
