//! NONMEM: running it by the user's own command, and reading its `.lst` and `.ext` files.

use anyhow::{Context as _, Result, ensure};
use pk_config::Fitting;

use super::{Estimate, Fit};
use crate::job::{Job, Launch, Limits, Sandbox, harmless_variables};

pub(super) const MODEL: &str = "model.mod";
const LISTING: &str = "model.lst";
const ITERATIONS: &str = "model.ext";

/// In an `.ext` file, these stand where an iteration's number would.
const FINAL_ESTIMATES: &str = "-1000000000";
const STANDARD_ERRORS: &str = "-1000000001";
const AS_CORRELATIONS: &str = "-1000000004";
const FIXED: &str = "-1000000006";
/// What an `.ext` file gives where there is no standard error.
const NO_STANDARD_ERROR: f64 = 1e10;
const NORMAL_QUANTILE_95: f64 = 1.959964;

/// How the classical methods report a minimum, and how the EM methods do.
const SUCCESSES: [&str; 3] =
    ["MINIMIZATION SUCCESSFUL", "OPTIMIZATION WAS COMPLETED", "STOCHASTIC PORTION WAS COMPLETED"];
/// What takes a success back.
const RESERVATIONS: [&str; 3] = ["HOWEVER", "NEAR ITS BOUNDARY", "NOT COMPLETED"];
/// Trouble that is reported outside the block on how the estimation ended.
const TROUBLES: [&str; 6] = [
    "PROGRAM TERMINATED",
    "NON-POSITIVE",
    "ALGORITHMICALLY SINGULAR",
    "COVARIANCE STEP ABORTED",
    "INDIVIDUAL NO.",
    "PRED EXIT CODE",
];

pub(super) fn launch(settings: &Fitting, limits: Limits) -> Result<Launch> {
    let nonmem = settings.nonmem.as_ref().context(
        "NONMEM is not set up: give `command` and `folders` under [fitting.nonmem] in your own \
         pk-agent.toml, the one in your configuration folder",
    )?;
    let fill_in = |word: &String| word.replace("{model}", MODEL).replace("{listing}", LISTING);
    let mut command: Vec<_> = nonmem.command.iter().map(fill_in).collect();
    let program = command.first_mut().context("NONMEM's command is empty")?;
    let found = which::which(&program).with_context(|| format!("cannot find `{program}`"))?;
    *program = found.display().to_string();
    for folder in &nonmem.folders {
        ensure!(folder.exists(), "{} of [fitting.nonmem] does not exist", folder.display());
    }
    let sandbox = match nonmem.grid {
        true => Sandbox::None { why: "the command submits to a grid".to_owned() },
        false => Sandbox::find(),
    };
    // The program itself is readable too, but not the folder that it happens to be in.
    let folders = nonmem.folders.iter().map(std::path::absolute).chain([Ok(found)]);
    let folders = folders.collect::<Result<_, _>>()?;
    Ok(Launch { command, variables: harmless_variables(), folders, sandbox, limits })
}

pub(super) fn fit(job: &Job) -> Fit {
    let [listing, iterations] =
        [LISTING, ITERATIONS].map(|file| job.read(file).unwrap_or_default());
    read(&listing, &iterations)
}

/// The last estimation of a run, from the text of its `.lst` and `.ext` files.
///
/// It has converged only if the first reports a plain success, and the second is complete.
pub fn read(listing: &str, iterations: &str) -> Fit {
    let table = Table::last_in(iterations);
    let ofv = table.row(FINAL_ESTIMATES).and_then(|values| values.last().copied());
    let estimates = table.estimates();
    let Listing { is_success, mut message, method, observations, warnings } =
        Listing::read(listing);
    // A run that breaks off can still write its last estimates, but none of the rows that follow.
    let is_whole = ofv.is_some() && table.row(AS_CORRELATIONS).is_some();
    if is_success && !is_whole {
        message += ", but the .ext file is incomplete";
    }
    let bic = ofv.zip(observations).map(|(ofv, observations)| {
        let (n, estimated) = (observations as f64, estimates.iter().filter(|e| !e.fixed).count());
        ofv + n * std::f64::consts::TAU.ln() + estimated as f64 * n.ln()
    });
    let (name, converged) = ("model".to_owned(), is_success && is_whole);
    Fit { name, method, converged, message, ofv, bic, observations, estimates, warnings }
}

struct Listing {
    is_success: bool,
    message: String,
    method: String,
    observations: Option<usize>,
    warnings: Vec<String>,
}

impl Listing {
    fn read(text: &str) -> Self {
        // The control stream is repeated at the top, so a comment in it must not pass for a result.
        // The first column is Fortran's carriage control.
        let lines = text.lines().filter_map(|line| line.strip_prefix([' ', '0', '1']));
        let lines: Vec<_> = lines.map(str::trim).filter(|line| !line.starts_with(';')).collect();
        let from_last = |start: &str| {
            lines.iter().rposition(|line| line.starts_with(start)).map(|at| &lines[at..])
        };
        let value_of = |label: &str| Some(from_last(label)?[0][label.len()..].trim());

        let estimation = from_last("#METH:").unwrap_or_default();
        let ending = estimation.iter().skip_while(|line| **line != "#TERM:").skip(1);
        let is_verdict =
            |line: &&str| !["ETABAR", "TOTAL DATA", "#"].iter().any(|next| line.starts_with(next));
        let verdict = sentence(
            ending.copied().take_while(is_verdict).filter(|line| !line.starts_with("NO. OF")),
        );
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| verdict.contains(phrase));
        let is_success = says(&SUCCESSES) && !says(&RESERVATIONS);

        let message = match (from_last("AN ERROR WAS FOUND"), estimation) {
            _ if !verdict.is_empty() => verdict,
            (Some(error), []) => sentence(error.iter().copied().take(8)),
            (None, []) => "the estimation did not start".to_owned(),
            _ => "the estimation did not finish".to_owned(),
        };
        let troubles =
            estimation.iter().filter(|line| TROUBLES.iter().any(|trouble| line.contains(trouble)));
        Self {
            is_success,
            message,
            method: value_of("#METH:").unwrap_or_default().to_owned(),
            observations: value_of("TOT. NO. OF OBS RECS:").and_then(|count| count.parse().ok()),
            warnings: troubles.take(10).map(|line| (*line).to_owned()).collect(),
        }
    }
}

fn sentence<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    lines.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
}

/// The iterations of one estimation. The first column is their number, and the last the OFV.
struct Table<'a>(Vec<Vec<&'a str>>);

impl<'a> Table<'a> {
    fn last_in(text: &'a str) -> Self {
        let lines = text.rsplit("TABLE NO.").next().unwrap_or_default().lines().skip(1);
        Self(lines.map(|line| line.split_whitespace().collect()).collect())
    }

    /// Nothing unless the row is whole.
    fn row(&self, number: &str) -> Option<Vec<f64>> {
        let row = self
            .0
            .iter()
            .find(|row| row.first() == Some(&number) && row.len() == self.0[0].len())?;
        row[1..]
            .iter()
            .map(|cell| cell.parse().ok().filter(|value: &f64| value.is_finite()))
            .collect()
    }

    fn estimates(&self) -> Vec<Estimate> {
        let Some(values) = self.row(FINAL_ESTIMATES) else { return Vec::new() };
        let (errors, fixed) = (self.row(STANDARD_ERRORS), self.row(FIXED));
        let estimate = |column: usize| {
            let (name, value) = (self.0[0][column + 1].to_owned(), values[column]);
            let error = errors.as_ref().map(|errors| errors[column]);
            let margin =
                error.filter(|&e| e > 0.0 && e < NO_STANDARD_ERROR).map(|e| NORMAL_QUANTILE_95 * e);
            let fixed = fixed.as_ref().is_some_and(|fixed| fixed[column] == 1.0);
            Estimate { name, value, interval: margin.map(|m| [value - m, value + m]), fixed }
        };
        // The file lists every cell of OMEGA and SIGMA, even those that the model does not have.
        let is_in_model =
            |estimate: &Estimate| estimate.value != 0.0 || estimate.name.starts_with("THETA");
        (0..values.len().saturating_sub(1)).map(estimate).filter(is_in_model).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const EXT: &str = "TABLE NO. 1: First Order\n ITERATION THETA1 OBJ\n -1000000000 9.0E+00 99.0\n\
        TABLE NO. 2: Conditional\n ITERATION THETA1 THETA2 OMEGA(2,1) OBJ\n 0 1 1 0 70.0\n\
        -1000000000 2.5E+00 7.5E-01 0.0 61.25\n -1000000001 1.0E-01 1.0E+10 1.0E+10 0\n -1000000004 0 0 0 0\n -1000000006 0 1 1 0\n";

    fn listing(ending: &str) -> String {
        format!(
            " TOT. NO. OF OBS RECS:  40\n #METH: Conditional\n\n #TERM:\n{ending}\n\n ETABAR: 0\n #TERE:\n"
        )
    }

    #[test]
    fn a_success_has_the_last_tables_estimates() {
        let fit = read(&listing("0MINIMIZATION SUCCESSFUL\r\n NO. OF SIG. DIGITS: 3"), EXT);
        let expected = "model: converged, OFV 61.25, BIC 138.45\n  \
            Conditional        estimate   95% interval\n  \
            THETA1                  2.5   2.304 to 2.696\n  \
            THETA2                 0.75   fixed";
        assert_eq!(fit.to_string(), expected);
    }

    #[test]
    fn nothing_less_is_a_success() {
        let success = listing("0MINIMIZATION SUCCESSFUL");
        for (listing, iterations, why) in [
            (listing("0MINIMIZATION TERMINATED\n DUE TO ROUNDING ERRORS"), EXT, "DUE TO ROUNDING"),
            (listing("0MINIMIZATION SUCCESSFUL\n HOWEVER, PROBLEMS OCCURRED"), EXT, "HOWEVER"),
            (
                listing("0MINIMIZATION SUCCESSFUL\n0PARAMETER ESTIMATE IS NEAR ITS BOUNDARY"),
                EXT,
                "BOUNDARY",
            ),
            (format!("{success} #METH: Importance Sampling\n"), EXT, "did not finish"),
            (
                " ; MINIMIZATION SUCCESSFUL\n AN ERROR WAS FOUND ON LINE 3\n $THETA x".to_owned(),
                "",
                "LINE 3 $THETA x",
            ),
            (success, &EXT[..EXT.find("7.5E").unwrap()], "incomplete"),
            (String::new(), "", "did not start"),
        ] {
            let fit = read(&listing, iterations);
            assert!(!fit.converged && fit.message.contains(why), "{listing}\n{fit}");
        }
    }
}
