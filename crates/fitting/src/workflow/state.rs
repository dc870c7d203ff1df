//! All that is known about one analysis.

use std::path::PathBuf;

use pk_agents::{Privacy, Spending};
use pk_runtime::Digest;
use pk_runtime::StoredFile;
use pk_runtime::prelude::*;
use pk_schemas::PkModel;
use serde::{Deserialize, Serialize};

use super::Deps;
use super::prepare::Setup;
use crate::engine::Fit;
use crate::job::Ending;
use crate::{Dosing, Engine, Planner};

/// What is asked for. Only `data` is needed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Task {
    /// What to do, for a language model. The default is to find the best compartmental model.
    pub words: Option<String>,
    /// The data files.
    pub data: Vec<StoredFile>,
    /// What runs the scripts.
    pub engine: Engine,
    /// A published model to take starting values from.
    pub start_from: Option<PkModel>,
    /// How the doses were given, if it is not to be judged from the data.
    pub dosing: Option<Dosing>,
    /// Whether scripts run unapproved. It is refused where there is no sandbox.
    pub unattended: bool,
    /// How many scripts may be tried.
    pub max_attempts: usize,
}

impl Default for Task {
    fn default() -> Self {
        Self {
            words: None,
            data: Vec::new(),
            engine: Engine::default(),
            start_from: None,
            dosing: None,
            unattended: false,
            max_attempts: 5,
        }
    }
}

impl Task {
    pub(crate) fn title(&self) -> &str {
        self.words.as_deref().unwrap_or(Self::USUAL)
    }

    pub(crate) const USUAL: &str = "Find the compartmental model that fits the data best.";
}

/// The state of the workflow.
#[derive(State, Clone, Debug, Default, Serialize)]
pub struct Analysis {
    /// The input.
    pub task: Task,
    /// Who writes the scripts.
    pub planner: Planner,
    /// Where the data's clean copy, every script, log and plot, and the report are left.
    pub folder: PathBuf,
    /// What was found out before the first plan.
    pub setup: Option<Setup>,
    /// The script that is to run next.
    pub plan: Option<Plan>,
    /// Every script that ran, with what came of it.
    #[state(append)]
    pub attempts: Vec<Attempt>,
    /// What the planner was told along the way.
    #[state(append)]
    pub remarks: Vec<Remark>,
    /// The planner's last word, once the analysis is done.
    pub conclusion: Option<String>,
    /// Why the analysis ended without being done.
    pub stopped: Option<String>,
    /// The converged fit with the lowest BIC, once the analysis is done.
    pub fit: Option<Fit>,
    /// The text of the report, once the analysis is done.
    pub report: Option<String>,
    /// The mark of patient data, and the hosted models that a person has agreed to.
    #[state(reduce = Privacy::plus)]
    pub privacy: Privacy,
    /// Tokens and cost, over all calls to a model.
    #[state(reduce = Spending::plus)]
    pub usage: Spending,
}

/// A script, and where it came from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// R code, or a control stream.
    pub script: String,
    /// Why the planner wrote it so.
    pub reasoning: String,
    /// Whether it must leave a converged fit.
    pub fits_a_model: bool,
    /// `built-in`, or the `provider:model` that wrote it.
    pub author: String,
    /// The hash of a model's instructions.
    pub prompt_hash: Option<Digest>,
    /// Who changed it since.
    pub edited_by: Option<Actor>,
}

/// One run of one script.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Attempt {
    /// What ran.
    pub plan: Plan,
    /// The name of its folder, inside the analysis's.
    pub folder: String,
    /// How it ended.
    pub ending: Ending,
    /// The start and the end of its standard output.
    pub stdout: String,
    /// The start and the end of its standard error.
    pub stderr: String,
    /// Those that converged first, by rising BIC.
    pub fits: Vec<Fit>,
    /// Its logs and the files that it left, except for very large ones.
    pub files: Vec<StoredFile>,
}

/// A word to the planner.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Remark {
    /// How many scripts had run by then.
    pub after: usize,
    /// The person who sent a script back. With none, the check refused a claim to be done.
    pub by: Option<Actor>,
    pub text: String,
}

impl Analysis {
    /// The input of a new thread, to be planned by the model of `deps` if it has one.
    pub fn new(task: Task, deps: &Deps) -> Self {
        let has_model = deps.model.for_thread(false).is_ok();
        let planner = if has_model { Planner::Model } else { Planner::BuiltIn };
        Self { task, planner, ..Self::default() }
    }

    /// The same input, to be planned by a lesson's script.
    pub fn scripted(self) -> Self {
        Self { planner: Planner::Scripted, ..self }
    }

    pub(crate) fn setup(&self) -> Result<&Setup> {
        self.setup.as_ref().context("the data are not prepared yet")
    }

    pub(crate) fn next_plan(&self) -> Result<&Plan> {
        self.plan.as_ref().context("no script is planned yet")
    }

    /// A false claim to be done uses up a try too, or a planner could make them for ever.
    pub(crate) fn tries_left(&self) -> usize {
        let false_claims = self.remarks.iter().filter(|remark| remark.by.is_none()).count();
        self.task.max_attempts.saturating_sub(self.attempts.len() + false_claims)
    }

    /// Why the analysis is not done, whatever its planner says.
    pub(crate) fn shortfall(&self) -> Option<String> {
        self.attempts.last().map_or(Some("no script has run".to_owned()), Attempt::shortfall)
    }
}

impl Attempt {
    pub(crate) fn shortfall(&self) -> Option<String> {
        let calls_nlmixr =
            ["nlmixr2(", "nlmixr("].iter().any(|call| self.plan.script.contains(call));
        match self.fits.first() {
            _ if !self.ending.is_success() => Some(format!("the last script {}", self.ending)),
            Some(best) if !best.converged => Some(format!("no fit converged ({})", best.message)),
            None if self.plan.fits_a_model || calls_nlmixr => {
                Some("no fit was saved with save_fit".to_owned())
            }
            _ => None,
        }
    }
}
