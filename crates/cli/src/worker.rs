//! `pk-agent worker`

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use pk_config::{Role, Settings};
use pk_fitting::Engine;
use pk_graph_builder::Resources;
use pk_llm_provider::{ErrorKind, LlmError};
use pk_postgres::{Factory, Worker};
use pk_runtime::SharedStore;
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
    let settings = Arc::new(options.settings()?);
    let store = options.open_postgres(&settings).await?;
    let build = |name: &str| runnable(name, settings.clone(), store.clone().shared());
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
        is_final: is_over_budget,
        on_cancel: pk_fitting::stop_jobs,
        drain_time: Duration::from_secs(arguments.drain.into()),
        probes,
    };
    worker.run(told_to_stop()?).await
}

/// What builds the workflow, if this machine has all that it needs.
fn runnable(name: &str, settings: Arc<Settings>, store: SharedStore) -> Result<Factory> {
    let engines = [Engine::Nlmixr2, Engine::Nonmem];
    if let Some(engine) = engines.into_iter().find(|engine| engine.workflow() == name) {
        engine.launch(&settings.fitting())?;
    }
    if matches!(name, "research" | "publish_post") {
        let has_model = !settings.models_for(Role::Agent).is_empty();
        ensure!(has_model, "it needs a language model: set LLM_MODEL");
    }
    let name = name.to_owned();
    let build = move || {
        let workflow = pk_registry::workflow(&name, &Resources::new(&settings)?, store.clone())?;
        workflow.with_context(|| {
            let names: Vec<_> = pk_registry::WORKFLOWS.iter().map(|(name, _)| *name).collect();
            format!("there is no such workflow: choose from {}", names.join(", "))
        })
    };
    build()?;
    Ok(Arc::new(build))
}

/// Each further try would get a new budget, and only a person may allow that.
fn is_over_budget(error: &anyhow::Error) -> bool {
    let mut model_errors = error.chain().filter_map(|cause| cause.downcast_ref::<LlmError>());
    model_errors.any(|error| error.kind == ErrorKind::BudgetExhausted)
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
