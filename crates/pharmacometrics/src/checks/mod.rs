//! Numeric checks. Each raises findings for a person, and none changes a value.

mod reported;
mod structure;
mod values;

use pk_schemas::{Extraction, Stage};

use crate::half_lives;

/// Derives every model's half-lives, and checks the first model, which is the one under review.
///
/// The findings of an earlier call are replaced, so call it again after any change.
pub fn derive_and_check(extraction: &mut Extraction) {
    for model in &mut extraction.models {
        let derived = half_lives(model).ok();
        model.half_life_h = derived.as_ref().map(|phases| phases.terminal);
        model.distribution_half_lives_h = derived.map(|p| p.distribution).unwrap_or_default();
    }
    extraction.findings.retain(|finding| finding.stage != Stage::Check);
    if let Some(model) = extraction.models.first() {
        let findings = [values::check(model), structure::check(model), reported::check(model)];
        extraction.findings.extend(findings.into_iter().flatten().map(|f| f.at(Stage::Check)));
    }
}
