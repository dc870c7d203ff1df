//! How strongly a text speaks for each route.

use pk_schemas::Route;

use crate::{
    paper::Paper,
    terms::{Part, TOPICS, Topic},
    vocabulary::Matches,
};

// How much one mention counts.
const IN_TITLE: u32 = 10;
pub(super) const IN_CAPTION: u32 = 8;
const IN_ABSTRACT: u32 = 4;
const IN_TEXT: u32 = 1;
/// A route is firmly named if it has this many votes.
pub(super) const FIRM: u32 = 6;
/// A second route also needs this share of the first's votes.
const SECOND_ROUTE_SHARE: f64 = 0.3;

#[derive(Clone, Copy, Default)]
pub(super) struct Votes {
    pub iv: u32,
    oral: u32,
    other: u32,
}

impl Votes {
    pub fn of_paper(paper: &Paper<'_>) -> Self {
        let title = Self::default().with(&paper.title_topics, IN_TITLE);
        paper.own_passages().fold(title, |votes, passage| {
            let weight = if passage.part == Part::Abstract { IN_ABSTRACT } else { IN_TEXT };
            votes.with(passage.topics(), weight)
        })
    }

    pub fn of_text(text: &str) -> Self {
        Self::default().with(&TOPICS.find(text), IN_TEXT)
    }

    pub fn with(mut self, topics: &Matches<Topic>, weight: u32) -> Self {
        // An infusion may go elsewhere than into a vein, and "IM" may be a metaboliser.
        let (goes_elsewhere, has_phenotypes) =
            (topics.has(Topic::OtherRoute), topics.has(Topic::Phenotype));
        for topic in topics.terms() {
            match topic {
                Topic::Intravenous => self.iv += weight,
                Topic::Bolus | Topic::Infusion if !goes_elsewhere => self.iv += weight.div_ceil(2),
                Topic::Oral => self.oral += weight,
                Topic::OtherRoute if !has_phenotypes => self.other += weight,
                _ => {}
            }
        }
        self
    }

    pub fn extravascular(self) -> Self {
        Self { iv: 0, ..self }
    }

    /// The routes that have votes, the one with most first.
    fn ranking(self) -> Vec<(Route, u32)> {
        let mut ranking =
            vec![(Route::Iv, self.iv), (Route::Oral, self.oral), (Route::Other, self.other)];
        ranking.retain(|(_, votes)| *votes > 0);
        ranking.sort_by_key(|(_, votes)| std::cmp::Reverse(*votes));
        ranking
    }

    pub fn leader(self) -> Option<Route> {
        self.ranking().first().map(|(route, _)| *route)
    }

    /// The leader, or mixed if a second route is firmly named.
    pub fn verdict(self) -> Option<Route> {
        match self.ranking()[..] {
            [(_, first), (_, second), ..]
                if second >= FIRM && f64::from(second) >= SECOND_ROUTE_SHARE * f64::from(first) =>
            {
                Some(Route::Mixed)
            }
            _ => self.leader(),
        }
    }

    /// The route, if only one is named.
    pub fn only(self) -> Option<Route> {
        self.leader().filter(|_| self.ranking().len() == 1)
    }
}
