//! Scripts that fit a [`Start`]. The models in them come from the same writers as `export` uses.

use anyhow::{Result, ensure};
use pk_pharmacometrics::LinearModel;
use pk_pharmacometrics::write::{self, NonmemData, Remarks};
use pk_schemas::ParameterKind::{self, Q, Vp};
use pk_schemas::significant;

use super::Start;
use crate::Engine;
use crate::engine::Fit;
use crate::job::DATA_FOLDER;

const STARTING_VARIANCE: f64 = 0.1;
/// What says when and how much. With no `CMT`, doses go into a model's first compartment.
const EVENT_COLUMNS: [&str; 11] =
    ["ID", "TIME", "AMT", "RATE", "DUR", "ADDL", "II", "SS", "DV", "EVID", "MDV"];

impl Start {
    /// A script that fits a model with each of these numbers of compartments. NONMEM takes the first.
    pub(crate) fn script(&self, engine: Engine, compartments: &[usize]) -> Result<String> {
        match engine {
            Engine::Nlmixr2 => self.for_nlmixr2(compartments),
            Engine::Nonmem => self.for_nonmem(compartments[0]),
        }
    }

    /// The same start, with its typical values where a fit left them.
    pub(super) fn moved_to(&self, fit: &Fit, compartments: usize) -> Self {
        let mut moved = self.clone();
        for (theta, (kind, _)) in (1..).zip(self.typical_for(compartments)) {
            let names = [kind.symbol().to_lowercase(), format!("THETA{theta}")];
            let estimate = fit.estimates.iter().find(|e| names.contains(&e.name) && e.value > 0.0);
            moved.typical.extend(estimate.map(|estimate| (kind, significant(estimate.value, 3))));
        }
        moved
    }

    /// Columns that the scripts leave out, such as covariates.
    pub(super) fn unused_columns(&self) -> Vec<&str> {
        let names = self.columns.iter().map(String::as_str);
        names.filter(|name| !EVENT_COLUMNS.contains(name) && *name != "CMT").collect()
    }

    fn typical_for(&self, compartments: usize) -> Vec<(ParameterKind, f64)> {
        let all = self.typical.iter().map(|(&kind, &value)| (kind, value));
        all.filter(|(kind, _)| compartments > 1 || !matches!(kind, Q | Vp)).collect()
    }

    fn model(&self, compartments: usize) -> Result<LinearModel> {
        let variances = self.typical_for(1).into_iter().map(|(kind, _)| (kind, STARTING_VARIANCE));
        let (typical, variances) = (self.typical_for(compartments), Vec::from_iter(variances));
        Ok(LinearModel::from_initial_estimates(
            &typical,
            &variances,
            &[(self.error, self.error_sd)],
        )?)
    }

    fn for_nlmixr2(&self, compartments: &[usize]) -> Result<String> {
        let used = self.columns.iter().filter(|name| EVENT_COLUMNS.contains(&name.as_str()));
        let used = Vec::from_iter(used.map(|name| format!("\"{name}\""))).join(", ");
        let mut script = format!(
            r#"suppressMessages(library(nlmixr2))
source("save_fit.R")

data <- read.csv("../{DATA_FOLDER}/{file}", na.strings = ".")
data <- data[c({used})]
data[is.na(data)] <- 0
# From a start that is far off, nlmixr2's resets of the typical values can go on for ever.
control <- foceiControl(outerOpt = "bobyqa", sigdig = 5, print = 0,
                        resetThetaP = 0, resetThetaFinalP = 0)
"#,
            file = self.file
        );
        for &number in compartments {
            let model = write::nlmixr2(&self.model(number)?, &Remarks::default());
            let name = if number == 1 { "one_compartment" } else { "two_compartments" };
            script += &format!(
                "\n{model}fit <- try(nlmixr2(pk_model, data, est = \"focei\", control = control))\n\
                 save_fit(fit, \"{name}\")\n"
            );
        }
        Ok(script)
    }

    fn for_nonmem(&self, compartments: usize) -> Result<String> {
        let has = |name: &str| self.columns.iter().any(|column| column == name);
        ensure!(!has("DUR"), "NONMEM needs a model of its own for DUR");
        let input = |name: &String| match name.starts_with(|c: char| c.is_ascii_alphabetic()) {
            _ if EVENT_COLUMNS.contains(&name.as_str()) => name.clone(),
            // NONMEM would combine a dropped DATE with TIME.
            true if name.len() <= 20 && !name.starts_with("DAT") => format!("{name}=DROP"),
            _ => "DROP".to_owned(),
        };
        let file = format!("../{DATA_FOLDER}/{}", self.file);
        let data = NonmemData { file, columns: self.columns.iter().map(input).collect() };
        Ok(write::nonmem(&self.model(compartments)?, &data, &Remarks::default()))
    }
}
