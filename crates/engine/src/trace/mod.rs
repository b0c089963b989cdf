//! The spans of a job. It has one trace, whichever nodes work on it and however often.
//!
//! A span is sent only when it ends, so one that a node held open would be lost in a crash, and leave its children
//! without a parent. So only calls have live spans. The job, its iterations and its steps have ids that any node can
//! work out, and are sent when the job ends, from what is stored.

mod ids;
mod outline;

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use inquiro_store::jobs::Setup;
use inquiro_workflow::Timestamp;
use inquiro_workflow::job::Job;
use inquiro_workflow::step::StepId;
use opentelemetry::propagation::TextMapPropagator;
use opentelemetry::trace::{
    Span as _, SpanBuilder, SpanContext, SpanId, SpanKind, Status, TraceContextExt, TraceFlags, TraceId,
};
use opentelemetry::{Context, KeyValue, global};
use opentelemetry_sdk::propagation::TraceContextPropagator;
use opentelemetry_sdk::trace::{Config, IdGenerator, RandomIdGenerator, SamplingDecision};
use tracing::Span;
use tracing_opentelemetry::OpenTelemetrySpanExt;
use uuid::Uuid;

pub use ids::SpanIds;
pub(crate) use outline::{PastSpan, subtask_spans};

/// As the standard variables set it.
static SAMPLING: LazyLock<Config> = LazyLock::new(Config::default);

fn context_of(traceparent: &str) -> Context {
    let headers = HashMap::from([("traceparent".to_owned(), traceparent.to_owned())]);
    TraceContextPropagator::new().extract_with_context(&Context::new(), &headers)
}

fn traceparent_of(span: &SpanContext) -> String {
    format!("00-{}-{}-{:02x}", span.trace_id(), span.span_id(), span.trace_flags().to_u8())
}

pub fn trace_id(traceparent: &str) -> &str {
    traceparent.split('-').nth(1).unwrap_or_default()
}

/// The `traceparent` of a new job's span, and that of its caller's, which is empty if there is none.
pub(crate) fn begin(caller: Option<&str>) -> (String, String) {
    let (parent, random) = (context_of(caller.unwrap_or_default()), RandomIdGenerator::default());
    let caller = Some(parent.span().span_context().clone()).filter(SpanContext::is_valid);
    let trace = caller.as_ref().map_or_else(|| random.new_trace_id(), SpanContext::trace_id);
    let sampled = SAMPLING.sampler.should_sample(Some(&parent), trace, "job", &SpanKind::Server, &[], &[]);
    let flags = TraceFlags::default().with_sampled(sampled.decision == SamplingDecision::RecordAndSample);
    let own = SpanContext::new(trace, random.new_span_id(), flags, false, Default::default());
    (traceparent_of(&own), caller.as_ref().map(traceparent_of).unwrap_or_default())
}

pub(crate) fn mark_failed(span: &Span, code: &str) {
    span.set_attribute("error.type", code.to_owned());
    span.set_status(Status::error(code.to_owned()));
}

/// Sends a span whose time is over.
pub(crate) fn send(span: SpanBuilder, time: Range<Timestamp>, error: Option<&str>, parent: &Context) {
    let mut span = span.with_start_time(time.start.0).start_with_context(&global::tracer("inquiro"), parent);
    if let Some(code) = error {
        span.set_attribute(KeyValue::new("error.type", code.to_owned()));
        span.set_status(Status::error(code.to_owned()));
    }
    span.end_with_timestamp(time.end.0.max(time.start.0).into());
}

/// Which of a job's spans. Its id follows from this.
#[derive(Clone, PartialEq)]
pub(crate) enum Place {
    Job,
    Iteration(u32),
    Period(usize),
    /// Any other, by a name that is its own in the job.
    Named(String),
}

pub(crate) struct JobTrace {
    job: Uuid,
    root: SpanContext,
    caller: Context,
}

impl JobTrace {
    pub fn new(job: Uuid, setup: &Setup) -> Self {
        let root = context_of(&setup.traceparent).span().span_context().clone();
        Self { job, root, caller: context_of(&setup.caller_traceparent) }
    }

    pub fn job(&self) -> Uuid {
        self.job
    }

    pub fn id(&self) -> TraceId {
        self.root.trace_id()
    }

    /// Until the job ends, this is what makes its trace known to the collector.
    pub fn accepted(&self, time: Range<Timestamp>) {
        let span =
            SpanBuilder::from_name("accept").with_attributes([KeyValue::new("job.id", self.job.to_string())]);
        send(span, time, None, &self.context(&Place::Job));
    }

    /// What the spans of a step that starts now hang under.
    pub fn step(&self, job: &Job, step: StepId) -> Context {
        self.context(&match step {
            StepId::Subtask(position) => outline::place_of(&job.subtasks[position]),
            _ => job.state.current_period().map_or(Place::Job, Place::Period),
        })
    }

    pub fn ended(&self, job: &Job) {
        if ids::are_in_use() {
            self.send_all(outline::spans(job));
        }
    }

    pub fn send_all(&self, spans: Vec<PastSpan>) {
        for PastSpan { place, parent, name, time, mut attributes, error } in
            spans.into_iter().filter(|_| self.root.is_sampled())
        {
            attributes.push(KeyValue::new("job.id", self.job.to_string()));
            let span = SpanBuilder::from_name(name).with_attributes(attributes);
            let (span, parent) = match parent {
                Some(parent) => (span, self.context(&parent)),
                None => (span.with_kind(SpanKind::Server), self.caller.clone()),
            };
            ids::giving((self.id(), self.span_id(&place)), || send(span, time, error.as_deref(), &parent));
        }
    }

    fn context(&self, place: &Place) -> Context {
        let span = SpanContext::new(
            self.id(),
            self.span_id(place),
            self.root.trace_flags(),
            false,
            Default::default(),
        );
        Context::new().with_remote_span_context(span)
    }

    fn span_id(&self, place: &Place) -> SpanId {
        let name = match place {
            Place::Job => return self.root.span_id(),
            Place::Iteration(number) => format!("iteration {number}"),
            Place::Period(number) => format!("period {number}"),
            Place::Named(name) => name.clone(),
        };
        SpanId::from_hex(&inquiro_evidence::digest(format!("{} {name}", self.job))[..16])
            .unwrap_or(SpanId::INVALID)
    }
}
