//! What a supervisor and Prometheus ask a worker. The answers hold only counts.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::State;
use axum::http::StatusCode;
use axum::routing::get;
use futures::FutureExt;
use graphile_worker::ShutdownSignal;
use pk_runtime::Store;
use tokio::net::TcpListener;
use tokio::time::timeout;

use super::job::Crew;

/// A probe does not wait longer than this for the database.
const PATIENCE: Duration = Duration::from_secs(2);
const UNSETTLED_THREADS: &str = "
    SELECT wanted, (SELECT count(*) FROM pk_agent.threads
                    WHERE status = wanted AND status IN ('running', 'queued', 'interrupted', 'failed'))
    FROM unnest(ARRAY['running', 'queued', 'interrupted', 'failed']) AS wanted";

type Probed = State<(Arc<Crew>, ShutdownSignal)>;

/// Ends only on an error.
pub(super) async fn serve(
    listener: Option<TcpListener>,
    crew: Arc<Crew>,
    stop: ShutdownSignal,
) -> io::Result<()> {
    let Some(listener) = listener else { return std::future::pending().await };
    let routes = Router::new()
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(readiness))
        .route("/metrics", get(metrics));
    axum::serve(listener, routes.with_state((crew, stop))).await
}

async fn readiness(State((crew, stop)): Probed) -> (StatusCode, &'static str) {
    if stop.now_or_never().is_some() {
        return (StatusCode::SERVICE_UNAVAILABLE, "draining\n");
    }
    match timeout(PATIENCE, crew.store.requires_second_person()).await {
        Ok(Ok(_)) => (StatusCode::OK, "ready\n"),
        _ => (StatusCode::SERVICE_UNAVAILABLE, "the database is out of reach\n"),
    }
}

async fn metrics(State((crew, _)): Probed) -> String {
    let count = sqlx::query_as::<_, (String, i64)>(UNSETTLED_THREADS).fetch_all(&crew.store.pool);
    let threads = timeout(PATIENCE, count).await.ok().and_then(Result::ok).unwrap_or_default();

    let mut text =
        family("pk_agent_worker_busy", "gauge", "Threads that this worker is advancing.");
    text += &format!("pk_agent_worker_busy {}\n", crew.unfinished().len());
    text += &family("pk_agent_job_seconds", "summary", "This worker's jobs, by how they ended.");
    for (ending, (count, time)) in crew.endings.lock().iter() {
        let seconds = time.as_secs_f64();
        text += &format!("pk_agent_job_seconds_count{{ending=\"{ending}\"}} {count}\n");
        text += &format!("pk_agent_job_seconds_sum{{ending=\"{ending}\"}} {seconds}\n");
    }
    text += &family("pk_agent_unsettled_threads", "gauge", "Such threads in the whole store.");
    for (status, count) in threads {
        text += &format!("pk_agent_unsettled_threads{{status=\"{status}\"}} {count}\n");
    }
    text
}

fn family(name: &str, kind: &str, help: &str) -> String {
    format!("# HELP {name} {help}\n# TYPE {name} {kind}\n")
}
