//! The detached process that runs one job and keeps its limits.

use std::fs::{self, File};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, io, process, thread};

use anyhow::{Context as _, Result};
use walkdir::WalkDir;

use super::{Ending, Job, Limits, Order};

/// A program is its own runner, so that there is nothing more to install.
pub(super) const ARGUMENT: &str = "--run-job";
/// Where a script's temporary files go, inside its folder.
pub(super) const SCRATCH: &str = ".scratch";
const TICK: Duration = Duration::from_millis(200);

/// Call this first in `main`. If the program was started as a job's runner, it runs the job and exits.
pub fn serve_if_runner() {
    let mut arguments = env::args_os().skip(1);
    if arguments.next().is_some_and(|first| first == ARGUMENT)
        && let Some(folder) = arguments.next()
    {
        process::exit(serve(&Job { folder: folder.into() }).is_err().into());
    }
}

fn serve(job: &Job) -> Result<()> {
    // In a session of its own, neither Ctrl-C nor a closed terminal reaches it.
    #[cfg(unix)]
    rustix::process::setsid()?;
    let alive = File::create(job.record("alive"))?;
    alive.lock()?;
    File::create_new(job.record("started"))?;

    let ending = run(job).unwrap_or_else(|error| Ending::Broken { why: format!("{error:#}") });
    let _ = fs::remove_dir_all(job.folder.join(SCRATCH));
    Ok(fs::write(job.record("ending.json"), serde_json::to_vec(&ending)?)?)
}

fn run(job: &Job) -> Result<Ending> {
    let Order { launch, files } = serde_json::from_slice(&fs::read(job.record("job.json"))?)?;
    fs::create_dir_all(job.folder.join(SCRATCH))?;
    for (name, text) in files {
        fs::write(job.folder.join(name), text)?;
    }
    let mut command = launch.sandbox.command(&launch, &job.folder)?;
    command.stdin(Stdio::null());
    command.stdout(File::create(job.record("stdout.log"))?);
    command.stderr(File::create(job.record("stderr.log"))?);

    #[cfg(target_os = "linux")]
    limit_descendants(launch.limits)?;
    let mut child =
        spawn(&mut command).with_context(|| command.get_program().display().to_string())?;
    let ending = watch(job, &mut child, launch.limits);
    kill_all(&mut child);
    ending
}

fn watch(job: &Job, child: &mut Child, limits: Limits) -> Result<Ending> {
    let started = Instant::now();
    loop {
        let exited = child.try_wait()?;
        if bytes_written(job) >= limits.output_mb.saturating_mul(1 << 20) {
            return Ok(Ending::TooMuchOutput);
        } else if let Some(exited) = exited {
            return Ok(exited.code().map_or(Ending::Killed, |status| Ending::Exited { status }));
        } else if job.record("stop").exists() {
            return Ok(Ending::Cancelled);
        } else if started.elapsed().as_secs_f64() > limits.minutes * 60.0 {
            return Ok(Ending::OutOfTime);
        }
        thread::sleep(TICK);
    }
}

fn bytes_written(job: &Job) -> u64 {
    let entries = WalkDir::new(&job.folder).into_iter().chain(WalkDir::new(job.record("")));
    // On Windows, a folder's own listing does not show an open file growing.
    entries.filter_map(|entry| Some(entry.ok()?.path().symlink_metadata().ok()?.len())).sum()
}

/// The runner limits itself, and whatever it starts inherits that.
#[cfg(target_os = "linux")]
fn limit_descendants(limits: Limits) -> io::Result<()> {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

    let Limits { memory_mb, output_mb, .. } = limits;
    for (resource, mb) in
        [(Resource::Data, memory_mb), (Resource::Fsize, output_mb), (Resource::Core, 0)]
    {
        let allowed = getrlimit(resource).maximum.unwrap_or(u64::MAX);
        let most = Some(mb.saturating_mul(1 << 20).min(allowed));
        setrlimit(resource, Rlimit { current: most, maximum: most })?;
    }
    Ok(())
}

fn spawn(command: &mut Command) -> io::Result<Child> {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    command.spawn()
}

/// Ends the script and all that it started.
fn kill_all(child: &mut Child) {
    #[cfg(unix)]
    {
        use rustix::process::{Pid, Signal, kill_process_group};
        let _ = kill_process_group(Pid::from_child(child), Signal::KILL);
    }
    #[cfg(windows)]
    let _ = Command::new("taskkill").args(["/T", "/F", "/PID", &child.id().to_string()]).status();
    // `taskkill` may be forbidden, and the script itself must stop all the same.
    let _ = child.kill();
    let _ = child.wait();
}
