//! Sets from running text, for papers that tabulate nothing.

use std::mem::discriminant;

use pk_schemas::{Dimension, Estimation, ParameterKind, Position};

use super::{Set, Slot, Source};
use crate::{
    entry::Entry,
    measure::Measure,
    paper::{Paper, Passage},
    prose::{self, Statement},
    terms::{CUES, Cue, Part},
};

/// What a paper says of its own results. Values that it cites or assumes are left out.
pub(super) fn stated(paper: &Paper<'_>, has_tabled_sets: bool) -> Vec<(Part, Entry)> {
    let read = |wanted: fn(Measure) -> bool| {
        let mut stated = Vec::new();
        for passage in paper.own_passages() {
            let statements = prose::statements(&passage.paragraph.text, wanted);
            let entries = statements.iter().filter_map(|statement| own_entry(passage, statement));
            stated.extend(entries.map(|entry| (passage.part, entry)));
        }
        stated
    };
    // Half-lives and AUCs matter only to a paper that has a model.
    if !has_tabled_sets
        && !read(Measure::is_disposition)
            .iter()
            .any(|(_, entry)| entry.name.measure.is_disposition())
    {
        return Vec::new();
    }
    read(|measure| {
        measure.is_structural()
            || matches!(measure, Measure::HalfLife | Measure::Auc | Measure::Peak)
    })
}

fn own_entry(passage: Passage<'_>, statement: &Statement) -> Option<Entry> {
    let sentence = &passage.text()[statement.sentence.clone()];
    let cues = CUES.find(sentence);
    let is_fixed = cues.has(Cue::Fixed);
    let is_cited =
        cues.has(Cue::Cited) || prose::cites(&passage.paragraph.text, &statement.sentence);
    let is_base_model = cues.has(Cue::Preliminary) && !cues.has(Cue::Final);
    // A bare "volume" is far more often that of a sample.
    let is_vague = statement.mention.is_weak && statement.mention.span.len() > 1;
    if (is_cited && !is_fixed) || cues.has(Cue::Hypothetical) || is_base_model || is_vague {
        return None;
    }
    let mut entry = Entry::stated(passage, statement);
    if is_fixed {
        entry.estimation = Estimation::Fixed;
    }
    // A paragraph with decimal points has no decimal commas.
    let has_decimal_point = sentence
        .as_bytes()
        .windows(3)
        .any(|three| matches!(three, [b'0'..=b'9', b'.', b'0'..=b'9']));
    entry.other_reading = entry.other_reading.filter(|_| !has_decimal_point);
    entry.unit().is_none_or(|unit| unit.dimension != Dimension::Other).then_some(entry)
}

/// One set for each part of the paper. The paragraph that names the most parameters leads.
pub(super) fn sets(paper: &Paper<'_>, stated: &[(Part, Entry)]) -> Vec<Set> {
    let set = |part: Part| {
        let entries: Vec<&Entry> = stated
            .iter()
            .filter(|(of, entry)| *of == part && !entry.name.of_metabolite)
            .map(|(_, entry)| entry)
            .collect();
        let mut paragraphs: Vec<_> =
            entries.chunk_by(|a, b| paragraph_of(a) == paragraph_of(b)).collect();
        paragraphs.sort_by_cached_key(|entries| {
            let mut names: Vec<_> = entries
                .iter()
                .filter(|entry| entry.name.measure.is_structural())
                .map(|entry| (entry.name.measure as u8, entry.name.index))
                .collect();
            names.sort_unstable();
            names.dedup();
            std::cmp::Reverse(names.len())
        });
        let entries = paragraphs.concat().into_iter().cloned().collect();
        let mut set = Set::new(Source::Prose(part), Vec::new(), entries)?;
        add_random_effects(&mut set, paper, part);
        Some(set)
    };
    [Part::Results, Part::Unknown, Part::Abstract, Part::Methods]
        .into_iter()
        .filter_map(set)
        .collect()
}

/// Adds the variability and the residual error that a part of the text gives, if the set has none.
pub(super) fn add_random_effects(set: &mut Set, paper: &Paper<'_>, part: Part) {
    let known: Vec<_> = set.others.iter().map(|entry| discriminant(&entry.role)).collect();
    let may_give_one = |passage: &Passage<'_>| {
        passage.part == part
            && ["variab", "IIV", "BSV", "esidual"].iter().any(|word| passage.text().contains(word))
    };
    for passage in paper.own_passages().filter(may_give_one) {
        for (role, statement) in prose::spreads(&passage.paragraph.text) {
            if !known.contains(&discriminant(&role)) {
                set.others.push(Entry { role, ..Entry::stated(passage, &statement) });
            }
        }
    }
}

fn paragraph_of(entry: &Entry) -> Option<usize> {
    match entry.evidence.position {
        Some(Position::Text { paragraph, .. }) => Some(paragraph),
        _ => None,
    }
}

/// A `ka` or a lag that was fixed is often in the text alone.
pub(super) fn add_fixed_absorption(set: &mut Set, stated: &[(Part, Entry)]) {
    for (kind, measure) in
        [(ParameterKind::Ka, Measure::AbsorptionRate), (ParameterKind::Tlag, Measure::Lag)]
    {
        let is_wanted = |entry: &&Entry| {
            entry.name.measure == measure
                && entry.estimation == Estimation::Fixed
                && entry.has_fitting_unit()
                && !entry.is_range
        };
        let mut fixed = stated.iter().map(|(_, entry)| entry).filter(is_wanted).cloned();
        if !set.has(kind)
            && set.has_random_effects()
            && let Some(entry) = fixed.next()
        {
            set.slots.push(Slot { kind, entry, rivals: fixed.take(3).collect() });
        }
    }
}
