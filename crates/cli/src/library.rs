//! `pk-agent library`

use anyhow::Result;
use pk_nodes::library;
use pk_terminal::{Options, Terminal, output};

#[derive(clap::Args)]
pub struct Arguments {
    /// Words that an entry must all have, such as a drug, a species or a route [default: any]
    #[arg(value_name = "QUERY")]
    words: Vec<String>,
    /// List at most this many, newest first
    #[arg(long, value_name = "N", default_value_t = 50)]
    limit: usize,
}

pub async fn run(Arguments { words, limit }: Arguments, options: &Options) -> Result<()> {
    let terminal = Terminal::open_existing(&options.without_model()).await?;
    let found =
        library::search(&*terminal.store, &words.join(" "), limit.saturating_add(1)).await?;
    for found in found.iter().take(limit) {
        if terminal.json {
            output::json(found)?;
        } else {
            output::text(format!("{}\n  Thread {}, {}", found.entry, found.thread, found.added))?;
            output::text("")?;
        }
    }
    if found.len() > limit {
        output::note("There are more: add a word, or raise --limit.");
    } else if found.is_empty() {
        let why = terminal.why_not_found("A model enters the library when it is approved.");
        output::note(format!("Nothing was found.{why}"));
    }
    Ok(())
}
