//! Logs on stderr, and spans over OTLP when the standard variables name a collector.

use std::time::Duration;

use inquiro_engine::SpanIds;
use opentelemetry::trace::{Span, Tracer, TracerProvider};
use opentelemetry_otlp::{ExporterBuildError, SpanExporter};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::trace::SdkTracerProvider;
use tracing::Level;
use tracing_subscriber::filter::{EnvFilter, FilterExt, Targets, filter_fn};
use tracing_subscriber::prelude::*;

use crate::settings::LogFormat;

/// How long an exit waits for the last spans. A dead collector costs no more than this.
const FLUSH_TIME: Duration = Duration::from_secs(1);

pub struct Telemetry(Option<SdkTracerProvider>);

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn has_collector() -> bool {
    ["OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"]
        .into_iter()
        .find_map(variable)
        .is_some()
        && !variable("OTEL_SDK_DISABLED").is_some_and(|value| value.eq_ignore_ascii_case("true"))
        && variable("OTEL_TRACES_EXPORTER").as_deref() != Some("none")
}

/// It takes its address, headers and compression from the standard variables. None if they name no collector.
fn tracer_provider() -> Option<Result<SdkTracerProvider, ExporterBuildError>> {
    let mut resource = Resource::builder();
    if variable("OTEL_SERVICE_NAME").is_none()
        && !variable("OTEL_RESOURCE_ATTRIBUTES").is_some_and(|all| all.contains("service.name="))
    {
        resource = resource.with_service_name("inquiro");
    }
    let exporter = has_collector().then(|| SpanExporter::builder().with_http().build())?;
    let builder =
        SdkTracerProvider::builder().with_resource(resource.build()).with_id_generator(SpanIds::for_tracer());
    Some(exporter.map(|exporter| builder.with_batch_exporter(exporter).build()))
}

/// Sends one span as any other is sent, and waits for the collector's answer. It blocks.
pub fn try_collector() -> Option<anyhow::Result<()>> {
    let send = |provider: SdkTracerProvider| {
        provider.tracer("inquiro").start("doctor").end();
        Ok(provider.force_flush()?)
    };
    Some(tracer_provider()?.map_err(Into::into).and_then(send))
}

/// A collector that cannot be used stops no command.
pub fn start(is_service: bool, format: LogFormat) -> Telemetry {
    let (provider, fault) =
        tracer_provider().transpose().map_or_else(|fault| (None, Some(fault)), |own| (own, None));
    let spans = provider.as_ref().map(|provider| {
        opentelemetry::global::set_tracer_provider(provider.clone());
        let layer = tracing_opentelemetry::layer().with_tracer(provider.tracer("inquiro"));
        let layer =
            layer.with_location(false).with_threads(false).with_tracked_inactivity(false).with_target(false);
        layer.with_filter(
            Targets::new().with_targets([("inquiro_engine", Level::INFO), ("inquiro_research", Level::INFO)]),
        )
    });
    // A command tells of its own job itself.
    let default_level =
        if is_service { "error,inquiro=info" } else { "error,inquiro=warn,inquiro_engine::observe=off" };
    // The MCP library logs whole messages, in which a server may repeat its secrets.
    let levels =
        EnvFilter::new(format!("{},rmcp=off", variable("RUST_LOG").as_deref().unwrap_or(default_level)));
    let logs = tracing_subscriber::fmt::layer().with_writer(|| crate::terminal::LogWriter).with_target(false);
    let logs = match format {
        LogFormat::Text => logs.boxed(),
        LogFormat::Json => {
            logs.json().flatten_event(true).with_current_span(false).with_span_list(false).boxed()
        }
    };
    tracing_subscriber::registry()
        .with(spans)
        .with(crate::progress::layer())
        .with(logs.with_filter(levels.and(filter_fn(|about| about.is_event()))))
        .init();
    if let Some(fault) = fault {
        tracing::warn!("no spans are sent, since the OTEL_ variables cannot be used: {fault}");
    }
    Telemetry(provider)
}

impl Drop for Telemetry {
    fn drop(&mut self) {
        if let Some(provider) = &self.0 {
            let _ = provider.shutdown_with_timeout(FLUSH_TIME);
        }
    }
}
