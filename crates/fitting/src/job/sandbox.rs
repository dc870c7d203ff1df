//! Confining a script with bubblewrap.

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context as _, Result, ensure};
use serde::{Deserialize, Serialize};

use super::runner::SCRATCH;
use super::{DATA_FOLDER, Launch};

/// Its own network, processes and user, and no way to gain rights.
const ISOLATION: &str = "--unshare-all --unshare-user --disable-userns --cap-drop ALL \
                         --die-with-parent --new-session --uid 65534 --gid 65534 --proc /proc --dev /dev";
/// Programs, libraries and fonts. The rest of `/etc` can hold secrets.
const SYSTEM: &str = "/usr /bin /lib /lib64 /etc/alternatives /etc/ld.so.cache /etc/R /etc/fonts";
/// These come last. When root starts the sandbox, `/proc` would let it change the kernel's settings.
const READ_ONLY: &str = "--remount-ro /proc --remount-ro /dev --remount-ro /";
/// A fixed name, since compilers stumble on the spaces that a real path can have.
const WORK: &str = "/job/work";

/// What confines a script.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Sandbox {
    /// No network, none of the user's files, the data read-only, and one writable folder.
    Bubblewrap {
        /// Where `bwrap` is.
        program: PathBuf,
    },
    /// Nothing: the script can do all that the user can.
    None {
        /// Why there is no sandbox.
        why: String,
    },
}

impl Sandbox {
    /// Finds bubblewrap and tries it, since a system can have it and yet forbid it.
    pub(crate) fn find() -> Self {
        let working = || {
            ensure!(cfg!(target_os = "linux"), "bubblewrap exists only on Linux");
            let program = which::which("bwrap").ok().context("bubblewrap is not installed")?;
            let mut trial = confined(&program, &[]);
            let trial = trial.args(READ_ONLY.split(' ')).args(["/bin/sh", "-c", ":"]).output()?;
            let complaint = String::from_utf8_lossy(&trial.stderr);
            ensure!(trial.status.success(), "bubblewrap fails here ({})", complaint.trim());
            Ok(Self::Bubblewrap { program })
        };
        working().unwrap_or_else(|error| Self::None { why: error.to_string() })
    }

    /// The command that runs `launch` in `folder`.
    pub(super) fn command(&self, launch: &Launch, folder: &Path) -> Result<Command> {
        let (program, arguments) = launch.command.split_first().context("the command is empty")?;
        let (mut command, scratch) = match self {
            Self::None { .. } => (Command::new(program), folder.join(SCRATCH)),
            Self::Bubblewrap { program: bwrap } => {
                let (mut command, scratch) =
                    (confined(bwrap, &launch.folders), Path::new(WORK).join(SCRATCH));
                let data = folder.with_file_name(DATA_FOLDER);
                command.arg("--ro-bind").arg(data).arg(Path::new(WORK).with_file_name(DATA_FOLDER));
                command.arg("--bind").arg(folder).args([WORK, "--chdir", WORK]);
                command.args(["--setenv", "HOME"]).arg(&scratch);
                command.args(READ_ONLY.split(' ')).arg("--").arg(program);
                (command, scratch)
            }
        };
        command.args(arguments).current_dir(folder).env_clear().envs(&launch.variables);
        // R will not start if this path has a space. Without it, R uses the system's folder.
        if !scratch.to_string_lossy().contains(' ') {
            command.env("TMPDIR", scratch);
        }
        Ok(command)
    }
}

fn confined(bwrap: &Path, folders: &[PathBuf]) -> Command {
    let mut command = Command::new(bwrap);
    command.env_clear().args(ISOLATION.split_whitespace());
    for path in SYSTEM.split(' ') {
        command.args(["--ro-bind-try", path, path]);
    }
    for folder in folders {
        command.arg("--ro-bind").args([folder, folder]);
    }
    command
}

impl fmt::Display for Sandbox {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bubblewrap { .. } => f.write_str(
                "It runs in a sandbox: no network, the data read-only, and one folder to write in.",
            ),
            Self::None { why } => write!(
                f,
                "There is NO SANDBOX, since {why}. The script can read, change and send all that you can."
            ),
        }
    }
}
