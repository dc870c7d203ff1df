//! Where the unit is in a row's label.

use std::ops::Range;

use pk_schemas::{Dimension, Unit};

use crate::{
    figure::PrintedUnit,
    measure::Measure,
    terms::{MEASURES, QUALIFIERS, Qualifier},
};

/// The units in a label: in brackets, after a comma or "in", in a cell of their own, or last.
pub(super) fn units(text: &str) -> Vec<PrintedUnit> {
    let mut units: Vec<PrintedUnit> = Vec::new();
    let starts = text.match_indices(['(', '[', ',', ';', '|', ' ', '/']).map(|(at, _)| at + 1);
    for start in std::iter::once(0).chain(starts) {
        let is_inside_last = units.last().is_some_and(|last| start <= last.span.end);
        // A bracket is part of the unit only in a quotient: `(mg/kg)/(ng/mL)`.
        let is_quotient = text[start..].split(' ').next().is_some_and(|word| word.contains(")/("));
        if is_inside_last || (text[start..].starts_with([' ', '(', '[']) && !is_quotient) {
            continue;
        }
        let Some(unit) = PrintedUnit::at(text, start) else { continue };
        let (before, after) = (text[..start].trim_end(), text[unit.span.end..].trim_start());
        let is_opened = before.ends_with(['(', '[', ',', ';', '|']) || before.ends_with(" in");
        let is_closed =
            after.is_empty() || after.starts_with([')', ']', ',', ';', '|', '(', '[', '*', '†']);
        // Not the unit of another number, as in "for a 70 kg patient" or "AUC 0–24 h".
        let follows_number = before.ends_with(|c: char| c.is_ascii_digit())
            && before.rsplit(' ').next().is_some_and(|word| !word.starts_with(char::is_alphabetic));
        let is_subscript = text[..start].ends_with(',') && unit.span.len() == 1;
        let is_compound = text[unit.span.clone()].contains('/');
        // Some journals divide a quantity by its unit: `Vz/L·kg−1`.
        let is_a_basis = before.ends_with('/')
            && !text[unit.span.clone()].contains('·')
            && !matches!(unit.unit.dimension, Dimension::Flow | Dimension::Volume);
        if !follows_number
            && !is_a_basis
            && !is_subscript
            && (is_closed || (is_opened && is_compound))
        {
            units.push(unit);
        }
    }
    units
}

/// The one unit that a caption gives after a measure's name, as in "Clearance (L/h) by dose".
pub(super) fn unit_in_caption(caption: &str, measure: Measure) -> Option<String> {
    if !measure.is_structural() || measure.is_dimensionless() {
        return None;
    }
    let (names, units) = (MEASURES.find(caption), units(caption));
    let is_its_own = |printed: &&PrintedUnit| {
        // The F of `CL/F` is no name of its own.
        let mut before = names.iter().filter(|name| {
            name.span.end <= printed.span.start && name.term != Measure::Bioavailability
        });
        measure.accepts(printed.unit)
            && before.next_back().is_some_and(|name| name.term.is_akin(measure))
    };
    let mut own = units.iter().filter(is_its_own);
    let first = own.next().filter(|first| own.all(|other| other.unit == first.unit))?;
    // The words may give a basis that the unit lacks.
    let words = QUALIFIERS.find(caption);
    let is_whole = first.unit.per.is_some()
        || !words.has_any(&[Qualifier::Normalised, Qualifier::PerBodySize]);
    is_whole.then(|| caption[whole_unit(caption, first.span.clone())].to_owned())
}

/// A unit with the part that the grammar could not read, so that a basis is never dropped.
pub(super) fn whole_unit(text: &str, span: Range<usize>) -> Range<usize> {
    let rest = &text[span.end..];
    let is_of_lean_mass =
        [" FFM", " LBW", " LBM", " IBW"].iter().any(|mass| rest.starts_with(mass));
    let goes_on = rest.trim_start().starts_with(['/', '·', '^'])
        || rest.starts_with(" per ")
        || is_of_lean_mass;
    let tail = rest.find([')', ']', '|', ',', ';']).unwrap_or(rest.len());
    span.start..span.end + if goes_on { tail } else { 0 }
}

/// A bracket that looks like a unit, though the grammar does not know it: `(×10^3 L/h)`.
pub(super) fn unknown_unit(text: &str) -> Option<Range<usize>> {
    text.match_indices(['(', '[']).find_map(|(at, _)| {
        let inside = text[at + 1..].split([')', ']', ';']).next()?;
        let has_unit = inside.split([' ', '/']).any(|word| {
            word.parse::<Unit>().is_ok_and(|unit| unit.dimension != Dimension::Fraction)
        });
        (has_unit && inside.contains(['/', '^', '×'])).then(|| at + 1..at + 1 + inside.len())
    })
}

/// A unit with the basis that the rest of its label gives, as in `CL/kg (L/h)`.
pub(super) fn with_basis(unit: String, label: &str, units: &[PrintedUnit]) -> String {
    // Not the basis of a second unit, as in `CL, L/h (mL/min/kg)`.
    let is_apart = |(at, _): (usize, &str)| !units.iter().any(|other| other.span.contains(&at));
    let is_per_kg = ["/kg", "per kg", "/BW", "/WT"]
        .iter()
        .any(|basis| label.match_indices(basis).any(is_apart));
    let lacks_basis = unit.parse::<Unit>().is_ok_and(|unit| {
        unit.per.is_none() && matches!(unit.dimension, Dimension::Flow | Dimension::Volume)
    });
    if is_per_kg && lacks_basis { unit + "/kg" } else { unit }
}
