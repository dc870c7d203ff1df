//! The exercise's node. In `graph`, replace the edge from `house_rules` to `reviewer` with:
//!
//!     let short_half_life = g.node("short_half_life", short_half_life);
//!     g.edge(house_rules, short_half_life);
//!     g.edge(short_half_life, reviewer);

use pk_nodes::study::{Deps, Study, StudyUpdate};
use pk_runtime::prelude::*;
use pk_schemas::Finding;

pub async fn short_half_life(_: Ctx<Deps>, study: Arc<Study>) -> Result<StudyUpdate> {
    let mut draft = study.draft()?.clone();
    if let Some(model) = draft.extraction.models.first()
        && let Some(hours) = model.half_life_h
        && hours < 24.0
    {
        let message = format!("House rule: a half-life of {hours:.1} h is under a day.");
        draft.extraction.findings.push(Finding::warning(message));
    }
    Ok(Study::update().draft(draft))
}
