//! What the text says about a model: its route, its structure, its subjects and its scaling.

mod drug;
mod population;
mod route;
mod scaling;
mod structure;

use pk_schemas::{Evidence, PkModel, Population, Reported};

pub(crate) use self::drug::drug;
use crate::{
    model::{Set, Source},
    paper::Paper,
    terms::{Part, TOPICS, Topic},
    vocabulary::Matches,
};

/// The facts that all of a paper's models share, read once.
pub(crate) struct Study<'a> {
    pub paper: &'a Paper<'a>,
    routes: route::Votes,
    /// The number of compartments that the text settles on.
    compartments: Option<(u8, Evidence)>,
    population: Population,
    doses: Vec<Reported>,
    scaling: scaling::Scaling,
}

impl<'a> Study<'a> {
    pub fn new(paper: &'a Paper<'a>) -> Self {
        Self {
            paper,
            routes: route::Votes::of(paper),
            compartments: structure::stated_compartments(paper),
            population: population::read(paper),
            doses: population::single_doses(paper),
            scaling: scaling::Scaling::read(paper),
        }
    }

    /// Completes a model that has its parameters.
    pub fn describe(&self, model: &mut PkModel, set: &Set) {
        let caption = self.caption_topics(set);
        structure::describe(model, set, self, &caption);
        route::describe(model, set, self, &caption);
        self.scaling.describe(model, set, self.paper);
        model.population = self.population.clone();
        if let Some(species) = population::species_in(&set.heads.join(" | ")) {
            model.population.species = Some(species.to_owned());
        }
        model.reported.extend(self.doses.iter().filter(|_| !set.of_metabolite).cloned());
    }

    fn caption_topics(&self, set: &Set) -> Matches<Topic> {
        match set.source {
            Source::Table(index) => TOPICS.find(self.paper.document.tables[index].caption.as_str()),
            Source::Prose(_) => TOPICS.find(&set.slots[0].entry.evidence.quote),
        }
    }

    /// The first sentence of the abstract or the results that affirms a topic.
    fn affirms(&self, topic: Topic, parts: &[Part]) -> Option<Evidence> {
        let passages = self.paper.own_passages().filter(|passage| parts.contains(&passage.part));
        passages.into_iter().find_map(|passage| {
            let mut found = passage.topics().iter().filter(|found| found.term == topic);
            found
                .find(|found| {
                    !passage.sentence_topics(&found.span).any(|other| other.term == Topic::Rejected)
                })
                .map(|found| passage.evidence(&found.span))
        })
    }
}
