//! Times the libraries' entry points, as a part of `make bench-product`.
//!
//! It takes a folder that `bench/product` has filled, and prints a line of JSON for each case.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use cpu_time::ProcessTime;
use pk_config::{Overrides, Settings, Sources};
use pk_documents::Document;
use pk_export::{Drafts, Format, Source};
use pk_fitting::data::DataSet;
use pk_graph_builder::Resources;
use pk_nodes::library;
use pk_nodes::study::{Paper, Study};
use pk_pharmacometrics::simulation::{Scenario, simulate};
use pk_pharmacometrics::{apply_review, derive_and_check};
use pk_runtime::log::Log;
use pk_runtime::{Actor, SharedStore, Status, ThreadId};
use pk_schemas::{PkModel, Review};
use pk_store::SqliteStore;
use serde::Deserialize;
use serde_json::json;

const RUNS: usize = 9;

/// What `bench/product/workplace.py` says of its folder.
#[derive(Deserialize)]
struct Inputs {
    tables: usize,
    send_backs: usize,
    approved: usize,
    data_subjects: usize,
    subjects: usize,
    doses: u32,
    profiles: usize,
    long_thread: ThreadId,
    exported_threads: Vec<ThreadId>,
}

#[tokio::main]
async fn main() -> Result<()> {
    // A plain `cargo bench` or `cargo test --all-targets` gives no folder.
    let folder = std::env::args_os().skip(1).map(PathBuf::from).find(|path| path.is_dir());
    let Some(folder) = folder else { return Ok(()) };
    let inputs = serde_json::from_slice(&fs::read(folder.join("inputs.json"))?)?;
    let store = SqliteStore::open(folder.join("threads.db"))?.shared();
    let model = papers(&folder, &inputs).await?;
    numbers(&folder, &inputs, &model).await?;
    records(&store, &inputs).await?;
    threads(&folder, &inputs, &store).await
}

/// Prints the median cost of `work`, which says whether its result is right.
async fn time(name: &str, size: &str, mut work: impl AsyncFnMut() -> Result<bool>) -> Result<()> {
    // This sets the process's peak back to what it holds now.
    fs::write("/proc/self/clear_refs", "5")?;
    let (mut walls, mut cpus) = (Vec::new(), Vec::new());
    for _ in 0..RUNS {
        let (cpu, wall) = (ProcessTime::now(), Instant::now());
        let is_right = work().await?;
        walls.push(wall.elapsed());
        cpus.push(cpu.elapsed());
        ensure!(is_right, "{name} gave a wrong result");
    }
    let [wall, cpu] =
        [walls, cpus].map(|mut all| all.select_nth_unstable(RUNS / 2).1.as_secs_f64());
    let status = fs::read_to_string("/proc/self/status")?;
    let peak = status.split_whitespace().skip_while(|&word| word != "VmHWM:").nth(1);
    let peak = 1024 * peak.context("no peak of memory")?.parse::<u64>()?;
    let cost = json!({ "wall": wall, "cpu": cpu, "peak": peak });
    println!("{}", json!({ "name": name, "size": size, "cost": cost }));
    Ok(())
}

async fn papers(folder: &Path, inputs: &Inputs) -> Result<PkModel> {
    let size = &format!("{} tables", inputs.tables);
    for ending in ["xml", "html", "docx", "md", "txt", "pdf"] {
        let name = format!("paper.{ending}");
        let bytes = fs::read(folder.join(&name))?;
        let parse = async || Ok(Document::parse(&name, &bytes)?.tables.len() == inputs.tables);
        time(&format!("Document::parse, {ending}"), size, parse).await?;
    }
    let document = Document::parse("paper.xml", &fs::read(folder.join("paper.xml"))?)?;
    let read = async || Ok(pk_reader::read(&document).models[0].parameters.len() == 5);
    time("pk_reader::read", size, read).await?;
    let estimates = async || Ok(pk_reader::estimates(&document).len() >= 5);
    time("pk_reader::estimates", size, estimates).await?;

    let mut draft = pk_reader::read(&document);
    let check = async || {
        derive_and_check(&mut draft);
        Ok(draft.models[0].half_life_h.is_some())
    };
    time("derive_and_check", size, check).await?;
    let review = Review::Edit { choose: None, set: vec!["CL=20 L/h".into()], reason: "A".into() };
    let edit = async || {
        Ok(apply_review(&draft, &review, "ann")?.models[0].half_life_h
            < draft.models[0].half_life_h)
    };
    time("apply_review", size, edit).await?;
    Ok(draft.models.swap_remove(0))
}

async fn numbers(folder: &Path, inputs: &Inputs, model: &PkModel) -> Result<()> {
    let Inputs { subjects, doses, data_subjects, .. } = *inputs;
    for (name, size, subjects, repeat) in [
        ("simulate, subjects", format!("{subjects} subjects"), subjects, None),
        ("simulate, doses", format!("{doses} doses"), 20, Some((doses, 12.0))),
    ] {
        let scenario = Scenario { population: Some((subjects, 1)), repeat, ..Scenario::default() };
        let run = async || Ok(simulate(model, &scenario)?.subjects().count() == subjects);
        time(name, &size, run).await?;
    }
    let bytes = fs::read(folder.join("data.csv"))?;
    let parse = async || Ok(DataSet::parse(&bytes)?.summary().subjects == data_subjects);
    time("DataSet::parse", &format!("{data_subjects} subjects"), parse).await
}

async fn records(store: &SharedStore, inputs: &Inputs) -> Result<()> {
    let load = async || Ok(Log::load(&**store, inputs.long_thread).await?.status() == Status::Done);
    time("Log::load, which verifies", &format!("{} send-backs", inputs.send_backs), load).await?;
    let recall = async || Ok(library::search(&**store, "oral", 50).await?.len() == 50);
    time("library::search, 50 recalled", &format!("{} entries", inputs.approved), recall).await?;

    let mut sources = Vec::new();
    for &thread in &inputs.exported_threads {
        let log = Log::load(&**store, thread).await?;
        sources.push(Source::new(&**store, log, Drafts::Refused, "pk-agent").await?);
    }
    for format in Format::ALL {
        let (sources, size) = match format {
            Format::Nlmixr2 | Format::Nonmem => (&sources[..1], String::new()),
            _ => (&sources[..], format!("{} threads", sources.len())),
        };
        let expected = if format == Format::Xlsx { "xl/worksheets" } else { "12.4" };
        let export = async || {
            let bytes = pk_export::export(sources, format)?;
            Ok(bytes.windows(expected.len()).any(|part| part == expected.as_bytes()))
        };
        time(&format!("export, {}", format.name()), &size, export).await?;
    }
    Ok(())
}

async fn threads(folder: &Path, inputs: &Inputs, store: &SharedStore) -> Result<()> {
    let sources = Sources { folder: Some(folder.join("settings")), ..Sources::default() };
    let settings = || Settings::load_from(sources.clone(), &Overrides::default());
    let load = async || Ok(settings()?.fitting().max_minutes == 90.0);
    time("Settings::load_from", &format!("{} profiles", inputs.profiles), load).await?;
    let deps = Resources::new(&settings()?)?.study()?;
    let build = || pk_graph_builder::extract(deps.clone(), store.clone());
    time("building a graph", "", async || Ok(build()?.name() == "extract")).await?;

    let (graph, size) = (build()?, &format!("{} tables", inputs.tables));
    let paper = Paper::from_path(&**store, &folder.join("paper.xml")).await?;
    let mut asks = Vec::new();
    let start = async || {
        let draft = graph.invoke(Study::new(paper.clone(), &deps)).await?;
        asks.extend(draft.questions.iter().map(|question| question.id));
        Ok(draft.status == Status::Waiting)
    };
    time("Graph::invoke", size, start).await?;
    let answer = async || {
        let ask = asks.pop().context("no question")?;
        let done = graph.answer(ask, &Review::Approve {}, Actor::unverified("ann")).await?;
        Ok(done.status == Status::Done)
    };
    time("Graph::answer", size, answer).await?;

    let (thread, size) = (inputs.long_thread, &format!("{} send-backs", inputs.send_backs));
    let load = async || Ok(graph.load(thread).await?.state.comments.len() == inputs.send_backs);
    time("Graph::load", size, load).await?;
    time("Graph::fork", size, async || {
        Ok(graph.fork(thread, 1, |_| {}).await?.status == Status::Waiting)
    })
    .await
}
