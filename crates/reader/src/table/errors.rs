//! Residual errors that have no cell to themselves: two share one, or a footnote gives them.

use std::ops::Range;

use pk_documents::Table;
use pk_schemas::{Evidence, ResidualKind, Scale};

use super::{
    label::Label,
    scale::{self, scales_in},
    section::residual_kind,
};
use crate::{
    entry::{Entry, Role},
    figure::Figure,
    legible::legible,
    measure::Name,
    prose::sentences,
    terms::{CUES, Cue, HEADS, Head, MEASURES, QUALIFIERS, Qualifier},
};

/// What a footnote may have just before the value of an error.
const LEAD_INS: [&str; 9] = [" was", " were", " is", " of", " at", " to", ":", ",", "="];
const MOST_NOTES: usize = 20;

/// The two errors of `18.4/0.35`, in the order in which the cell, or else its label, names them.
pub(super) fn sharing_a_cell(label: &str, cell: &str, whole: &Entry) -> Option<Vec<Entry>> {
    let figures = figures_in(cell);
    let names = [cell, label].into_iter().find(|text| named_kinds(text).len() == 2)?;
    let kinds = named_kinds(names);
    let error = |((kind, words), figure): (&(ResidualKind, Range<usize>), &Figure)| {
        let words = if names == label { &label[words.clone()] } else { "" };
        let error = error(*kind, words, cell, figure, whole.evidence.clone());
        Entry { label: whole.label.clone(), doubt: whole.doubt, ..error }
    };
    (figures.len() == 2).then(|| kinds.iter().zip(&figures).map(error).collect())
}

/// The errors of notes such as "Residual error: proportional, 18%; additive, 0.3 mg/L".
pub(super) fn in_footnotes(table: &Table, place: &str) -> Vec<Entry> {
    let mut errors = Vec::new();
    for note in table.footnotes.iter().take(MOST_NOTES).map(legible) {
        for sentence in sentences(&note).map(|span| &note[span]) {
            if QUALIFIERS.find(sentence).has(Qualifier::Residual) {
                let evidence = Evidence::new(sentence.trim(), place);
                errors.extend(sentence.split(';').flat_map(|clause| in_clause(clause, &evidence)));
            }
        }
    }
    errors
}

fn in_clause(clause: &str, evidence: &Evidence) -> Vec<Entry> {
    let outside_brackets = clause.split(['(', '[', ')', ']']).step_by(2).collect::<String>();
    let is_of_something_else = HEADS.find(&outside_brackets).has(Head::Shrinkage)
        || QUALIFIERS.find(clause).has_any(&[Qualifier::BetweenSubject, Qualifier::Metabolite])
        || CUES.find(clause).has_any(&[Cue::Change, Cue::Cited, Cue::Preliminary])
        || MEASURES.find(clause).terms().any(|measure| measure.is_structural());
    let mut kinds = named_kinds(clause);
    if kinds.is_empty() && clause.to_lowercase().contains("residual") {
        kinds.push((ResidualKind::Unclear, 0..clause.len()));
    }
    let figures = figures_in(clause);
    let is_stated = |figure: &Figure| {
        let before = clause[..figure.span.start].trim_end();
        (LEAD_INS.iter().any(|words| before.ends_with(words)) || before.ends_with(" and"))
            && (figure.unit.is_some() || figure.number.value.fract() != 0.0)
            && !clause[figure.end..].trim_start().starts_with(['×', '*'])
    };
    if is_of_something_else || kinds.len() != figures.len() || !figures.iter().all(is_stated) {
        return Vec::new();
    }
    let is_alone = kinds.len() == 1;
    let error = |((kind, words), figure): ((_, Range<usize>), &Figure)| {
        let words = if is_alone { &clause[..figure.span.start] } else { &clause[words] };
        error(kind, words, clause, figure, evidence.clone())
    };
    kinds.into_iter().zip(&figures).map(error).collect()
}

/// An error printed as `figure` in `text`. Its `words` may give its unit and its scale.
fn error(kind: ResidualKind, words: &str, text: &str, figure: &Figure, at: Evidence) -> Entry {
    let mut entry = Entry::new(Name::NOTHING, words.trim(), text, figure, at);
    let is_additive = kind == ResidualKind::Additive;
    if is_additive && entry.printed.unit.is_none() {
        entry.printed.unit = Label::read(words.trim_end_matches(['/', ' '])).unit;
    }
    let scales = scales_in(&QUALIFIERS.find(words));
    let scales: Vec<_> = scales.filter(|&it| !is_additive || it != Scale::CvPercent).collect();
    entry.role = Role::Residual(kind, Scale::Unclear);
    scale::settle(&mut entry.role, &text[..figure.end], figure, &scales);
    entry
}

/// The kinds of error that a text names, each with the words from its name to the next.
fn named_kinds(text: &str) -> Vec<(ResidualKind, Range<usize>)> {
    let mut kinds: Vec<(ResidualKind, Range<usize>)> = Vec::new();
    for word in QUALIFIERS.find(text).iter().filter(|word| word.term != Qualifier::LogScale) {
        let Some(kind) = residual_kind(&QUALIFIERS.find(&text[word.span.clone()])) else {
            continue;
        };
        match kinds.last_mut() {
            Some((latest, _)) if *latest == kind => continue,
            Some((_, words)) => words.end = word.span.start,
            None => {}
        }
        kinds.push((kind, word.span.start..text.len()));
    }
    kinds
}

/// The numbers that stand by themselves, outside any bracket.
pub(super) fn figures_in(text: &str) -> Vec<Figure> {
    let (mut figures, mut depth) = (Vec::<Figure>::new(), 0);
    for (at, c) in text.char_indices() {
        depth += i32::from(matches!(c, '(' | '[')) - i32::from(matches!(c, ')' | ']'));
        let is_free = depth == 0
            && figures.last().is_none_or(|latest| latest.end <= at)
            && (at == 0 || text[..at].ends_with([' ', '/', '=', ':']));
        if c.is_ascii_digit() && is_free {
            figures.extend(Figure::at(text, at));
        }
    }
    figures
}
