//! Compares two readings of one paper, as the two readers of a systematic review would.
//!
//! One reading leads, and its values are the draft's. The other confirms them, offers rivals and
//! fills gaps. Whatever the two do not agree on is a finding.

use std::fmt::Debug;

use pk_schemas::{Estimation, Extraction, Finding, Parameter, PkModel, Rival, Spread, Stage};

use crate::wording::{Folded, listed, spelt_out};

/// One reader's answer.
pub(super) struct Reading<'a> {
    /// The reader, as a finding names it.
    pub by: &'a str,
    pub drug: Option<String>,
    pub models: Vec<PkModel>,
}

/// Sets the drug and the models of `draft`, and adds to its findings.
pub(super) fn reconcile(lead: Reading<'_>, other: Reading<'_>, draft: &mut Extraction) {
    let mut comparison =
        Comparison { lead: lead.by, other: other.by, added: Vec::new(), findings: Vec::new() };
    draft.drug = lead.drug;
    if !other.models.is_empty() {
        comparison.drug(&mut draft.drug, other.drug);
    }
    draft.models = lead.models;
    comparison.models(&mut draft.models, other.models);

    if !comparison.added.is_empty() {
        let added = listed(&comparison.added);
        comparison.warn(format!("Only {} read {added}. Check the evidence.", other.by));
    }
    draft.findings.extend(comparison.findings.into_iter().map(|f| f.at(Stage::Comparison)));
}

struct Comparison<'a> {
    lead: &'a str,
    other: &'a str,
    /// What the draft took from the other reading alone.
    added: Vec<String>,
    findings: Vec<Finding>,
}

impl Comparison<'_> {
    fn drug(&mut self, ours: &mut Option<String>, theirs: Option<String>) {
        let contains = |a: &str, b: &str| Folded::new(a).has_phrase(b);
        match (&*ours, theirs) {
            (Some(a), Some(b)) if !contains(a, &b) && !contains(&b, a) => {
                self.differ("the drug", a, &b)
            }
            (None, Some(name)) => {
                self.added.push(format!("the drug's name ({name})"));
                *ours = Some(name);
            }
            _ => {}
        }
    }

    fn models(&mut self, ours: &mut Vec<PkModel>, mut theirs: Vec<PkModel>) {
        let (lead, other) = (self.lead, self.other);
        match (&mut ours[..], theirs.first()) {
            ([], None) => {}
            ([], Some(first)) => {
                let names = listed(first.parameters.iter().map(Parameter::name));
                self.warn(format!(
                    "Only {other} read {names}; {lead} found no model. Check the evidence."
                ));
            }
            (_, None) => {
                self.warn(format!("No value is confirmed: {other} found no PK parameters."))
            }
            ([best, rest @ ..], Some(first)) => {
                self.parameters(best, first);
                // Values from two columns or fits must never end up in one set.
                let fit = agreement(best, first);
                if fit >= 0 && rest.iter().all(|model| agreement(model, first) <= fit) {
                    self.fill_gaps(best, theirs.remove(0));
                }
            }
        }
        for mut model in theirs {
            if !ours.iter().any(|known| model.parameters.iter().all(|p| holds(known, p))) {
                model.label = format!("{} (read by {other})", model.label);
                ours.push(model);
            }
        }
    }

    fn parameters(&mut self, ours: &mut PkModel, theirs: &PkModel) {
        let (lead, other) = (self.lead, self.other);
        let mut agreed = Vec::new();
        for parameter in &mut ours.parameters {
            let (kind, name) = (parameter.kind(), parameter.name());
            let at = |p: &Parameter| format!("{} ({})", p.printed(), p.evidence.place);
            let message = match theirs.parameter(kind) {
                None => format!("Only {lead} read {name}; {other} did not confirm it."),
                Some(second) if !is_same(parameter, second) => {
                    if !parameter.rivals.iter().any(|rival| rival.printed == *second.printed()) {
                        parameter.rivals.push(Rival {
                            printed: second.printed().clone(),
                            evidence: second.evidence.clone(),
                            note: format!("read by {other}"),
                        });
                    }
                    self.difference(&name, &at(parameter), &at(second))
                }
                Some(second) if second.apparent != parameter.apparent => {
                    self.difference(&format!("whether {kind} is apparent"), &name, &second.name())
                }
                Some(second) if is_fixed(second) != is_fixed(parameter) => {
                    let [a, b] = [parameter.estimation, second.estimation].map(spelt_out);
                    self.difference(&format!("whether {name} is fixed"), &a, &b)
                }
                Some(second) => {
                    self.gap(
                        &format!("the RSE of {name}"),
                        &mut parameter.rse_percent,
                        second.rse_percent,
                    );
                    let interval = second.interval.clone();
                    self.gap(&format!("the interval of {name}"), &mut parameter.interval, interval);
                    agreed.push(name);
                    continue;
                }
            };
            self.findings.push(Finding::warning(message).about(kind));
        }
        if !agreed.is_empty() {
            self.findings
                .push(Finding::info(format!("Both readings agree on {}.", listed(agreed))));
        }
    }

    /// Completes `ours` from another reading of the same set.
    fn fill_gaps(&mut self, ours: &mut PkModel, theirs: PkModel) {
        for parameter in theirs.parameters {
            let kind = parameter.kind();
            if ours.parameter(kind).is_none() {
                let message =
                    format!("Only {} read {}. Check the evidence.", self.other, parameter.name());
                self.findings.push(Finding::warning(message).about(kind));
                ours.parameters.push(parameter);
            }
        }
        ours.parameters.sort_by_key(Parameter::kind);

        let added_before = self.added.len();
        self.choice("the analysis", &mut ours.analysis, theirs.analysis);
        self.choice("the number of compartments", &mut ours.compartments, theirs.compartments);
        self.choice("the route", &mut ours.route, theirs.route);
        self.choice("the absorption", &mut ours.absorption, theirs.absorption);
        self.choice("the CV formula", &mut ours.cv_formula, theirs.cv_formula);
        if self.added.len() > added_before {
            ours.structure_evidence.extend(theirs.structure_evidence);
        }

        let spread = |spread: &Spread| format!("{} ({})", spread.value, spelt_out(spread.scale));
        let number =
            |value: Option<f64>| value.map_or("none".to_owned(), |value| value.to_string());
        self.items(&mut ours.unsupported, theirs.unsupported, |f| {
            (f.kind.to_string(), String::new())
        });
        self.items(&mut ours.variability, theirs.variability, |v| {
            (
                format!("the between-{} variability of {}", spelt_out(v.level), v.on),
                spread(&v.printed),
            )
        });
        self.items(&mut ours.covariances, theirs.covariances, |c| {
            let [a, b] = c.between;
            (format!("the covariance of {} with {}", a.min(b), a.max(b)), spread(&c.printed))
        });
        self.items(&mut ours.residual, theirs.residual, |r| {
            (format!("the {} residual error", spelt_out(r.kind)), spread(&r.printed))
        });
        // Readers name one covariate differently (WT, weight), so its coefficient identifies it.
        self.items(&mut ours.covariates, theirs.covariates, |c| {
            (format!("a covariate effect of {} on {}", number(c.coefficient), c.on), String::new())
        });
        let mut weight = Vec::from_iter(ours.reference_weight.take());
        self.items(&mut weight, Vec::from_iter(theirs.reference_weight), |w| {
            ("the reference weight".to_owned(), number(w.kg))
        });
        ours.reference_weight = weight.pop();
        self.items(&mut ours.reported, theirs.reported, |r| {
            (format!("the reported {}", r.quantity.kind()), String::new())
        });

        let (population, theirs_population) = (&mut ours.population, theirs.population);
        if population.subjects.is_none() {
            population.evidence.extend(theirs_population.evidence);
        }
        self.gap("the number of subjects", &mut population.subjects, theirs_population.subjects);
        self.gap("the species", &mut population.species, theirs_population.species);
        self.gap("the population", &mut population.description, theirs_population.description);
        self.gap("the matrix", &mut ours.matrix, theirs.matrix);
    }

    fn choice<T: PartialEq + Debug>(
        &mut self,
        what: &str,
        ours: &mut Option<T>,
        theirs: Option<T>,
    ) {
        match (&*ours, theirs) {
            (Some(a), Some(b)) if *a != b => self.differ(what, &spelt_out(a), &spelt_out(b)),
            (_, theirs) => self.gap(what, ours, theirs),
        }
    }

    fn gap<T>(&mut self, what: &str, ours: &mut Option<T>, theirs: Option<T>) {
        if ours.is_none() && theirs.is_some() {
            self.added.push(what.to_owned());
            *ours = theirs;
        }
    }

    /// Merges two lists, whose items `describe` gives a name and a value.
    fn items<T>(
        &mut self,
        ours: &mut Vec<T>,
        theirs: Vec<T>,
        describe: impl Fn(&T) -> (String, String),
    ) {
        for item in theirs {
            let (name, value) = describe(&item);
            let known: Vec<String> =
                ours.iter().map(&describe).filter(|(n, _)| *n == name).map(|(_, v)| v).collect();
            if known.is_empty() {
                self.added.push(name);
                ours.push(item);
            } else if !known.contains(&value) {
                self.differ(&name, &known[0], &value);
            }
        }
    }

    fn differ(&mut self, what: &str, ours: &str, theirs: &str) {
        self.warn(self.difference(what, ours, theirs));
    }

    fn difference(&self, what: &str, ours: &str, theirs: &str) -> String {
        format!(
            "The readings differ on {what}: {} has {ours}, and {} has {theirs}.",
            self.lead, self.other
        )
    }

    fn warn(&mut self, message: String) {
        self.findings.push(Finding::warning(message));
    }
}

/// The parameters on which two sets agree, less those on which they differ.
fn agreement(a: &PkModel, b: &PkModel) -> i32 {
    let shared = b.parameters.iter().filter(|parameter| a.parameter(parameter.kind()).is_some());
    shared.map(|parameter| if holds(a, parameter) { 1 } else { -1 }).sum()
}

fn is_fixed(parameter: &Parameter) -> bool {
    parameter.estimation == Estimation::Fixed
}

fn holds(model: &PkModel, parameter: &Parameter) -> bool {
    model.parameter(parameter.kind()).is_some_and(|own| is_same(own, parameter))
}

/// The same value, perhaps printed twice in different units: 5.83 mL/min and 0.35 L/h.
fn is_same(a: &Parameter, b: &Parameter) -> bool {
    const ROUNDING: f64 = 1e-3;
    match (a.value(), b.value()) {
        _ if a.per() != b.per() => false,
        (Some(x), Some(y)) if a.printed().unit != b.printed().unit => {
            (x - y).abs() <= ROUNDING * x.abs()
        }
        _ => a.printed().value == b.printed().value && a.value() == b.value(),
    }
}
