//! `pk-agent worker`

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use pk_fitting::Engine;
use pk_graph_builder::Resources;
use pk_postgres::Worker;
use pk_runtime::{SharedStore, Workflow};
use pk_terminal::Options;
use tokio::net::TcpListener;

#[derive(clap::Args)]
pub struct Arguments {
    /// Take only this workflow's threads; may be repeated [default: all that can run here]
    #[arg(long = "workflow", value_name = "NAME")]
    workflows: Vec<String>,
    /// Advance this many threads at once
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = clap::value_parser!(u16).range(1..))]
    concurrency: u16,
    /// Resume a failing thread this often before parking it
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..=20))]
    retries: u8,
    /// After SIGTERM, let threads go on for this long before handing them to other workers
    #[arg(long, value_name = "SECONDS", default_value_t = 25)]
    drain: u32,
    /// Serve /healthz, /readyz and /metrics here, such as 127.0.0.1:9464
    #[arg(long, value_name = "ADDRESS")]
    probes: Option<SocketAddr>,
}

pub async fn run(arguments: Arguments, options: &Options) -> Result<()> {
    let settings = options.settings()?;
    let store = options.open_postgres(&settings).await?;
    let resources = Resources::new(&settings)?;
    let build = |name: &str| runnable(name, &resources, store.clone().shared());
    let mut workflows = Vec::new();
    for name in &arguments.workflows {
        workflows.push(build(name).with_context(|| format!("`{name}` cannot run here"))?);
    }
    if workflows.is_empty() {
        for (name, _) in pk_registry::WORKFLOWS {
            match build(name) {
                Ok(workflow) => workflows.push(workflow),
                Err(why) => tracing::warn!("`{name}` is left to other workers: {why:#}"),
            }
        }
    }
    let probes = match arguments.probes {
        Some(address) => Some(
            TcpListener::bind(address)
                .await
                .with_context(|| format!("cannot listen on {address}"))?,
        ),
        None => None,
    };
    let worker = Worker {
        store,
        workflows,
        concurrency: arguments.concurrency.into(),
        retries: arguments.retries.into(),
        drain_time: Duration::from_secs(arguments.drain.into()),
        probes,
    };
    worker.run(told_to_stop()?).await
}

/// The workflow, if this machine has all that it needs.
fn runnable(name: &str, resources: &Resources, store: SharedStore) -> Result<Arc<dyn Workflow>> {
    let engines = [Engine::Nlmixr2, Engine::Nonmem];
    if let Some(engine) = engines.into_iter().find(|engine| engine.workflow() == name) {
        engine.launch(&resources.settings.fitting())?;
    }
    pk_registry::workflow(name, resources, store)?.context("there is no such workflow")
}

/// Completes on SIGTERM, or on Windows on Ctrl-Break.
fn told_to_stop() -> std::io::Result<impl Future<Output = ()>> {
    #[cfg(unix)]
    let mut signal = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?;
    #[cfg(windows)]
    let mut signal = tokio::signal::windows::ctrl_break()?;
    Ok(async move {
        signal.recv().await;
        tracing::info!("draining");
    })
}
