//! Parts a table's column into sets: one for each analyte or arm that its rows cover.

use std::collections::HashMap;

use super::{Set, Source};
use crate::{
    entry::{Entry, Role},
    measure::Measure,
    table::Series,
    terms::{QUALIFIERS, Qualifier},
};

/// Rows that belong together.
#[derive(Default)]
struct Block {
    name: Option<String>,
    entries: Vec<Entry>,
}

pub(super) fn sets(series: Series) -> Vec<Set> {
    let mut blocks = by_heading(series.entries);
    return_pooled_rows(&mut blocks);
    let set = |block: Block| {
        let heads: Vec<_> = series.heads.iter().cloned().chain(block.name).collect();
        let words = QUALIFIERS.find(&heads.join(" | "));
        let mut set = Set::new(Source::Table(series.table), heads, block.entries)?;
        set.of_metabolite = (words.has(Qualifier::Metabolite) && !words.has(Qualifier::Parent))
            || set.slots[0].entry.name.of_metabolite;
        Some(set)
    };
    blocks.into_iter().flat_map(by_variant).filter_map(set).collect()
}

fn is_parameter(entry: &Entry) -> bool {
    entry.role == Role::Typical && entry.name.measure.is_structural()
}

/// A heading starts a new block if its rows repeat a parameter. Headings such as "Absorption" and
/// "Elimination" only arrange one set. Without headings, a repeated label starts a new block.
fn by_heading(entries: Vec<Entry>) -> Vec<Block> {
    let mut runs: Vec<Block> = Vec::new();
    for entry in entries {
        let name = entry.evidence.row_group.clone();
        let is_new = |run: &Block| {
            let first = run.entries.iter().find(|other| is_parameter(other));
            let starts_over =
                first.is_some_and(|first| first.label == entry.label && run.entries.len() > 1);
            entry.role == Role::Typical && (run.name != name || starts_over)
        };
        if runs.last().is_none_or(is_new) {
            runs.push(Block { name, entries: Vec::new() });
        }
        runs.last_mut().into_iter().for_each(|run| run.entries.push(entry.clone()));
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

/// Tables often list every analyte's random effects together at the end. They go back to the
/// block whose labels they match, or else to the first.
fn return_pooled_rows(blocks: &mut [Block]) {
    let Some((last, earlier)) = blocks.split_last_mut().filter(|(_, earlier)| !earlier.is_empty())
    else {
        return;
    };
    if earlier[0].entries.iter().any(|entry| matches!(entry.role, Role::Variability(..))) {
        return;
    }
    let has_variant = |block: &Block, entry: &Entry| {
        let is_named = |name: &String| name.to_lowercase() == entry.name.variant;
        !entry.name.variant.is_empty()
            && (block.name.iter().any(is_named)
                || block
                    .entries
                    .iter()
                    .any(|other| is_parameter(other) && other.name.variant == entry.name.variant))
    };
    let typical_end =
        last.entries.iter().rposition(|entry| entry.role == Role::Typical).map_or(0, |at| at + 1);
    for entry in last.entries.split_off(typical_end) {
        let owner = earlier.iter().position(|block| has_variant(block, &entry));
        match owner {
            None if has_variant(last, &entry) || entry.name.of_metabolite => {
                last.entries.push(entry)
            }
            _ => earlier[owner.unwrap_or(0)].entries.push(entry),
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
    let is_clearance =
        |entry: &Entry| is_parameter(entry) && entry.name.measure == Measure::Clearance;
    let first_key = block.entries.iter().position(is_clearance).map(|at| keys[at].as_str());
    let is_apart = |key: &str| {
        Some(key) != first_key && (key == "metabolite" || contents.get(key) == Some(&(true, true)))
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
