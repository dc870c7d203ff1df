//! What a row's label says: `CL/F (L/h)`, `ω²V`, `Weight on CL`, `θ2`.

use pk_schemas::{Basis, Dimension, Level, Unit};

use super::{
    notes::definition,
    section::Section,
    shorthand::in_plain_words,
    unit::{units, unknown_unit, whole_unit, with_basis},
};
use crate::{
    entry::Caveat,
    equation::{Equation, Shape, thetas},
    figure::PrintedUnit,
    legible::loosened,
    measure::{Measure, Name},
    terms::{HEADS, Head, MEASURES, QUALIFIERS, Qualifier},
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
    /// Whether "on" leads up to its name, as in `Food on Tlag (h)`.
    pub is_acted_on: bool,
    /// Whether it gives a random effect a number, as `ω1` does.
    pub is_numbered: bool,
    /// Whether it is a row of shrinkages, and not one that has them in brackets.
    pub is_shrinkage: bool,
    /// Whether it counts something or judges a fit, as "Number of samples" and "AIC" do.
    pub is_statistic: bool,
    /// What its equation shows of a first theta.
    pub caveat: Option<Caveat>,
}

impl Label {
    /// Reads the cells of a stub, joined by `|`.
    pub fn read(stub: &str) -> Self {
        let mut text = loosened(&in_plain_words(without_formulas(stub)));
        let mut units = units(&text);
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
        // Where the depot is the first compartment, `k12` is described as absorption.
        if names.iter().any(|name| name.term == Measure::AbsorptionRate && name.span.len() > 5) {
            names.retain(|name| name.term != Measure::TransferRate);
        }
        // "CL at a CLcr (mL/min) of 100 (L/h)".
        let is_physiology_s = |unit: &PrintedUnit| {
            let before = text[..unit.span.start].trim_end_matches([' ', '(', '[']).len();
            names.iter().any(|name| name.term == Measure::Physiology && name.span.end == before)
        };
        if units.len() > 1 {
            units.retain(|unit| !is_physiology_s(unit));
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
        let (mut name, partner) = name_and_partner(&text, &names, &words);
        if name.measure == Measure::Nothing && name.variant.is_empty() {
            name.measure = implied_measure(&words, units.first().map(|printed| printed.unit));
        }
        let symbol = &text[names.first().map_or(0, |first| first.span.start)..];
        let symbol = symbol.split([' ', '(', '[', ',', ':', '|']).next().unwrap_or_default();
        let (symbol, theta) = (symbol.to_owned(), thetas(&text).next());
        Self {
            name,
            partner,
            symbol,
            unit: unit_text.map(|unit| with_basis(unit, &text, &units)),
            is_acted_on: names
                .first()
                .is_some_and(|first| text[..first.span.start].contains(" on ")),
            is_numbered: words.iter().any(|word| is_numbered_effect(&text, word)),
            is_shrinkage: is_shrinkage(&text),
            is_statistic: HEADS.find(&text).has_any(&[Head::Count, Head::Comparison]),
            caveat: None,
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

    /// The kind of row that its words name.
    pub fn section(&self) -> Option<Section> {
        // Within a subject, a parameter varies between occasions, and a concentration by error.
        let is_by_occasion =
            self.words.has(Qualifier::WithinSubject) && self.name.measure.is_structural();
        match Section::named_by(&self.words) {
            _ if self.is_shrinkage => Some(Section::Shrinkage),
            Some(Section::Residual) if is_by_occasion => {
                Some(Section::Variability(Level::Occasion))
            }
            section => section,
        }
    }

    /// Whether it gives a unit that its measure can have. A percentage may be a variability.
    pub fn has_fitting_unit(&self) -> bool {
        self.has_unit_in_cells || self.parsed_unit().is_some_and(|unit| self.fits(unit))
    }

    pub fn parsed_unit(&self) -> Option<Unit> {
        self.unit.as_ref()?.parse().ok()
    }

    pub fn fits(&self, unit: Unit) -> bool {
        unit.dimension != Dimension::Fraction && self.name.measure.accepts(unit)
    }

    /// Whether its unit, if it has one, allows it to be of that measure.
    pub fn may_be(&self, measure: Measure) -> bool {
        self.parsed_unit()
            .is_none_or(|unit| unit.dimension == Dimension::Fraction || measure.accepts(unit))
    }

    /// Takes another's name, and keeps the words that set this row apart.
    pub fn take_name(&mut self, name: &Name) {
        self.name = Name { variant: std::mem::take(&mut self.name.variant), ..name.clone() };
    }

    /// Names a theta after the equation that it is in.
    pub fn bind_theta(&mut self, equations: &[Equation<'_>]) {
        if self.theta.is_none() {
            return self.bind_named_theta(equations);
        }
        let has_it = |equation: &&Equation<'_>| equation.thetas().any(|it| Some(it) == self.theta);
        let Some(equation) = equations.iter().find(has_it) else { return };
        if !self.is_named() {
            self.take_name(&equation.name);
        }
        let exponent_of = equation.power_terms().find(|term| term.theta == self.theta);
        if let Some(term) = &exponent_of {
            self.name.variant = term.covariate.to_owned();
        }
        let is_first = equation.thetas().next() == self.theta && exponent_of.is_none();
        if is_first && self.unit.is_none() {
            self.unit = Self::read(equation.left).unit;
        }
        self.is_first_theta = Some(is_first);
        let has_basis = self.parsed_unit().is_some_and(|unit| unit.per.is_some());
        match equation.shape() {
            _ if !is_first => {}
            Shape::Proportional | Shape::PerKilogram if has_basis => {}
            Shape::PerKilogram => self.unit = self.unit.take().map(|unit| unit + "/kg"),
            Shape::Proportional | Shape::Sum => self.caveat = Some(Caveat::OneTerm),
            Shape::Exponential => self.caveat = Some(Caveat::Transformed),
            Shape::Centred => {}
        }
    }

    /// Makes `θ_WT` an effect on the one parameter whose equation has it.
    fn bind_named_theta(&mut self, equations: &[Equation<'_>]) {
        let Some(subscript) = self.symbol.strip_prefix('θ').filter(|_| !self.is_named()) else {
            return;
        };
        let subscript = subscript.trim_matches('_').to_owned();
        let mut users = equations.iter().filter(|equation| equation.has_theta_named(&subscript));
        if let Some(first) = users.next()
            && users.all(|other| other.name == first.name)
        {
            self.name = Name { variant: subscript.to_lowercase(), ..first.name.clone() };
            self.is_first_theta = Some(false);
        }
    }

    /// Takes in what the footnotes say of its symbol: `V3, apparent central volume (L)`.
    pub fn define(&mut self, stub: &str, notes: &str) {
        // The subscript of `CL_DMV` may be defined by itself.
        let analyte = definition(notes, &self.name.variant.to_uppercase());
        self.name.of_metabolite |= self.name.measure.is_disposition()
            && self.name.variant.len() > 1
            && analyte.is_some_and(|words| {
                let words = QUALIFIERS.find(words);
                words.has(Qualifier::Metabolite) && !words.has(Qualifier::Parent)
            });
        let whole = stub.split([' ', '|']).next().filter(|whole| whole.contains('_'));
        let found = whole.and_then(|whole| definition(notes, whole));
        let Some(definition) = found.or_else(|| definition(notes, &self.symbol)) else { return };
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

/// What "Central compartment (L)" or "Absorption (1/h)" measures.
fn implied_measure(words: &Matches<Qualifier>, unit: Option<Unit>) -> Measure {
    use Qualifier::{Absorption, Between, Central, Peripheral};
    let word = words.first_of(&[Central, Peripheral, Between, Absorption]);
    match word.zip(unit.map(|unit| unit.dimension)) {
        Some((Central, Dimension::Volume)) => Measure::CentralVolume,
        Some((Peripheral, Dimension::Volume)) => Measure::PeripheralVolume,
        Some((Between, Dimension::Flow)) => Measure::Flow,
        Some((Absorption, Dimension::Rate)) => Measure::AbsorptionRate,
        _ => Measure::Nothing,
    }
}

fn is_numbered_effect(text: &str, word: &Match<Qualifier>) -> bool {
    let after = text[word.span.end..].trim_start_matches(['_', ' ', '#', '(']);
    matches!(word.term, Qualifier::Random | Qualifier::OmegaSquared)
        && after.starts_with(|c: char| c.is_ascii_digit())
}

fn is_shrinkage(text: &str) -> bool {
    let lead = text.split(['(', '[', ',', ';', '|']).next().unwrap_or_default();
    HEADS.find(lead).iter().any(|word| {
        let before = lead[..word.span.start].trim_end();
        word.term == Head::Shrinkage && !before.ends_with('/') && !before.ends_with("and")
    })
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

/// Whether a short symbol is only part of another, as in `Y_F1` and `5FU`.
fn is_suffix(text: &str, name: &Match<Measure>) -> bool {
    let before = &text[..name.span.start];
    let word = before.strip_suffix('_').and_then(|rest| rest.rsplit([' ', '_', '(']).next());
    let follows_unknown_letter =
        word.is_some_and(|word| word.chars().count() == 1 && word.is_ascii());
    // The V of `corr_V_Cl` is a parameter itself.
    let is_second_of_pair =
        matches!(word, Some("V" | "Q")) && name.term != Measure::Bioavailability;
    name.span.len() <= 2
        && !is_second_of_pair
        && (follows_unknown_letter
            || (before.ends_with(|c: char| c.is_ascii_digit()) && !name.term.is_structural()))
}

/// A symbol with an unknown subscript run into it, such as `CLtac` or `Vmet`. Its unit vouches for it.
fn run_together(text: &str, unit: Option<Unit>) -> Option<Match<Measure>> {
    let symbols = [
        ("CL", Measure::Clearance),
        ("Cl", Measure::Clearance),
        // A capital I is often typed for the l.
        ("CI", Measure::Clearance),
        ("cI", Measure::Clearance),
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
        let is_cardiac_index =
            |unit: Unit| symbol == "CI" && matches!(unit.per, Some(Basis::SquareMetres(_)));
        let is_vouched = unit.is_some_and(|unit| term.accepts(unit) && !is_cardiac_index(unit))
            || symbol == "CL";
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
    // "IIV on V1 and V2" is one variability, and no covariance.
    let is_shared = text.contains(" and ")
        && words.has(Qualifier::BetweenSubject)
        && !words.has_any(&[Qualifier::Covariance, Qualifier::Correlation]);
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
    (name, partner.filter(|_| !is_shared))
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
