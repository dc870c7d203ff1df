//! Lesson 02: pausing for an expert. Run it with `cargo run --bin 02_human_review`.

use std::path::PathBuf;
use std::process::ExitCode;

use pk_graph_builder::Resources;
use pk_nodes::study::{self, Deps, DraftReview, Paper, Study, StudyUpdate, Verdict};
use pk_runtime::prelude::*;
use pk_schemas::Finding;
use pk_terminal::{Terminal, ThreadCommand};

/// This lesson's own node: a group's rule that small studies are pointed out to the reviewer.
async fn house_rules(_: Ctx<Deps>, study: Arc<Study>) -> Result<StudyUpdate> {
    const FEWEST_SUBJECTS: u32 = 30;

    // The state is read-only, so change a copy and return it as an update.
    let mut draft = study.draft()?.clone();
    // `if let Some(x) = …` goes on only if the value is there, like `if (!is.null(x))`.
    if let Some(model) = draft.extraction.models.first()
        && let Some(subjects) = model.population.subjects
        && subjects < FEWEST_SUBJECTS
    {
        let message = format!("House rule: {subjects} subjects are fewer than {FEWEST_SUBJECTS}.");
        draft.extraction.findings.push(Finding::warning(message));
    }
    Ok(Study::update().draft(draft))
}

fn graph(deps: Deps, store: SharedStore) -> Result<Graph<Study>> {
    let mut g = Graph::builder("02_human_review", deps);
    // Declared here, so that an answer can be checked before any node runs.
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
#[derive(clap::Args)]
struct Arguments {
    /// A paper in Markdown, text or JATS XML [default: a built-in sample]
    paper: Option<PathBuf>,
}

async fn lesson(
    terminal: Terminal,
    arguments: Arguments,
    command: Option<ThreadCommand>,
) -> Result<()> {
    let deps = Resources::new(&terminal.settings)?.study()?;
    // The terminal's store is on disk, so a thread outlives this process.
    let graph = graph(deps.clone(), terminal.store.clone())?;
    // A command such as `inbox` or `approve` is about an earlier thread.
    if let Some(command) = command {
        return terminal.command(command, &graph).await;
    }
    let paper = Paper::from_path_or_sample(&*terminal.store, arguments.paper.as_deref()).await?;
    let title = paper.file.clone();
    terminal.run(&graph, graph.invoke(Study::new(paper, &deps)).title(title)).await
}

fn main() -> ExitCode {
    pk_terminal::program(lesson)
}
