//! Parts a table's column into sets: one for each analyte or arm that its rows cover.

use std::collections::{HashMap, HashSet};

use pk_schemas::ParameterKind;

use super::{Set, Source};
use crate::{
    entry::{Entry, Role},
    measure::Measure,
    table::Series,
    terms::{QUALIFIERS, Qualifier, TOPICS, Topic},
};

/// More blocks than this are groups or subjects, and share no random effects.
const MOST_POOLED_BLOCKS: usize = 12;

/// Rows that belong together.
#[derive(Default)]
struct Block {
    name: Option<String>,
    entries: Vec<Entry>,
}

pub(super) fn sets(series: Series) -> Vec<Set> {
    let mut blocks = by_heading(series.entries);
    return_pooled_rows(&mut blocks, |entry| {
        matches!(entry.role, Role::Variability(..) | Role::Covariance(..))
    });
    return_pooled_rows(&mut blocks, |entry| matches!(entry.role, Role::Residual(..)));
    let set = |block: Block| {
        let heads: Vec<_> = series.heads.iter().cloned().chain(block.name).collect();
        let words = QUALIFIERS.find(&heads.join(" | "));
        let mut set = Set::new(Source::Table(series.table), heads, block.entries)?;
        set.of_metabolite = (words.has(Qualifier::Metabolite) && !words.has(Qualifier::Parent))
            || set.slots[0].entry.name.of_metabolite;
        // A bioavailability may be printed once, across the columns of both routes.
        let routes = TOPICS.find(&set.heads.join(" | "));
        if routes.has(Topic::Intravenous) && !routes.has_any(&[Topic::Oral, Topic::OtherRoute]) {
            set.slots.retain(|slot| slot.kind != ParameterKind::F);
        }
        Some(set)
    };
    let mut sets: Vec<Set> = blocks.into_iter().flat_map(by_variant).filter_map(set).collect();
    // A saturable pathway under the metabolite's heading is often the one that forms it.
    if let [parent, others @ ..] = &mut sets[..] {
        let metabolites = others.iter().filter(|set| set.of_metabolite);
        parent
            .others
            .extend(metabolites.filter_map(|set| set.other(&[Measure::MaximumRate])).cloned());
    }
    sets.iter_mut().skip(1).for_each(|set| set.is_further_down = true);
    sets
}

/// Some papers give the random effects a table of their own, after that of the typical values.
pub(super) fn add_random_effects(set: &mut Set, mut series: Vec<Series>) {
    let Source::Table(index) = set.source else { return };
    series.retain(|series| series.table == index + 1 && !series.is_resampled());
    if let [only] = &mut series[..]
        && !set.has_random_effects()
    {
        set.others.append(&mut only.entries);
    }
}

fn is_parameter(entry: &Entry) -> bool {
    entry.role == Role::Typical && entry.name.measure.is_structural()
}

/// A heading starts a new block if its rows repeat a parameter. Headings such as "Absorption" and
/// "Elimination" only arrange one set. Without headings, a repeated label starts a new block.
fn by_heading(entries: Vec<Entry>) -> Vec<Block> {
    let mut runs: Vec<Block> = Vec::new();
    // The label of the latest run's first parameter.
    let mut first: Option<String> = None;
    for entry in entries {
        let name = &entry.evidence.row_group;
        let is_new = |run: &Block| {
            let starts_over = first.as_ref() == Some(&entry.label) && run.entries.len() > 1;
            entry.role == Role::Typical && (run.name != *name || starts_over)
        };
        if runs.last().is_none_or(is_new) {
            runs.push(Block { name: name.clone(), entries: Vec::new() });
            first = None;
        }
        first = first.or_else(|| is_parameter(&entry).then(|| entry.label.clone()));
        if let Some(run) = runs.last_mut() {
            run.entries.push(entry);
        }
    }
    let mut blocks: Vec<Block> = Vec::new();
    for run in runs {
        match blocks.last_mut() {
            Some(block) if !stands_apart(&run, block) => {
                if !block.entries.iter().any(is_parameter) {
                    block.name = run.name;
                }
                block.entries.extend(run.entries);
            }
            _ => blocks.push(run),
        }
    }
    blocks
}

fn stands_apart(run: &Block, block: &Block) -> bool {
    let words = QUALIFIERS.find(run.name.as_deref().unwrap_or_default());
    let measures = |block: &Block| {
        let typical = block.entries.iter().filter(|entry| entry.role == Role::Typical);
        typical.map(|entry| (entry.name.measure, entry.name.index)).take(100).collect::<Vec<_>>()
    };
    let earlier = measures(block);
    let is_pharmacodynamic =
        !run.entries.iter().any(is_parameter) && block.entries.iter().any(is_parameter);
    words.has(Qualifier::Metabolite)
        || is_pharmacodynamic
        || measures(run).iter().any(|measure| earlier.contains(measure))
}

/// Tables often list every analyte's random effects together at the end. If the first block has
/// none of a kind, each goes back to the block whose labels it matches, or else to the first.
fn return_pooled_rows(blocks: &mut [Block], is_of_kind: fn(&Entry) -> bool) {
    if blocks.len() > MOST_POOLED_BLOCKS
        || blocks.first().is_none_or(|first| first.entries.iter().any(is_of_kind))
    {
        return;
    }
    let variants: Vec<HashSet<String>> = blocks
        .iter()
        .map(|block| {
            let suffixes = block
                .entries
                .iter()
                .filter(|entry| is_parameter(entry))
                .map(|entry| entry.name.variant.clone());
            let name =
                block.name.iter().filter_map(|name| name.split(" (").next()).map(str::to_lowercase);
            suffixes.chain(name).filter(|variant| !variant.is_empty()).collect()
        })
        .collect();
    for from in 1..blocks.len() {
        let is_pooled = |entry: &mut Entry| is_of_kind(entry) && !entry.name.of_metabolite;
        for entry in blocks[from].entries.extract_if(.., is_pooled).collect::<Vec<_>>() {
            let owner = variants.iter().position(|variants| variants.contains(&entry.name.variant));
            blocks[owner.unwrap_or(0)].entries.push(entry);
        }
    }
}

/// Rows of a metabolite form a block of their own. So do rows that share a suffix or a body-size
/// basis, if they have both a clearance and a volume and are not the first to do so.
fn by_variant(block: Block) -> Vec<Block> {
    let key = |entry: &Entry| match entry.name.of_metabolite {
        true => "metabolite".to_owned(),
        false => {
            let basis = entry.unit().filter(|_| is_parameter(entry)).and_then(|unit| unit.per);
            format!(
                "{} {}",
                entry.name.variant,
                basis.map(|basis| format!("per {basis}")).unwrap_or_default()
            )
            .trim()
            .to_owned()
        }
    };
    let keys: Vec<String> = block.entries.iter().map(key).collect();
    let mut contents: HashMap<&str, (bool, bool)> = HashMap::new();
    for (entry, key) in block.entries.iter().zip(&keys).filter(|(entry, _)| is_parameter(entry)) {
        let (has_clearance, has_volume) = contents.entry(key).or_default();
        *has_clearance |= entry.name.measure == Measure::Clearance;
        *has_volume |= entry.name.measure.is_volume();
    }
    let clearances = block
        .entries
        .iter()
        .zip(&keys)
        .filter(|(entry, _)| is_parameter(entry) && entry.name.measure == Measure::Clearance);
    let first_key =
        clearances.min_by_key(|(entry, _)| entry.name.of_metabolite).map(|(_, key)| key.as_str());
    let is_whole = |key: &str| contents.get(key) == Some(&(true, true));
    // Otherwise the suffixes name groups or pathways, which share the volumes.
    let has_variants = first_key.is_some_and(is_whole);
    let is_apart = |key: &str| {
        let has_other_basis =
            || first_key.is_some_and(|first| first.contains("per ") != key.contains("per "));
        Some(key) != first_key
            && (key == "metabolite" || (is_whole(key) && (has_variants || has_other_basis())))
    };

    let mut blocks = vec![Block { name: block.name.clone(), entries: Vec::new() }];
    let mut places: HashMap<&str, usize> = HashMap::new();
    for (entry, key) in block.entries.into_iter().zip(&keys) {
        let mut place = 0;
        if is_apart(key) {
            place = *places.entry(key).or_insert(blocks.len());
        }
        if place == blocks.len() {
            let name = block
                .name
                .iter()
                .chain([key])
                .filter(|name| !name.is_empty())
                .cloned()
                .collect::<Vec<_>>()
                .join(", ");
            blocks.push(Block { name: Some(name), entries: Vec::new() });
        }
        blocks[place].entries.push(entry);
    }
    blocks
}
