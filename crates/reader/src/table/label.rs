//! What a row's label says: `CL/F (L/h)`, `ω²V`, `Weight on CL`, `θ2`.

use pk_schemas::{Dimension, Unit};

use super::{
    notes::definition,
    unit::{units, unknown_unit, whole_unit, with_basis},
};
use crate::{
    equation::{Equation, thetas},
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
    /// The 2 of `θ2`.
    pub theta: Option<u8>,
    /// Whether that theta is the first of an equation, and so a typical value.
    pub is_first_theta: Option<bool>,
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
            unit: unit_text.map(|unit| with_basis(unit, &text)),
            words,
            names_physiology,
            theta,
            is_first_theta: None,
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

    /// Whether its unit, if it has one, allows it to be of that measure.
    pub fn may_be(&self, measure: Measure) -> bool {
        let unit = self.unit.as_ref().and_then(|unit| unit.parse::<Unit>().ok());
        unit.is_none_or(|unit| unit.dimension == Dimension::Fraction || measure.accepts(unit))
    }

    /// Takes another's name, and keeps the words that set this row apart.
    pub fn take_name(&mut self, name: &Name) {
        self.name = Name { variant: std::mem::take(&mut self.name.variant), ..name.clone() };
    }

    /// Names a theta after the equation that it is in.
    pub fn bind_theta(&mut self, equations: &[Equation<'_>]) {
        let has_it = |equation: &&Equation<'_>| equation.thetas().any(|it| Some(it) == self.theta);
        let Some(equation) = equations.iter().find(has_it) else { return };
        if !self.is_named() {
            self.take_name(&equation.name);
        }
        if let Some(term) = equation.power_terms().find(|term| term.theta == self.theta) {
            self.name.variant = term.covariate.to_owned();
        }
        let is_first = equation.thetas().next() == self.theta;
        if is_first && self.unit.is_none() {
            self.unit = Self::read(equation.left).unit;
        }
        self.is_first_theta = Some(is_first);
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
        !matches!(word.term, Qualifier::Covariate | Qualifier::Metabolite | Qualifier::OtherMatrix)
    };
    let known = names
        .iter()
        .filter(|name| name.term != Measure::Physiology)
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
