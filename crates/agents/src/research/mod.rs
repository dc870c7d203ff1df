//! The research assistant: a planner searches and summarises until it can answer, with sources.

mod planner;
mod search;
mod state;
mod writing;

use pk_config::Settings;
use pk_prompts::Prompts;
use pk_runtime::prelude::*;
use planner::Action;
pub use state::{Answer, Research, ResearchUpdate, Step};

use crate::{Disclosure, Model, Searcher};

/// At this many plans with no answer the thread fails. Resuming it allows as many again.
const MAX_PLANS: u32 = 12;

/// What the nodes work with.
struct Deps {
    model: Model,
    searcher: Searcher,
    prompts: Prompts,
}

/// START → planner, which goes to `search` or `summarise` and back, or to `answer` and the END.
pub fn graph(
    model: Model,
    settings: &Settings,
    prompts: &Prompts,
    store: SharedStore,
) -> Result<Graph<Research>> {
    let deps = Deps { model, searcher: Searcher::new(settings), prompts: prompts.clone() };
    let mut g = Graph::builder("research", deps);
    g.question::<Disclosure>();
    let planner = g.node("planner", planner::plan);
    let search = g.node("search", search::search);
    let summarise = g.node("summarise", writing::summarise);
    let answer = g.node("answer", writing::answer);

    g.edge(START, planner);
    g.route(planner, |action| match action {
        Action::Search => search.to(),
        Action::Summarise => summarise.to(),
        Action::Answer => answer.to(),
    });
    g.edge(search, planner);
    g.edge(summarise, planner);
    g.edge(answer, END);
    g.settings(planner).max_visits(MAX_PLANS);
    Ok(g.build(store)?)
}
