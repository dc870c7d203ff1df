//! Lesson 01: state, nodes and edges. Run it with `cargo run --bin 01_hello_world`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use pk_config::{Overrides, Settings};
use pk_graph_builder::{Resources, hello_world};
use pk_nodes::study::{Paper, Study};
use pk_runtime::prelude::*;

/// Reads a paper's PK parameters, and writes a summary of them.
#[derive(Parser)]
struct Arguments {
    /// A paper in Markdown, text or JATS XML [default: a built-in sample]
    paper: Option<PathBuf>,
    /// The language model as provider:model, or none [default: LLM_MODEL]
    #[arg(long)]
    model: Option<String>,
}

async fn lesson(arguments: Arguments) -> Result<()> {
    // Settings say which language model to use, if any. `?` returns early with an error.
    let settings = Settings::load(&Overrides { model: arguments.model, ..Overrides::default() })?;
    if let Some(hint) = settings.hint() {
        eprintln!("{hint}");
    }
    let deps = Resources::new(&settings)?.study()?;

    // A store keeps each run of the graph. This one lasts until the program ends.
    let store = MemoryStore::shared();
    let paper = Paper::from_path_or_sample(&*store, arguments.paper.as_deref()).await?;
    let input = Study::new(paper, &deps);

    // START → extractor → reporter → END
    let graph = hello_world(deps, store)?;
    let outcome = graph.invoke(input).await?;

    print!("Thread {}\n{}", outcome.thread, outcome.state);
    Ok(())
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    match lesson(Arguments::parse()).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
