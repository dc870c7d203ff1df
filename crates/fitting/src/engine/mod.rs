//! The programs that fit models, behind one interface.

mod nlmixr2;
pub mod nonmem;
mod plots;
mod results;

use std::collections::BTreeMap;
use std::fmt;

use anyhow::Result;
pub(crate) use nlmixr2::R;
use pk_config::Fitting;
pub use results::{Estimate, Fit};
use serde::{Deserialize, Serialize};

use crate::job::{Job, Launch, Limits};

/// What runs a script.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Engine {
    /// R with nlmixr2. A script can be any analysis
    #[default]
    Nlmixr2,
    /// NONMEM, by the command in the settings. A script is a control stream
    Nonmem,
}

impl Engine {
    /// The name that its threads are stored under. A worker takes only those whose engine it has.
    pub const fn workflow(self) -> &'static str {
        match self {
            Self::Nlmixr2 => "fit",
            Self::Nonmem => "fit_nonmem",
        }
    }

    /// Finds the engine on this machine, and a sandbox for it. The error says what to install.
    pub fn launch(self, settings: &Fitting) -> Result<Launch> {
        let limits = Limits {
            minutes: settings.max_minutes,
            memory_mb: settings.max_memory_mb,
            output_mb: settings.max_output_mb,
        };
        match self {
            Self::Nlmixr2 => R::find(settings)?.launch(limits),
            Self::Nonmem => nonmem::launch(settings, limits),
        }
    }

    /// The name under which a script is saved.
    pub(crate) fn script_file(self) -> &'static str {
        match self {
            Self::Nlmixr2 => nlmixr2::SCRIPT,
            Self::Nonmem => nonmem::MODEL,
        }
    }

    /// The files that a job starts with.
    pub(crate) fn files(self, script: &str) -> BTreeMap<String, String> {
        let helper = (self == Self::Nlmixr2).then_some(nlmixr2::HELPER);
        let files = helper.into_iter().chain([(self.script_file(), script)]);
        files.map(|(name, text)| (name.to_owned(), format!("{}\n", text.trim_end()))).collect()
    }

    /// The fits in a finished job's own output: those that converged first, by rising BIC.
    pub(crate) fn fits(self, job: &Job) -> Vec<Fit> {
        let mut fits = match self {
            Self::Nlmixr2 => nlmixr2::fits(job),
            Self::Nonmem => vec![nonmem::fit(job)],
        };
        let bic = |fit: &Fit| fit.bic.unwrap_or(f64::INFINITY);
        fits.sort_by(|a, b| b.converged.cmp(&a.converged).then(bic(a).total_cmp(&bic(b))));
        fits
    }

    /// A fit's goodness-of-fit plots as SVG, if it left a table of predictions.
    pub(crate) fn plots(self, job: &Job, fit: &Fit) -> Option<String> {
        let table = match self {
            Self::Nlmixr2 => job.read(&format!("{}.csv", fit.name)),
            Self::Nonmem => job.read(job.files().iter().find(|file| file.starts_with("sdtab"))?),
        };
        plots::goodness_of_fit(&fit.name, &table?)
    }
}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Nlmixr2 => "nlmixr2",
            Self::Nonmem => "NONMEM",
        })
    }
}
