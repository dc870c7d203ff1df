//! Lesson 02: pausing for an expert. Run it with `cargo run --bin 02_human_review`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use pk_graph_builder::Resources;
use pk_nodes::study::{self, Deps, DraftReview, Paper, Study, StudyUpdate, Verdict};
use pk_runtime::prelude::*;
use pk_schemas::Finding;
use pk_terminal::{Options, Terminal, ThreadCommand};

/// This lesson's own node: a group's rule that small studies are pointed out to the reviewer.
async fn house_rules(_: Ctx<Deps>, study: Arc<Study>) -> Result<StudyUpdate> {
    const FEWEST_SUBJECTS: u32 = 30;

    // The state is read-only, so change a copy and return it as an update.
    let mut draft = study.draft()?.clone();
    let subjects = draft.extraction.models.first().and_then(|model| model.population.subjects);
    if let Some(subjects @ ..FEWEST_SUBJECTS) = subjects {
        let message = format!("House rule: {subjects} subjects are fewer than {FEWEST_SUBJECTS}.");
        draft.extraction.findings.push(Finding::warning(message));
    }
    Ok(Study::update().draft(draft))
}

fn graph(deps: Deps, store: SharedStore) -> Result<Graph<Study>> {
    let mut g = Graph::builder("02_human_review", deps);
    g.question::<DraftReview>();
    let extractor = g.node("extractor", study::extract);
    let house_rules = g.node("house_rules", house_rules);
    let reviewer = g.node("reviewer", study::review);
    let reporter = g.node("reporter", study::report);

    g.edge(START, extractor);
    g.edge(extractor, house_rules);
    g.edge(house_rules, reviewer);
    // The compiler makes sure that every verdict leads somewhere.
    g.route(reviewer, |verdict| match verdict {
        Verdict::Approved => reporter.to(),
        Verdict::SentBack => extractor.to(),
        Verdict::Rejected => REJECTED,
    });
    g.edge(reporter, END);
    Ok(g.build(store)?)
}

/// Drafts a paper's PK model, and waits for you to approve, edit or reject it.
#[derive(Parser)]
struct Arguments {
    /// A paper in Markdown, text or JATS XML [default: a built-in sample]
    paper: Option<PathBuf>,
    #[command(subcommand)]
    command: Option<ThreadCommand>,
    #[command(flatten)]
    options: Options,
}

fn main() -> ExitCode {
    let Arguments { paper, command, options } = Arguments::parse();
    pk_terminal::main(async {
        // The terminal opens a store on disk, so a thread outlives this process.
        let terminal = Terminal::open(&options).await?;
        let deps = Resources::new(&terminal.settings)?.study()?;
        let graph = graph(deps.clone(), terminal.store.clone())?;
        if let Some(command) = command {
            return terminal.command(command, &graph).await;
        }
        let paper = Paper::from_path_or_sample(&*terminal.store, paper.as_deref()).await?;
        let title = paper.file.clone();
        terminal.run(&graph, graph.invoke(Study::new(paper, &deps)).title(title)).await
    })
}
