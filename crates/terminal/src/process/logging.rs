//! Logs on standard error, as text or JSON, and traces for a collector.

use tracing::{Level, Metadata};
use tracing_subscriber::filter::filter_fn;
use tracing_subscriber::prelude::*;

/// Libraries may log what they send and receive: prompts, rows, the parts of a URL.
fn is_ours(record: &Metadata) -> bool {
    record.target().starts_with("pk_")
}

/// The usual message is not JSON, and may quote the text that was being read.
fn log_panic(panic: &std::panic::PanicHookInfo) {
    tracing::error!(place = panic.location().map(ToString::to_string), "panicked");
}

/// Traces are sent in full once the result is dropped.
pub(super) fn start() -> impl Sized {
    let level = std::env::var("PK_AGENT_LOG").ok().and_then(|level| level.parse().ok());
    let level = level.unwrap_or(Level::WARN);
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false);
    let lines = match std::env::var("PK_AGENT_LOG_FORMAT") {
        Ok(format) if format.eq_ignore_ascii_case("json") => {
            std::panic::set_hook(Box::new(log_panic));
            lines.json().flatten_event(true).with_current_span(false).boxed()
        }
        _ => lines.without_time().boxed(),
    };
    let wanted = filter_fn(move |record| is_ours(record) && *record.level() <= level);
    let (spans, sender) = traces::start().unzip();
    tracing_subscriber::registry()
        .with(lines.with_filter(wanted.with_max_level_hint(level)))
        .with(spans)
        .init();
    sender
}

#[cfg(feature = "opentelemetry")]
mod traces {
    use opentelemetry::trace::TracerProvider;
    use opentelemetry_otlp::SpanExporter;
    use opentelemetry_sdk::Resource;
    use opentelemetry_sdk::trace::SdkTracerProvider;
    use tracing_subscriber::registry::LookupSpan;
    use tracing_subscriber::{Layer, filter::filter_fn};

    pub struct Sender(SdkTracerProvider);

    impl Drop for Sender {
        fn drop(&mut self) {
            let _ = self.0.shutdown();
        }
    }

    /// Only spans are sent. Their fields are names and ids, whereas a message may quote a service.
    pub fn start<S: tracing::Subscriber + for<'a> LookupSpan<'a>>()
    -> Option<(impl Layer<S>, Sender)> {
        std::env::var_os("OTEL_EXPORTER_OTLP_ENDPOINT").filter(|url| !url.is_empty())?;
        // This fails only if a provider is already installed, which serves as well.
        #[expect(deprecated, reason = "ring has no post-quantum key exchange, but builds anywhere")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let exporter = SpanExporter::builder().with_http().build();
        let exporter = exporter
            .map_err(|_| crate::output::note("No traces are sent: check the OTEL_ variables."))
            .ok()?;
        let provider = SdkTracerProvider::builder()
            .with_resource(Resource::builder().with_service_name("pk-agent").build())
            .with_batch_exporter(exporter)
            .build();
        let layer = tracing_opentelemetry::layer().with_tracer(provider.tracer("pk-agent"));
        let spans = filter_fn(|record| super::is_ours(record) && record.is_span());
        Some((layer.with_filter(spans), Sender(provider)))
    }
}

#[cfg(not(feature = "opentelemetry"))]
mod traces {
    pub fn start() -> Option<(tracing_subscriber::layer::Identity, ())> {
        None
    }
}
