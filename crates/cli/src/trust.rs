//! `pk-agent trust`

use anyhow::Result;
use pk_config::Sources;
use pk_terminal::{Options, output};
use serde_json::json;

#[derive(clap::Args)]
pub struct Arguments {
    /// The server's host name, such as llm.example.org
    host: String,
}

pub fn run(Arguments { host }: Arguments, options: &Options) -> Result<()> {
    let file = Sources::of_process().trust(&host)?.display().to_string();
    if options.json {
        return Ok(output::json(&json!({ "file": file }))?);
    }
    Ok(output::text(format!(
        "Any folder's settings may now name that server. To take this back, remove it from {file}"
    ))?)
}
