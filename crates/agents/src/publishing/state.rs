//! All that is known about one post.

use std::fmt;
use std::path::{Path, PathBuf};

use pk_runtime::prelude::*;
use pk_tools::Source;
use pk_tools::bluesky::{Post, Receipt};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Spending;

/// The state of the publishing workflow.
#[derive(State, Clone, Debug, Default, Serialize)]
pub struct Publication {
    /// The input, which is also the search query.
    pub topic: String,
    /// Where the post is written if no Bluesky account is set.
    pub folder: PathBuf,
    /// Whether a script plays the model's part.
    pub scripted: bool,
    /// What the search found.
    pub sources: Vec<Source>,
    /// The one that a person chose.
    pub source: Option<Source>,
    /// Every draft by the model, oldest first.
    #[state(append)]
    pub drafts: Vec<Post>,
    /// What was said of each draft that was sent back.
    #[state(append)]
    pub comments: Vec<String>,
    /// The text that a person approved, with any edits.
    pub post: Option<Post>,
    /// How it ended.
    pub ending: Option<Ending>,
    /// Tokens and cost.
    #[state(reduce = Spending::plus)]
    pub usage: Spending,
}

/// What became of a post.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// It is on Bluesky.
    Posted(Receipt),
    /// It is in this file, because no account is set.
    Saved(PathBuf),
    /// A person said no, for this reason.
    Rejected(String),
    /// The search worked, and found nothing to write about.
    NoSources,
}

impl Publication {
    /// The input of a new thread. `folder` is made absolute, since answers may come from anywhere.
    pub fn new(topic: &str, folder: &Path) -> Result<Self> {
        anyhow::ensure!(!topic.trim().is_empty(), "the topic is empty");
        let (topic, folder) = (topic.trim().to_owned(), std::path::absolute(folder)?);
        Ok(Self { topic, folder, ..Self::default() })
    }

    pub(super) fn chosen(&self) -> Result<&Source> {
        self.source.as_ref().context("no source has been chosen")
    }
}

impl fmt::Display for Publication {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Topic: {}\n", self.topic)?;
        if let Some(post) = self.post.as_ref().or(self.drafts.last()) {
            writeln!(f, "{}\n", post.text())?;
        }
        match &self.ending {
            Some(Ending::Posted(receipt)) => writeln!(f, "Posted: {}", receipt.url),
            Some(Ending::Saved(file)) => writeln!(
                f,
                "Not posted, because BLUESKY_HANDLE and BLUESKY_APP_PASSWORD are not set.\n\
                 Written to {}",
                file.display()
            ),
            Some(Ending::Rejected(reason)) => writeln!(f, "Rejected, so not posted: {reason}"),
            Some(Ending::NoSources) => writeln!(f, "The search found no source. Try other words."),
            None => Ok(()),
        }?;
        f.write_str(&self.usage.credit(self.scripted))
    }
}
