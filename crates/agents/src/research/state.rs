//! All that is known about one question.

use std::fmt;

use pk_runtime::prelude::*;
use pk_tools::Source;
use serde::{Deserialize, Serialize};

use crate::citations::label;
use crate::{Privacy, Spending};

/// The state of the research assistant.
#[derive(State, Clone, Debug, Default, Serialize)]
pub struct Research {
    /// The input.
    pub question: String,
    /// Whether a script plays the model's part.
    pub scripted: bool,
    /// What the planner last chose to search for.
    pub query: String,
    /// What has been done so far.
    #[state(append)]
    pub steps: Vec<Step>,
    /// Every source that was retrieved, once. The first is cited as `[S1]`.
    #[state(append)]
    pub sources: Vec<Source>,
    /// Summaries of the first [`summarised`](Self::summarised) sources.
    #[state(append)]
    pub notes: Vec<String>,
    /// How many sources the notes cover.
    pub summarised: usize,
    /// The result.
    pub answer: Option<Answer>,
    /// Whether it holds patient data, and who may see that.
    #[state(reduce = Privacy::plus)]
    pub privacy: Privacy,
    /// Tokens and cost.
    #[state(reduce = Spending::plus)]
    pub usage: Spending,
}

/// Something that the assistant did.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "step", rename_all = "snake_case")]
pub enum Step {
    /// A search that worked, whether or not it found anything.
    Searched {
        /// What was asked.
        query: String,
        /// How many sources it gave.
        found: usize,
        /// How many of them were not known before.
        new: usize,
    },
    /// A search that was not carried out.
    SearchFailed {
        /// What was asked.
        query: String,
        /// Why.
        error: String,
    },
    /// New sources were read into a note.
    Summarised {
        /// How many.
        sources: usize,
    },
}

/// An answer whose citations were checked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    /// The text, with labels such as `[S1]`.
    pub text: String,
    /// The sources that it cites, as indices into [`Research::sources`].
    pub cited: Vec<usize>,
    /// What a reader should check.
    pub warning: Option<String>,
}

impl Research {
    /// The input of a new thread.
    pub fn new(question: &str) -> Result<Self> {
        anyhow::ensure!(!question.trim().is_empty(), "the question is empty");
        Ok(Self { question: question.trim().to_owned(), ..Self::default() })
    }

    pub(super) fn queries_answered(&self) -> impl Iterator<Item = &str> {
        self.steps.iter().filter_map(|step| match step {
            Step::Searched { query, .. } => Some(query.as_str()),
            _ => None,
        })
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Searched { query, found, new } => {
                write!(f, "Searched for \"{query}\": {found} found, {new} new.")
            }
            Self::SearchFailed { query, error } => {
                write!(f, "Could not search for \"{query:.80}\": {error}.")
            }
            Self::Summarised { sources } => write!(f, "Summarised the new sources ({sources})."),
        }
    }
}

impl fmt::Display for Research {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.question)?;
        self.steps.iter().try_for_each(|step| writeln!(f, "  {step}"))?;
        if let Some(answer) = &self.answer {
            writeln!(f, "\n{}\n", answer.text)?;
            let sources = self.sources.iter().enumerate();
            for (index, source) in sources.filter(|(index, _)| answer.cited.contains(index)) {
                writeln!(f, "{:<4}  {source}", format!("[{}]", label(index)))?;
            }
            answer.warning.iter().try_for_each(|warning| writeln!(f, "\n{warning}"))?;
        }
        write!(f, "\n{}", self.usage.credit(self.scripted))
    }
}
