//! `pk-agent data`

use std::path::PathBuf;

use anyhow::Result;
use pk_fitting::data::DataSet;
use pk_terminal::{Options, output};
use serde_json::json;

#[derive(clap::Args)]
pub struct Arguments {
    /// A table with a header: xlsx, or text separated by commas, semicolons, tabs or spaces
    file: PathBuf,
}

/// A fault in the data is a finding, so the command succeeds whenever the file holds a table.
pub async fn run(Arguments { file }: Arguments, options: &Options) -> Result<()> {
    let data = DataSet::read(&file)?;
    let summary = data.summary();
    if options.json {
        let mut line = json!(summary);
        line["file"] = json!(file.display().to_string());
        line["usable"] = json!(summary.error().is_none());
        return Ok(output::json(&line)?);
    }
    output::text(summary)?;
    if summary.error().is_some() {
        output::text("\nMend the errors before you fit these data.")?;
    }
    Ok(())
}
