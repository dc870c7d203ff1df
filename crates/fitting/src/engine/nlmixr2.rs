//! R and nlmixr2: finding the user's own, and reading what `save_fit.R` wrote.

use std::env;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context as _, Result, bail};
use pk_config::Fitting;

use super::Fit;
use crate::job::{Job, Launch, Limits, Sandbox, harmless_variables};

pub(super) const SCRIPT: &str = "script.R";
pub(super) const HELPER: (&str, &str) = ("save_fit.R", include_str!("save_fit.R"));
const RESULTS_ENDING: &str = ".fit.json";

/// Prints R's version, nlmixr2's or `NA`, R's folder, and its libraries.
const PROBE: &str = "writeLines(c(format(getRversion()), \
    paste(packageDescription('nlmixr2', fields = 'Version')), R.home(), .libPaths()))";
const INSTALL: &str = "install.packages('nlmixr2', repos = 'https://cloud.r-project.org')";

/// An installation of R.
pub(crate) struct R {
    pub version: String,
    /// The version of nlmixr2, if it is installed.
    pub nlmixr2: Option<String>,
    pub home: PathBuf,
    libraries: Vec<PathBuf>,
}

impl R {
    /// The one that the settings name, or else the one on `PATH`, or else the newest on Windows.
    pub fn find(settings: &Fitting) -> Result<Self> {
        let found = settings.rscript.clone().or_else(|| which::which("Rscript").ok());
        let rscript = found.or_else(newest_on_windows).with_context(|| {
            format!(
                "R was not found. Install it, or name its Rscript in the environment variable \
                 PK_AGENT_RSCRIPT. \
                 Then add nlmixr2 with: Rscript -e \"{INSTALL}\""
            )
        })?;
        let rscript = std::path::absolute(rscript)?;
        let mut probe = Command::new(&rscript);
        // R obeys an `.Renviron` in the folder where it starts, and that can name code to run.
        probe.current_dir(rscript.parent().unwrap_or(&rscript));
        probe.args(["--no-init-file", "-e", PROBE]).env_clear().envs(harmless_variables());
        let output = probe.stdin(Stdio::null()).output();
        let output = output.with_context(|| format!("cannot run {}", rscript.display()))?;
        let printed = String::from_utf8_lossy(&output.stdout);
        let [version, nlmixr2, home, libraries @ ..] = &printed.lines().collect::<Vec<_>>()[..]
        else {
            bail!(
                "{} does not work: {}",
                rscript.display(),
                String::from_utf8_lossy(&output.stderr).trim()
            );
        };
        Ok(Self {
            version: (*version).to_owned(),
            nlmixr2: (*nlmixr2 != "NA").then(|| (*nlmixr2).to_owned()),
            home: home.into(),
            libraries: libraries.iter().map(PathBuf::from).collect(),
        })
    }

    /// The one command that adds nlmixr2 to this R.
    pub fn install_command(&self) -> String {
        match self.conda_environment() {
            Some(prefix) => {
                format!("conda install --prefix \"{}\" -c conda-forge r-nlmixr2", prefix.display())
            }
            None => format!("\"{}\" -e \"{INSTALL}\"", self.rscript().display()),
        }
    }

    pub(super) fn launch(self, limits: Limits) -> Result<Launch> {
        if self.nlmixr2.is_none() {
            bail!("R {} has no nlmixr2. Install it with: {}", self.version, self.install_command());
        }
        let (conda, mut variables) = (self.conda_environment(), harmless_variables());
        // Models are compiled, and a conda environment brings its own compilers.
        let inherited = variables.get("PATH").into_iter().flat_map(env::split_paths);
        let path = env::join_paths(conda.iter().map(|prefix| prefix.join("bin")).chain(inherited))?;
        let libraries = env::join_paths(&self.libraries)?;
        let (path, libraries) = (path.to_string_lossy(), libraries.to_string_lossy());
        let language = if cfg!(target_os = "macos") { "en_US.UTF-8" } else { "C.UTF-8" };
        let own = [("PATH", &*path), ("R_LIBS", &libraries), ("LANG", language), ("TZ", "UTC")];
        // With one thread, a rerun gives the same digits.
        let threads = [("OMP_NUM_THREADS", "1"), ("OPENBLAS_NUM_THREADS", "1")];
        variables.extend(
            own.into_iter().chain(threads).map(|(name, value)| (name.into(), value.into())),
        );

        // `--vanilla` keeps out `.Renviron`, where R users put their keys.
        let command = vec![self.rscript().display().to_string(), "--vanilla".into(), SCRIPT.into()];
        let folders = [conda.unwrap_or(self.home)].into_iter().chain(self.libraries).collect();
        Ok(Launch { command, variables, folders, sandbox: Sandbox::find(), limits })
    }

    fn rscript(&self) -> PathBuf {
        self.home.join("bin").join("Rscript")
    }

    fn conda_environment(&self) -> Option<PathBuf> {
        let prefix = self.home.parent()?.parent()?;
        prefix.join("conda-meta").is_dir().then(|| prefix.to_owned())
    }
}

/// R's installer for Windows leaves `PATH` alone.
fn newest_on_windows() -> Option<PathBuf> {
    let roots = [("ProgramFiles", "R"), ("LOCALAPPDATA", "Programs/R")].into_iter();
    let roots =
        roots.filter_map(|(variable, rest)| Some(PathBuf::from(env::var_os(variable)?).join(rest)));
    let versions = roots.filter_map(|root| root.read_dir().ok()).flatten().flatten();
    let programs =
        versions.map(|version| (version.file_name(), version.path().join("bin/Rscript.exe")));
    programs.filter(|(_, program)| program.is_file()).max().map(|(_, program)| program)
}

pub(super) fn fits(job: &Job) -> Vec<Fit> {
    let read = |file: &String| {
        let name = file.strip_suffix(RESULTS_ENDING)?.to_owned();
        let fit = serde_json::from_str(&job.read(file).unwrap_or_default());
        let unreadable =
            |error| Fit { message: format!("cannot read {file}: {error}"), ..Fit::default() };
        Some(Fit { name, ..fit.unwrap_or_else(unreadable) })
    };
    job.files().iter().filter_map(read).collect()
}
