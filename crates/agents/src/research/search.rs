//! The node that searches.

use pk_runtime::prelude::*;
use pk_tools::{ServiceError, Source};

use super::{Deps, Research, ResearchUpdate, Step};
use crate::Withheld;

pub(super) async fn search(ctx: Ctx<Deps>, research: Arc<Research>) -> Result<ResearchUpdate> {
    let query = research.query.clone();
    let found = if research.queries_answered().any(|earlier| earlier == query) {
        Err(ServiceError::BadQuery("it was searched for already".into()).into())
    } else {
        ctx.deps().searcher.find(&ctx, "search", &query, &research.privacy).await
    };
    let mut new = Vec::<Source>::new();
    let step = match found {
        Ok(sources) => {
            let found = sources.len();
            for source in sources {
                if research.sources.iter().chain(&new).all(|known| known.url != source.url) {
                    new.push(source);
                }
            }
            Step::Searched { query, found, new: new.len() }
        }
        // The planner can mend a query. It cannot mend an outage, so that fails the thread.
        Err(error) if is_about_the_query(&error) => {
            Step::SearchFailed { query, error: error.to_string() }
        }
        Err(error) => return Err(error),
    };
    ctx.progress(step.to_string()).await;
    Ok(Research::update().sources(new).steps([step]))
}

fn is_about_the_query(error: &anyhow::Error) -> bool {
    error.is::<Withheld>() || matches!(error.downcast_ref(), Some(ServiceError::BadQuery(_)))
}
