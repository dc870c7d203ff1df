//! From a topic to a post on Bluesky, with two gates before the act that cannot be undone: the
//! review of the draft, which is a node, and a last confirmation inside the publishing tool.

mod draft;
mod publish;
mod review;
mod source;
mod state;

use pk_config::{BlueskyAccount, ConfigError, Settings};
use pk_prompts::{Prompt, Prompts};
use pk_runtime::prelude::*;
use publish::Confirmation;
use review::Verdict;
pub use review::{PostDecision, PostReview};
use source::Found;
pub use source::{SourceChoice, SourceNumber};
pub use state::{Ending, Publication, PublicationUpdate};

use crate::{Model, Searcher, ToolApproval};

/// What the nodes work with. The password is here, and never in the state.
struct Deps {
    model: Model,
    searcher: Searcher,
    instructions: Prompt,
    account: Result<Option<BlueskyAccount>, ConfigError>,
}

/// START → search → choose → draft ⇄ review → publish → END.
pub fn graph(
    model: Model,
    settings: &Settings,
    prompts: &Prompts,
    store: SharedStore,
) -> Result<Graph<Publication>> {
    let (searcher, account) = (Searcher::new(settings), settings.bluesky());
    let deps = Deps { model, searcher, account, instructions: prompts.post.clone() };
    let mut g = Graph::builder("publish_post", deps);
    g.question::<SourceChoice>();
    g.question::<PostReview>();
    g.question::<ToolApproval>();
    let search = g.node("search", source::search);
    let choose = g.node("choose", source::choose);
    let draft = g.node("draft", draft::draft);
    let review = g.node("review", review::review);
    let publish = g.node("publish", publish::publish);

    g.edge(START, search);
    g.route(search, |found| match found {
        Found::Sources => choose.to(),
        Found::Nothing => END,
    });
    g.edge(choose, draft);
    g.edge(draft, review);
    g.route(review, |verdict| match verdict {
        Verdict::Approved => publish.to(),
        Verdict::SentBack => draft.to(),
        Verdict::Rejected => REJECTED,
    });
    g.route(publish, |confirmation| match confirmation {
        Confirmation::Given => END,
        Confirmation::Denied => REJECTED,
    });
    Ok(g.build(store)?)
}
