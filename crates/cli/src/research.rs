//! `pk-agent research`

use anyhow::Result;
use pk_agents::Model;
use pk_agents::research::Research;
use pk_graph_builder::Resources;
use pk_terminal::{Options, Terminal};

#[derive(clap::Args)]
pub struct Arguments {
    /// What to find out. Words from it are sent to the search service
    #[arg(required = true)]
    question: Vec<String>,
}

pub async fn run(Arguments { question }: Arguments, options: &Options) -> Result<()> {
    let input = Research::new(&question.join(" "))?;
    let terminal = Terminal::open(options).await?;
    let resources = Resources::new(&terminal.settings)?;
    // What is missing is said at once, and leaves no failed thread behind.
    Model::for_agents(&resources.gateway)?.for_thread(input.scripted)?;
    terminal.settings.search()?;

    let graph = pk_registry::research(&resources, terminal.store.clone())?;
    let title = input.question.clone();
    terminal.run(&graph, graph.invoke(input).title(title)).await
}
