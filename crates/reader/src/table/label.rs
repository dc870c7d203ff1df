//! What a row's label says: `CL/F (L/h)`, `ω²V`, `Weight on CL`, `θ2`.

use std::ops::Range;

use pk_schemas::{Dimension, Unit};

use crate::{
    equation::thetas,
    figure::PrintedUnit,
    legible::loosened,
    measure::{Measure, Name},
    terms::{HEADS, MEASURES, QUALIFIERS, Qualifier},
    vocabulary::{Match, Matches, word_end},
};

/// A longer word is not a symbol with a subscript run into it.
const LONGEST_SYMBOL: usize = 9;

#[derive(Debug, Clone)]
pub(super) struct Label {
    /// [`Name::NOTHING`] if it names no measure.
    pub name: Name,
    /// Another parameter that it names, as a covariance does.
    pub partner: Option<Name>,
    /// The name as written, by which a footnote would define it.
    pub symbol: String,
    pub unit: Option<String>,
    pub words: Matches<Qualifier>,
    /// Whether it names creatinine clearance or the like, as well as a parameter.
    pub names_physiology: bool,
    pub theta: Option<u8>,
    /// Whether the row's cells have a fitting unit, though the label has none.
    pub has_unit_in_cells: bool,
}

impl Label {
    /// Reads the cells of a stub, joined by `|`.
    pub fn read(stub: &str) -> Self {
        let mut text = loosened(&in_plain_words(without_formulas(stub)));
        let units = units(&text);
        let mut names: Vec<_> = MEASURES.find(&text).to_vec();
        let is_in_unit =
            |name: &Match<Measure>| units.iter().any(|unit| unit.span.contains(&name.span.start));
        names.retain(|name| {
            name.term != Measure::Nothing && !is_in_unit(name) && !is_suffix(&text, name)
        });
        if names.is_empty() {
            names.extend(run_together(&text, units.first().map(|printed| printed.unit)));
        }
        // "Fraction absorbed (bioavailability)" is named by its last word.
        if names.iter().any(|name| name.term == Measure::Bioavailability && name.span.len() > 5) {
            names.retain(|name| name.term != Measure::Fraction);
        }
        let names_physiology = names.iter().any(|name| name.term == Measure::Physiology);
        if names.iter().any(|name| name.term.is_structural()) {
            names.retain(|name| name.term != Measure::Physiology);
        }

        let fits = |printed: &&PrintedUnit| {
            names.first().is_some_and(|name| name.term.accepts(printed.unit))
        };
        let span = units.iter().find(fits).or(units.first()).map(|printed| printed.span.clone());
        let unit = span.map(|span| whole_unit(&text, span)).or_else(|| unknown_unit(&text));
        let unit_text = unit.clone().map(|span| text[span].replace('_', ""));
        if let Some(span) = unit.filter(|span| &text[span.clone()] != "%") {
            text.replace_range(span.clone(), &" ".repeat(span.len()));
        }

        let words = QUALIFIERS.find(&text);
        let (name, partner) = name_and_partner(&text, &names, &words);
        let symbol = &text[names.first().map_or(0, |first| first.span.start)..];
        let symbol = symbol.split([' ', '(', '[', ',', ':', '|']).next().unwrap_or_default();
        let (symbol, theta) = (symbol.to_owned(), thetas(&text).next());
        Self {
            name,
            partner,
            symbol,
            unit: unit_text,
            words,
            names_physiology,
            theta,
            has_unit_in_cells: false,
        }
    }

    pub fn is_named(&self) -> bool {
        self.name.measure != Measure::Nothing
    }

    /// Whether it gives a unit that its measure can have. A percentage may be a variability.
    pub fn has_fitting_unit(&self) -> bool {
        let unit = self.unit.as_ref().and_then(|unit| unit.parse::<Unit>().ok());
        self.has_unit_in_cells || unit.is_some_and(|unit| self.fits(unit))
    }

    pub fn fits(&self, unit: Unit) -> bool {
        unit.dimension != Dimension::Fraction && self.name.measure.accepts(unit)
    }

    /// Takes in what the footnotes say of its symbol: `V3, apparent central volume (L)`.
    pub fn define(&mut self, stub: &str, notes: &str) {
        let Some(definition) = definition(notes, &self.symbol) else { return };
        // A bare `θ1`, `ω2` or `σ` has no meaning but the one that it is given there.
        if !self.is_named() && self.name.variant.is_empty() && !self.symbol.is_ascii() {
            *self = Self::read(&format!("{stub} | {definition}"));
            return;
        }
        let defined = Self::read(definition);
        if defined.name.measure.is_akin(self.name.measure) {
            self.name.absorb(&defined.name);
            self.name.describe(&defined.words);
            if self.unit.is_none() && defined.has_fitting_unit() {
                self.unit = defined.unit;
            }
        }
    }
}

/// The stub without the right side of any equation, whose thetas and covariates would mislead.
fn without_formulas(stub: &str) -> String {
    let left_side = |cell: &'_ str| match cell.split_once('=') {
        Some((left, right))
            if thetas(right).next().is_some() || right.contains(['×', '*', '^']) =>
        {
            // The unit may come last.
            let unit = units(right).pop().filter(|unit| right.len() - unit.span.end <= 2);
            unit.map_or(left.to_owned(), |unit| format!("{left} ({})", &right[unit.span]))
        }
        _ => cell.to_owned(),
    };
    stub.split('|').map(left_side).collect::<Vec<_>>().join("|")
}

/// Spells out two programs' shorthand: Monolix's errors `a` and `b`, and Phoenix's `dCldWT`.
fn in_plain_words(stub: String) -> String {
    let first = stub.split([' ', '|', '(']).next().unwrap_or_default();
    let effect = first.strip_prefix('d').filter(|rest| rest.starts_with(['C', 'V', 'K']));
    match (first.trim_end_matches(|c: char| c == '_' || c.is_ascii_digit()), effect) {
        ("a", _) => format!("additive error SD {stub}"),
        ("b", _) => format!("proportional error SD {stub}"),
        (_, Some(rest)) => match rest.split_once('d') {
            Some((parameter, covariate)) => format!("{covariate} on {parameter}"),
            None => stub,
        },
        _ => stub,
    }
}

/// Whether a short symbol is only part of another, as in `Y_F1` and `5FU`.
fn is_suffix(text: &str, name: &Match<Measure>) -> bool {
    let before = &text[..name.span.start];
    let word = before.strip_suffix('_').and_then(|rest| rest.rsplit([' ', '_', '(']).next());
    let follows_unknown_letter =
        word.is_some_and(|word| word.chars().count() == 1 && word.is_ascii());
    name.span.len() <= 2
        && (follows_unknown_letter
            || (before.ends_with(|c: char| c.is_ascii_digit()) && !name.term.is_structural()))
}

/// The units in a label: in brackets, after a comma or "in", in a cell of their own, or last.
fn units(text: &str) -> Vec<PrintedUnit> {
    let mut units: Vec<PrintedUnit> = Vec::new();
    let starts = text.match_indices(['(', '[', ',', ';', '|', ' ']).map(|(at, _)| at + 1);
    for start in std::iter::once(0).chain(starts) {
        let is_inside_last = units.last().is_some_and(|last| start <= last.span.end);
        if is_inside_last || text[start..].starts_with([' ', '(', '[']) {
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
        if !follows_number && !is_subscript && (is_closed || (is_opened && is_compound)) {
            units.push(unit);
        }
    }
    units
}

/// A unit with the part that the grammar could not read, so that a basis is never dropped.
fn whole_unit(text: &str, span: Range<usize>) -> Range<usize> {
    let rest = &text[span.end..];
    let goes_on = rest.trim_start().starts_with(['/', '·', '^']) || rest.starts_with(" per ");
    let tail = rest.find([')', ']', '|', ',', ';']).unwrap_or(rest.len());
    span.start..span.end + if goes_on { tail } else { 0 }
}

/// A bracket that looks like a unit, though the grammar does not know it: `(×10^3 L/h)`.
fn unknown_unit(text: &str) -> Option<Range<usize>> {
    text.match_indices(['(', '[']).find_map(|(at, _)| {
        let inside = text[at + 1..].split([')', ']', ';']).next()?;
        let has_unit = inside.split([' ', '/']).any(|word| {
            word.parse::<Unit>().is_ok_and(|unit| unit.dimension != Dimension::Fraction)
        });
        (has_unit && inside.contains(['/', '^', '×'])).then(|| at + 1..at + 1 + inside.len())
    })
}

/// A symbol with an unknown subscript run into it, such as `CLtac` or `Vmet`. Its unit vouches for it.
fn run_together(text: &str, unit: Option<Unit>) -> Option<Match<Measure>> {
    let symbols = [
        ("CL", Measure::Clearance),
        ("Cl", Measure::Clearance),
        ("Q", Measure::Flow),
        ("Vp", Measure::PeripheralVolume),
        ("V", Measure::Volume),
        ("ka", Measure::AbsorptionRate),
        ("Ka", Measure::AbsorptionRate),
    ];
    let mut starts =
        std::iter::successors(Some(0), |&at| (at < text.len()).then(|| word_end(text, at)));
    starts.find_map(|start| {
        let word = &text[start..word_end(text, start)];
        let (symbol, term) = symbols.into_iter().find(|(symbol, _)| word.starts_with(symbol))?;
        let is_vouched = unit.is_some_and(|unit| term.accepts(unit)) || symbol == "CL";
        (is_vouched && word.len() <= LONGEST_SYMBOL)
            .then(|| Match { term, span: start..start + symbol.len() })
    })
}

fn name_and_partner(
    text: &str,
    names: &[Match<Measure>],
    words: &Matches<Qualifier>,
) -> (Name, Option<Name>) {
    let Some((first, others)) = names.split_first() else {
        return (Name { variant: unknown_words(text, names, words), ..Name::NOTHING }, None);
    };
    let bare = |found: &Match<Measure>| {
        Name::new(found.term, &text[found.span.end..], &QUALIFIERS.find(""))
    };
    let (mut name, mut partner) = (bare(first), None);
    for other in others.iter().map(bare) {
        let is_numbered_apart = name.index.zip(other.index).is_some_and(|(a, b)| a != b);
        if name.measure.is_akin(other.measure) && !is_numbered_apart {
            name.absorb(&other);
        } else if other.measure.is_structural()
            && !(other.measure == Measure::Bioavailability && words.has(Qualifier::OverF))
        {
            partner.get_or_insert(other);
        }
    }
    name.over_f = words.has(Qualifier::OverF);
    name.describe(words);
    // The digit of `V_PER1` follows a qualifier.
    let numbered = words.iter().filter(|word| word.term == Qualifier::Peripheral);
    name.index = name.index.or(numbered
        .filter_map(|word| Name::new(name.measure, &text[word.span.end..], words).index)
        .next());
    name.variant = unknown_words(text, names, words);
    name.of_metabolite |= name.variant == "m";
    (name, partner)
}

/// What is left of a label without the words that any vocabulary knows.
fn unknown_words(text: &str, names: &[Match<Measure>], words: &Matches<Qualifier>) -> String {
    let heads = HEADS.find(text);
    let tells_apart = |word: &&Match<Qualifier>| {
        !matches!(word.term, Qualifier::Covariate | Qualifier::Metabolite)
    };
    let known = names
        .iter()
        .map(|name| &name.span)
        .chain(words.iter().filter(tells_apart).map(|word| &word.span));
    let known: Vec<_> = known.chain(heads.iter().map(|head| &head.span)).collect();
    let blank = |(at, c): (usize, char)| {
        if c.is_alphanumeric() && !known.iter().any(|span| span.contains(&at)) { c } else { ' ' }
    };
    let left: String = text.char_indices().map(blank).collect::<String>().to_lowercase();
    let mut left: Vec<_> =
        left.split_whitespace().filter(|word| word.contains(char::is_alphabetic)).collect();
    left.dedup();
    left.join(" ")
}

/// The words that follow a symbol in a list of abbreviations.
fn definition<'a>(notes: &'a str, symbol: &str) -> Option<&'a str> {
    let is_word = symbol.len() > 3 && symbol.chars().skip(1).all(char::is_lowercase);
    if symbol.is_empty() || is_word {
        return None;
    }
    notes.match_indices(symbol).find_map(|(at, _)| {
        let rest = notes[at + symbol.len()..].trim_start_matches('_');
        let words = rest.trim_start_matches([' ', ',', ':', '=', '—', '–']);
        let stands_alone = !notes[..at].ends_with(|c: char| c.is_alphanumeric() || c == '_')
            && words.len() < rest.len();
        let words =
            words[..words.floor_char_boundary(120)].split([';', ',']).next()?.split(". ").next()?;
        // "V2 and V3 are the central and peripheral volumes" defines neither by itself.
        let is_shared = words.starts_with("and ") || notes[..at].ends_with("and ");
        let is_equation = rest.trim_start().starts_with('=') && thetas(words).next().is_some();
        (stands_alone
            && !is_shared
            && !is_equation
            && !notes[..at].trim_end().ends_with(['=', '×', '^']))
        .then_some(words)
    })
}
