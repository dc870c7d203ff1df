//! `pk-agent extract`

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use pk_graph_builder::Resources;
use pk_nodes::study::{Deps, Paper, Study};
use pk_runtime::log::Log;
use pk_runtime::store::ThreadFilter;
use pk_runtime::{Actor, Error, Graph, Outcome, Status, ThreadId};
use pk_terminal::{Options, Terminal, output};
use serde_json::json;

use crate::batch;
use crate::fetch::{self, Fetcher};

#[derive(clap::Args)]
pub struct Arguments {
    /// Papers (PDF, Word, JATS XML, HTML, Markdown or text), folders of them, or ids such as PMC1234567
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Read a paper even if it was read before with the same settings
    #[arg(long)]
    again: bool,
}

pub async fn run(Arguments { paths, again }: Arguments, options: &Options) -> Result<()> {
    let papers = batch::papers_in(&paths)?;
    let terminal = Terminal::open(options).await?;
    let deps = Resources::new(&terminal.settings)?.study()?;
    let graph = pk_graph_builder::extract(deps.clone(), terminal.store.clone())?;
    let (fetcher, user) = (Fetcher::new(&terminal.settings), terminal.user.clone());
    let reader = Arc::new(Reader { graph: graph.clone(), deps, fetcher, user, again });

    let (mut waiting, mut skipped) = (Vec::new(), 0);
    let report = |path: &Path, result: Result<Read>| {
        let Read { log, is_new, fetched } = match result {
            Ok(read) => read,
            Err(error) => return report_unreadable(path, &error, terminal.json),
        };
        skipped += usize::from(!is_new);
        if terminal.json {
            let mut line = Terminal::to_json(&graph, &log)?;
            // An earlier thread knows the paper by the path that it had then.
            line["file"] = json!(path.display().to_string());
            if let Some(name) = fetched {
                line["fetched"] = json!(name);
            }
            output::json(&line)?;
        } else if terminal.is_interactive() && log.status() == Status::Waiting {
            waiting.push(log.thread());
        } else {
            terminal.show(&graph, &log)?;
            output::text("")?;
        }
        Ok(log.status() != Status::Failed)
    };
    let drafted = batch::for_each(papers, |path| reader.clone().read(path), report).await;
    if skipped > 0 {
        output::note(format!(
            "Already read with these settings, so shown as before: {skipped}. Use --again to read afresh."
        ));
    }
    review(&terminal, &graph, &waiting).await?;
    drafted
}

/// Asks about each draft in turn, until the person leaves one for later.
async fn review(terminal: &Terminal, graph: &Graph<Study>, waiting: &[ThreadId]) -> Result<()> {
    for (done, &thread) in waiting.iter().enumerate() {
        if waiting.len() > 1 {
            output::note("");
            output::note(format!("Draft {} of {}", done + 1, waiting.len()));
        }
        terminal.attend(graph, thread).await?;
        if graph.load(thread).await?.status == Status::Waiting {
            if let more @ 1.. = waiting.len() - done - 1 {
                output::note(format!("So do {more} more: see `{}`.", terminal.suggest("inbox")));
            }
            break;
        }
    }
    Ok(())
}

fn report_unreadable(path: &Path, error: &anyhow::Error, json: bool) -> Result<bool> {
    let error = format!("{error:#}");
    output::note(format!("error: {error}"));
    if json {
        output::json(&json!({
            "file": path.display().to_string(), "thread": null, "status": Status::Failed, "ask": null,
            "error": error, "drug": null, "report": null, "models": [], "findings": [],
        }))?;
    }
    Ok(false)
}

struct Reader {
    graph: Graph<Study>,
    deps: Deps,
    fetcher: Fetcher,
    user: Actor,
    again: bool,
}

struct Read {
    log: Log,
    is_new: bool,
    /// The name of what was fetched for an id, which says if it is only an abstract.
    fetched: Option<String>,
}

impl Reader {
    async fn read(self: Arc<Self>, path: PathBuf) -> Result<Read> {
        let store = &**self.graph.store();
        let id = fetch::id_in(&path);
        let paper = match id {
            Some(id) => self.fetcher.fetch(store, id).await?,
            None => {
                batch::refuse_if_no_path(&path)?;
                Paper::from_path(store, &path).await?
            }
        };
        let fetched = id.map(|_| paper.file.clone());
        let key = pk_graph_builder::extract_key(&paper, &self.deps);
        let earlier = if self.again { None } else { self.read_before(&key).await? };

        let run = match earlier {
            None => {
                let title = paper.file.clone();
                self.graph.invoke(Study::new(paper, &self.deps)).title(title).key(key)
            }
            Some(log) if matches!(log.status(), Status::Failed | Status::Interrupted) => {
                self.graph.resume(log.thread())
            }
            Some(log) => return Ok(Read { log, is_new: false, fetched }),
        };
        match run.by(self.user.clone()).await {
            Ok(Outcome { thread, .. }) | Err(Error::Failed { thread, .. }) => {
                Ok(Read { log: Log::load(store, thread).await?, is_new: true, fetched })
            }
            Err(error) => Err(error.into()),
        }
    }

    /// The newest thread with this key that was not cancelled, or the review that has overruled it.
    async fn read_before(&self, key: &str) -> Result<Option<Log>> {
        let store = &**self.graph.store();
        let with_key = ThreadFilter { key: Some(key.to_owned()), ..ThreadFilter::default() };
        let mut threads = store.threads(with_key).await?.into_iter();
        let Some(newest) = threads.find(|thread| thread.status != Status::Cancelled) else {
            return Ok(None);
        };
        let log = Log::load(store, newest.id).await?;
        if log.status() == Status::Done
            && let Some(overruled) =
                self.graph.outcome_of(&log)?.state.overruled(store, &log).await?
            && let later = Log::load(store, overruled.by).await?
            && later.started().workflow == self.graph.name()
        {
            return Ok(Some(later));
        }
        Ok(Some(log))
    }
}
