//! Before the first plan: reading the data, finding the engine, and making the run's folder.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

use anyhow::ensure;
use pk_agents::Privacy;
use pk_runtime::StoredFile;
use pk_runtime::prelude::*;
use serde::{Deserialize, Serialize};

use super::state::AnalysisUpdate;
use super::{Analysis, Deps, Task, Terms, blocking};
use crate::Planner;
use crate::data::{DataSet, Summary};
use crate::job::{Launch, Sandbox};
use crate::planner::{Start, built_in};

/// What was found out before the first plan.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Setup {
    pub data: Vec<DataFile>,
    /// Where a fit can start, or why code cannot tell.
    pub start: Result<Start, String>,
    pub terms: Terms,
}

/// A file as scripts find it in `../data`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DataFile {
    #[serde(flatten)]
    pub stored: StoredFile,
    /// A sound data set is given as its clean copy, with this summary. Any other file is given as
    /// it is, with what was found wrong.
    pub summary: Result<Summary, String>,
}

pub(super) async fn prepare(ctx: Ctx<Deps>, analysis: Arc<Analysis>) -> Result<AnalysisUpdate> {
    let Analysis { task, planner, .. } = &*analysis;
    ensure!(!task.data.is_empty(), "there are no data");
    let (mut data, mut starts) = (BTreeMap::new(), Vec::new());
    for original in &task.data {
        let (file, start) = examine(&ctx, original, task).await?;
        starts.extend(start);
        if let Some(other) = data.insert(file.stored.file.to_lowercase(), file) {
            bail!("two data files would both be named {}: rename one", other.stored.file);
        }
    }
    let data: Vec<_> = data.into_values().collect();
    let start = match (starts.pop(), &data[0].summary) {
        (Some(start), _) if starts.is_empty() => start,
        (None, Err(fault)) => Err(format!("{} is no data set: {fault}", data[0].stored.file)),
        _ => Err("there is more than one data set".to_owned()),
    };
    if let (Planner::BuiltIn, Err(why)) = (planner, &start) {
        bail!(built_in::beyond_it(why));
    }

    let terms = Terms::of(&find_engine(&ctx, task).await?);
    if let (true, Sandbox::None { why }) = (task.unattended, &terms.sandbox) {
        bail!("scripts cannot run unattended with no sandbox, and {why}");
    }
    let folder = new_folder(&ctx.deps().settings.runs, &ctx.thread().to_string());
    let folder = folder
        .with_context(|| format!("cannot write in {}", ctx.deps().settings.runs.display()))?;
    let update = Analysis::update().folder(folder).setup(Setup { data, start, terms });
    // From here on the state describes patients.
    Ok(update.privacy(Privacy::patient_data()))
}

pub(super) async fn find_engine(ctx: &Ctx<Deps>, task: &Task) -> Result<Launch> {
    let (engine, settings) = (task.engine, ctx.deps().settings.clone());
    blocking(move || engine.launch(&settings)).await
}

/// The file for scripts and, if it is a data set, where a fit to it can start.
async fn examine(
    ctx: &Ctx<Deps>,
    original: &StoredFile,
    task: &Task,
) -> Result<(DataFile, Option<Result<Start, String>>)> {
    let (name, bytes) = (plain_name(&original.file), original.read(ctx.store()).await?);
    let as_it_is =
        |fault| DataFile { stored: StoredFile::new(&name, original.sha256), summary: Err(fault) };
    let data = match blocking(move || DataSet::parse(&bytes)).await {
        Ok(data) => data,
        Err(fault) => return Ok((as_it_is(format!("{fault:#}")), None)),
    };
    if let Some(error) = data.summary().error() {
        let why = format!("{name} has errors, which `data` lists. The first is: {error}");
        return Ok((as_it_is(error.to_string()), Some(Err(why))));
    }
    let name = Path::new(&name).with_extension("csv").display().to_string();
    let start = Start::new(&name, &data, task).map_err(|why| why.to_string());
    let stored = StoredFile::put(ctx.store(), &name, data.to_csv()?).await?;
    Ok((DataFile { stored, summary: Ok(data.summary().clone()) }, Some(start)))
}

/// A name that is safe both in a path and in code.
fn plain_name(name: &str) -> String {
    let plain = name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '.' && c != '-', "_");
    if plain.starts_with(|c: char| c.is_ascii_alphanumeric()) {
        plain
    } else {
        format!("data{plain}")
    }
}

/// A folder that only the user can open. One thread can hold several analyses.
fn new_folder(runs: &Path, thread: &str) -> io::Result<PathBuf> {
    let (runs, mut number) = (std::path::absolute(runs)?, 1);
    fs::create_dir_all(&runs)?;
    let mut folder = runs.join(thread);
    let builder = &mut fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(builder, 0o700);
    loop {
        match builder.create(&folder) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => number += 1,
            // Runs are often kept inside a project, and patient data must not be pushed with it.
            made => {
                return made
                    .and_then(|()| fs::write(folder.join(".gitignore"), "*\n"))
                    .map(|()| folder);
            }
        }
        folder = runs.join(format!("{thread}-{number}"));
    }
}

impl fmt::Display for DataFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let file = &self.stored.file;
        match &self.summary {
            Ok(summary) => write!(
                f,
                "../data/{file} is CSV, with `.` for a missing value. It has the columns below, \
                 except that EVID and MDV are always there, as the last two.\n{summary}"
            ),
            Err(fault) => write!(
                f,
                "../data/{file} is as the person gave it. It is no sound NONMEM-style data set: {fault}"
            ),
        }
    }
}
