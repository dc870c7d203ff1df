//! Looks up each of a language model's claims in the paper, and keeps only what is there.
//!
//! The values, units and evidence that come out are the paper's own text, not the model's.

use std::fmt::Debug;

use pk_schemas::{
    Covariance, CovariateEffect, Dimension, Estimation, Evidence, Feature, Finding, Interval, Kind,
    Number, Parameter, ParameterKind, PkModel, Population, Printed, ReferenceWeight, Reported,
    ReportedKind, Residual, Route, Scale, Spread, Unit, Variability,
};

use super::answer::{
    Answer, Cited, CovariateClaim, IntervalClaim, ModelClaim, ParameterClaim, PopulationClaim,
};
use super::cues::{self, Cues};
use super::paper::Paper;
use super::site::Site;
use crate::wording::{Folded, Subject, spelt_out};

/// A finding lists this many dropped claims, and counts the rest.
const MOST_LISTED: usize = 5;

/// What is left of an answer.
#[derive(Default)]
pub(super) struct Verified {
    pub drug: Option<String>,
    pub models: Vec<PkModel>,
    /// Each claim that failed, and why.
    dropped: Vec<String>,
    doubts: Vec<Finding>,
}

impl Verified {
    /// What to tell the model, if anything was dropped.
    pub fn complaint(&self) -> Option<String> {
        (!self.dropped.is_empty()).then(|| {
            format!(
                "These were not found in the paper:\n- {}\nAnswer again in full. Copy values and \
                 units exactly as printed, and leave out what the paper does not state.",
                self.dropped.join("\n- ")
            )
        })
    }

    /// What to tell the reviewer.
    pub fn findings(&self, model: &str) -> Vec<Finding> {
        let (listed, others) = self.dropped.split_at(self.dropped.len().min(MOST_LISTED));
        let more =
            if others.is_empty() { String::new() } else { format!("; and {} more", others.len()) };
        let message = format!("Claims by {model} were dropped: {}{more}.", listed.join("; "));
        let dropped = (!listed.is_empty()).then(|| Finding::warning(message));
        dropped.into_iter().chain(self.doubts.iter().cloned()).collect()
    }
}

pub(super) fn verify(answer: Answer, paper: &Paper<'_>) -> Verified {
    let mut verifier = Verifier { paper, verified: Verified::default() };
    verifier.verified.drug = paper.quoting(&answer.drug);
    for claim in answer.models {
        let model = verifier.model(claim);
        if !model.parameters.is_empty() {
            verifier.verified.models.push(model);
        }
    }
    verifier.verified
}

struct Verifier<'a> {
    paper: &'a Paper<'a>,
    verified: Verified,
}

impl Verifier<'_> {
    fn model(&mut self, claim: ModelClaim) -> PkModel {
        let mut stated = Vec::new();
        let number = self.verified.models.len() + 1;
        let mut model = PkModel {
            label: self.paper.quoting(&claim.label).unwrap_or_else(|| format!("set {number}")),
            analyte: self.paper.quoting(&claim.analyte),
            matrix: self.paper.quoting(&claim.matrix),
            analysis: self.stated("analysis", claim.analysis, cues::analysis, &mut stated),
            compartments: self.stated(
                "compartments",
                claim.compartments,
                cues::compartments,
                &mut stated,
            ),
            route: self.stated("route", claim.route, cues::route, &mut stated),
            absorption: self.stated("absorption", claim.absorption, cues::absorption, &mut stated),
            cv_formula: self.stated("CV formula", claim.cv_formula, cues::cv_formula, &mut stated),
            reference_weight: claim
                .reference_weight
                .as_ref()
                .and_then(|cited| self.reference_weight(cited)),
            covariates: claim.covariates.iter().filter_map(|claim| self.covariate(claim)).collect(),
            population: claim
                .population
                .as_ref()
                .map(|claim| self.population(claim))
                .unwrap_or_default(),
            ..PkModel::default()
        };
        stated.dedup();
        model.structure_evidence = stated;
        for claim in &claim.parameters {
            if model.parameter(claim.kind).is_none() {
                model.parameters.extend(self.parameter(claim, &model));
            }
        }
        for &kind in &claim.unsupported {
            let mut evidence = Vec::new();
            self.stated("feature", Some(kind), cues::feature, &mut evidence);
            model.unsupported.extend(evidence.pop().map(|evidence| Feature { kind, evidence }));
        }
        for claim in &claim.reported {
            let fits = |site: &Site| site.is_estimate && names_result(site, claim.kind);
            let found = self.quantity(claim.kind, &claim.printed, fits);
            model.reported.extend(
                found.map(|(printed, site)| Reported::new(claim.kind, printed, site.evidence)),
            );
        }
        self.random_effects(&claim, &mut model);
        model
    }

    fn parameter(&mut self, claim: &ParameterClaim, model: &PkModel) -> Option<Parameter> {
        let kind = claim.kind;
        let fits = |site: &Site| names_parameter(site, kind, model);
        let (printed, site) = self.quantity(kind, &claim.printed, fits)?;
        if let Some(other) = site.number.alternative {
            self.doubt(kind, format!("{kind} was read as {printed}, but could mean {other}."));
        }
        if let Some(doubt) = site.doubt {
            self.doubt(kind, format!("Check {kind} ({printed}) against the page: {doubt}."));
        }
        let is_marked_apparent = site.row_label.as_ref().unwrap_or(&site.label).contains("/F");
        let is_apparent = is_marked_apparent || (claim.apparent && model.route != Some(Route::Iv));
        let notes = Folded::new(&site.evidence.footnotes.join(" "));
        let is_fixed = claim.fixed && (site.mentions(&["fix"]) || notes.has_any(&["fix"]));
        let interval = claim.interval.as_ref().and_then(|&IntervalClaim { low, high }| {
            let is_printed = low < high && site.is_beside(low) && site.is_beside(high);
            is_printed.then_some(Interval { low, high, level_percent: None, method: None })
        });
        let may_have_rse = site.row_label.is_some() || site.mentions(&["rse", "relative"]);
        let is_rse = |&rse: &f64| may_have_rse && rse != printed.value && site.is_beside(rse);
        Some(Parameter {
            label: site
                .row_label
                .as_ref()
                .map_or_else(|| kind.to_string(), |label| label.replace(['_', '^', '{', '}'], "")),
            apparent: is_apparent && kind.is_disposition(),
            estimation: if is_fixed { Estimation::Fixed } else { Estimation::Estimated },
            statistic: claim
                .statistic
                .filter(|&statistic| site.mentions(cues::statistic(statistic))),
            rse_percent: claim.rse_percent.filter(is_rse),
            interval,
            ..Parameter::new(kind, printed, site.evidence)
        })
    }

    fn random_effects(&mut self, claims: &ModelClaim, model: &mut PkModel) {
        for claim in &claims.variability {
            let (on, level) = (claim.on, claim.level);
            let fits = |site: &Site| site.mentions(cues::VARIABILITY) && may_concern(site, on);
            let found =
                self.spread(&format!("variability of {on}"), &claim.printed, claim.scale, fits);
            model.variability.extend(found.map(|(printed, evidence)| Variability {
                on,
                level,
                printed,
                shrinkage_percent: None,
                evidence,
            }));
        }
        for claim in &claims.covariances {
            let between = [claim.first.min(claim.second), claim.first.max(claim.second)];
            let fits = |site: &Site| site.mentions(cues::COVARIANCE);
            let found = self.spread("covariance", &claim.printed, claim.scale, fits);
            model.covariances.extend(found.map(|(printed, evidence)| Covariance {
                between,
                printed,
                evidence,
            }));
        }
        for claim in &claims.residual {
            let fits = |site: &Site| site.mentions(cues::RESIDUAL);
            let found = self.spread("residual error", &claim.printed, claim.scale, fits);
            model.residual.extend(found.map(|(printed, evidence)| Residual {
                kind: claim.kind,
                printed,
                evidence,
            }));
        }
    }

    fn covariate(&mut self, claim: &CovariateClaim) -> Option<CovariateEffect> {
        let covariate = self.paper.quoting(&claim.covariate)?;
        let name = covariate.to_lowercase();
        let is_named =
            |site: &Site| format!("{} {}", site.label, site.line).to_lowercase().contains(&name);
        let site = self.number(&format!("effect on {}", claim.on), &claim.coefficient, is_named)?;
        let reference = claim.reference.as_ref().and_then(|cited| {
            let site = self.number("covariate reference", cited, is_named)?;
            Some(Printed { value: site.number.value, unit: site.own_unit })
        });
        Some(CovariateEffect {
            on: claim.on,
            covariate,
            form: claim.form,
            coefficient: Some(site.number.value),
            fixed: site.row_label.is_some() && site.mentions(&["fix"]),
            reference,
            equation: None,
            evidence: site.evidence,
        })
    }

    fn reference_weight(&mut self, cited: &Cited) -> Option<ReferenceWeight> {
        let in_kg = |site: &Site| site.own_unit.as_ref().is_none_or(|unit| unit == "kg");
        let site = self
            .number("reference weight", cited, |site| in_kg(site) && site.mentions(cues::WEIGHT))?;
        Some(ReferenceWeight { kg: Some(site.number.value), evidence: site.evidence })
    }

    fn population(&mut self, claim: &PopulationClaim) -> Population {
        let species = claim.species.trim().to_lowercase();
        let is_stated = match &*species {
            "human" => self.paper.stating(cues::HUMAN).is_some(),
            _ => [species.clone(), format!("{species}s")]
                .iter()
                .any(|name| self.paper.quoting(name).is_some()),
        };
        let is_count = |site: &Site| {
            site.own_unit.is_none() && site.number.value.fract() == 0.0 && site.number.value > 0.0
        };
        let count =
            claim.subjects.as_ref().and_then(|cited| self.number("subjects", cited, is_count));
        Population {
            species: is_stated.then_some(species),
            description: self.paper.quoting(&claim.description),
            subjects: count.as_ref().map(|site| site.number.value as u32),
            evidence: count.into_iter().map(|site| site.evidence).collect(),
            ..Population::default()
        }
    }

    /// A choice that the paper has words for. The sentence with them is added to `evidence`.
    fn stated<T: Copy + Debug>(
        &mut self,
        what: &str,
        claim: Option<T>,
        cues: fn(T) -> Cues,
        evidence: &mut Vec<Evidence>,
    ) -> Option<T> {
        let claim = claim?;
        let Some(sentence) = self.paper.stating(cues(claim)) else {
            return self.drop_claim(format!(
                "{what} \"{}\", which the paper does not state",
                spelt_out(claim)
            ));
        };
        evidence.push(sentence);
        Some(claim)
    }

    /// A number that is printed with the claimed unit, at a site that `fits`.
    fn quantity(
        &mut self,
        kind: impl Kind,
        cited: &Cited,
        fits: impl Fn(&Site) -> bool,
    ) -> Option<(Printed, Site)> {
        let what = kind.to_string();
        let claimed = cited.unit.trim().parse::<Unit>().ok();
        let has_unit = |site: &Site| match site.unit(kind.dimensions()) {
            Some(printed) => claimed.zip(printed.parse().ok()).is_some_and(|(a, b)| is_same(a, b)),
            None => cited.unit.trim().is_empty(),
        };
        if claimed.is_some_and(|unit| !kind.dimensions().contains(&unit.dimension)) {
            return self.drop_cited(&what, cited, "whose unit measures something else");
        }
        let site = self.number(&what, cited, |site| fits(site) && has_unit(site))?;
        Some((Printed { value: site.number.value, unit: site.unit(kind.dimensions()) }, site))
    }

    fn spread(
        &mut self,
        what: &str,
        cited: &Cited,
        scale: Scale,
        fits: impl Fn(&Site) -> bool,
    ) -> Option<(Spread, Evidence)> {
        use Dimension::{Concentration, MolarConcentration};
        let site = self.number(what, cited, fits)?;
        let unit = site.unit(&[Concentration, MolarConcentration]).filter(|unit| unit != "%");
        Some((Spread { value: site.number.value, scale, unit }, site.evidence))
    }

    /// The first site where the cited number is printed and that `fits`.
    fn number(&mut self, what: &str, cited: &Cited, fits: impl Fn(&Site) -> bool) -> Option<Site> {
        // An empty value is the model's way of saying that the paper gives none.
        let value = Some(cited.value.trim()).filter(|value| !value.is_empty())?;
        let Some((number, _)) = Number::parse_prefix(value) else {
            return self.drop_cited(what, cited, "which is not a number");
        };
        let paper = self.paper;
        let mut sites = paper.sites(number.value, &cited.place).peekable();
        let why = match sites.peek() {
            Some(_) => "which the paper does not print for that quantity with that unit",
            None => "which is not in the paper",
        };
        sites.find(fits).or_else(|| self.drop_cited(what, cited, why))
    }

    /// Only a well-formed number and unit are repeated, so a finding carries no free text.
    fn drop_cited<T>(&mut self, what: &str, cited: &Cited, why: &str) -> Option<T> {
        let unit = Some(cited.unit.trim()).filter(|unit| unit.parse::<Unit>().is_ok());
        let value = Number::parse_prefix(cited.value.trim()).map(|(number, _)| {
            format!(" {}", Printed::new(number.value, unit.unwrap_or_default()))
        });
        self.drop_claim(format!("{what}{}, {why}", value.unwrap_or_default()))
    }

    fn drop_claim<T>(&mut self, description: String) -> Option<T> {
        if !self.verified.dropped.contains(&description) {
            self.verified.dropped.push(description);
        }
        None
    }

    fn doubt(&mut self, kind: ParameterKind, message: String) {
        if self.verified.models.is_empty() {
            self.verified.doubts.push(Finding::warning(message).about(kind));
        }
    }
}

/// Whether the label at `site` makes its number the typical value of `kind`.
fn names_parameter(site: &Site, kind: ParameterKind, model: &PkModel) -> bool {
    let is_only_volume = kind == ParameterKind::V && model.compartments.is_none_or(|n| n == 1);
    let is_named = site.subjects.contains(&Subject::Parameter(kind))
        || (is_only_volume && site.subjects.contains(&Subject::TotalVolume));
    let row = site.row_label.as_deref().map(Folded::new);
    // A row called only θ3 is named by an equation elsewhere. Its unit still has to fit.
    let is_numbered = site.subjects.is_empty()
        && row.as_ref().is_some_and(|row| row.has_any(&["θ", "theta"]))
        && site.unit(kind.dimensions()).is_some();
    let group = site.evidence.row_group.as_deref().map(Folded::new);
    let is_random_effect = site.unit(kind.dimensions()).is_none_or(|unit| unit == "%")
        && [row, group].iter().flatten().any(|label| label.has_any(cues::VARIABILITY));
    // In prose a name reaches far, so a number there needs a unit, unless it is a fraction.
    let stands_out = site.row_label.is_some()
        || kind == ParameterKind::F
        || site.unit(kind.dimensions()).is_some();
    site.is_estimate && (is_named || is_numbered) && !is_random_effect && stands_out
}

fn names_result(site: &Site, kind: ReportedKind) -> bool {
    match kind {
        ReportedKind::HalfLife => site.subjects.contains(&Subject::HalfLife),
        ReportedKind::Dose => {
            site.mentions(&["dos", "administ", "receiv", "given", "bolus", "infus"])
        }
        ReportedKind::Auc | ReportedKind::PartialAuc => site.mentions(&["auc", "area under"]),
        ReportedKind::Cmax => site.mentions(&["cmax", "c max", "peak", "maxim"]),
    }
}

/// Labels of random effects are too varied to require the parameter's name, as in `ω2(1,1)`.
fn may_concern(site: &Site, kind: ParameterKind) -> bool {
    site.row_label.is_none()
        || site.subjects.is_empty()
        || site.subjects.contains(&Subject::Parameter(kind))
}

fn is_same(a: Unit, b: Unit) -> bool {
    (a.dimension, a.per, a.convert(1.0)) == (b.dimension, b.per, b.convert(1.0))
}
