//! Signs that the number in a cell is not the parameter's value as it stands.

use pk_documents::Table;

use super::{column::Column, notes, row::Meaning, spot::joined};
use crate::{
    entry::{Caveat, Entry},
    terms::{HEADS, Head, QUALIFIERS, Qualifier},
};

/// No clearance or volume has a larger natural logarithm.
const LARGEST_LOGARITHM: f64 = 12.0;

/// What a table's notes say of its typical values.
pub(super) struct Caveats<'a> {
    are_logarithms: bool,
    /// The marks whose notes give a body size.
    marks_of_a_basis: Vec<&'a str>,
}

impl<'a> Caveats<'a> {
    pub fn new(table: &'a Table, notes: &str) -> Self {
        let gives_basis = |note: &str| QUALIFIERS.find(note).has(Qualifier::PerBodySize);
        Self {
            are_logarithms: notes::clauses(notes).any(puts_estimates_on_log_scale),
            marks_of_a_basis: notes::marks_of_notes(table, gives_basis),
        }
    }

    /// The caveat on a typical value. `rest` follows it in its cell, and `marks` are its row's.
    pub fn on(
        &self,
        entry: &Entry,
        meaning: &Meaning<'_>,
        column: &Column,
        rest: &str,
        marks: &[&str],
    ) -> Option<Caveat> {
        let (label, stub) = (&meaning.label, joined(&meaning.row.stub));
        let is_logarithm = label.words.has_any(&[Qualifier::Logarithm, Qualifier::LogScale])
            || (self.are_logarithms && entry.printed.value < LARGEST_LOGARITHM);
        let mut brackets = column.text.split(['(', '[']).skip(1);
        let is_scaled = stub.contains("10^")
            || brackets.any(|inside| inside.trim_start_matches(['×', 'x', ' ']).starts_with("10^"));
        let is_percentage = column.text.ends_with("(%)")
            && !column.words.has_any(&Head::SPREADS)
            && !column.words.has_any(&Head::CENTRES);
        // "Normalised to 70 kg" gives a reference weight, and leaves the unit as it is.
        let is_normalised = label.words.has(Qualifier::Normalised)
            && label.words.has(Qualifier::Covariate)
            && !stub.contains(|c: char| c.is_ascii_digit());
        let has_noted_basis = marks.iter().any(|mark| self.marks_of_a_basis.contains(mark))
            || QUALIFIERS
                .match_at(&column.text, 0)
                .is_some_and(|word| word.term == Qualifier::PerBodySize);
        let lacks_basis = entry.name.measure.is_disposition()
            && entry.unit().is_some_and(|unit| unit.per.is_none());
        let signs = [
            (is_logarithm && !column.text.to_lowercase().contains("back"), Caveat::Transformed),
            (is_scaled && entry.unit().is_some(), Caveat::Scaled),
            (is_percentage && entry.name.measure.is_disposition(), Caveat::Relative),
            (goes_on(rest, column), Caveat::NotAlone),
            (label.words.has(Qualifier::Term), Caveat::OneTerm),
            (lacks_basis && (is_normalised || has_noted_basis), Caveat::UnclearBasis),
        ];
        signs.into_iter().find(|(holds, _)| *holds).map(|(_, caveat)| caveat).or(label.caveat)
    }
}

fn puts_estimates_on_log_scale(clause: &str) -> bool {
    use Qualifier::*;
    let (words, heads) = (QUALIFIERS.find(clause), HEADS.find(clause));
    let is_of_others = words.has_any(&[Residual, Random, BetweenSubject, Cv, StandardDeviation])
        || heads.has_any(&Head::SPREADS);
    words.has(LogScale) && heads.has(Head::Estimate) && !is_of_others && !clause.contains("back")
}

/// Whether a cell goes on with a second value, a sum or a power.
fn goes_on(rest: &str, column: &Column) -> bool {
    let rest = rest.trim_start();
    let second = rest.strip_prefix('/').map(str::trim_start);
    // "52 (men), 41 (women)".
    let after_remark = rest.strip_prefix('(').and_then(|remark| remark.split_once(')'));
    let after_remark = after_remark.map(|(_, next)| next.trim_start_matches([' ', ',', ';', '/']));
    // "Mean/CV" announces what follows the slash.
    let is_announced = column.text.contains('/') && column.words.has_any(&Head::SPREADS);
    (second.is_some_and(|second| second.starts_with(|c: char| c.is_ascii_digit())) && !is_announced)
        || rest.starts_with(['+', '^'])
        || rest.starts_with("10^")
        || after_remark.is_some_and(|next| next.starts_with(|c: char| c.is_ascii_digit()))
        || (rest.starts_with([';', ','])
            && column.words.first().is_some_and(|word| word.term == Head::Count))
}
