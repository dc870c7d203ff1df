//! The node that runs an approved script, and observes what came of it.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::ensure;
use pk_agents::Privacy;
use pk_runtime::log::{Event, Log};
use pk_runtime::prelude::*;
use pk_runtime::{Digest, EffectKey, StoredFile};
use serde::{Deserialize, Serialize};

use super::prepare::{Contents, DataFile, Setup, find_engine};
use super::state::AnalysisUpdate;
use super::{Analysis, Attempt, Deps, Terms};
use crate::engine::Fit;
use crate::job::{DATA_FOLDER, Ending, Job, Order};

const EFFECT: &str = "start the script";
const POLL: Duration = Duration::from_millis(100);
/// Word of progress comes ever more seldom, between these two gaps.
const PROGRESS_GAPS: [Duration; 2] = [Duration::from_secs(15), Duration::from_secs(600)];
/// Files beyond these limits stay in the run's folder, and are not copied to the store.
const MOST_STORED_FILES: usize = 40;
const MOST_STORED_BYTES: u64 = 8 << 20;

/// What the record keeps of a job before it starts. It is enough to find the job again.
#[derive(Serialize, Deserialize)]
struct Intent {
    folder: PathBuf,
    number: usize,
    script: Digest,
}

impl Intent {
    /// The key keeps the jobs of a fork apart from those of its original.
    fn job(&self, key: &str) -> Job {
        Job { folder: self.folder.join(format!("{}-{key:.8}", self.number)) }
    }
}

pub(super) async fn run(ctx: Ctx<Deps>, analysis: Arc<Analysis>) -> Result<AnalysisUpdate> {
    let (plan, number) = (analysis.next_plan()?, analysis.attempts.len() + 1);
    let intent =
        Intent { folder: analysis.folder.clone(), number, script: Digest::of(&plan.script) };
    let job_of = |key: EffectKey| intent.job(key.as_str());

    // The job outlives this process. So after a crash it is looked for, and never started twice.
    let job = ctx
        .effect(EFFECT, &intent, |key| start(&ctx, &analysis, job_of(key)))
        .reconcile(|key| async { Ok(Some(job_of(key)).filter(Job::has_started)) })
        .await?;
    let ending = wait_for(&ctx, &job, number).await?;
    ctx.progress(format!("Script {number} {ending}.")).await;

    let engine = analysis.task.engine;
    let mut fits = engine.fits(&job);
    for fit in &mut fits {
        fit.warnings.extend(miscount(fit, analysis.setup()?));
        if let Some(svg) = engine.plots(&job, fit) {
            // Only a new file is written: an existing one could be the script's link to anywhere.
            let file = fs::File::create_new(job.folder.join(format!("{}_gof.svg", fit.name)));
            let _ = file.and_then(|mut file| file.write_all(svg.as_bytes()));
        }
    }
    let [stdout, stderr] = job.streams();
    let folder = job.folder.file_name().unwrap_or_default().display().to_string();
    let files = store_files(&ctx, &job).await?;
    let attempt = Attempt { plan: plan.clone(), folder, ending, stdout, stderr, fits, files };
    Ok(Analysis::update().attempts([attempt]).privacy(Privacy::patient_data()))
}

async fn start(ctx: &Ctx<Deps>, analysis: &Analysis, job: Job) -> Result<Job> {
    let (setup, launch) = (analysis.setup()?, find_engine(ctx, &analysis.task).await?);
    let (agreed, now) = (&setup.terms, Terms::of(&launch));
    ensure!(
        agreed.allow(&now, analysis.task.unattended),
        "the script would not run as this analysis began: restore that and resume, or start again.\n\n\
         Then\n{agreed}\n\nNow\n{now}"
    );
    // The data are laid out from the store each time, so they are the ones that were approved.
    let data = analysis.folder.join(DATA_FOLDER);
    fs::create_dir_all(&data)?;
    for stored @ StoredFile { file, sha256 } in setup.data.iter().map(|file| &file.stored) {
        let path = data.join(file);
        if fs::read(&path).ok().map(Digest::of) != Some(*sha256) {
            fs::write(path, stored.read(ctx.store()).await?)?;
        }
    }
    job.start(&Order { launch, files: analysis.task.engine.files(&analysis.next_plan()?.script) })
        .await?;
    Ok(job)
}

async fn wait_for(ctx: &Ctx<Deps>, job: &Job, number: usize) -> Result<Ending> {
    let mut next_word = None;
    loop {
        if let Some(ending) = job.ending()? {
            return Ok(ending);
        }
        let age = job.age();
        if next_word.is_none_or(|due| age >= due) {
            let message = match next_word {
                None => format!(
                    "Script {number} is running in {}. Ctrl-C leaves it running: `resume {thread}` \
                     collects it, and `cancel {thread}` stops it.",
                    job.folder.display(),
                    thread = ctx.thread()
                ),
                Some(_) => {
                    format!(
                        "Still running after {}:{:02}. It last printed: {}",
                        age.as_secs() / 60,
                        age.as_secs() % 60,
                        last_words(job)
                    )
                }
            };
            ctx.progress(message).await;
            next_word = Some(age + (age / 2).clamp(PROGRESS_GAPS[0], PROGRESS_GAPS[1]));
        }
        tokio::time::sleep(POLL).await;
    }
}

fn last_words(job: &Job) -> String {
    let streams = job.streams();
    let last = streams.iter().find_map(|stream| {
        stream.rsplit(['\n', '\r']).find(|line| line.contains(char::is_alphabetic))
    });
    format!("{:.80}", last.unwrap_or("nothing").trim())
}

/// An engine that drops rows unasked gives estimates for other data than the user has in mind.
fn miscount(fit: &Fit, setup: &Setup) -> Option<String> {
    let [DataFile { contents: Contents::Summary(summary), .. }] = &setup.data[..] else {
        return None;
    };
    let (used, there) = (fit.observations?, summary.observations);
    (used != there).then(|| format!("the fit used {used} observations, but the data have {there}"))
}

async fn store_files(ctx: &Ctx<Deps>, job: &Job) -> Result<Vec<StoredFile>> {
    let left = job.files().into_iter().map(|name| job.folder.join(name));
    let is_small =
        |path: &PathBuf| path.metadata().is_ok_and(|file| file.len() <= MOST_STORED_BYTES);
    let paths: Vec<_> =
        job.logs().into_iter().chain(left).filter(is_small).take(MOST_STORED_FILES).collect();
    let mut stored = Vec::new();
    for path in paths {
        if let (Some(name), Ok(bytes)) = (path.file_name(), fs::read(&path)) {
            stored.push(StoredFile::put(ctx.store(), &name.to_string_lossy(), bytes).await?);
        }
    }
    Ok(stored)
}

/// Stops a thread's scripts that still run on this machine. Call it when the thread is cancelled.
pub fn stop_jobs(log: &Log) -> Result<()> {
    for record in log.records() {
        if let Event::EffectIntended { name, key, input, .. } = &record.event
            && name == EFFECT
        {
            input.decode::<Intent>()?.job(key).stop()?;
        }
    }
    Ok(())
}
