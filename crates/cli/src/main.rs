//! The `pk-agent` command.

mod batch;
#[cfg(feature = "postgres")]
mod copy_store;
mod data;
mod doctor;
mod estimates;
mod export;
mod extract;
mod fetch;
mod fit;
mod help;
mod library;
mod research;
mod reviewers;
mod serve;
mod simulate;
mod trust;
#[cfg(feature = "postgres")]
mod worker;

use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use pk_graph_builder::Resources;
use pk_nodes::study::Study;
use pk_registry::WORKFLOWS;
use pk_runtime::log::Log;
use pk_runtime::{SharedStore, Workflow};
use pk_terminal::{Options, Terminal, ThreadCommand, Workflows};

#[derive(Parser)]
#[command(version, about)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    options: Options,
}

#[derive(Subcommand)]
#[allow(clippy::large_enum_variant, reason = "there is one for each run")]
enum Command {
    /// Draft each paper's PK model, then ask you about it or leave it in the inbox
    Extract(extract::Arguments),
    /// List every PK estimate in each document, without starting a thread
    Estimates(estimates::Arguments),
    #[command(flatten)]
    Thread(ThreadCommand),
    /// Write approved models as nlmixr2 or NONMEM code, a table or a report
    Export(export::Arguments),
    /// Simulate concentrations from an approved model
    Simulate(simulate::Arguments),
    /// Search the approved models and finished analyses
    Library(library::Arguments),
    /// Check a NONMEM-style data set, and count its subjects, doses and observations
    Data(data::Arguments),
    /// Fit or analyse a data set, with scripts that you approve
    Fit(fit::Arguments),
    /// Answer a question from the literature, with sources
    Research(research::Arguments),
    /// Advance the threads of a team's Postgres store
    #[cfg(feature = "postgres")]
    Worker(worker::Arguments),
    /// Copy a SQLite store into the Postgres store
    #[cfg(feature = "postgres")]
    CopyStore(copy_store::Arguments),
    /// Open the review desk: a web page and an HTTP API
    Serve(serve::Arguments),
    /// Say who may log in to the desk, and who may answer
    Reviewers(reviewers::Arguments),
    /// Let a folder's .env or pk-agent.toml send your papers to a server
    Trust(trust::Arguments),
    /// Say what is set up, reachable and missing, and how to mend it
    Doctor,
    /// Print the script that completes these commands in a shell
    Completions(help::Completions),
}

fn main() -> ExitCode {
    pk_fitting::serve_if_runner();
    pk_server::draw_if_asked();
    let matches = help::with_examples(Arguments::command()).get_matches();
    let Arguments { command, options } =
        Arguments::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    pk_terminal::main(async {
        match command {
            Command::Extract(arguments) => extract::run(arguments, &options).await,
            Command::Estimates(arguments) => estimates::run(arguments, &options).await,
            Command::Thread(command) => thread_command(command, &options).await,
            Command::Export(arguments) => export::run(arguments, &options).await,
            Command::Simulate(arguments) => simulate::run(arguments, &options).await,
            Command::Library(arguments) => library::run(arguments, &options).await,
            Command::Data(arguments) => data::run(arguments, &options).await,
            Command::Fit(arguments) => fit::run(arguments, &options).await,
            Command::Research(arguments) => research::run(arguments, &options).await,
            #[cfg(feature = "postgres")]
            Command::Worker(arguments) => worker::run(arguments, &options).await,
            #[cfg(feature = "postgres")]
            Command::CopyStore(arguments) => copy_store::run(arguments, &options).await,
            Command::Serve(arguments) => serve::run(arguments, &options).await,
            Command::Reviewers(arguments) => reviewers::run(arguments, &options).await,
            Command::Trust(arguments) => trust::run(arguments, &options),
            Command::Completions(shell) => help::completions(shell, Arguments::command()),
            Command::Doctor => doctor::run(&options).await,
        }
    })
}

async fn thread_command(command: ThreadCommand, options: &Options) -> Result<()> {
    let options = if command.runs_nodes() { options } else { &options.without_model() };
    let terminal = Terminal::open_existing(options).await?.on_cancel(pk_fitting::stop_jobs);
    let registry =
        Registry { resources: Resources::new(&terminal.settings)?, store: &terminal.store };
    terminal.command(command, &registry).await
}

struct Registry<'a> {
    resources: Resources<'a>,
    store: &'a SharedStore,
}

impl Workflows for Registry<'_> {
    fn find(&self, name: &str) -> Result<Option<Arc<dyn Workflow>>> {
        pk_registry::workflow(name, &self.resources, self.store.clone())
    }

    fn names(&self) -> Vec<String> {
        WORKFLOWS.iter().map(|(name, _)| (*name).to_owned()).collect()
    }

    async fn superseded(&self, log: &Log) -> Result<Option<String>> {
        let study = Study::in_thread(log).unwrap_or_default();
        Ok(study.overruled(&**self.store, log).await?.map(|later| later.to_string()))
    }
}
