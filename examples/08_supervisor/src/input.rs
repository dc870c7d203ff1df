//! From the command line to the state that a thread starts with.

use std::path::PathBuf;

use pk_nodes::study::Paper;
use pk_runtime::prelude::*;
use pk_terminal::Sharing;
use pk_terminal::Terminal;

use crate::project::Project;

/// Reads papers, has you approve each model, fits data from the best one, and writes a report.
#[derive(clap::Args)]
pub struct Arguments {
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
    pub scripted: bool,
    #[command(flatten)]
    sharing: Sharing,
}

const SAMPLES: [(&str, &str); 2] = [
    ("sample_paper_monkeys.md", include_str!("../../../data/sample_paper_monkeys.md")),
    ("sample_paper_patients.md", include_str!("../../../data/sample_paper_patients.md")),
];

/// Copies the papers and the data into the store.
pub async fn project(arguments: &Arguments, terminal: &Terminal) -> Result<Project> {
    let store = &*terminal.store;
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
        Some(path) => {
            arguments.sharing.confirm(terminal)?;
            pk_fitting::store_data(store, path).await?
        }
        None if arguments.papers.is_empty() && !arguments.no_fit => {
            vec![pk_fitting::store_sample(store).await?]
        }
        None => Vec::new(),
    };
    Ok(project)
}
