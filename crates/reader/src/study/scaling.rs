//! Covariate equations, the reference weight, and the paper's formula for CV%.

use pk_schemas::{
    Basis, CovariateEffect, CovariateForm, CvFormula, Dimension, Evidence, Kind, ParameterKind,
    PkModel, Printed, ReferenceWeight, Unit,
};

use crate::{
    entry::{Entry, Role},
    equation::{equations, is_weight},
    figure::Figure,
    legible::legible,
    measure::{Measure, Name},
    model::{Set, Source, kind_of},
    paper::Paper,
    prose::sentences,
    terms::{MEASURES, Part, QUALIFIERS, Qualifier, TOPICS, Topic},
};

/// How many bytes after "for a typical" the weight may come.
const WEIGHT_REACH: usize = 90;
/// The share by which rounding may part an equation's typical value from the table's.
const ROUNDING: f64 = 0.005;
const MOST_TERMS: usize = 40;

/// The power terms of the equations in a paper's text.
pub(super) struct Scaling {
    terms: Vec<Term>,
    /// The sentences that state the standard allometric exponents.
    exponents: Vec<Evidence>,
    allometry: Option<Evidence>,
}

/// One factor of an equation.
struct Term {
    name: Name,
    /// The number that the equation starts with.
    typical: Option<f64>,
    effect: CovariateEffect,
}

impl Scaling {
    pub fn read(paper: &Paper<'_>) -> Self {
        // The methods give the forms that were tried, and the results those that were kept.
        let results = paper
            .own_passages()
            .filter(|passage| passage.part != Part::Methods && passage.text().contains('='));
        let terms = results.flat_map(|passage| {
            let evidence = Evidence { quote: String::new(), ..passage.evidence(&(0..0)) };
            power_terms(&legible(&passage.paragraph.text), &evidence)
        });
        let allometry = paper.own_passages().find_map(|passage| {
            let found = passage.topics().iter().find(|found| found.term == Topic::Allometry)?;
            let is_rejected =
                passage.sentence_topics(&found.span).any(|other| other.term == Topic::Rejected);
            (!is_rejected).then(|| passage.evidence(&found.span))
        });
        let exponents = paper.own_passages().flat_map(|passage| {
            passage
                .text()
                .match_indices("0.75")
                .map(move |(at, number)| passage.evidence(&(at..at + number.len())))
        });
        Self {
            terms: terms.take(MOST_TERMS).collect(),
            exponents: exponents.take(MOST_TERMS).collect(),
            allometry,
        }
    }

    pub fn describe(&self, model: &mut PkModel, set: &Set, paper: &Paper<'_>) {
        if model.analysis == Some(pk_schemas::Analysis::NonCompartmental) {
            return;
        }
        let mut tabled = Vec::new();
        if let Source::Table(index) = set.source {
            let table = &paper.document.tables[index];
            let place = Evidence::new("", table.name(index));
            let texts = table.cells().iter().map(|cell| &cell.text).chain(&table.footnotes);
            tabled.extend(
                texts
                    .filter(|text| text.as_str().contains('='))
                    .flat_map(|text| power_terms(&legible(text), &place))
                    .take(MOST_TERMS),
            );
            // A cell may hold the right side of an equation, whose left is the row's label.
            let rows =
                set.slots.iter().filter_map(|slot| slot.entry.evidence.quote.rsplit_once(" | "));
            tabled.extend(
                rows.flat_map(|(label, cell)| power_terms(&format!("{label} = {cell}"), &place)),
            );
            model.cv_formula = table.footnotes.iter().find_map(|note| cv_formula(&legible(note)));
        }
        for term in tabled.iter().chain(&self.terms) {
            let Some(on) = kind_of(set, &term.name) else { continue };
            let Some(parameter) = set.get(on) else { continue };
            // An equation that starts with another value is another fit's.
            let ours = parameter.printed.value;
            if term.typical.is_some_and(|typical| (typical - ours).abs() > ROUNDING * ours.abs()) {
                continue;
            }
            let is_its_row = |row: &&Entry| {
                matches!(row.role, Role::Effect(_))
                    && row.name.measure == Measure::Nothing
                    && row.name.variant.eq_ignore_ascii_case(&term.effect.covariate)
            };
            let mut effect = CovariateEffect { on, ..term.effect.clone() };
            if let Some(row) = set.others.iter().find(is_its_row) {
                (effect.coefficient, effect.evidence) =
                    (Some(row.printed.value), row.evidence.clone());
            }
            merge(&mut model.covariates, effect);
        }
        model.reference_weight = self.reference_weight(model);
        self.add_exponents(model);
        add_renal_reference(model);
    }

    /// Adds the stated exponents to the parameters that have no effect of weight yet.
    fn add_exponents(&self, model: &mut PkModel) {
        let Some(weight) = model.reference_weight.as_ref().map(|weight| weight.kg) else { return };
        let cell = &model.parameters[0].evidence;
        let notes =
            cell.footnotes.iter().flat_map(|note| sentences(note).map(|sentence| &note[sentence]));
        let notes: Vec<_> = notes.map(|sentence| Evidence::new(sentence, &cell.place)).collect();
        for evidence in notes.iter().chain(&self.exponents) {
            for (on, exponent) in stated_exponents(&evidence.quote) {
                let is_scaled = model
                    .covariates
                    .iter()
                    .any(|effect| effect.on == on && is_weight(&effect.covariate));
                if model.parameter(on).is_some() && !is_scaled {
                    model.covariates.push(CovariateEffect {
                        on,
                        form: CovariateForm::Power,
                        coefficient: Some(exponent),
                        fixed: true,
                        reference: weight.map(|kg| Printed::new(kg, "kg")),
                        ..unclear_effect("weight", evidence.clone())
                    });
                }
            }
        }
    }

    fn reference_weight(&self, model: &PkModel) -> Option<ReferenceWeight> {
        let in_unit = model.parameters.iter().find_map(|parameter| match parameter.per()? {
            Basis::Kilograms(kg) if kg != 1.0 => Some((Some(kg), parameter.evidence.clone())),
            _ => None,
        });
        let weights = || model.covariates.iter().filter(|effect| is_weight(&effect.covariate));
        let in_equation = weights().find_map(|effect| {
            Some((Some(effect.reference.as_ref()?.value), effect.evidence.clone()))
        });
        // Allometry comes first, since it tells that the other parameters are scaled too.
        let unreported = self
            .allometry
            .iter()
            .chain(weights().map(|effect| &effect.evidence))
            .next()
            .map(|evidence| (None, evidence.clone()));
        let is_per_kg = model.parameters.iter().any(|parameter| parameter.per().is_some());
        let in_table = model.parameters.first().and_then(|parameter| {
            let evidence = &parameter.evidence;
            let notes = evidence.caption.iter().chain(&evidence.footnotes);
            let notes = notes.flat_map(|note| sentences(note).map(|sentence| &note[sentence]));
            let in_label = weight_in_words(&evidence.quote).map(|kg| (Some(kg), evidence.clone()));
            in_label.or_else(|| {
                // A note that gives values of its own is working an example.
                notes.filter(|note| !gives_a_disposition_value(note)).find_map(|note| {
                    Some((Some(weight_in_words(note)?), Evidence::new(note, &evidence.place)))
                })
            })
        });
        let (kg, evidence) =
            in_unit.or(in_equation).or(in_table).or(unreported.filter(|_| !is_per_kg))?;
        Some(ReferenceWeight { kg, evidence })
    }
}

fn power_terms(text: &str, place: &Evidence) -> Vec<Term> {
    let mut terms = Vec::new();
    for equation in equations(text).take(MOST_TERMS) {
        let printed = format!("{} = {}", equation.left, equation.right);
        let evidence = Evidence { quote: printed.clone(), ..place.clone() };
        let unread = |covariate: &str| CovariateEffect {
            equation: Some(printed.clone()),
            ..unclear_effect(covariate, evidence.clone())
        };
        let mut effects: Vec<_> = equation
            .power_terms()
            .map(|term| {
                let is_power = term.exponent.is_some() || equation.right.contains('^');
                CovariateEffect {
                    form: if is_power { CovariateForm::Power } else { CovariateForm::Unclear },
                    coefficient: term.exponent,
                    reference: Some(Printed::new(term.reference, "")),
                    ..unread(term.covariate)
                }
            })
            .collect();
        if equation.leading_value().is_some() || !effects.is_empty() {
            effects.extend(equation.other_factors().map(unread));
        }
        let term = |effect| Term {
            name: equation.name.clone(),
            typical: equation.leading_value(),
            effect,
        };
        terms.extend(effects.into_iter().map(term));
    }
    terms
}

/// An effect of which only the covariate is known. Which parameter it is on depends on the set.
fn unclear_effect(covariate: &str, evidence: Evidence) -> CovariateEffect {
    CovariateEffect {
        on: ParameterKind::CL,
        covariate: covariate.to_owned(),
        form: CovariateForm::Unclear,
        coefficient: None,
        fixed: false,
        reference: None,
        equation: None,
        evidence,
    }
}

/// The standard exponents, where a sentence states them: 0.75 on clearances, and 1 on volumes.
fn stated_exponents(sentence: &str) -> Vec<(ParameterKind, f64)> {
    use ParameterKind::*;
    let is_about_exponents =
        QUALIFIERS.find(sentence).has(Qualifier::Exponent) && sentence.contains("0.75");
    if !is_about_exponents || TOPICS.find(sentence).has(Topic::Rejected) {
        return Vec::new();
    }
    let measures = MEASURES.find(sentence);
    let numbers =
        || sentence.split([' ', '(', ')', ',', ';']).map(|word| word.trim_end_matches('.'));
    let is_general = ["clearances", "clearance parameters", "clearance terms", "flow"]
        .iter()
        .any(|words| sentence.contains(words));
    let has_volumes = measures.terms().any(Measure::is_volume)
        && numbers().any(|number| ["1", "1.0", "1.00"].contains(&number));
    let stated = [
        (measures.has(Measure::Clearance), &[CL][..], 0.75),
        (measures.has(Measure::Flow) || is_general, &[Q, Q2], 0.75),
        (has_volumes, &[V, Vp, Vp2], 1.0),
    ];
    let stated = stated.into_iter().filter(|(holds, ..)| *holds);
    stated
        .flat_map(|(_, kinds, exponent)| kinds.iter().map(move |&kind| (kind, exponent)))
        .collect()
}

/// A table's row gives an effect's coefficient, and an equation its form and reference.
fn merge(effects: &mut Vec<CovariateEffect>, term: CovariateEffect) {
    let is_same = |effect: &&mut CovariateEffect| {
        let is_named_alike = effect.covariate.eq_ignore_ascii_case(&term.covariate)
            || (is_weight(&effect.covariate) && is_weight(&term.covariate));
        effect.on == term.on
            && (is_named_alike
                || (term.coefficient.is_some() && effect.coefficient == term.coefficient))
    };
    match effects.iter_mut().find(is_same) {
        Some(effect) if effect.equation.is_none() => {
            *effect = CovariateEffect {
                coefficient: effect.coefficient,
                fixed: effect.fixed,
                evidence: effect.evidence.clone(),
                ..term
            };
        }
        Some(_) => {}
        None => effects.push(term),
    }
}

/// The weight in "for a 70 kg adult" or "for a typical subject weighing 1.5 kg".
fn weight_in_words(text: &str) -> Option<f64> {
    let mut sizes = of_reference_subject(text);
    sizes.find(|size| size.unit.as_deref() == Some("kg")).map(|size| size.value)
}

/// The values, with their units, that follow words such as "for a typical".
fn of_reference_subject(text: &str) -> impl Iterator<Item = Printed> {
    let topics = TOPICS.find(text).to_vec();
    topics.into_iter().filter(|found| found.term == Topic::ReferenceSubject).flat_map(|found| {
        let reach = &text[found.span.end..text.floor_char_boundary(found.span.end + WEIGHT_REACH)];
        values_in(
            reach
                .split(". ")
                .next()
                .and_then(|clause| clause.split(" | ").next())
                .unwrap_or_default(),
        )
    })
}

fn values_in(text: &str) -> impl Iterator<Item = Printed> {
    let figures = text.match_indices(' ').filter_map(|(at, _)| Figure::at(text, at + 1));
    figures
        .filter(|figure| !figure.is_range)
        .filter_map(|figure| Some(Printed::new(figure.number.value, &text[figure.unit?.span])))
}

fn gives_a_disposition_value(note: &str) -> bool {
    values_in(note).any(|value| {
        let unit = value.unit.and_then(|unit| unit.parse::<Unit>().ok());
        unit.is_some_and(|unit| {
            unit.dimension == Dimension::Volume || matches!(unit.per, Some(Basis::Kilograms(_)))
        })
    })
}

/// "CL for a typical 90 mL/min patient" gives the reference of an effect of renal function.
fn add_renal_reference(model: &mut PkModel) {
    let Some(clearance) = model.parameter(ParameterKind::CL) else { return };
    let is_flow = |value: &Printed| ParameterKind::CL.unit_of(value).is_ok();
    let reference = of_reference_subject(&clearance.evidence.quote).find(is_flow);
    let is_renal = |effect: &&mut CovariateEffect| {
        effect.on == ParameterKind::CL && MEASURES.find(&effect.covariate).has(Measure::Physiology)
    };
    if let Some(effect) = model.covariates.iter_mut().find(is_renal) {
        effect.reference = effect.reference.take().or(reference);
    }
}

/// The formula in a footnote that defines CV% by a square root.
fn cv_formula(note: &str) -> Option<CvFormula> {
    let note = note.to_lowercase();
    let root = ["sqrt", "√", "square root"].iter().find_map(|sign| note.find(sign))?;
    let formula = &note[root..note.floor_char_boundary(root + 60)];
    let subtracts_one =
        ["-1", "−1", "- 1", "− 1", "–1", "– 1"].iter().any(|tail| formula.contains(tail));
    let is_cv = note.contains("cv") || note.contains("coefficient of variation");
    is_cv.then_some(if subtracts_one { CvFormula::LogNormal } else { CvFormula::Approximate })
}
