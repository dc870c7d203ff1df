//! A study as people read it: each value beside its evidence.

use std::fmt::{Display, Formatter, Result, Write};

use pk_pharmacometrics::LinearModel;
use pk_schemas::{Finding, Origin, PkModel, Review};

use super::words::{self, joined, values};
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
            Some(_) if self.is_altered() => {
                writeln!(f, "\nThis draft was changed after its approval.")?
            }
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
        findings(f, &extraction.findings)?;
        match extraction.models.first() {
            Some(model) if self.with_choices && model.compartments.is_some() => obstacles(f, model),
            _ => Ok(()),
        }
    }
}

/// What would block a model file. It is shown now, since settling it later takes a second review.
fn obstacles(f: &mut Formatter<'_>, model: &PkModel) -> Result {
    let Err(refusal) = LinearModel::new(model) else { return Ok(()) };
    writeln!(f, "\nFor a model file, settle these in an edit (tables and reports need none)")?;
    let mut parts = refusal.0.iter().map(ToString::to_string).chain([refusal.legend()]);
    parts.try_for_each(|part| writeln!(f, "  {}", part.replace('\n', "\n  ")))
}

impl DraftText<'_> {
    fn model(&self, f: &mut Formatter<'_>, model: &PkModel) -> Result {
        row(f, "Model", words::structure(model))?;
        words::population(model).into_iter().try_for_each(|who| row(f, "Population", who))?;
        for parameter in &model.parameters {
            match words::remarks(parameter).as_str() {
                "" => row(f, parameter.name(), &parameter.quantity)?,
                remarks => {
                    row(f, parameter.name(), format!("{}  ({remarks})", parameter.quantity))?
                }
            }
            match &parameter.origin {
                Origin::Paper => row(f, "", &parameter.evidence)?,
                Origin::Edit { by, reason } => row(f, "", format!("edited by {by}: {reason}"))?,
            }
            for (number, rival) in (1..).zip(&parameter.rivals).filter(|_| self.with_choices) {
                let place = &rival.evidence.place;
                row(f, "", format!("rival {number}: {} ({}; {place})", rival.printed, rival.note))?;
            }
        }
        row(f, "Half-life", words::half_life(model))?;
        for (label, text, evidence) in words::other_parts(model) {
            row(f, label, text)?;
            row(f, "", evidence)?;
        }
        model
            .simplifications
            .iter()
            .try_for_each(|simplification| row(f, "Simplified", simplification))?;
        let notes = words::table_notes(model);
        if self.with_choices && !notes.is_empty() {
            writeln!(f, "\nCaptions and footnotes")?;
            notes.iter().try_for_each(|(table, note)| row(f, table, note))?;
        }
        Ok(())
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
