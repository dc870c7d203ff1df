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
use crate::data::{DataSet, Summary};
use crate::job::{Launch, Sandbox};
use crate::planner::Start;
use crate::{Engine, Planner};

/// `data` lists the rest.
pub(super) const MOST_WARNINGS: usize = 5;

/// What was found out before the first plan.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Setup {
    pub data: Vec<DataFile>,
    /// Where a fit can start, if code can tell.
    pub start: Option<Start>,
    pub terms: Terms,
}

/// A file as scripts find it in `../data`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DataFile {
    #[serde(flatten)]
    pub stored: StoredFile,
    #[serde(flatten)]
    pub contents: Contents,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Contents {
    /// A sound data set is given as its clean copy.
    Summary(Summary),
    /// Any other file is given as it is, with what was found wrong.
    Fault(String),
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
    let start = match (starts.pop(), &data[0].contents) {
        (Some(start), _) if starts.is_empty() => start,
        (None, Contents::Fault(fault)) => {
            Err(format!("{} is no data set: {fault}", data[0].stored.file))
        }
        _ => Err("there is more than one data set".to_owned()),
    };
    if let (Planner::BuiltIn, Err(why)) = (planner, &start) {
        let why = why.trim_end_matches('.');
        bail!(
            "the built-in planner cannot fit this, since {why}. Start again with other data, or \
             with --model"
        );
    }

    let terms = Terms::of(&find_engine(&ctx, task).await?);
    if let (true, Sandbox::None { why }) = (task.unattended, &terms.sandbox) {
        bail!("scripts cannot run unattended with no sandbox, and {why}");
    }
    let folder = new_folder(&ctx.deps().settings.runs, &ctx.thread().to_string());
    let folder = folder
        .with_context(|| format!("cannot write in {}", ctx.deps().settings.runs.display()))?;
    let update = Analysis::update().folder(folder).setup(Setup { data, start: start.ok(), terms });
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
    let as_it_is = |fault| DataFile {
        stored: StoredFile::new(&name, original.sha256),
        contents: Contents::Fault(fault),
    };
    let data = match blocking(move || DataSet::parse(&bytes)).await {
        Ok(data) => data,
        Err(fault) => return Ok((as_it_is(format!("{fault:#}")), None)),
    };
    if let Some(error) = data.summary().error() {
        let why = format!("{name} has errors, which `data` lists. The first is: {error}");
        return Ok((as_it_is(error.to_string()), Some(Err(why))));
    }
    if task.engine == Engine::Nonmem {
        data.check_for_nonmem()?;
    }
    for warning in data.summary().warnings().take(MOST_WARNINGS) {
        ctx.progress(format!("Check {}: {warning}", original.file)).await;
    }
    let name = Path::new(&name).with_extension("csv").display().to_string();
    let start = Start::new(&name, &data, task).map_err(|why| why.to_string());
    let stored = StoredFile::put(ctx.store(), &name, data.to_csv()?).await?;
    Ok((DataFile { stored, contents: Contents::Summary(data.summary().clone()) }, Some(start)))
}

/// A name that is safe both in a path and in code.
fn plain_name(name: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '.' || c == '-';
    let plain = deunicode::deunicode(name).replace(|c| !is_plain(c), "_");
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
        match &self.contents {
            Contents::Summary(summary) => write!(
                f,
                "../data/{file} is CSV, with `.` for a missing value. It has the columns below, \
                 except that EVID and MDV are always there, as the last two.\n{summary}"
            ),
            Contents::Fault(fault) => write!(
                f,
                "../data/{file} is as the person gave it. It is no sound NONMEM-style data set: {fault}"
            ),
        }
    }
}
