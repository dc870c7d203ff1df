//! What the text says about a model: its route, its structure, its subjects and its scaling.

mod drug;
mod population;
mod route;
mod scaling;
mod structure;
mod votes;

use pk_schemas::{Evidence, PkModel, Population, Reported, ResidualKind};

pub(crate) use self::drug::drug;
use self::votes::Votes;
use crate::{
    model::{Set, Source},
    paper::Paper,
    terms::{MATRICES, Part, TOPICS, Topic},
    vocabulary::Matches,
};

/// The facts that all of a paper's models share, read once.
pub(crate) struct Study<'a> {
    pub paper: &'a Paper<'a>,
    drug: Option<&'a str>,
    /// The matrix, if the abstract names just one.
    matrix: Option<&'static str>,
    routes: Votes,
    /// The routes that the captions and heads of the sets name.
    tabled_routes: Votes,
    /// The number of compartments that the text settles on.
    compartments: Option<(u8, Evidence)>,
    population: Population,
    doses: Vec<Reported>,
    scaling: scaling::Scaling,
}

impl<'a> Study<'a> {
    pub fn new(paper: &'a Paper<'a>, drug: Option<&'a str>, sets: &[Set]) -> Self {
        let with_set = |votes: Votes, set: &Set| {
            let mut heads = set.heads.join(" | ");
            // An arm that has only an F makes no set, but has a head.
            if let Source::Table(index) = set.source {
                heads.extend(
                    paper.document.tables[index]
                        .row(0)
                        .flat_map(|cell| [" | ", cell.text.as_str()]),
                );
            }
            votes.with(&caption_topics(paper, set), 1).with(&TOPICS.find(&heads), 1)
        };
        let summary = paper.summary().flat_map(|passage| MATRICES.find(passage.text()).to_vec());
        Self {
            paper,
            drug,
            matrix: only(summary.map(|found| found.term)),
            tabled_routes: sets.iter().fold(Votes::default(), with_set),
            routes: Votes::of_paper(paper),
            compartments: structure::stated_compartments(paper),
            population: population::read(paper),
            // With several groups, nothing ties a dose to one of them.
            doses: if sets.len() == 1 { population::single_doses(paper) } else { Vec::new() },
            scaling: scaling::Scaling::read(paper),
        }
    }

    /// Completes a model that has its parameters.
    pub fn describe(&self, model: &mut PkModel, set: &Set) {
        let caption = caption_topics(self.paper, set);
        structure::describe(model, set, self, &caption);
        route::describe(model, set, self, &caption);
        self.scaling.describe(model, set, self.paper);
        if let [error] = &mut model.residual[..]
            && error.kind == ResidualKind::Unclear
        {
            error.kind = self.error_model().unwrap_or(error.kind);
        }
        // An error with no unit that is added to logarithms multiplies the concentration.
        if let [error] = &mut model.residual[..]
            && error.kind == ResidualKind::Additive
            && error.printed.unit.is_none()
            && self.affirms(Topic::ExponentialError, &[Part::Methods, Part::Results]).is_some()
        {
            error.kind = ResidualKind::Exponential;
        }
        let heads = set.heads.join(" | ");
        let is_main_analyte = !set.of_metabolite && !set.is_further_down;
        let analyte = drug::named_in(&heads, self.drug).or(self.drug.filter(|_| is_main_analyte));
        model.analyte = analyte.map(str::to_owned);
        let caption = model.parameters[0].evidence.caption.as_deref().unwrap_or_default();
        let matrix =
            [&heads, caption].into_iter().find_map(|text| only(MATRICES.find(text).terms()));
        model.matrix = matrix.or(self.matrix).map(str::to_owned);
        model.population = self.population.clone();
        if let Some(species) = population::species_in(&heads) {
            model.population.species = Some(species.to_owned());
        }
        model.reported.extend(self.doses.iter().filter(|_| !set.of_metabolite).cloned());
    }

    /// The kind of residual error, if the results, or else the methods, name just one.
    fn error_model(&self) -> Option<ResidualKind> {
        let kinds = [
            (Topic::ProportionalError, ResidualKind::Proportional),
            (Topic::AdditiveError, ResidualKind::Additive),
            (Topic::ExponentialError, ResidualKind::Exponential),
        ];
        [Part::Results, Part::Methods].into_iter().find_map(|part| {
            let named = kinds.iter().filter(|(topic, _)| self.affirms(*topic, &[part]).is_some());
            only(named.map(|(_, kind)| *kind))
        })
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

/// The topics of a set's caption, or of its first sentence.
fn caption_topics(paper: &Paper<'_>, set: &Set) -> Matches<Topic> {
    match set.source {
        Source::Table(index) => TOPICS.find(paper.document.tables[index].caption.as_str()),
        Source::Prose(_) => TOPICS.find(&set.slots[0].entry.evidence.quote),
    }
}

/// The value that all the items have, if there are any.
fn only<T: PartialEq>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|first| items.all(|other| other == *first))
}
