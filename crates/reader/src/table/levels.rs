//! A cell that gives a parameter's variability both between subjects and between occasions.

use pk_schemas::Level;

use super::errors::figures_in;
use crate::{
    entry::{Entry, Role},
    terms::{QUALIFIERS, Qualifier},
};

/// The two values of `BSV: 31; BOV: 18`, in the order in which the cell, or else its `title`,
/// names them. `whole` is the cell read as one value.
pub(super) fn sharing_a_cell(title: &str, cell: &str, whole: &Entry) -> Option<Vec<Entry>> {
    let Role::Variability(_, scale) = whole.role else { return None };
    let levels = [cell, title].into_iter().map(named_levels).find(|levels| levels.len() == 2)?;
    let figures = figures_in(cell);
    let entry = |(level, figure)| Entry {
        role: Role::Variability(level, scale),
        doubt: whole.doubt,
        ..Entry::new(whole.name.clone(), &whole.label, cell, figure, whole.evidence.clone())
    };
    (figures.len() == 2).then(|| levels.into_iter().zip(&figures).map(entry).collect())
}

fn named_levels(text: &str) -> Vec<Level> {
    let level = |word| match word {
        Qualifier::BetweenSubject => Some(Level::Subject),
        Qualifier::BetweenOccasion => Some(Level::Occasion),
        _ => None,
    };
    let mut levels: Vec<_> = QUALIFIERS.find(text).terms().filter_map(level).collect();
    levels.dedup();
    levels
}
