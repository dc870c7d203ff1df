//! The flags that every command takes.

use anyhow::{Context, Result, bail};
use pk_config::{Overrides, Settings, StoreLocation};
use pk_runtime::SharedStore;
use pk_store::SqliteStore;

const NEEDS_POSTGRES: &str = "needs Postgres: set PK_AGENT_STORE to a postgres:// URL";

/// Add these to a program's own arguments with `#[command(flatten)]`.
#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Options of every command", about = None, long_about = None)]
pub struct Options {
    /// Print one JSON object a line, and ask nothing
    #[arg(long, global = true)]
    pub json: bool,
    /// The language model as provider:model, or none [default: LLM_MODEL]
    #[arg(long, global = true)]
    pub model: Option<String>,
    /// The SQLite file or postgres:// URL that keeps the threads [default: PK_AGENT_STORE, or a
    /// file in your data folder]
    #[arg(long, global = true, value_name = "FILE")]
    pub store: Option<String>,
    /// Leave the threads to workers, and do not run them here (needs Postgres)
    #[arg(long, global = true)]
    pub queue: bool,
    /// A named profile of pk-agent.toml
    #[arg(long, global = true, value_name = "NAME")]
    pub profile: Option<String>,
    /// A folder of prompts that replace the built-in ones
    #[arg(long, global = true, value_name = "FOLDER")]
    pub prompts: Option<String>,
    /// The most to spend on models, in US dollars; a desk or worker may spend it on each job
    #[arg(long, global = true, value_name = "USD", value_parser = plain_number)]
    pub budget: Option<f64>,
    #[arg(skip)]
    needs_no_model: bool,
}

/// Reads the value of a flag, with an error that says how to write it.
pub fn plain_number(text: &str) -> Result<f64> {
    let number = text.trim().parse().ok().filter(|number: &f64| number.is_finite());
    number.context("write a number with a decimal point and no unit, such as 72.5")
}

impl Options {
    /// The settings from files and the environment, with these flags on top.
    pub fn settings(&self) -> Result<Settings> {
        let Self { model, store, profile, prompts, budget, .. } = self.clone();
        let model = if self.needs_no_model { Some("none".to_owned()) } else { model };
        Ok(Settings::load(&Overrides { model, profile, store, prompts, budget_usd: budget })?)
    }

    /// For a command that only reads threads, which must work even if a model is set up wrongly.
    pub fn without_model(&self) -> Self {
        Self { needs_no_model: true, ..self.clone() }
    }

    pub(crate) async fn open_store(&self, settings: &Settings) -> Result<SharedStore> {
        match settings.store()? {
            StoreLocation::Sqlite(_) if self.queue => bail!("--queue {NEEDS_POSTGRES}"),
            StoreLocation::Sqlite(path) => Ok(SqliteStore::open(path)?.shared()),
            #[cfg(feature = "postgres")]
            StoreLocation::Postgres(_) => Ok(self.open_postgres(settings).await?.shared()),
            #[cfg(not(feature = "postgres"))]
            StoreLocation::Postgres(_) => {
                bail!(
                    "this build cannot use Postgres: give cargo `--features pk-terminal/postgres`"
                )
            }
        }
    }

    /// The store, for a command that works only on Postgres.
    #[cfg(feature = "postgres")]
    pub async fn open_postgres(&self, settings: &Settings) -> Result<pk_postgres::PostgresStore> {
        let StoreLocation::Postgres(url) = settings.store()? else {
            bail!("this command {NEEDS_POSTGRES}")
        };
        let url = pk_config::ExposeSecret::expose_secret(&url);
        Ok(pk_postgres::PostgresStore::open(url).await?.leaving_work_to_workers(self.queue))
    }
}
