//! Why a model cannot run as it stands, and what a reviewer can do about it.

use std::fmt;

/// One thing that only a person can decide.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Obstacle {
    /// What is in doubt, as a sentence.
    pub problem: String,
    /// The ways past it, each one or more settings of an edit. Capitals such as `NUMBER` stand for
    /// what must be looked up in the paper.
    pub choices: Vec<Vec<String>>,
}

/// Everything that stands in the way, so that one edit can settle it all.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub struct Refusal(pub Vec<Obstacle>);

/// The problem, and then each choice as it is typed after `edit`.
impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.problem.replace('\n', " "))?;
        for (index, choice) in self.choices.iter().enumerate() {
            f.write_str(if index == 0 { "\n    " } else { "\n  or" })?;
            // A choice holds only our own names and numbers, which any shell leaves as they are.
            choice.iter().try_for_each(|setting| write!(f, " --set \"{setting}\""))?;
        }
        Ok(())
    }
}

impl Refusal {
    /// How to choose, and what those words in capitals mean that do not explain themselves.
    pub fn legend(&self) -> String {
        const BLANKS: [(&str, &str); 4] = [
            (
                "FORM ",
                "power, linear or exponential. For a category that is 0 or 1, REFERENCE is 0",
            ),
            ("UNIT", "a unit of concentration, such as ng/mL"),
            ("SCALE", "sd, variance or cv%"),
            ("FORMULA", "log_normal or approximate"),
        ];
        let settings = || self.0.iter().flat_map(|obstacle| obstacle.choices.iter().flatten());
        let mut legend =
            "Look in the paper, take one choice for each, and fill in any word in capitals."
                .to_owned();
        for (blank, meaning) in BLANKS {
            if settings().any(|setting| setting.contains(blank)) {
                legend += &format!("\n  {} is {meaning}.", blank.trim());
            }
        }
        if settings().any(|setting| setting.ends_with("=none")) {
            legend += "\n  `none` marks the model as simplified. For what the paper's model does not have, write `misread` instead.";
        }
        legend
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let problems: Vec<_> = self.0.iter().map(|obstacle| &*obstacle.problem).collect();
        f.write_str(&problems.join(" "))
    }
}

/// The part of a model that an obstacle spoils. A typical curve does not need the residual error.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Concern {
    Structure,
    /// The effects of the covariate in this column.
    Covariate(String),
    Variability,
    Residual,
    /// Nothing but a fit by nlmixr2.
    Nlmixr2,
}

#[derive(Default)]
pub(crate) struct Obstacles(Vec<(Concern, Obstacle)>);

impl Obstacles {
    /// Within a choice, ` & ` parts settings that go together.
    pub fn add(&mut self, concern: Concern, problem: impl Into<String>, choices: &[&str]) {
        let settings = |choice: &&str| choice.split(" & ").map(String::from).collect();
        let obstacle =
            Obstacle { problem: problem.into(), choices: choices.iter().map(settings).collect() };
        if !self.0.iter().any(|(_, known)| *known == obstacle) {
            self.0.push((concern, obstacle));
        }
    }

    /// Refuses if a needed part is spoilt. Otherwise gives a note for each covariate left aside.
    pub fn refuse_if(&self, is_needed: impl Fn(&Concern) -> bool) -> Result<Vec<String>, Refusal> {
        let needed = self.0.iter().filter(|(concern, _)| is_needed(concern));
        let refusal = Refusal(needed.map(|(_, obstacle)| obstacle.clone()).collect());
        if !refusal.0.is_empty() {
            return Err(refusal);
        }
        let note = |(concern, obstacle): &(Concern, Obstacle)| match concern {
            Concern::Covariate(column) => Some(format!(
                "{} So the values are used as tabled, whatever {column} is.",
                obstacle.problem
            )),
            _ => None,
        };
        Ok(self.0.iter().filter_map(note).collect())
    }
}
