//! Who was studied, and the dose that they had.

use std::ops::Range;

use pk_schemas::{Dimension, Evidence, Population, Printed, Reported, ReportedKind};

use crate::{
    figure::Figure,
    paper::{Paper, Passage},
    prose::{number_word, sentence_around},
    terms::{Part, SPECIES, Topic},
};

/// How many words may stand between a count and its noun: "24 healthy male adults".
const WORDS_BEFORE_NOUN: usize = 4;
const SAMPLE_NOUNS: [&str; 4] = ["samples", "concentrations", "observations", "measurements"];
/// How many bytes may stand between "weighing" and its number.
const VALUE_REACH: usize = 20;
const MOST_DOSES: usize = 8;

pub(super) fn read(paper: &Paper<'_>) -> Population {
    let mut population = Population::default();
    let species = species(paper);
    population.species = species.map(str::to_owned);

    let methods = paper.own_passages().filter(|passage| passage.part != Part::Abstract);
    let subjects = paper.summary().chain(methods).find_map(|passage| {
        let nouns = SPECIES.find(passage.text());
        let mut nouns = nouns.iter().filter(|noun| {
            Some(noun.term) == species && !passage.text()[noun.span.end..].starts_with('-')
        });
        nouns.find_map(|noun| {
            counted(passage, &noun.span).filter(|_| is_last_noun(passage.text(), noun.span.end))
        })
    });
    if let Some((count, words, evidence)) = subjects {
        (population.subjects, population.description) = (Some(count), Some(words));
        population.evidence.push(evidence);
    }
    let samples = paper.summary().find_map(|passage| {
        let mut nouns = SAMPLE_NOUNS.iter().flat_map(|noun| passage.text().match_indices(noun));
        nouns.find_map(|(at, noun)| counted(passage, &(at..at + noun.len())))
    });
    if let Some((count, _, evidence)) =
        samples.filter(|(count, ..)| Some(*count) > population.subjects)
    {
        population.samples = Some(count);
        population.evidence.push(evidence);
    }
    for (topic, dimension, field) in [
        (Topic::Age, Dimension::Time, &mut population.age),
        (Topic::Weight, Dimension::Mass, &mut population.weight),
    ] {
        if let Some((words, evidence)) =
            paper.own_passages().find_map(|passage| value_after(passage, topic, dimension))
        {
            *field = Some(words);
            population.evidence.push(evidence);
        }
    }
    population
}

/// The value that follows "aged" or "weighing", with its unit and any range.
fn value_after(
    passage: Passage<'_>,
    topic: Topic,
    dimension: Dimension,
) -> Option<(String, Evidence)> {
    let text = passage.text();
    passage.topics().iter().filter(|found| found.term == topic).find_map(|found| {
        let start = found.span.end
            + text[found.span.end..]
                .bytes()
                .take(VALUE_REACH)
                .position(|byte| byte.is_ascii_digit())?;
        let figure =
            Figure::at(text, start).filter(|figure| figure.dimension() == Some(dimension))?;
        // "Aged over 18 years" is a criterion, and describes nobody.
        let gap = &text[found.span.end..start];
        let is_plain = gap.split(|c: char| !c.is_alphabetic()).all(|word| {
            ["", "of", "was", "were", "between", "from", "ranged", "range"].contains(&word)
        });
        let is_a_bound =
            gap.contains(['<', '>', '≤', '≥']) || text[figure.end..].starts_with(" or ");
        (is_plain && !is_a_bound)
            .then(|| (text[start..figure.end].to_owned(), passage.evidence(&figure.span)))
    })
}

/// An abstract may speak of people because they are what an animal study is for. So where it names
/// two species, the methods decide.
fn species(paper: &Paper<'_>) -> Option<&'static str> {
    species_in(paper.document.title.as_deref().unwrap_or_default()).or_else(|| {
        let summary = Vec::from_iter(paper.summary().map(|passage| passage.text())).join(" ");
        let foremost = species_in(&summary)?;
        if SPECIES.find(&summary).terms().all(|named| named == foremost) {
            return Some(foremost);
        }
        let methods = paper.own_passages().filter(|passage| passage.part == Part::Methods);
        let methods = Vec::from_iter(methods.map(|passage| passage.text())).join(" ");
        species_in(&methods).or(Some(foremost))
    })
}

/// The species that a text names most. An animal outranks words such as "adult".
pub(super) fn species_in(text: &str) -> Option<&'static str> {
    let found = SPECIES.find(text);
    let names: Vec<_> = found.terms().take(100).collect();
    let weight = |name: &&str| {
        names.iter().filter(|other| *other == name).count() * if *name == "human" { 2 } else { 5 }
    };
    names.iter().copied().rev().max_by_key(weight)
}

/// In "12 adult patients" the noun is "patients".
fn is_last_noun(text: &str, end: usize) -> bool {
    !text[end..].starts_with(' ') || SPECIES.match_at(text, end + 1).is_none()
}

/// The count before a noun, the words from there to the noun, and their sentence.
fn counted(passage: Passage<'_>, noun: &Range<usize>) -> Option<(u32, String, Evidence)> {
    let text = passage.text();
    let mut start = noun.start;
    for word in text[..noun.start].split_inclusive(' ').rev().take(WORDS_BEFORE_NOUN) {
        if let Some(count) =
            word.trim_end().replace(',', "").parse().ok().or(number_word(word.trim_end()))
            && !word.ends_with(", ")
        {
            let is_spelt_unit =
                Figure::at(text, start - word.len()).is_some_and(|figure| figure.unit.is_some());
            return (!is_spelt_unit)
                .then(|| (count, text[start..noun.end].to_owned(), passage.evidence(noun)));
        }
        if !word.trim_end().chars().all(|c| c.is_alphabetic() || c == '-')
            || ["in ", "of ", "and ", "from ", "to "].contains(&word)
        {
            return None;
        }
        start -= word.len();
    }
    None
}

/// The amounts in the sentences that speak of a single dose. With repeated doses, a peak or an AUC
/// cannot be checked against one of them.
pub(super) fn single_doses(paper: &Paper<'_>) -> Vec<Reported> {
    let mut doses: Vec<Reported> = Vec::new();
    for passage in paper.own_passages() {
        let text = passage.text();
        for found in passage
            .topics()
            .iter()
            .filter(|found| matches!(found.term, Topic::SingleDose | Topic::Bolus))
            .take(MOST_DOSES)
        {
            let sentence = sentence_around(text, found.span.start);
            let starts = text[sentence.clone()]
                .match_indices([' ', '('])
                .map(|(at, _)| sentence.start + at + 1);
            for figure in
                starts.filter_map(|start| Figure::at(text, start)).filter(|figure| !figure.is_range)
            {
                let is_amount = matches!(
                    figure.dimension(),
                    Some(Dimension::Mass | Dimension::Moles | Dimension::Activity)
                );
                let Some(unit) = figure.unit.filter(|_| is_amount).map(|unit| &text[unit.span])
                else {
                    continue;
                };
                let printed = Printed::new(figure.number.value, unit);
                let is_body_weight = ["kg", "g"].contains(&unit) && figure.number.value > 10.0;
                if !is_body_weight
                    && doses.len() < MOST_DOSES
                    && doses.iter().all(|dose| *dose.quantity.printed() != printed)
                {
                    doses.push(Reported::new(
                        ReportedKind::Dose,
                        printed,
                        passage.evidence(&figure.span),
                    ));
                }
            }
        }
    }
    doses
}
