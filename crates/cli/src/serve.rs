//! `pk-agent serve`: the review desk, and what each workflow takes from a request.

use std::net::IpAddr;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use pk_agents::publishing::Publication;
use pk_agents::research::Research;
use pk_config::Settings;
use pk_fitting::{Analysis, Engine, Task};
use pk_graph_builder::Resources;
use pk_nodes::library;
use pk_nodes::study::{Paper, Study};
use pk_runtime::{SharedStore, StoredFile};
use pk_server::{Desk, Offer, Start};
use pk_terminal::{Options, Terminal, output};
use pk_tools::PmcId;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::fetch::Fetcher;

#[derive(clap::Args)]
pub struct Arguments {
    /// The port, or 0 for any free one
    #[arg(long, value_name = "N", default_value_t = pk_server::DEFAULT_PORT)]
    port: u16,
    /// The address at which an HTTPS proxy offers the desk to other machines
    #[arg(long, value_name = "URL")]
    public_url: Option<String>,
    /// The interface on which that proxy reaches the desk
    #[arg(long, value_name = "IP", default_value = "127.0.0.1", requires = "public_url")]
    address: IpAddr,
    /// Offer the fitting workflows there too, whose scripts reviewers can edit and run on this machine
    #[arg(long, requires = "public_url")]
    allow_scripts: bool,
    /// The most that each reviewer may upload in a day
    #[arg(long, value_name = "MB", default_value_t = pk_server::DEFAULT_UPLOADS_MB)]
    uploads_mb: u32,
}

pub async fn run(
    Arguments { port, public_url, address, allow_scripts, uploads_mb }: Arguments,
    options: &Options,
) -> Result<()> {
    let terminal = Terminal::open(options).await?;
    let reviewers = terminal.suggest("reviewers");
    let Terminal { settings, store, user, .. } = terminal;
    // A model that is set up wrongly stops the start, and not the first paper.
    Resources::new(&settings)?.study()?;
    let mut desk = Desk::new(store.clone()).uploads_mb(uploads_mb);
    let runs_scripts = public_url.is_none() || allow_scripts;
    if let Some(url) = public_url {
        desk = desk.behind_proxy(&url, address)?;
    }
    let jobs = Arc::new(Jobs { settings, store });
    for (name, _) in pk_registry::WORKFLOWS {
        if runs_scripts || engine_of(name).is_none() {
            desk = desk.offer(offer(name, jobs.clone()));
        }
    }
    let desk = desk.listen(port).await?;
    if options.json {
        output::json(&json!({ "url": desk.url(), "link": desk.first_link(&user.name).await? }))?;
    } else {
        desk.announce(&user.name, &reviewers).await?;
    }
    desk.run().await
}

/// What all jobs share. Each makes its own [`Resources`], and so has a budget of its own.
struct Jobs {
    settings: Settings,
    store: SharedStore,
}

fn offer(name: &'static str, jobs: Arc<Jobs>) -> Offer {
    let shared = jobs.clone();
    let offer = Offer::new(name, move || {
        let resources = Resources::new(&shared.settings)?;
        pk_registry::workflow(name, &resources, shared.store.clone())?.context("not registered")
    });
    match name {
        "extract" => offer
            .about("Draft a paper's PK model")
            .starts(move |input| extract(jobs.clone(), input)),
        "research" => offer
            .about("Answer a question from the literature, with sources")
            .starts(move |input| research(jobs.clone(), input)),
        "publish_post" => offer
            .about("Write a short post for Bluesky, which you approve")
            .starts(move |input| publish_post(jobs.clone(), input)),
        _ if let Some(engine) = engine_of(name) => offer
            .about(match engine {
                Engine::Nlmixr2 => "Model a data set with nlmixr2, by scripts that you approve",
                Engine::Nonmem => {
                    "Model a data set with NONMEM, by control streams that you approve"
                }
            })
            .starts(move |input| fit(jobs.clone(), engine, input))
            .on_cancel(pk_fitting::stop_jobs),
        _ => offer,
    }
}

/// The paper to read.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum PaperInput {
    /// An uploaded file.
    Paper(StoredFile),
    /// An id in PubMed Central, such as PMC1234567.
    Pmc(String),
}

async fn extract(jobs: Arc<Jobs>, input: PaperInput) -> Result<Start> {
    let store = &*jobs.store;
    let paper = match input {
        PaperInput::Paper(upload) => {
            Paper::from_bytes(store, &upload.file, upload.read(store).await?).await?
        }
        PaperInput::Pmc(id) => {
            let known = PmcId::parse(id.trim());
            let id = known.with_context(|| format!("{id:?} is not a PMC id such as PMC1234567"))?;
            Fetcher::new(&jobs.settings).fetch(store, id).await?
        }
    };
    let deps = Resources::new(&jobs.settings)?.study()?;
    let (key, title) = (pk_graph_builder::extract_key(&paper, &deps), paper.file.clone());
    let study = Study::new(paper, &deps);
    let run = pk_graph_builder::extract(deps, jobs.store.clone())?.invoke(study).title(title);
    Ok(Start::new(run).unless_done_before(key))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ResearchInput {
    /// What to find out from the literature. It is sent to the search services.
    question: String,
}

async fn research(jobs: Arc<Jobs>, ResearchInput { question }: ResearchInput) -> Result<Start> {
    let graph = pk_registry::research(&Resources::new(&jobs.settings)?, jobs.store.clone())?;
    Ok(Start::new(graph.invoke(Research::new(&question)?).title(title(&question))))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct PostInput {
    /// What to post about. Nothing is posted until a person has approved it twice.
    topic: String,
}

async fn publish_post(jobs: Arc<Jobs>, PostInput { topic }: PostInput) -> Result<Start> {
    let graph = pk_registry::publish_post(&Resources::new(&jobs.settings)?, jobs.store.clone())?;
    Ok(Start::new(graph.invoke(Publication::new(&topic, Path::new("."))?).title(title(&topic))))
}

/// There is no way to ask for an unattended run: over the network, every script needs an approval.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct FitInput {
    /// A NONMEM-style data set. It is copied into the store, where every reviewer can read it.
    data: Vec<StoredFile>,
    /// What to do, for a language model. The default is to find the best compartmental model.
    task: Option<String>,
    /// A model in the library to take starting values from, named by its drug or its thread.
    from: Option<String>,
}

fn engine_of(workflow: &str) -> Option<Engine> {
    [Engine::Nlmixr2, Engine::Nonmem].into_iter().find(|engine| engine.workflow() == workflow)
}

async fn fit(jobs: Arc<Jobs>, engine: Engine, input: FitInput) -> Result<Start> {
    let FitInput { data, task, from } = input;
    ensure!(!data.is_empty(), "`data` is empty: upload a data set, and give it there");
    for file in &data {
        file.read(&*jobs.store).await?;
    }
    let title = title(task.as_ref().unwrap_or(&data[0].file));
    let start_from = match from {
        Some(query) => Some(library::model(&*jobs.store, &query).await?.model),
        None => None,
    };
    let task = Task { words: task, data, engine, start_from, ..Task::default() };
    let Resources { settings, gateway, prompts, .. } = Resources::new(&jobs.settings)?;
    let deps = pk_fitting::Deps::new(settings, &gateway, &prompts)?;
    let analysis = Analysis::new(task, &deps);
    Ok(Start::new(
        pk_fitting::graph(engine.workflow(), deps, jobs.store.clone())?
            .invoke(analysis)
            .title(title),
    ))
}

/// Short enough for a list.
fn title(text: &str) -> String {
    text.trim().chars().take(120).collect()
}
