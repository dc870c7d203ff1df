//! The node that chooses what to do next.

use pk_llm_provider::{Request, Typed};
use pk_runtime::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Deps, Research, ResearchUpdate, Step};
use crate::Spending;

/// The next step.
#[derive(Serialize, Deserialize, JsonSchema)]
struct Plan {
    /// Why this step, in one short sentence.
    reason: String,
    action: Action,
    /// For a search: a few keywords.
    query: Option<String>,
}

/// The model's choice is also the node's route, so it cannot choose a way that does not exist.
#[derive(Route, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Action {
    Search,
    Summarise,
    Answer,
}

pub(super) async fn plan(
    ctx: Ctx<Deps>,
    research: Arc<Research>,
) -> Result<(ResearchUpdate, Action)> {
    let Deps { model, prompts, .. } = ctx.deps();
    let unread = &research.sources[research.summarised..];
    let situation = json!({
        "question": research.question,
        "steps": research.steps.iter().map(Step::to_string).collect::<Vec<_>>(),
        "notes": research.notes,
        "unread_titles": unread.iter().map(|source| &source.title).collect::<Vec<_>>(),
    });
    let request = Request::new(situation.to_string()).system(prompts.research_planner.text());
    let caller = model.caller(&ctx, research.scripted, &research.privacy);
    let Typed { value: plan, reply } = caller.typed::<Plan>("plan", &request).await?;

    // The model proposes, and code has the last word.
    let (action, reason) = match plan.action {
        Action::Summarise | Action::Answer if research.queries_answered().next().is_none() => {
            (Action::Search, "An answer needs a search first.")
        }
        Action::Summarise if unread.is_empty() => (Action::Answer, "There is nothing new to read."),
        action => (action, plan.reason.as_str()),
    };
    ctx.progress(format!("Next: {}. {reason}", action.name().to_lowercase())).await;
    let query = plan.query.filter(|query| !query.trim().is_empty());
    let query = query.unwrap_or_else(|| research.question.clone());
    let update = Research::update().usage(Spending::of(&reply)).privacy(caller.privacy());
    Ok((update.query(query), action))
}
