//! `pk-agent estimates`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use pk_documents::Document;
use pk_nodes::study::Paper;
use pk_reader::Estimate;
use pk_terminal::{Options, output};
use serde_json::json;

use crate::batch;

#[derive(clap::Args)]
pub struct Arguments {
    /// Documents (PDF, Word, JATS XML, HTML, Markdown or text), or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
}

pub async fn run(arguments: Arguments, options: &Options) -> Result<()> {
    let report = |path: &Path, found: Result<Vec<Estimate>>| {
        let file = path.display().to_string();
        match &found {
            Ok(estimates) if options.json => {
                output::json(&json!({ "file": file, "estimates": estimates }))?
            }
            Ok(estimates) if estimates.is_empty() => {
                output::text(format!("{file}: no PK estimate was found"))?
            }
            Ok(estimates) => {
                output::text(file)?;
                output::table(
                    ["PARAMETER", "VALUE", "UNIT", "DEVIATION", "WHERE"],
                    estimates.iter().map(row),
                )?;
            }
            Err(error) => {
                output::note(format!("error: {error:#}"));
                if options.json {
                    output::json(
                        &json!({ "file": file, "estimates": [], "error": format!("{error:#}") }),
                    )?;
                }
            }
        }
        Ok(found.is_ok())
    };
    batch::for_each(batch::papers_in(&arguments.paths)?, |path| async move { read(&path) }, report)
        .await
}

fn read(path: &Path) -> Result<Vec<Estimate>> {
    batch::refuse_if_no_path(path)?;
    let document = Document::parse(path, &Paper::read(path)?);
    Ok(pk_reader::estimates(&document.with_context(|| format!("cannot read {}", path.display()))?))
}

fn row(estimate: &Estimate) -> [String; 5] {
    let Estimate { parameter, value, unit, deviation, place, column_heads, .. } = estimate.clone();
    let place = [vec![place], column_heads].concat().join(" > ");
    [parameter, value, unit.unwrap_or_default(), deviation.unwrap_or_default(), place]
}
