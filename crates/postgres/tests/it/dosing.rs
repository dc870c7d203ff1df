//! The workflow that the tests run: a question, and then an effect.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use pk_postgres::{PostgresStore, Worker};
use pk_runtime::Workflow;
use pk_runtime::prelude::*;

#[derive(State, Clone, Debug, Default, PartialEq, serde::Serialize)]
pub struct Order {
    pub dose: u32,
    pub given: Option<u32>,
}

impl std::fmt::Display for Order {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} mg", self.dose)
    }
}

pub fn order(dose: u32) -> Order {
    Order { dose, given: None }
}

pub fn reviewer() -> Actor {
    Actor { name: "reviewer".into(), authenticated: true }
}

/// The outside world is a text file, to which every act adds its key.
async fn give(ctx: Ctx<PathBuf>, order: Arc<Order>) -> Result<OrderUpdate> {
    ctx.ask("dose", &Confirm::new(format!("Give {order}?"))).await?;
    let world = ctx.deps();
    let act = |key| async move {
        // The request and the reply each take a moment, in which a fault can strike.
        tokio::time::sleep(Duration::from_millis(20)).await;
        let mut file = OpenOptions::new().create(true).append(true).open(world)?;
        file.write_all(format!("{key}\n").as_bytes())?;
        tokio::time::sleep(Duration::from_millis(20)).await;
        Ok(())
    };
    ctx.effect("give", &order.dose, act).await?;
    Ok(Order::update().given(Some(order.dose)))
}

pub fn dosing(world: &Path, store: SharedStore) -> Result<Graph<Order>> {
    one_node("dosing", world.to_owned(), store, give)
}

pub fn acts(world: &Path) -> Vec<String> {
    std::fs::read_to_string(world).unwrap_or_default().lines().map(String::from).collect()
}

pub fn one_node<
    D: Send + Sync + 'static,
    Fut: Future<Output = Result<OrderUpdate>> + Send + 'static,
>(
    name: &'static str,
    deps: D,
    store: SharedStore,
    work: impl Fn(Ctx<D>, Arc<Order>) -> Fut + Send + Sync + 'static,
) -> Result<Graph<Order>> {
    let mut g = Graph::builder(name, deps);
    let work = g.node("work", work);
    g.edge(START, work);
    g.edge(work, END);
    Ok(g.build(store)?)
}

pub fn worker(store: &PostgresStore, workflow: impl Workflow + 'static) -> Worker {
    let workflow: Arc<dyn Workflow> = Arc::new(workflow);
    Worker {
        store: store.clone(),
        workflows: vec![Arc::new(move || Ok(workflow.clone()))],
        concurrency: 16,
        retries: 1,
        is_final: |_| false,
        on_cancel: |_| Ok(()),
        drain_time: Duration::from_secs(30),
        probes: None,
    }
}

pub fn queueing(store: &PostgresStore) -> SharedStore {
    store.clone().leaving_work_to_workers(true).shared()
}
