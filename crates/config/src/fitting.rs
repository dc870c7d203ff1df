//! How models are fitted: with which programs, where, and within which limits.

use std::num::NonZeroU64;
use std::path::PathBuf;

use serde::Deserialize;

use crate::Settings;

/// The settings of `[fitting]`.
#[derive(Debug, Clone, PartialEq)]
pub struct Fitting {
    /// The `Rscript` program, if not the one on `PATH`.
    pub rscript: Option<PathBuf>,
    /// The folder in which each run gets a folder of its own.
    pub runs: PathBuf,
    /// The longest that a run may take.
    pub max_minutes: f64,
    /// The most memory that a run may use.
    pub max_memory_mb: u64,
    /// The most that a run may write.
    pub max_output_mb: u64,
    /// How to run NONMEM, if it is installed.
    pub nonmem: Option<Nonmem>,
}

/// The settings of `[fitting.nonmem]`.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Nonmem {
    /// The program and its arguments, such as `["nmfe75", "{model}", "{listing}"]`. Never empty.
    pub command: Vec<String>,
    /// What it must be able to read: its own folder, its licence and its compiler.
    #[serde(default)]
    pub folders: Vec<PathBuf>,
    /// Whether the command submits to a grid, and so runs outside the sandbox.
    #[serde(default)]
    pub grid: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct FittingValues {
    pub rscript: Option<String>,
    pub runs: Option<String>,
    pub max_minutes: Option<f64>,
    max_memory_mb: Option<NonZeroU64>,
    max_output_mb: Option<NonZeroU64>,
    pub nonmem: Option<Nonmem>,
}

impl Default for Fitting {
    fn default() -> Self {
        Self {
            rscript: None,
            runs: "runs".into(),
            max_minutes: 720.0,
            max_memory_mb: 8192,
            max_output_mb: 1024,
            nonmem: None,
        }
    }
}

impl Settings {
    /// How models are fitted.
    pub fn fitting(&self) -> Fitting {
        let (usual, given) = (Fitting::default(), || self.layers.iter().map(|l| &l.values.fitting));
        let nonmem = self.layers.iter().find_map(|layer| {
            let mut nonmem = layer.values.fitting.nonmem.clone()?;
            nonmem.folders.iter_mut().for_each(|folder| *folder = self.path(layer, &*folder));
            Some(nonmem)
        });
        Fitting {
            rscript: self.path_setting(|values| values.fitting.rscript.as_deref()),
            runs: self.path_setting(|values| values.fitting.runs.as_deref()).unwrap_or(usual.runs),
            max_minutes: given().find_map(|one| one.max_minutes).unwrap_or(usual.max_minutes),
            max_memory_mb: given()
                .find_map(|one| one.max_memory_mb)
                .map_or(usual.max_memory_mb, u64::from),
            max_output_mb: given()
                .find_map(|one| one.max_output_mb)
                .map_or(usual.max_output_mb, u64::from),
            nonmem,
        }
    }
}
