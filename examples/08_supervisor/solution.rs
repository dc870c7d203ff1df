//! The exercise's node. Put it in `writing.rs`. In `graph.rs`, add these lines above the critic's
//! route, and have `Critique::Settled` lead to `proofreader.to()`:
//!
//!     let proofreader = g.node("proofreader", writing::proofread);
//!     g.route(proofreader, |proof| match proof {
//!         writing::Proof::Kept => supervisor.to(),
//!         writing::Proof::SentBack => writer.to(),
//!     });

use pk_agents::Model;
use pk_runtime::prelude::*;

use crate::project::{Project, ProjectUpdate};

#[derive(Route)]
pub enum Proof {
    Kept,
    SentBack,
}

pub async fn proofread(ctx: Ctx<Model>, project: Arc<Project>) -> Result<(ProjectUpdate, Proof)> {
    let draft = project.drafts.last().context("there is no draft yet")?;
    let reply = ctx.ask("proof", &Confirm::new(format!("{draft}\nKeep this discussion?"))).await?;
    if reply.answer {
        return Ok((Project::update(), Proof::Kept));
    }
    // The writer is shown any objection to its last draft.
    let objection = "A colleague read it, and wants it written afresh.".to_owned();
    Ok((Project::update().objection(objection), Proof::SentBack))
}
