//! The desk under load: `cargo bench -p pk-server -- [THREADS] [PAPER]`
//!
//! It fills a store with waiting drafts of one paper, serves it from a second process, and prints
//! one line of JSON for each measure. Clients and desk share the machine's cores.

use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use futures::future::try_join_all;
use futures::{StreamExt, TryStreamExt, stream};
use pk_config::{Overrides, Settings, Sources};
use pk_graph_builder::Resources;
use pk_nodes::study::{self, Deps, DraftReview, Paper, Study};
use pk_runtime::prelude::*;
use pk_runtime::store::AskInfo;
use pk_runtime::store::reviewers::{CredentialKind, issue};
use pk_server::{Desk, Offer};
use pk_store::SqliteStore;
use serde_json::json;

const STREAMS: usize = 1_000;
const SAMPLES: usize = 1_000;
const CLIENTS: usize = 16;
const BURST: Duration = Duration::from_secs(5);

#[tokio::main]
async fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).filter(|it| it != "--bench").collect();
    match &Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        ["serve", store] => serve(Path::new(store)).await,
        // `cargo test --all-targets` runs it too, but without that flag.
        [] if std::env::args().len() == 1 => Ok(()),
        [] => measure(100_000, None).await,
        [threads, paper @ ..] => measure(threads.parse()?, paper.first().map(Path::new)).await,
    }
}

fn deps() -> Result<Deps> {
    Resources::new(&Settings::load_from(Sources::default(), &Overrides::default())?)?.study()
}

/// The real review node, without the reading before it, which would only slow the filling.
fn reviews(store: SharedStore) -> Result<Graph<Study>> {
    let mut g = Graph::builder("extract", ());
    g.question::<DraftReview>();
    let reviewer = g.node("reviewer", study::review);
    g.edge(START, reviewer);
    g.route(reviewer, |_| END);
    Ok(g.build(store)?)
}

async fn serve(store: &Path) -> Result<()> {
    let store = SqliteStore::open(store)?.shared();
    let graph = reviews(store.clone())?;
    let offer = Offer::new("extract", move || Ok(Arc::new(graph.clone())));
    let desk = Desk::new(store).offer(offer).listen(0).await?;
    println!("{}", desk.url());
    desk.run().await
}

/// Gives the paper, and questions from all over the store.
async fn fill(
    store: &SharedStore,
    threads: usize,
    path: Option<&Path>,
) -> Result<(Paper, Vec<AskInfo>)> {
    let paper = match path {
        Some(path) => Paper::from_path(&**store, path).await?,
        None => {
            Paper::from_bytes(&**store, "paper.md", &include_bytes!("../tests/paper.md")[..])
                .await?
        }
    };
    let reading = pk_graph_builder::extract(deps()?, store.clone())?;
    let read = reading.invoke(Study::new(paper.clone(), &deps()?)).await?;
    pk_runtime::cancel(&**store, read.thread, Actor::unverified("load")).await?;
    let graph = reviews(store.clone())?;
    let start = |n| {
        tokio::spawn(graph.invoke(read.state.clone()).title(format!("paper {n}")).into_future())
    };
    let started = stream::iter(0..threads).map(start).buffer_unordered(256);
    started
        .map(|joined| joined?.map(drop).map_err(anyhow::Error::from))
        .try_collect::<()>()
        .await?;
    let asks =
        store.asks(pk_runtime::store::AskFilter { open: true, ..Default::default() }).await?;
    Ok((paper, asks.into_iter().step_by((threads / STREAMS).max(1)).collect()))
}

struct Served(Child);

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

async fn measure(threads: usize, paper: Option<&Path>) -> Result<()> {
    rlimit::increase_nofile_limit(4 * STREAMS as u64)?;
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("threads.db");
    let store = SqliteStore::open(&file)?.shared();
    let (paper, asks) = fill(&store, threads, paper).await?;
    let token = issue(&*store, "load", CredentialKind::Token).await?;

    let mut command = Command::new(std::env::current_exe()?);
    let mut served = Served(command.arg("serve").arg(&file).stdout(Stdio::piped()).spawn()?);
    let printed = std::io::BufReader::new(served.0.stdout.take().context("no output")?);
    let url = std::io::BufRead::lines(printed).next().context("the desk did not start")??;
    let client = pk_llm_provider::transport::client(&url.parse()?, false)?;
    let open = async |path: String| {
        client.get(format!("{url}{path}")).bearer_auth(&token).send().await?.error_for_status()
    };
    let ask = |n: usize| &asks[n % asks.len()];

    // They stay open through every other measure.
    let streams =
        (0..STREAMS).map(|n| open(format!("/api/threads/{}/events?after=3", ask(n).thread)));
    let streams = try_join_all(streams).await?;

    let pages: [(&str, &dyn Fn(usize) -> String); 4] = [
        ("inbox", &|_| "/".to_owned()),
        ("inbox_deep_page", &|n| format!("/?after={}", ask(n).id)),
        ("review_page", &|n| format!("/asks/{}", ask(n).id)),
        ("review_paper", &|_| format!("/papers/{}?name={}", paper.sha256, paper.file)),
    ];
    for (name, path) in pages {
        let mut times = Vec::new();
        for n in 0..SAMPLES {
            let began = Instant::now();
            open(path(n)).await?.bytes().await?;
            times.push(began.elapsed());
        }
        times.sort();
        let [p50, p99] =
            [50, 99].map(|share| times[SAMPLES * share / 100].as_micros() as f64 / 1e3);
        println!("{}", json!({ "name": name, "threads": threads, "p50_ms": p50, "p99_ms": p99 }));
    }

    let began = Instant::now();
    let reader = async |client: usize| {
        let mut reads = 0;
        while began.elapsed() < BURST {
            open(format!("/api/threads/{}", ask(reads * CLIENTS + client).thread))
                .await?
                .bytes()
                .await?;
            reads += 1;
        }
        anyhow::Ok(reads)
    };
    let reads: usize = try_join_all((0..CLIENTS).map(reader)).await?.into_iter().sum();
    let per_second = (reads as f64 / began.elapsed().as_secs_f64()).round();
    println!("{}", json!({ "name": "thread_reads", "clients": CLIENTS, "per_second": per_second }));

    // Every stream must still be alive, and hear what another process does.
    let cancel = |ask: &AskInfo| pk_runtime::cancel(&*store, ask.thread, Actor::unverified("load"));
    try_join_all(asks.iter().take(STREAMS).map(cancel)).await?;
    let heard = try_join_all(streams.into_iter().map(reqwest::Response::text)).await?;
    let heard = heard.iter().filter(|text| text.contains("cancelled")).count();
    // Only Linux tells another process's peak this simply. Elsewhere it is null.
    let status =
        std::fs::read_to_string(format!("/proc/{}/status", served.0.id())).unwrap_or_default();
    let peak =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next());
    let peak_mb = peak.and_then(|kb| kb.parse::<u64>().ok()).map(|kb| kb / 1024);
    println!(
        "{}",
        json!({ "name": "streams", "open": STREAMS, "heard": heard, "peak_mb": peak_mb })
    );
    Ok(())
}
