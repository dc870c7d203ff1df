//! Lesson 04: tools and routing. Run it with `cargo run --bin 04_tools_and_routing -- --scripted`.

mod calculator;
mod relay;
mod script;

use std::process::ExitCode;

use pk_agents::{Chat, Model};
use pk_graph_builder::Resources;
use pk_runtime::prelude::*;
use pk_terminal::{Terminal, ThreadCommand, output};

/// Answers a question, and leaves all arithmetic to its tools.
#[derive(clap::Args)]
struct Arguments {
    /// What to ask [default: a tour, with sample questions]
    question: Option<String>,
    /// Let a script play the model's part. It knows only the sample questions
    #[arg(long)]
    scripted: bool,
    /// Go on with this conversation
    #[arg(long, requires = "question")]
    thread: Option<String>,
}

async fn lesson(
    terminal: Terminal,
    arguments: Arguments,
    command: Option<ThreadCommand>,
) -> Result<()> {
    let Arguments { question, scripted, thread } = arguments;
    let resources = Resources::new(&terminal.settings)?;
    let model = Model::for_agents(&resources.gateway)?.with_script(&script::model());
    let instructions = resources.prompts.calculator.text();
    let graph = calculator::graph(model.clone(), &instructions, terminal.store.clone())?;
    if let Some(command) = command {
        return terminal.command(command, &graph).await;
    }

    let questions = match (&question, thread) {
        (Some(blank), _) if blank.trim().is_empty() => bail!("the question is empty"),
        (Some(question), Some(thread)) => {
            let thread = terminal.load(&thread).await?.thread();
            let next_turn = graph.continue_with(thread, Chat::follow_up(question));
            return terminal.run(&graph, next_turn).await;
        }
        (Some(question), None) => vec![question.as_str()],
        (None, _) => script::SAMPLES.to_vec(),
    };
    if question.is_none() && !terminal.json {
        output::text(format!("Part 1: three nodes in a line\n\n{}", relay::run().await?))?;
        output::text("\nPart 2: a cycle with tools")?;
    }
    // With no model and no script, this says how to get one.
    model.for_thread(scripted)?;
    for question in questions {
        output::note("");
        let chat = Chat { scripted, ..Chat::new(question) };
        terminal.run(&graph, graph.invoke(chat).title(question)).await?;
    }
    Ok(())
}

fn main() -> ExitCode {
    pk_terminal::program(lesson)
}
