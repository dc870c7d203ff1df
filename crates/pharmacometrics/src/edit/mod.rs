//! Applying a reviewer's decision to a draft.

mod covariate;
mod random;
mod setting;
mod simplify;

use pk_schemas::{
    Absorption, Analysis, Evidence, Extraction, Finding, Origin, Parameter, ParameterKind, PkModel,
    Printed, Quantity, Review, Rival, Route, Severity, Simplification, Stage,
};

pub use setting::SettingError;
pub(crate) use setting::leading_number;
use setting::{Change, Setting};
use simplify::Part;
pub(crate) use simplify::{does_without_effect, simplification_name, unsupported_absorption};

use crate::linear::is_f_in_doubt;
use crate::{column, derive_and_check};

/// Why a decision is refused. A refused decision changes nothing.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum EditError {
    /// Every decision but an approval needs a reason.
    #[error("give a reason: it goes on the record")]
    NoReason,
    /// The edit asks for nothing.
    #[error("an edit needs a setting, such as CL=0.4 L/h, or a choice of model")]
    NoChange,
    /// The draft has fewer models.
    #[error("there is no model {chosen}; the draft has {count}, numbered from 1")]
    NoSuchModel {
        /// The number asked for.
        chosen: usize,
        /// How many there are.
        count: usize,
    },
    /// One setting is wrong.
    #[error("cannot apply `{setting}`: {problem}")]
    Setting {
        /// The setting as typed.
        setting: String,
        /// What is wrong with it.
        problem: SettingError,
    },
}

/// Checks a decision by the person `by`, and returns the draft as it stands afterwards.
///
/// Only an edit changes it: values then name the person and the reason, and half-lives and checks
/// are redone.
pub fn apply_review(
    draft: &Extraction,
    review: &Review,
    by: &str,
) -> Result<Extraction, EditError> {
    if review.reason().is_some_and(|reason| reason.trim().is_empty()) {
        return Err(EditError::NoReason);
    }
    let Review::Edit { choose, set, reason } = review else { return Ok(draft.clone()) };
    if choose.is_none() && set.is_empty() {
        return Err(EditError::NoChange);
    }
    let mut editor =
        Editor { extraction: draft.clone(), by, reason: reason.trim(), applied: Vec::new() };
    if let Some(number) = *choose {
        editor.choose(number)?;
    }
    for text in set {
        let applied = editor.apply(text.trim());
        applied.map_err(|problem| EditError::Setting { setting: text.clone(), problem })?;
    }
    derive_and_check(&mut editor.extraction);
    Ok(editor.extraction)
}

struct Editor<'a> {
    extraction: Extraction,
    by: &'a str,
    reason: &'a str,
    /// This edit's settings so far, each as it was typed.
    applied: Vec<(String, Setting)>,
}

impl Editor<'_> {
    fn choose(&mut self, chosen: usize) -> Result<(), EditError> {
        let Extraction { models, drug, findings, .. } = &mut self.extraction;
        if !(1..=models.len()).contains(&chosen) {
            return Err(EditError::NoSuchModel { chosen, count: models.len() });
        }
        if chosen > 1 {
            for finding in findings.iter_mut().filter(|finding| finding.parameter.is_some()) {
                let message = format!("About \"{}\": {}", models[0].label, finding.message);
                *finding = Finding::info(message).at(finding.stage);
            }
            // The set that steps back keeps its drug, which may not be the chosen one's.
            models[0].analyte = models[0].analyte.take().or_else(|| drug.clone());
            models[..chosen].rotate_right(1);
            *drug = models[0].analyte.clone().or(drug.take());
        }
        let action = format!("chose \"{}\"", models[0].label);
        self.record(&action);
        Ok(())
    }

    fn apply(&mut self, text: &str) -> Result<(), SettingError> {
        let setting = Setting::parse(text)?;
        let name = setting.sole_name();
        if name.is_some() && self.applied.iter().any(|(_, earlier)| earlier.sole_name() == name) {
            return Err(SettingError::SetTwice);
        }
        self.change(setting.clone(), Evidence::new(text, format!("edit by {}", self.by)))?;
        if let Some(model) = self.extraction.models.first()
            && let Some((undone, _)) = self.applied.iter().find(|(_, s)| s.is_undone_in(model))
        {
            return Err(SettingError::Undoes(undone.clone()));
        }
        self.applied.push((text.to_owned(), setting));
        self.record(&format!("set {text}"));
        Ok(())
    }

    fn change(&mut self, setting: Setting, typed: Evidence) -> Result<(), SettingError> {
        let by = self.by;
        match setting {
            Setting::Parameter { kind, marked_apparent, change } => {
                match change {
                    Change::Set(printed) => self.set(kind, printed, typed),
                    Change::Rival(number) => self.swap_in_rival(kind, number)?,
                    Change::Remove => {
                        let gone = remove(self.model(), kind)?;
                        self.do_without(vec![gone])?;
                    }
                }
                if let Some(parameter) = self.model().parameter_mut(kind) {
                    parameter.apparent |= marked_apparent;
                }
                self.settle_findings(kind);
            }
            Setting::Drug(name) => {
                if let [PkModel { analyte: Some(analyte), .. }, ..] =
                    &mut self.extraction.models[..]
                {
                    analyte.clone_from(&name);
                }
                self.extraction.drug = Some(name);
            }
            Setting::Compartments(count) => {
                if let Some(gone) = set_compartments(self.model(), count) {
                    self.do_without(vec![gone])?;
                }
            }
            Setting::Route(route) => set_route(self.model(), route)?,
            Setting::ApplyF(applies) => {
                self.model()
                    .parameter(ParameterKind::F)
                    .ok_or(SettingError::Absent(ParameterKind::F))?;
                self.model().apply_f = Some(applies);
            }
            Setting::Apparent(apparent) => {
                for parameter in &mut self.model().parameters {
                    parameter.apparent = apparent && parameter.kind().is_disposition();
                }
            }
            Setting::NoUnsupportedFeatures => {
                let gone = simplify::remove_unsupported(self.model());
                self.do_without(gone)?;
            }
            Setting::Simplify(part) => {
                let gone = simplify::simplify(self.model(), &part)?;
                self.do_without(gone)?;
            }
            Setting::CvFormula(formula) => {
                self.model().cv_formula = Some(formula);
                self.model().cv_formula_origin = self.origin();
            }
            Setting::Random(target, random::Change::Set(spread)) => {
                target.set(self.model(), spread, typed)
            }
            Setting::Random(target, random::Change::Rescale(scale)) => {
                target.rescale(self.model(), scale, by)?
            }
            Setting::Random(_, random::Change::Reclassify { from, to }) => {
                random::reclassify(self.model(), from, to, by)?
            }
            Setting::Random(target, random::Change::Remove) => {
                let gone = target.remove(self.model());
                self.do_without(gone)?;
            }
            Setting::Covariate { on, covariate, relation: Some(relation) } => {
                self.model().parameter(on).ok_or(SettingError::Absent(on))?;
                covariate::set(self.model(), on, &covariate, relation, typed);
            }
            Setting::Covariate { on, covariate, relation: None } => {
                let gone = covariate::remove(self.model(), on, &covariate);
                self.do_without(gone)?;
            }
            Setting::NoUnplacedEffect(of) => {
                let gone = simplify::remove_unplaced(self.model(), |name| column(name) == of);
                self.do_without(gone)?;
            }
            Setting::Allometry(powers) => covariate::set_allometry(self.model(), powers, &typed),
            Setting::Misread(setting) => {
                let before = self.model().simplifications.len();
                self.change(*setting, typed)?;
                self.model().simplifications.truncate(before);
            }
        }
        Ok(())
    }

    /// Whatever is taken out of a paper's model stays on the record, and shows in every export.
    fn do_without(&mut self, parts: Vec<Part>) -> Result<(), SettingError> {
        if parts.is_empty() {
            return Err(SettingError::NothingToChange);
        }
        let (by, reason) = (self.by, self.reason);
        let simplification = |Part { words, effect }| Simplification {
            without: words,
            effect,
            by: by.to_owned(),
            reason: reason.to_owned(),
        };
        self.model().simplifications.extend(parts.into_iter().map(simplification));
        Ok(())
    }

    fn set(&mut self, kind: ParameterKind, printed: Printed, evidence: Evidence) {
        let origin = self.origin();
        let model = self.model();
        if let Some(parameter) = model.parameter_mut(kind) {
            replace_value(parameter, printed, evidence, origin);
        } else {
            // Clearances and volumes share one bioavailability, so they are apparent together.
            let apparent = kind.is_disposition() && model.parameters.iter().any(|p| p.apparent);
            let added = Parameter { apparent, origin, ..Parameter::new(kind, printed, evidence) };
            model.parameters.push(added);
            model.parameters.sort_by_key(Parameter::kind);
        }
    }

    fn swap_in_rival(&mut self, kind: ParameterKind, number: usize) -> Result<(), SettingError> {
        let origin = self.origin();
        let parameter = self.model().parameter_mut(kind).ok_or(SettingError::Absent(kind))?;
        if !(1..=parameter.rivals.len()).contains(&number) {
            return Err(SettingError::NoSuchRival(kind, parameter.rivals.len()));
        }
        let rival = parameter.rivals.remove(number - 1);
        replace_value(parameter, rival.printed, rival.evidence, origin);
        Ok(())
    }

    /// Doubts about a value that a person has now decided stay on the record, as remarks.
    fn settle_findings(&mut self, kind: ParameterKind) {
        let findings = self.extraction.findings.iter_mut();
        for finding in findings.filter(|finding| finding.parameter == Some(kind)) {
            finding.message = format!("Before {kind} was edited: {}", finding.message);
            (finding.severity, finding.parameter) = (Severity::Info, None);
        }
    }

    /// The model under review. Where none was found, the reviewer starts an empty one.
    fn model(&mut self) -> &mut PkModel {
        if self.extraction.models.is_empty() {
            let label = format!("entered by {}", self.by);
            self.extraction.models.push(PkModel { label, ..PkModel::default() });
        }
        &mut self.extraction.models[0]
    }

    fn origin(&self) -> Origin {
        Origin::Edit { by: self.by.to_owned(), reason: self.reason.to_owned() }
    }

    fn record(&mut self, action: &str) {
        let message = format!("{} {action}. Reason: {}", self.by, self.reason);
        self.extraction.findings.push(Finding::info(message).at(Stage::Review));
    }
}

/// The old value becomes the last rival, so nothing is lost. Its precision does not carry over.
fn replace_value(parameter: &mut Parameter, printed: Printed, evidence: Evidence, origin: Origin) {
    parameter.rivals.push(Rival {
        printed: parameter.printed().clone(),
        evidence: std::mem::replace(&mut parameter.evidence, evidence),
        note: "before the edit".to_owned(),
    });
    parameter.quantity = Quantity::new(parameter.kind(), printed);
    (parameter.rse_percent, parameter.interval, parameter.statistic) = (None, None, None);
    parameter.origin = origin;
}

/// Removes a parameter together with the effects on it.
fn remove(model: &mut PkModel, kind: ParameterKind) -> Result<Part, SettingError> {
    let parameter = model.parameter(kind).ok_or(SettingError::Absent(kind))?;
    let gone = format!("{} of {}", parameter.name(), parameter.printed());
    model.parameters.retain(|parameter| parameter.kind() != kind);
    model.variability.retain(|variability| variability.on != kind);
    model.covariances.retain(|covariance| !covariance.between.contains(&kind));
    model.covariates.retain(|effect| effect.on != kind);
    Ok(gone.into())
}

/// Fewer compartments are a simplification, even if the values of the others were never read.
fn set_compartments(model: &mut PkModel, count: Option<u8>) -> Option<Part> {
    let before = std::mem::replace(&mut model.compartments, count);
    if count.is_some() && model.analysis == Some(Analysis::NonCompartmental) {
        model.analysis = Some(Analysis::Compartmental);
    }
    let (before, after) = before.zip(count).filter(|(before, after)| after < before)?;
    Some(format!("{} of its {before} compartments", before - after).into())
}

fn set_route(model: &mut PkModel, route: Option<Route>) -> Result<(), SettingError> {
    if is_f_in_doubt(model) && route != Some(Route::Mixed) {
        return Err(SettingError::FIsInDoubt);
    }
    model.route = route;
    let into_a_vein = matches!(model.absorption, Some(Absorption::Bolus | Absorption::Infusion));
    if route != Some(Route::Mixed) && into_a_vein != (route == Some(Route::Iv)) {
        model.absorption = None;
    }
    Ok(())
}
