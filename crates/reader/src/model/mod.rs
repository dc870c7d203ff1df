//! From entries to models: group them into sets, give each its parameter, rank the sets.

mod build;
mod from_prose;
mod from_tables;
mod random;
mod rank;
mod slots;

use pk_schemas::ParameterKind;

pub(crate) use self::{
    build::build,
    random::{kind_of, parameter_of},
    rank::Objection,
    slots::Slot,
};
use crate::{
    entry::{Entry, Role},
    measure::Measure,
    paper::Paper,
    table::{self, Series},
    terms::{HEADS, Head, Part},
    vocabulary::Matches,
};

/// A table of individuals can hold hundreds of sets. A reviewer is offered the best of them.
const MOST_SETS: usize = 24;

/// The entries for one analyte, in one group, from one fit.
pub(crate) struct Set {
    pub source: Source,
    /// Its column heads and row group.
    pub heads: Vec<String>,
    pub head_words: Matches<Head>,
    pub slots: Vec<Slot>,
    /// All else: variability, effects, half-lives, AUCs.
    pub others: Vec<Entry>,
    pub of_metabolite: bool,
    /// Whether another set is above it in its column. The parent drug comes first.
    pub is_further_down: bool,
    pub score: f64,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Source {
    Table(usize),
    Prose(Part),
}

/// The sets of a paper.
pub(crate) struct Candidates {
    /// The best first.
    pub ranked: Vec<Set>,
    /// How many more there were.
    pub left_out: usize,
    /// Columns of bootstrap results, which are rivals and not models.
    pub resampled: Vec<Set>,
    /// Sets that are not the paper's own results.
    pub rejected: Vec<(Set, Objection)>,
    /// What the paper's own prose states, with the part that states it.
    pub stated: Vec<(Part, Entry)>,
}

impl Candidates {
    pub fn find(paper: &Paper<'_>, drug: Option<&str>) -> Self {
        let is_disposition =
            |measure: Measure| measure == Measure::Clearance || measure.is_volume();
        let (series, random_effects): (Vec<_>, Vec<_>) =
            table::series(paper, is_disposition).into_iter().partition(Series::has_typical_values);
        let mut sets: Vec<Set> = series.into_iter().flat_map(from_tables::sets).collect();
        let stated = from_prose::stated(paper, !sets.is_empty());
        sets.extend(from_prose::sets(paper, &stated));

        let (mut ranked, mut rejected) = (Vec::new(), Vec::new());
        let judge = rank::Judge::new(paper, drug, &stated, &sets);
        for mut set in sets {
            set.score = judge.score(&set);
            match judge.objection(&set) {
                Some(objection) => rejected.push((set, objection)),
                None => ranked.push(set),
            }
        }
        // Of equal groups the first is the reference, but of equal fits the last is the latest.
        let mut ranked: Vec<_> = ranked.into_iter().zip(1_isize..).collect();
        let order = |(set, at): &(Set, isize)| if set.is_named_as_a_fit() { -at } else { *at };
        ranked
            .sort_by(|a, b| b.0.score.total_cmp(&a.0.score).then_with(|| order(a).cmp(&order(b))));
        let mut ranked: Vec<Set> = ranked.into_iter().map(|(set, _)| set).collect();
        // Prose that repeats a table is no second model.
        if ranked.first().is_some_and(Set::is_tabled) {
            ranked.retain(Set::is_tabled);
        } else if let Some(first) = ranked.first().map(|set| set.source) {
            ranked.retain(|set| set.is_tabled() || set.source == first);
        }
        let has_estimates = ranked.iter().any(|set| !set.is_resampled());
        let resampled = ranked.extract_if(.., |set| has_estimates && set.is_resampled()).collect();
        let left_out = ranked.len().saturating_sub(MOST_SETS);
        ranked.truncate(MOST_SETS);
        let fits = ranked.iter().filter(|set| set.has_standard_errors()).count();
        if let Some(best) = ranked.first_mut() {
            // With several fits, nothing ties what is printed elsewhere to one of them.
            if fits == 1 && best.has_standard_errors() {
                from_tables::add_random_effects(best, random_effects);
                from_prose::add_random_effects(best, paper, Part::Results);
            }
            from_prose::add_fixed_absorption(best, &stated);
        }
        Self { ranked, left_out, resampled, rejected, stated }
    }
}

impl Set {
    /// `None` if the entries hold neither a clearance nor a volume.
    fn new(source: Source, heads: Vec<String>, entries: Vec<Entry>) -> Option<Self> {
        let (slots, others) = slots::assign(entries);
        // In "Estimate (bootstrap 95% CI)" the bracket is not about the estimate.
        let text = heads.join(" | ");
        let parts = text.split(['(', '[', ')', ']']).enumerate();
        let parts =
            parts.filter(|(at, part)| at % 2 == 0 || !HEADS.find(part).has_any(&Head::SPREADS));
        let head_words = HEADS.find(&parts.map(|(_, part)| part).collect::<Vec<_>>().join(" | "));
        let set = Self {
            source,
            heads,
            head_words,
            slots,
            others,
            of_metabolite: false,
            is_further_down: false,
            score: 0.0,
        };
        (set.has(ParameterKind::CL) || set.has(ParameterKind::V)).then_some(set)
    }

    pub fn get(&self, kind: ParameterKind) -> Option<&Entry> {
        self.slots.iter().find(|slot| slot.kind == kind).map(|slot| &slot.entry)
    }

    pub fn has(&self, kind: ParameterKind) -> bool {
        self.get(kind).is_some()
    }

    /// The first typical value of any of these measures that is not a parameter.
    pub fn other(&self, measures: &[Measure]) -> Option<&Entry> {
        self.others
            .iter()
            .find(|entry| entry.role == Role::Typical && measures.contains(&entry.name.measure))
    }

    pub fn is_tabled(&self) -> bool {
        matches!(self.source, Source::Table(_))
    }

    pub fn is_resampled(&self) -> bool {
        self.head_words.has(Head::Resampled)
    }

    /// Whether its heads call it a model, as those of competing fits do.
    pub fn is_named_as_a_fit(&self) -> bool {
        self.head_words.has(Head::Fit)
            || self.heads.iter().any(|head| head.to_lowercase().contains("model"))
    }

    /// Whether it has what only a mixed-effects fit gives.
    pub fn has_random_effects(&self) -> bool {
        self.others
            .iter()
            .any(|entry| matches!(entry.role, Role::Variability(..) | Role::Residual(..)))
    }

    pub fn has_standard_errors(&self) -> bool {
        self.slots.iter().any(|slot| slot.entry.precision.rse_percent.is_some())
    }

    /// Where it is, for a person: `Table 2, final model`.
    pub fn label(&self) -> String {
        let place = self.slots.first().map(|slot| slot.entry.evidence.place.as_str());
        place
            .into_iter()
            .chain(self.heads.iter().map(String::as_str))
            .collect::<Vec<_>>()
            .join(", ")
    }
}
