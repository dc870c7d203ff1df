//! What came of a fit, whichever engine made it.

use std::fmt;

use pk_schemas::significant;
use serde::{Deserialize, Serialize};

/// One fit, as read from the engine's own output.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Fit {
    /// The model's name in its script.
    pub name: String,
    /// The method of estimation.
    pub method: String,
    /// Whether the engine says that it reached a minimum, with no reservation.
    pub converged: bool,
    /// How the estimation ended, in the engine's words.
    pub message: String,
    /// The objective function value: −2 log-likelihood, less a constant.
    pub ofv: Option<f64>,
    /// The Bayesian information criterion, counting observations.
    pub bic: Option<f64>,
    /// How many observations the engine used.
    pub observations: Option<usize>,
    /// In the units of the data.
    pub estimates: Vec<Estimate>,
    /// What else the engine had to say.
    pub warnings: Vec<String>,
}

/// One parameter of a fit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    /// Its name in the model.
    pub name: String,
    /// Its value. One that was estimated on the log scale is transformed back.
    pub value: f64,
    /// Its 95% confidence interval, if the engine gave a standard error.
    #[serde(default)]
    pub interval: Option<[f64; 2]>,
    /// Whether it was held constant.
    #[serde(default)]
    pub fixed: bool,
}

impl Fit {
    /// Whether the two BICs can be compared, as far as the output shows.
    pub(crate) fn is_comparable_with(&self, other: &Self) -> bool {
        (&self.method, self.observations) == (&other.method, other.observations)
    }

    /// Its name, its verdict and its criteria, on one line.
    pub(crate) fn headline(&self) -> String {
        let verdict = match self.converged {
            true => "converged".to_owned(),
            false => format!("DID NOT CONVERGE ({})", self.message),
        };
        let criteria = [("OFV", self.ofv), ("BIC", self.bic)].into_iter();
        let criteria = criteria.filter_map(|(name, value)| Some(format!(", {name} {:.2}", value?)));
        format!("{}: {verdict}{}", self.name, criteria.collect::<String>())
    }
}

impl fmt::Display for Fit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.headline())?;
        if !self.estimates.is_empty() {
            let below =
                if self.method.len() > 16 { format!("\n  {:16}", "") } else { String::new() };
            write!(f, "\n  {:<16}{below} {:>10}   95% interval", self.method, "estimate")?;
        }
        for Estimate { name, value, interval, fixed } in &self.estimates {
            let precision = match interval.map(|ends| ends.map(|end| significant(end, 4))) {
                _ if *fixed => "   fixed".to_owned(),
                Some([low, high]) => format!("   {low} to {high}"),
                None => String::new(),
            };
            write!(f, "\n  {name:<16} {:>10}{precision}", significant(*value, 4))?;
        }
        self.warnings.iter().try_for_each(|warning| write!(f, "\n  note: {warning}"))
    }
}
