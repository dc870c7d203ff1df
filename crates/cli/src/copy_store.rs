//! `pk-agent copy-store`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use pk_postgres::Copied;
use pk_store::SqliteStore;
use pk_terminal::{Options, output};

#[derive(clap::Args)]
pub struct Arguments {
    /// The SQLite store to copy. It stays as it is
    #[arg(value_name = "FILE")]
    from: PathBuf,
}

pub async fn run(Arguments { from }: Arguments, options: &Options) -> Result<()> {
    // Opening would create it. The name is not quoted, since it may be a misplaced URL.
    ensure!(from.is_file(), "there is no such file: give the path of the SQLite store to copy");
    let target = options.open_postgres(&options.without_model().settings()?).await?;
    let source = SqliteStore::open(from)?;
    let copied = target.copy_from(&source, &source.file_digests().await?).await?;
    if options.json {
        return Ok(output::json(&copied)?);
    }
    let Copied { threads, already_there, files, credentials } = copied;
    Ok(output::text(format!(
        "Threads copied: {threads}, and {already_there} there already. Every chain verifies.\n\
         Files: {files}. Reviewers' credentials: {credentials}."
    ))?)
}
