//! The supervisor's state. Each specialist has a state of its own, and hands back only a result.

use std::collections::BTreeMap;
use std::fmt;

use pk_agents::{Privacy, Spending};
use pk_nodes::study::{Paper, words};
use pk_runtime::Digest;
use pk_runtime::StoredFile;
use pk_runtime::prelude::*;
use pk_schemas::PkModel;
use serde::{Deserialize, Serialize};

#[derive(State, Clone, Default, Serialize)]
pub struct Project {
    pub drug: String,
    pub papers: Vec<Paper>,
    /// With no data there is no fit.
    pub data: Vec<StoredFile>,
    pub author: Author,
    /// By the hash of each paper. Readers run side by side, so each puts in its own entry.
    #[state(merge)]
    pub sources: BTreeMap<Digest, Source>,
    /// The source whose model the fit starts from.
    pub best: Option<Digest>,
    /// The fitter's account, once it has run.
    pub analysis: Option<String>,
    /// The writer's drafts, oldest first.
    #[state(append)]
    pub drafts: Vec<String>,
    /// What the critic has against the latest draft.
    pub objection: Option<String>,
    #[state(reduce = Privacy::plus)]
    pub privacy: Privacy,
    #[state(reduce = Spending::plus)]
    pub usage: Spending,
}

/// Who plays the supervisor, the writer and the critic.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Author {
    /// Code plans, and the report is only the facts.
    #[default]
    BuiltIn,
    Model,
    Script,
}

/// A paper that an expert has ruled on.
#[derive(Clone, Serialize, Deserialize)]
pub struct Source {
    pub file: String,
    pub drug: Option<String>,
    /// Only an approved model is kept.
    pub model: Option<PkModel>,
    pub ruling: String,
}

impl Project {
    pub fn unread(&self) -> BTreeMap<Digest, Paper> {
        let unread = self.papers.iter().filter(|paper| !self.sources.contains_key(&paper.sha256));
        unread.map(|paper| (paper.sha256, paper.clone())).collect()
    }

    /// The approved compartmental models of this drug: human studies first, then the largest.
    pub fn candidates(&self) -> Vec<(Digest, &Source)> {
        let mut candidates = Vec::new();
        for (&paper, source) in &self.sources {
            let is_this_drug =
                source.drug.as_ref().is_some_and(|drug| drug.eq_ignore_ascii_case(&self.drug));
            if let Some(PkModel { compartments: Some(_), population, .. }) =
                source.model.as_ref().filter(|_| is_this_drug)
            {
                let merit = (population.species.as_deref() == Some("human"), population.subjects);
                candidates.push((merit, paper, source));
            }
        }
        candidates.sort_by_key(|(merit, ..)| std::cmp::Reverse(*merit));
        candidates.into_iter().map(|(_, paper, source)| (paper, source)).collect()
    }

    /// Every number of the report. Code writes this part.
    pub fn facts(&self) -> String {
        let mut sources: Vec<_> = self.sources.iter().collect();
        sources.sort_by_key(|(_, source)| &source.file);
        let mut lines = Vec::new();
        for (paper, Source { file, drug, model, ruling }) in sources {
            let role = if self.best == Some(*paper) { " (the fit starts from this)" } else { "" };
            lines.push(format!("{file}{role}"));
            if let Some(model) = model {
                let subjects =
                    words::population(model).unwrap_or_else(|| "subjects not described".into());
                lines
                    .push(format!("  {}; {subjects}", drug.as_deref().unwrap_or("drug not named")));
                lines.push(format!("  {}\n  {}", words::structure(model), words::values(model)));
            }
            lines.push(format!("  {ruling}"));
        }
        lines.extend(self.analysis.iter().map(|analysis| format!("\n{}", analysis.trim_end())));
        lines.join("\n")
    }
}

impl fmt::Display for Project {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Report on {}\n\n{}\n", self.drug, self.facts())?;
        if let Some(draft) = self.drafts.last() {
            writeln!(
                f,
                "Discussion (draft {}; no person has checked it)\n  {draft}",
                self.drafts.len()
            )?;
        }
        if let Some(objection) = &self.objection {
            writeln!(f, "The critic still objects: {objection}")?;
        }
        match self.author {
            Author::BuiltIn => {
                writeln!(f, "Planned and written by built-in code, so there is no discussion.")
            }
            author => writeln!(f, "{}", self.usage.credit(author == Author::Script)),
        }
    }
}
