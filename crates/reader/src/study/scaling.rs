//! Covariate equations, the reference weight, and the paper's formula for CV%.

use pk_schemas::{
    Basis, CovariateEffect, CovariateForm, CvFormula, Evidence, PkModel, Printed, ReferenceWeight,
};

use crate::{
    equation::equations,
    figure::Figure,
    legible::legible,
    measure::Name,
    model::{Set, Source, kind_of},
    paper::Paper,
    terms::{Part, TOPICS, Topic},
};

const WEIGHT_NAMES: [&str; 8] = ["wt", "bw", "tbw", "wgt", "weight", "bodyweight", "bwt", "abw"];
/// How many bytes after "for a typical" the weight may come.
const WEIGHT_REACH: usize = 90;
const MOST_TERMS: usize = 40;

/// The power terms of the equations in a paper's text.
pub(super) struct Scaling {
    terms: Vec<(Name, CovariateEffect)>,
    allometry: Option<Evidence>,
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
        Self { terms: terms.take(MOST_TERMS).collect(), allometry }
    }

    pub fn describe(&self, model: &mut PkModel, set: &Set, paper: &Paper<'_>) {
        if model.analysis == Some(pk_schemas::Analysis::NonCompartmental) {
            return;
        }
        let mut tabled = Vec::new();
        if let Source::Table(index) = set.source {
            let table = &paper.document.tables[index];
            let place = Evidence::new("", crate::table::place(table, index));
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
        for (name, term) in tabled.iter().chain(&self.terms) {
            if let Some(on) = kind_of(set, name).filter(|&kind| set.has(kind)) {
                merge(&mut model.covariates, CovariateEffect { on, ..term.clone() });
            }
        }
        model.reference_weight = self.reference_weight(model);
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
        let unreported = weights()
            .map(|effect| &effect.evidence)
            .chain(&self.allometry)
            .next()
            .map(|evidence| (None, evidence.clone()));
        let is_per_kg = model.parameters.iter().any(|parameter| parameter.per().is_some());
        let in_table = model.parameters.first().and_then(|parameter| {
            let evidence = &parameter.evidence;
            let mut texts =
                [&evidence.quote].into_iter().chain(&evidence.caption).chain(&evidence.footnotes);
            Some((Some(texts.find_map(|text| weight_in_words(text))?), evidence.clone()))
        });
        let (kg, evidence) =
            in_unit.or(in_equation).or(in_table).or(unreported.filter(|_| !is_per_kg))?;
        Some(ReferenceWeight { kg, evidence })
    }
}

fn power_terms(text: &str, place: &Evidence) -> Vec<(Name, CovariateEffect)> {
    let mut terms = Vec::new();
    for equation in equations(text).take(MOST_TERMS) {
        let printed = format!("{} = {}", equation.left, equation.right);
        terms.extend(equation.power_terms().map(|term| {
            let effect = CovariateEffect {
                // Which parameter it is depends on the set.
                on: pk_schemas::ParameterKind::CL,
                covariate: term.covariate.to_owned(),
                form: if term.exponent.is_some() || equation.right.contains('^') {
                    CovariateForm::Power
                } else {
                    CovariateForm::Unclear
                },
                coefficient: term.exponent,
                fixed: false,
                reference: Some(Printed::new(term.reference, "")),
                equation: Some(printed.clone()),
                evidence: Evidence { quote: printed.clone(), ..place.clone() },
            };
            (equation.name.clone(), effect)
        }));
    }
    terms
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
    let topics = TOPICS.find(text);
    topics.iter().filter(|found| found.term == Topic::ReferenceSubject).find_map(|found| {
        let clause = text[found.span.end..text.floor_char_boundary(found.span.end + WEIGHT_REACH)]
            .split(". ")
            .next()?;
        let mut figures =
            clause.match_indices(' ').filter_map(|(at, _)| Figure::at(clause, at + 1));
        let is_weight = |figure: &Figure| {
            !figure.is_range
                && figure.unit.as_ref().is_some_and(|unit| &clause[unit.span.clone()] == "kg")
        };
        figures.find(is_weight).map(|figure| figure.number.value)
    })
}

fn is_weight(covariate: &str) -> bool {
    covariate
        .split([' ', '_'])
        .any(|word| WEIGHT_NAMES.iter().any(|name| word.eq_ignore_ascii_case(name)))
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
