//! Scripts that run apart from the program that started them.
//!
//! A job is started by a small detached **runner**, which keeps its limits and writes down how it
//! ended. The two talk only through files in the job's record, where the script cannot write:
//!
//! | File | Written by | Says |
//! |---|---|---|
//! | `job.json` | the starter | what to run, and the script as it was approved |
//! | `started` | the runner | that the job has begun, so it never begins twice |
//! | `alive` | the runner | by its lock, that the runner still lives |
//! | `stdout.log`, `stderr.log` | the script | its two streams |
//! | `stop` | anyone | that the job is cancelled |
//! | `ending.json` | the runner | how it ended |

mod runner;
mod sandbox;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{ErrorKind, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fmt};

use anyhow::{Context as _, Result, ensure};
pub use runner::serve_if_runner;
pub use sandbox::Sandbox;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The folder of a run that holds its data. Scripts reach it as `../data`.
pub(crate) const DATA_FOLDER: &str = "data";
/// How much of each stream's start, and of its end, is kept for the planner and the reader.
const EXCERPT_BYTES: u64 = 3000;
/// The largest file of results that is read.
const MOST_RESULT_BYTES: u64 = 64 << 20;

/// How scripts are run on this machine.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Launch {
    /// The program and its arguments.
    pub command: Vec<String>,
    /// Its whole environment: nothing else is inherited, so no key can be.
    pub variables: BTreeMap<String, String>,
    /// The folders that it needs to read, beside the system's.
    pub folders: Vec<PathBuf>,
    /// What confines it.
    pub sandbox: Sandbox,
    /// When it is stopped.
    pub limits: Limits,
}

/// The most that a job may take.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    /// Time on the clock.
    pub minutes: f64,
    /// Memory, for each process. It is kept only on Linux.
    pub memory_mb: u64,
    /// Both streams and all files together.
    pub output_mb: u64,
}

/// How a job ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "how", rename_all = "snake_case")]
pub enum Ending {
    /// By itself.
    Exited {
        /// Its exit status. Zero is success.
        status: i32,
    },
    /// A signal ended it.
    Killed,
    /// It reached the limit on time.
    OutOfTime,
    /// It reached the limit on output.
    TooMuchOutput,
    /// A person cancelled it.
    Cancelled,
    /// Its runner died, as when the machine restarts.
    Lost,
    /// It could not be started or watched.
    Broken {
        /// The cause.
        why: String,
    },
}

impl Ending {
    /// Whether the script ran without error.
    pub fn is_success(&self) -> bool {
        *self == Self::Exited { status: 0 }
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exited { status } => write!(f, "ended with exit status {status}"),
            Self::Killed => f.write_str("was killed"),
            Self::OutOfTime => f.write_str("was stopped at the time limit"),
            Self::TooMuchOutput => f.write_str("was stopped at the limit on output"),
            Self::Cancelled => f.write_str("was cancelled"),
            Self::Lost => f.write_str("was cut off, as by a restart of the machine"),
            Self::Broken { why } => write!(f, "could not be run: {why}"),
        }
    }
}

/// What the runner is to do.
#[derive(Serialize, Deserialize)]
pub(crate) struct Order {
    pub launch: Launch,
    /// The script and its helpers, by name.
    pub files: BTreeMap<String, String>,
}

/// One run of one script. It may not have started yet, or may have ended long ago.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Job {
    /// The one folder that the script can write to. It lies beside the data.
    pub folder: PathBuf,
}

impl Job {
    /// Starts the runner, and returns once the job no longer depends on this process.
    pub async fn start(&self, order: &Order) -> Result<()> {
        fs::create_dir_all(self.record(""))?;
        fs::write(self.record("job.json"), serde_json::to_vec_pretty(order)?)?;
        let mut runner = Command::new(env::current_exe()?);
        runner.arg(runner::ARGUMENT).arg(&self.folder).env_clear().envs(&order.launch.variables);
        runner.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        #[cfg(windows)]
        {
            const NEW_GROUP_WITH_NO_WINDOW: u32 = 0x0800_0200;
            std::os::windows::process::CommandExt::creation_flags(
                &mut runner,
                NEW_GROUP_WITH_NO_WINDOW,
            );
        }
        let mut runner = runner.spawn().context("cannot start the runner")?;
        let reaper = std::thread::spawn(move || runner.wait());
        while !self.has_started() && !reaper.is_finished() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        ensure!(self.has_started(), "the runner did not start: `main` must call `serve_if_runner`");
        Ok(())
    }

    pub fn has_started(&self) -> bool {
        self.record("started").exists()
    }

    /// How a job that was started has ended. Nothing while it runs.
    pub fn ending(&self) -> Result<Option<Ending>> {
        let alive = match File::open(self.record("alive")) {
            // Its record is on another machine, or was deleted.
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Some(Ending::Lost)),
            alive => alive?,
        };
        if let Err(fs::TryLockError::WouldBlock) = alive.try_lock_shared() {
            return Ok(None);
        }
        let written = fs::read(self.record("ending.json")).unwrap_or_default();
        Ok(Some(serde_json::from_slice(&written).unwrap_or(Ending::Lost)))
    }

    /// Asks the runner to end the job, if it runs.
    pub fn stop(&self) -> Result<()> {
        if self.ending()?.is_none() {
            fs::write(self.record("stop"), "")?;
        }
        Ok(())
    }

    /// How long ago it started.
    pub fn age(&self) -> Duration {
        let started = fs::metadata(self.record("started")).and_then(|file| file.modified());
        started.ok().and_then(|started| started.elapsed().ok()).unwrap_or_default()
    }

    /// The start and the end of standard output, and those of standard error.
    pub fn streams(&self) -> [String; 2] {
        self.logs().map(|log| excerpt(&log).unwrap_or_default())
    }

    /// Where the whole of the two streams is.
    pub fn logs(&self) -> [PathBuf; 2] {
        ["stdout.log", "stderr.log"].map(|name| self.record(name))
    }

    /// The names of the files that the script left. A link is none: it could lead to a secret.
    pub fn files(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let files = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file()));
        let mut names: Vec<_> =
            files.filter_map(|file| file.file_name().into_string().ok()).collect();
        names.sort();
        names
    }

    /// The text of one of the [`files`](Self::files).
    pub fn read(&self, name: &str) -> Option<String> {
        let path = self.folder.join(name);
        let file = fs::symlink_metadata(&path).ok()?;
        let bytes = (file.is_file() && file.len() <= MOST_RESULT_BYTES).then(|| fs::read(path))?;
        Some(String::from_utf8_lossy(&bytes.ok()?).into_owned())
    }

    fn record(&self, file: &str) -> PathBuf {
        let name = self.folder.file_name().unwrap_or_default();
        self.folder.with_file_name("logs").join(name).join(file)
    }
}

fn excerpt(path: &Path) -> std::io::Result<String> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    let length = file.metadata()?.len();
    if length > 2 * EXCERPT_BYTES {
        (&mut file).take(EXCERPT_BYTES).read_to_end(&mut bytes)?;
        bytes.extend(format!("\n[{} bytes left out]\n", length - 2 * EXCERPT_BYTES).bytes());
        file.seek(SeekFrom::Start(length - EXCERPT_BYTES))?;
    }
    file.take(2 * EXCERPT_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).replace('\0', "").trim_end().to_owned())
}

/// The few variables that a program needs outside a sandbox, those of grid engines among them.
pub(crate) fn harmless_variables() -> BTreeMap<String, String> {
    let names = "PATH HOME USER LANG R_LIBS R_LIBS_USER R_LIBS_SITE SYSTEMROOT COMSPEC PATHEXT \
                 USERPROFILE LOCALAPPDATA TEMP SGE_ROOT SGE_CELL SLURM_CONF LSF_ENVDIR";
    let variable = |name: &str| Some((name.to_owned(), env::var(name).ok()?));
    names.split_whitespace().filter_map(variable).collect()
}
