//! The node that decides what happens next, and the check on what it claims.

use pk_agents::{Spending, Withheld};
use pk_runtime::prelude::*;

use super::state::{AnalysisUpdate, Remark};
use super::{Analysis, Deps};
use crate::Planner;
use crate::planner::model::{self, Answer};
use crate::planner::{Move, built_in};

/// The ways out of [`plan`].
#[derive(Route, Clone, Copy)]
pub(super) enum Next {
    Script,
    /// The planner said that it was done, but it is not.
    NotDone,
    Done,
    Stuck,
    /// A person would not let patient data go to a hosted model.
    Withheld,
}

pub(super) async fn plan(
    ctx: Ctx<Deps>,
    analysis: Arc<Analysis>,
) -> Result<(AnalysisUpdate, Next)> {
    let (mut update, shortfall) = (Analysis::update().plan(None), analysis.shortfall());
    let at_limit = |why: &str| {
        format!("{why}, and no try is left (the limit is {})", analysis.task.max_attempts)
    };

    let wanted = match (analysis.planner, &shortfall) {
        (_, Some(why)) if analysis.tries_left() == 0 => Move::GiveUp(at_limit(why)),
        (Planner::BuiltIn, _) => built_in::next(&analysis)?,
        (planner, _) => {
            let Deps { model, prompts, .. } = ctx.deps();
            let caller = model.caller(&ctx, planner == Planner::Scripted, &analysis.privacy);
            let request = model::request(&analysis, prompts)?;
            let answer = match caller.typed::<Answer>("plan", &request).await {
                Err(error) if error.is::<Withheld>() => {
                    return Ok((update.stopped(error.to_string()), Next::Withheld));
                }
                answer => answer?,
            };
            update = update.usage(Spending::of(&answer.reply)).privacy(caller.privacy());
            answer.value.into_move(&analysis, &request, answer.reply.model)
        }
    };

    // The planner's word is not enough: only what really ran can make an analysis done.
    Ok(match (wanted, shortfall) {
        (Move::Conclude(conclusion), None) => (update.conclusion(conclusion), Next::Done),
        (Move::Conclude(_), Some(why)) => {
            let text = format!("You proposed no script, but you are not done: {why}.");
            (
                update.remarks([Remark { after: analysis.attempts.len(), by: None, text }]),
                Next::NotDone,
            )
        }
        (Move::Run(_), _) if analysis.tries_left() == 0 => {
            (update.stopped(at_limit("the planner wants another script")), Next::Stuck)
        }
        (Move::Run(plan), _) => (update.plan(plan), Next::Script),
        (Move::GiveUp(why), _) => (update.stopped(why), Next::Stuck),
    })
}
