//! Which set is the paper's final model, and which sets are not its own results at all.

use std::{collections::HashMap, fmt};

use pk_documents::{MarkKind, Table};
use pk_schemas::{Estimation, ParameterKind};

use super::{Set, Source};
use crate::{
    entry::Entry,
    measure::Measure,
    paper::Paper,
    terms::{CUES, Cue, HEADS, Head, MATRICES, Part, TOPICS, Topic},
    vocabulary::Matches,
};

// What speaks for a set. A gap of less than 1 is a close call.
const CLEARANCE_OR_VOLUME: f64 = 3.0;
const THE_SAME_WITHOUT_UNIT: f64 = 2.0;
const FURTHER_PARAMETER: f64 = 0.25;
const POPULATION_FIT: f64 = 6.0;
const CALLED_FINAL: f64 = 3.0;
const CALLED_OWN: f64 = 2.0;
const NAMES_THE_DRUG: f64 = 1.5;
const CAPTION_NAMES_THE_DRUG: f64 = 0.5;
const QUOTED_IN_ABSTRACT: f64 = 1.0;
const BEST_FIT: f64 = 1.5;
const SUMMARY_OF_ROWS: f64 = 0.75;
const POOLED: f64 = 0.5;
const INTRAVENOUS_ARM: f64 = 0.75;
const IN_BLOOD: f64 = 1.0;
const CONTROL_ARM: f64 = 0.5;
// What speaks against it.
const COMBINATION_ARM: f64 = -2.0;
const IN_PROSE: f64 = -4.5;
const PRELIMINARY: f64 = -4.5;
const RESAMPLED: f64 = -4.0;
const METABOLITE: f64 = -7.0;
const FURTHER_DOWN: f64 = -1.5;
const LATER_TABLE: f64 = -1.0;
const INDIVIDUAL_ESTIMATES: f64 = -1.5;

const EXPOSURES: [Measure; 2] = [Measure::Auc, Measure::Peak];

/// Why a set is not among the paper's models.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Objection {
    /// The table names other papers as their source.
    Borrowed,
    /// Its caption suggests that they are cited, assumed, simulated or measured in vitro.
    NotMeasured,
    InReview,
    /// Nothing shows that a lone "clearance" or "volume" is a drug's.
    NotPharmacokinetic,
}

impl fmt::Display for Objection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NotMeasured => "they seem to be cited, assumed, simulated or measured in vitro",
            Self::Borrowed => "they are taken from other studies",
            Self::InReview => "the paper seems to review other studies",
            Self::NotPharmacokinetic => "they do not seem to be estimates for a drug",
        })
    }
}

pub(super) struct Judge<'a> {
    paper: &'a Paper<'a>,
    drug: Option<String>,
    in_abstract: Vec<&'a Entry>,
    tables: HashMap<usize, TableFacts>,
    /// Of several tables of groups, the first is the parent drug's far more often than not.
    first_source: Option<Source>,
}

/// What holds for all the sets of one table.
struct TableFacts {
    topics: Matches<Topic>,
    is_called_final: bool,
    is_cited: bool,
    is_population_fit: bool,
    lowest_objective: Option<f64>,
}

impl<'a> Judge<'a> {
    pub fn new(
        paper: &'a Paper<'a>,
        drug: Option<&str>,
        stated: &'a [(Part, Entry)],
        sets: &[Set],
    ) -> Self {
        let mut tables = HashMap::new();
        for set in sets {
            let Source::Table(index) = set.source else { continue };
            let facts = tables
                .entry(index)
                .or_insert_with(|| TableFacts::new(&paper.document.tables[index]));
            facts.is_population_fit |= set.has_random_effects() || set.is_resampled();
            facts.lowest_objective =
                [facts.lowest_objective, objective(set)].into_iter().flatten().reduce(f64::min);
        }
        let in_abstract =
            stated.iter().filter(|(part, _)| *part == Part::Abstract).map(|(_, entry)| entry);
        let mut judge = Self {
            paper,
            drug: drug.map(str::to_lowercase),
            in_abstract: in_abstract.take(50).collect(),
            tables,
            first_source: None,
        };
        let first = sets.iter().find(|set| judge.objection(set).is_none());
        judge.first_source = first.map(|set| set.source);
        judge
    }

    pub fn score(&self, set: &Set) -> f64 {
        let completeness = set.slots.iter().map(|slot| match slot.kind {
            ParameterKind::CL | ParameterKind::V if slot.entry.has_fitting_unit() => {
                CLEARANCE_OR_VOLUME
            }
            ParameterKind::CL | ParameterKind::V => THE_SAME_WITHOUT_UNIT,
            _ => FURTHER_PARAMETER,
        });
        let Source::Table(index) = set.source else { return completeness.sum::<f64>() + IN_PROSE };
        let (table, heads) = (&self.tables[&index], &set.head_words);
        let is_quoted = |kind| {
            let agrees = |ours: &Entry, theirs: &Entry| {
                theirs.name.measure.is_akin(ours.name.measure)
                    && ours.agrees_with(theirs) == Some(true)
            };
            set.get(kind)
                .is_some_and(|ours| self.in_abstract.iter().any(|theirs| agrees(ours, theirs)))
        };
        let names_drug = self
            .drug
            .as_ref()
            .is_some_and(|drug| set.heads.iter().any(|head| is_headed_by(head, drug)));
        let caption = self.paper.document.tables[index].caption.as_str();
        let caption_names_drug = self.drug.as_ref().is_some_and(|drug| is_headed_by(caption, drug));
        let head_text = set.heads.join(" | ");
        let arm = TOPICS.find(&head_text);
        let signs = [
            (
                table.is_population_fit || table.topics.has(Topic::PopulationAnalysis),
                POPULATION_FIT,
            ),
            (table.is_called_final, CALLED_FINAL),
            (heads.has(Head::Final), CALLED_FINAL),
            (heads.has(Head::Own), CALLED_OWN),
            (names_drug, NAMES_THE_DRUG),
            (caption_names_drug, CAPTION_NAMES_THE_DRUG),
            (is_quoted(ParameterKind::CL), QUOTED_IN_ABSTRACT),
            (is_quoted(ParameterKind::V), QUOTED_IN_ABSTRACT),
            (objective(set).is_some() && objective(set) == table.lowest_objective, BEST_FIT),
            (heads.has_any(&Head::CENTRES), SUMMARY_OF_ROWS),
            (heads.has(Head::Pooled), POOLED),
            (arm.has(Topic::Intravenous), INTRAVENOUS_ARM),
            (heads.has(Head::Control), CONTROL_ARM),
            (!MATRICES.find(&head_text).is_empty(), IN_BLOOD),
            (heads.has(Head::Combination), COMBINATION_ARM),
            (heads.has(Head::Preliminary) && !heads.has(Head::Final), PRELIMINARY),
            (
                table.topics.has(Topic::Preliminary)
                    && !table.is_called_final
                    && !heads.has(Head::Final),
                PRELIMINARY,
            ),
            (set.is_resampled(), RESAMPLED),
            (set.of_metabolite || is_about_metabolite(caption, self.drug.as_deref()), METABOLITE),
            (set.is_further_down, FURTHER_DOWN),
            (
                self.first_source != Some(set.source)
                    && set.other(&EXPOSURES).is_some()
                    && !table.is_population_fit,
                LATER_TABLE,
            ),
            (table.topics.has(Topic::Individual) && !table.is_population_fit, INDIVIDUAL_ESTIMATES),
            (arm.has(Topic::Individual), INDIVIDUAL_ESTIMATES),
        ];
        completeness
            .chain(signs.into_iter().filter(|(holds, _)| *holds).map(|(_, weight)| weight))
            .sum()
    }

    pub fn objection(&self, set: &Set) -> Option<Objection> {
        let is_unknown = |entry: &Entry| entry.printed.unit.is_some() && entry.unit().is_none();
        let mut disposition = set.slots.iter().filter(|slot| slot.kind.is_disposition());
        let has_unit =
            disposition.any(|slot| slot.entry.has_fitting_unit() || is_unknown(&slot.entry));
        let is_pair = set.has(ParameterKind::CL) && set.has(ParameterKind::V);
        match set.source {
            Source::Table(index) => {
                self.objection_to_table(set, &self.tables[&index], has_unit, is_pair)
            }
            Source::Prose(part) => self.objection_to_prose(part, has_unit, is_pair),
        }
    }

    fn objection_to_table(
        &self,
        set: &Set,
        table: &TableFacts,
        has_unit: bool,
        is_pair: bool,
    ) -> Option<Objection> {
        let is_fitted = table.is_population_fit || set.has_standard_errors();
        let is_own = set.head_words.has(Head::Own);
        let results = [Measure::HalfLife, Measure::Auc, Measure::Peak, Measure::EliminationRate];
        let describes_subjects =
            table.topics.has(Topic::Demographics) && !table.topics.has(Topic::Pharmacokinetics);
        // Dialysers and lungs have clearances and volumes too.
        let is_of_another_field = || {
            let signs =
                [Topic::Pharmacokinetics, Topic::PopulationAnalysis, Topic::NonCompartmental];
            self.paper.has_part(Part::Abstract)
                && !table.topics.has_any(&signs)
                && !signs.into_iter().any(|topic| self.paper.mentions(topic))
        };
        let has_company = (is_pair && !describes_subjects && !is_of_another_field())
            || is_fitted
            || set.other(&results).is_some();
        let is_announced =
            table.topics.has(Topic::Pharmacokinetics) && !table.topics.has(Topic::Demographics);
        let is_pharmacokinetic = match has_unit {
            true => has_company || (is_announced && set.has(ParameterKind::CL)),
            false => is_fitted || (is_pair && is_announced && !table.topics.has(Topic::Comparison)),
        };
        let names_a_source =
            set.head_words.has(Head::Cited) || set.heads.iter().any(|head| ends_in_a_year(head));
        let is_borrowed =
            set.slots.iter().all(|slot| slot.entry.estimation == Estimation::Borrowed)
                || (names_a_source && !set.has_random_effects());
        let is_in_vitro =
            |topics: &Matches<Topic>| topics.has(Topic::InVitro) && !topics.has(Topic::InVivo);
        let is_not_measured = table.is_cited
            || table.topics.has(Topic::NotMeasured)
            || is_in_vitro(&table.topics)
            || is_in_vitro(&TOPICS.find(&set.heads.join(" | ")))
            || (is_in_vitro(&self.paper.title_topics) && !is_pair);
        // A simulation study may list the variability that it borrows, but seldom the precision.
        let is_input = self.paper.title_topics.has(Topic::NotMeasured)
            && table.topics.has(Topic::NotMeasured)
            && !self.paper.title_topics.has(Topic::PopulationAnalysis)
            && !table.is_called_final
            && !set.has_standard_errors()
            && set.slots.iter().all(|slot| slot.entry.precision.interval.is_none());
        match () {
            _ if !is_pharmacokinetic => Some(Objection::NotPharmacokinetic),
            _ if is_own => None,
            _ if self.paper.is_review() && !table.is_called_final => Some(Objection::InReview),
            _ if is_borrowed => Some(Objection::Borrowed),
            _ if is_input || (is_not_measured && !is_fitted) => Some(Objection::NotMeasured),
            _ => None,
        }
    }

    fn objection_to_prose(&self, part: Part, has_unit: bool, is_pair: bool) -> Option<Objection> {
        let is_note =
            !self.paper.has_part(Part::Abstract) && self.paper.document.paragraphs.len() < 20;
        let is_pharmacokinetic = is_pair || is_note || self.paper.is_about(Topic::Pharmacokinetics);
        if !is_pharmacokinetic || !(has_unit || is_pair) || (part == Part::Methods && !is_pair) {
            Some(Objection::NotPharmacokinetic)
        } else if self.paper.is_review() {
            Some(Objection::InReview)
        } else if !is_pair
            && (self.paper.title_topics.has(Topic::NotMeasured)
                || self.paper.is_about(Topic::InVitro) && !self.paper.is_about(Topic::InVivo))
        {
            Some(Objection::NotMeasured)
        } else {
            None
        }
    }
}

impl TableFacts {
    fn new(table: &Table) -> Self {
        let caption = table.caption.as_str();
        let has_citation = table.caption.marks().iter().any(|mark| mark.kind == MarkKind::Citation);
        Self {
            topics: TOPICS.find(caption),
            is_called_final: HEADS.find(caption).has(Head::Final),
            is_cited: has_citation || CUES.find(caption).has(Cue::Cited),
            is_population_fit: false,
            lowest_objective: None,
        }
    }
}

fn objective(set: &Set) -> Option<f64> {
    set.other(&[Measure::ObjectiveFunction]).map(|entry| entry.printed.value)
}

/// Whether a caption names a metabolite before the drug, and not as a second analyte.
fn is_about_metabolite(caption: &str, drug: Option<&str>) -> bool {
    caption.split_once("metabolite").is_some_and(|(before, _)| {
        let is_second = [" and ", " with ", ", "].iter().any(|joint| before.contains(joint));
        !is_second
            && !before.contains("parent")
            && drug.is_none_or(|drug| !is_headed_by(before, drug))
    })
}

/// Whether a head is a citation such as `Okoro, 2015` or `Okoro (2015)`.
fn ends_in_a_year(head: &str) -> bool {
    head.trim_end_matches(')').rsplit_once([',', '(']).is_some_and(|(author, year)| {
        author.starts_with(char::is_uppercase)
            && year.trim().parse::<u16>().is_ok_and(|year| (1950..2100).contains(&year))
    })
}

/// Whether a head names the drug itself, and not "hydroxy-" or "desmethyl-" of it.
fn is_headed_by(head: &str, drug: &str) -> bool {
    head.to_lowercase().split([' ', ',', '(', ')']).any(|word| word == drug)
}
