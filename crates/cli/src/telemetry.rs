//! Logs on stderr, and spans over OTLP when the standard variables name a collector.

use std::time::Duration;

use opentelemetry::trace::TracerProvider;
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::trace::SdkTracerProvider;
use tracing::Level;
use tracing_subscriber::filter::{EnvFilter, FilterExt, Targets, filter_fn};
use tracing_subscriber::prelude::*;

/// How long an exit waits for the last spans. A dead collector costs no more than this.
const FLUSH_TIME: Duration = Duration::from_secs(1);

pub struct Telemetry(Option<SdkTracerProvider>);

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

pub fn collector_url() -> Option<String> {
    let of_base = || {
        variable("OTEL_EXPORTER_OTLP_ENDPOINT")
            .map(|base| format!("{}/v1/traces", base.trim_end_matches('/')))
    };
    variable("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT").or_else(of_base)
}

pub fn start(is_service: bool) -> anyhow::Result<Telemetry> {
    let has_collector = collector_url().is_some()
        && !variable("OTEL_SDK_DISABLED").is_some_and(|value| value.eq_ignore_ascii_case("true"))
        && variable("OTEL_TRACES_EXPORTER").as_deref() != Some("none");
    let mut provider = None;
    if has_collector {
        let mut resource = Resource::builder();
        if variable("OTEL_SERVICE_NAME").is_none()
            && !variable("OTEL_RESOURCE_ATTRIBUTES").is_some_and(|all| all.contains("service.name="))
        {
            resource = resource.with_service_name("inquiro");
        }
        let exporter = opentelemetry_otlp::SpanExporter::builder().with_http().build()?;
        provider = Some(
            SdkTracerProvider::builder()
                .with_resource(resource.build())
                .with_batch_exporter(exporter)
                .build(),
        );
    }
    let spans = provider.as_ref().map(|provider| {
        let layer = tracing_opentelemetry::layer().with_tracer(provider.tracer("inquiro"));
        let layer =
            layer.with_location(false).with_threads(false).with_tracked_inactivity(false).with_target(false);
        layer.with_filter(
            Targets::new().with_targets([("inquiro_engine", Level::INFO), ("inquiro_research", Level::INFO)]),
        )
    });
    let default_level = if is_service { "error,inquiro=info" } else { "error,inquiro=warn" };
    let levels = EnvFilter::new(variable("RUST_LOG").as_deref().unwrap_or(default_level));
    let logs = tracing_subscriber::fmt::layer().with_writer(|| crate::terminal::LogWriter).with_target(false);
    tracing_subscriber::registry()
        .with(spans)
        .with(crate::progress::layer())
        .with(logs.with_filter(levels.and(filter_fn(|about| about.is_event()))))
        .init();
    Ok(Telemetry(provider))
}

impl Drop for Telemetry {
    fn drop(&mut self) {
        if let Some(provider) = &self.0 {
            let _ = provider.shutdown_with_timeout(FLUSH_TIME);
        }
    }
}
