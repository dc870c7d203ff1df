//! Finding sources, and letting a person pick one.

use pk_runtime::prelude::*;
use pk_tools::Source;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::draft::room_beside;
use super::{Deps, Ending, Publication, PublicationUpdate};
use crate::Privacy;

/// Fewer characters than this cannot hold a sentence.
const LEAST_ROOM: usize = 60;

#[derive(Route)]
pub(super) enum Found {
    Sources,
    Nothing,
}

pub(super) async fn search(
    ctx: Ctx<Deps>,
    publication: Arc<Publication>,
) -> Result<(PublicationUpdate, Found)> {
    let (searcher, public) = (&ctx.deps().searcher, Privacy::default());
    let sources = searcher.find(&ctx, "search", &publication.topic, &public).await?;
    Ok(if sources.is_empty() {
        (Publication::update().ending(Ending::NoSources), Found::Nothing)
    } else {
        (Publication::update().sources(sources), Found::Sources)
    })
}

pub(super) async fn choose(
    ctx: Ctx<Deps>,
    publication: Arc<Publication>,
) -> Result<PublicationUpdate> {
    let question = SourceChoice { sources: publication.sources.clone() };
    let number = ctx.ask("source", &question).await?.answer;
    Ok(Publication::update().source(question.source(number).cloned()))
}

/// Which source should the post be about?
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SourceChoice {
    /// What the search found.
    pub sources: Vec<Source>,
}

/// The number of a source in the list.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SourceNumber(pub usize);

impl SourceChoice {
    fn source(&self, SourceNumber(number): SourceNumber) -> Option<&Source> {
        self.sources.get(number.checked_sub(1)?)
    }
}

impl Question for SourceChoice {
    const KIND: &'static str = "source_choice";
    type Answer = SourceNumber;

    fn check(&self, number: &SourceNumber) -> Result<(), String> {
        match self.source(*number) {
            None => Err(format!("give a number from 1 to {}", self.sources.len())),
            Some(source) if room_beside(source) < LEAST_ROOM => {
                Err("its link is so long that it leaves no room for a post".into())
            }
            Some(_) => Ok(()),
        }
    }

    fn text(&self) -> Option<String> {
        let listed =
            (1..).zip(&self.sources).map(|(number, source)| format!("\n{number:>4}  {source}"));
        Some(format!(
            "Which source should the post be about? Give its number.\n{}",
            String::from_iter(listed)
        ))
    }
}
