use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::body::Bytes;
use axum::routing::post;
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::common::v1::any_value::Value;
use opentelemetry_proto::tonic::trace::v1::Span;
use opentelemetry_proto::tonic::trace::v1::status::StatusCode;
use prost::Message;

use crate::Mock;

#[derive(Debug, Clone)]
pub struct SeenSpan {
    pub name: String,
    pub trace: String,
    pub id: String,
    pub parent: String,
    pub nanos: std::ops::Range<u64>,
    pub attributes: BTreeMap<String, String>,
    pub is_error: bool,
}

/// Takes OTLP over HTTP, as Jaeger does.
pub struct Collector {
    pub mock: Mock,
    spans: Arc<Mutex<Vec<SeenSpan>>>,
}

impl Collector {
    pub async fn start() -> Self {
        let spans = Arc::new(Mutex::new(Vec::new()));
        let seen = spans.clone();
        let receive = move |body: Bytes| async move {
            let export = ExportTraceServiceRequest::decode(body).unwrap();
            let scopes = export.resource_spans.into_iter().flat_map(|resource| resource.scope_spans);
            seen.lock().unwrap().extend(scopes.flat_map(|scope| scope.spans).map(read));
        };
        Self { mock: Mock::serve(Router::new().route("/v1/traces", post(receive))).await, spans }
    }

    /// The spans of a job, once its own has come and none lacks its parent.
    pub async fn whole_trace(&self, job: &serde_json::Value) -> Vec<SeenSpan> {
        let whole = async || {
            let own: Vec<SeenSpan> =
                self.spans().into_iter().filter(|span| job["trace_id"] == span.trace).collect();
            let has_parent =
                |span: &SeenSpan| span.name == "job" || own.iter().any(|other| other.id == span.parent);
            (own.iter().any(|span| span.name == "job") && own.iter().all(has_parent)).then_some(own)
        };
        crate::eventually("a whole trace", whole).await
    }

    pub fn spans(&self) -> Vec<SeenSpan> {
        self.spans.lock().unwrap().clone()
    }
}

fn read(span: Span) -> SeenSpan {
    let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect();
    let text = |value| match value {
        Value::StringValue(text) => text,
        Value::IntValue(number) => number.to_string(),
        Value::DoubleValue(number) => number.to_string(),
        other => format!("{other:?}"),
    };
    SeenSpan {
        trace: hex(&span.trace_id),
        id: hex(&span.span_id),
        parent: hex(&span.parent_span_id),
        nanos: span.start_time_unix_nano..span.end_time_unix_nano,
        attributes: span
            .attributes
            .into_iter()
            .filter_map(|pair| Some((pair.key, text(pair.value?.value?))))
            .collect(),
        is_error: span.status.is_some_and(|status| status.code() == StatusCode::Error),
        name: span.name,
    }
}
