//! Papers that are named by their id in PubMed Central, such as `PMC1234567`.

use std::path::Path;

use anyhow::{Context, Result};
use pk_config::{ConfigError, Settings};
use pk_nodes::study::Paper;
use pk_runtime::Store;
use pk_terminal::output;
use pk_tools::{EuropePmc, Fetched, PmcId};

/// The id that a path stands for. A file of that name comes first.
pub fn id_in(path: &Path) -> Option<PmcId> {
    PmcId::parse(path.to_str()?).filter(|_| !path.exists())
}

pub struct Fetcher(Result<EuropePmc, ConfigError>);

impl Fetcher {
    /// A wrong address fails only a fetch, and not the reading of files.
    pub fn new(settings: &Settings) -> Self {
        Self(settings.europe_pmc().map(EuropePmc::new))
    }

    /// Copies a paper from Europe PMC into the store.
    pub async fn fetch(&self, store: &dyn Store, id: PmcId) -> Result<Paper> {
        let fetched = self.0.as_ref().map_err(Clone::clone)?.fetch(id).await;
        match fetched.with_context(|| format!("cannot fetch {id}"))? {
            Fetched::FullText(xml) => Paper::from_bytes(store, &format!("{id}.xml"), xml).await,
            Fetched::AbstractOnly(source) => {
                output::note(format!(
                    "{id} has no open full text, so only its abstract is read. \
                     For the whole model, give the paper's file."
                ));
                // The name says so wherever the draft goes: to the reviewer, and into exports.
                let name = format!("{id} (abstract only).txt");
                let text = format!("{}\n\nAbstract\n\n{}\n", source.title, source.text);
                Paper::from_bytes(store, &name, text.into_bytes()).await
            }
        }
    }
}
