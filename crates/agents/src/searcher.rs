//! How a node searches: recorded, and through one function.

use pk_config::{ConfigError, Settings};
use pk_runtime::prelude::*;
use pk_tools::{Search, Source};

use crate::{Privacy, Recipient};

/// The search service of a workflow.
pub struct Searcher(Result<Search, ConfigError>);

impl Searcher {
    /// A wrong setting fails the first search and not this, since reading a thread needs no search.
    pub fn new(settings: &Settings) -> Self {
        Self(settings.search().map(Search::new))
    }

    /// Searches in a [step](Ctx::step), so never again on resume. Every query passes through here.
    ///
    /// An empty list means that nothing matches. A failure is a [`pk_tools::ServiceError`].
    pub async fn find<D>(
        &self,
        ctx: &Ctx<D>,
        name: &str,
        query: &str,
        privacy: &Privacy,
    ) -> Result<Vec<Source>> {
        let search = || async {
            let service = self.0.as_ref().map_err(Clone::clone)?;
            let recipient = Recipient::Search(service.name().to_owned());
            privacy.clone().allow(ctx, name, recipient, || query.to_owned()).await?;
            ctx.progress(format!("Searching {} for: {query}", service.name())).await;
            Ok(service.find(query).await?)
        };
        ctx.step(name, search).await
    }
}
