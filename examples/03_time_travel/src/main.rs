//! Lesson 03: resume, history and fork. Run it with `cargo run --bin 03_time_travel`.

mod exposure;

use std::process::ExitCode;

use exposure::Exposure;
use pk_nodes::study::Paper;
use pk_runtime::prelude::*;
use pk_terminal::{Terminal, ThreadCommand};

/// Predicts the exposure after 5 mg/kg of Drugamab, for the weight in weight.txt.
#[derive(clap::Args)]
struct Arguments {}

#[derive(clap::Subcommand)]
enum Command {
    /// Fork a thread just before its prediction, with another dose
    WhatIf {
        /// The thread's id, or its first digits
        thread: String,
        /// The dose in mg/kg
        #[arg(long)]
        dose: f64,
    },
    #[command(flatten)]
    Thread(ThreadCommand),
}

async fn what_if(
    terminal: &Terminal,
    graph: &Graph<Exposure>,
    thread: &str,
    dose: f64,
) -> Result<()> {
    if dose <= 0.0 {
        bail!("the dose must be above 0 mg/kg, such as --dose 10");
    }
    let thread = terminal.load(thread).await?.thread();
    // `history` visits every checkpoint. We want the one whose next node is `predict`.
    let found = graph
        .history(thread, |at| (at.checkpoint.next == ["predict"]).then_some(at.number))
        .await?;
    let checkpoint = found
        .into_iter()
        .flatten()
        .next()
        .context("that thread has not got as far as `predict`")?;

    let fork = graph.fork(thread, checkpoint, move |exposure| exposure.dose_mg_per_kg = dose);
    terminal.run(graph, fork.title(format!("{dose} mg/kg"))).await
}

async fn lesson(terminal: Terminal, _: Arguments, command: Option<Command>) -> Result<()> {
    let graph = exposure::graph(terminal.store.clone())?;
    match command {
        Some(Command::WhatIf { thread, dose }) => what_if(&terminal, &graph, &thread, dose).await,
        Some(Command::Thread(command)) => terminal.command(command, &graph).await,
        None => {
            let paper = Paper::sample(&*terminal.store).await?;
            let input = Exposure { paper, dose_mg_per_kg: 5.0, ..Exposure::default() };
            terminal.run(&graph, graph.invoke(input).title("5 mg/kg")).await
        }
    }
}

fn main() -> ExitCode {
    pk_terminal::program(lesson)
}
