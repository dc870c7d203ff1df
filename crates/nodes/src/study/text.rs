//! A study as people read it: each value beside its evidence.

use std::fmt::{Display, Formatter, Result, Write};

use pk_pharmacometrics::half_lives;
use pk_schemas::{
    Analysis, CovariateEffect, Estimation, Evidence, Finding, Level, Origin, Parameter, PkModel,
    Review, Scale, Spread, significant,
};
use serde::Serialize;

use super::{Decision, Study};
use crate::Draft;

impl Display for Study {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        writeln!(f, "{}", self.paper.file)?;
        let Some(draft) = &self.draft else { return Ok(()) };
        let settled = self.report.is_some() || self.decision.is_some();
        write!(f, "\n{}", DraftText { draft, with_choices: !settled })?;
        if let Some(report) = &self.report {
            writeln!(
                f,
                "\nExecutive summary (written by {})\n  {}",
                report.written_by, report.text
            )?;
            findings(f, &report.findings)?;
        }
        match &self.decision {
            Some(decision) => writeln!(f, "\n{decision}")?,
            None => writeln!(f, "\nNobody has reviewed this draft.")?,
        }
        if self.usage.input_tokens > 0 {
            writeln!(f, "Models used {}.", self.usage)?;
        }
        Ok(())
    }
}

impl Display for Decision {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let verb = match self.review {
            Review::Approve {} => "Approved",
            Review::Edit { .. } => "Edited and approved",
            Review::Reject { .. } => "Rejected",
            Review::SendBack { .. } => "Sent back",
        };
        write!(f, "{verb} by {}.", self.by)?;
        self.review.reason().map_or(Ok(()), |reason| write!(f, " Reason: {reason}"))
    }
}

pub(super) struct DraftText<'a> {
    draft: &'a Draft,
    /// Whether to list the rival values and other models that an edit can choose.
    with_choices: bool,
}

impl<'a> DraftText<'a> {
    pub fn for_review(draft: &'a Draft) -> Self {
        Self { draft, with_choices: true }
    }
}

impl Display for DraftText<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let extraction = &self.draft.extraction;
        writeln!(f, "Extracted parameters (read by {})", joined(&self.draft.read_by, " and "))?;
        row(f, "Drug", extraction.drug.as_deref().unwrap_or("not found"))?;
        match extraction.models.split_first() {
            None => row(f, "Model", "no clearance or volume was found in the paper")?,
            Some((model, others)) => {
                self.model(f, model)?;
                if self.with_choices && !others.is_empty() {
                    writeln!(f, "\nOther models (an edit can choose one)")?;
                    for (number, other) in (2..).zip(others) {
                        row(f, number, format!("{}: {}", other.label, values(other)))?;
                    }
                }
            }
        }
        if !extraction.findings.is_empty() {
            writeln!(f, "\nFindings")?;
        }
        findings(f, &extraction.findings)
    }
}

impl DraftText<'_> {
    fn model(&self, f: &mut Formatter<'_>, model: &PkModel) -> Result {
        row(f, "Model", structure(model))?;
        let population = &model.population;
        let subjects = population.subjects.map(|count| format!("{count} subjects"));
        let who = [
            &subjects,
            &population.species,
            &population.description,
            &population.age,
            &population.weight,
        ];
        if who.iter().any(|part| part.is_some()) {
            row(f, "Population", joined(who.into_iter().flatten(), ", "))?;
        }
        let mut notes = TableNotes::default();
        for parameter in &model.parameters {
            row(f, parameter.name(), value(parameter))?;
            match &parameter.origin {
                Origin::Paper => row(f, "", source(notes.keep(&parameter.evidence)))?,
                Origin::Edit { by, reason } => row(f, "", format!("edited by {by}: {reason}"))?,
            }
            for (number, rival) in (1..).zip(&parameter.rivals).filter(|_| self.with_choices) {
                let place = &rival.evidence.place;
                row(f, "", format!("rival {number}: {} ({}; {place})", rival.printed, rival.note))?;
            }
        }
        match (model.half_life_h, half_lives(model)) {
            (Some(hours), _) => {
                row(f, "Half-life", format!("{} h, derived by code", significant(hours, 3)))?
            }
            (None, Err(reason)) => row(f, "Half-life", format!("not derived: {reason}"))?,
            (None, Ok(_)) => {}
        }
        for (label, text, evidence) in other_parts(model) {
            row(f, label, text)?;
            row(f, "", source(notes.keep(evidence)))?;
        }
        if self.with_choices { notes.fmt(f) } else { Ok(()) }
    }
}

/// All that an approval covers besides the typical values, as label, text and evidence.
fn other_parts(model: &PkModel) -> Vec<(&'static str, String, &Evidence)> {
    let mut parts = Vec::new();
    for effect in &model.variability {
        let label = if effect.level == Level::Occasion { "IOV" } else { "IIV" };
        parts.push((
            label,
            format!("on {}: {}", effect.on, spread(&effect.printed)),
            &effect.evidence,
        ));
    }
    for pair in &model.covariances {
        let text = format!("of {}: {}", joined(pair.between, " and "), spread(&pair.printed));
        parts.push(("Covariance", text, &pair.evidence));
    }
    for term in &model.residual {
        parts.push((
            "Residual",
            format!("{}: {}", word(term.kind), spread(&term.printed)),
            &term.evidence,
        ));
    }
    parts.extend(
        model.covariates.iter().map(|effect| ("Covariate", covariate(effect), &effect.evidence)),
    );
    if let Some(weight) = &model.reference_weight {
        let text = weight
            .kg
            .map_or("no reference is reported".into(), |kg| format!("values are for {kg} kg"));
        parts.push(("Weight", text, &weight.evidence));
    }
    for feature in &model.unsupported {
        parts.push((
            "Left out",
            format!("{}, which cannot be represented", feature.kind),
            &feature.evidence,
        ));
    }
    parts
}

/// The typical values on one line.
pub(crate) fn values(model: &PkModel) -> String {
    joined(model.parameters.iter().map(|p| format!("{} {}", p.name(), p.quantity)), ", ")
}

pub(crate) fn structure(model: &PkModel) -> String {
    let compartments = match (model.analysis, model.compartments) {
        (Some(Analysis::NonCompartmental), _) => "non-compartmental".to_owned(),
        (_, Some(1)) => "1 compartment".to_owned(),
        (_, Some(count)) => format!("{count} compartments"),
        (_, None) => "structure not found".to_owned(),
    };
    let parts = [
        model.analyte.clone(),
        Some(compartments),
        model.route.map(word),
        model.absorption.map(word),
    ];
    format!("{} ({})", joined(parts.into_iter().flatten(), ", "), model.label)
}

fn value(parameter: &Parameter) -> String {
    let (converted, printed) = (parameter.quantity.to_string(), parameter.printed().to_string());
    let remarks = [
        (!converted.eq_ignore_ascii_case(&printed)).then(|| format!("printed as {printed}")),
        parameter.value().is_none().then(|| "no usable unit".to_owned()),
        (parameter.estimation != Estimation::Estimated).then(|| word(parameter.estimation)),
        parameter.rse_percent.map(|rse| format!("RSE {rse}%")),
        parameter
            .interval
            .as_ref()
            .map(|range| format!("interval {} to {}", range.low, range.high)),
    ];
    match joined(remarks.into_iter().flatten(), "; ") {
        remarks if remarks.is_empty() => converted,
        remarks => format!("{converted}  ({remarks})"),
    }
}

fn covariate(effect: &CovariateEffect) -> String {
    let details = [
        Some(format!("{} form", word(effect.form))),
        effect.coefficient.map(|coefficient| format!("coefficient {coefficient}")),
        effect.fixed.then(|| "fixed".to_owned()),
        effect.reference.as_ref().map(|reference| format!("reference {reference}")),
    ];
    format!(
        "{} on {}: {}",
        effect.covariate,
        effect.on,
        joined(details.into_iter().flatten(), ", ")
    )
}

fn spread(Spread { value, scale, unit }: &Spread) -> String {
    let scale = match scale {
        Scale::Variance => "variance",
        Scale::Sd => "SD",
        Scale::CvPercent => "CV%",
        Scale::Correlation => "correlation",
        Scale::Unclear => "scale not stated",
    };
    let unit = unit.as_ref().map(|unit| format!(" {unit}")).unwrap_or_default();
    format!("{value}{unit} ({scale})")
}

fn source(evidence: &Evidence) -> String {
    let heads = (!evidence.column_heads.is_empty())
        .then(|| format!("column {}", evidence.column_heads.join(" > ")));
    let group = evidence.row_group.as_ref().map(|group| format!("under {group}"));
    let page = evidence.page.map(|page| format!("page {page}"));
    let place = [Some(evidence.place.clone()), page, group, heads];
    format!("\"{}\" ({})", evidence.quote, joined(place.into_iter().flatten(), ", "))
}

/// The captions and footnotes of the tables that were cited, to be printed once.
#[derive(Default)]
struct TableNotes<'a>(Vec<(&'a str, &'a str)>);

impl<'a> TableNotes<'a> {
    fn keep(&mut self, evidence: &'a Evidence) -> &'a Evidence {
        for note in evidence.caption.iter().chain(&evidence.footnotes) {
            if !self.0.contains(&(&evidence.place, note)) {
                self.0.push((&evidence.place, note));
            }
        }
        evidence
    }
}

impl Display for TableNotes<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        if !self.0.is_empty() {
            writeln!(f, "\nCaptions and footnotes")?;
        }
        self.0.iter().try_for_each(|(table, note)| row(f, table, note))
    }
}

fn findings(f: &mut Formatter<'_>, findings: &[Finding]) -> Result {
    findings.iter().try_for_each(|finding| row(f, finding.severity, &finding.message))
}

/// One line, even if the paper's text has line breaks: it must not pass for a row of ours.
fn row(f: &mut Formatter<'_>, label: impl Display, text: impl Display) -> Result {
    let line = format!("  {:<10}  {text}", label.to_string());
    f.write_str(&line.replace('\n', " / "))?;
    f.write_char('\n')
}

fn joined(parts: impl IntoIterator<Item: Display>, separator: &str) -> String {
    parts.into_iter().map(|part| part.to_string()).collect::<Vec<_>>().join(separator)
}

/// An enum's name in JSON, as words: `first_order` gives "first order".
fn word(variant: impl Serialize) -> String {
    let name = serde_json::to_value(variant).unwrap_or_default();
    name.as_str().unwrap_or_default().replace('_', " ")
}
