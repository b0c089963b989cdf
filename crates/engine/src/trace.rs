//! The spans of a job. It has one trace, whichever nodes work on it and however often.

use std::collections::HashMap;

use inquiro_workflow::coverage::Iteration;
use inquiro_workflow::step::{Step, Work};
use opentelemetry::Context;
use opentelemetry::propagation::TextMapPropagator;
use opentelemetry::trace::{Status, TraceContextExt};
use opentelemetry_sdk::propagation::TraceContextPropagator;
use opentelemetry_sdk::trace::{IdGenerator, RandomIdGenerator};
use tracing::{Span, info_span};
use tracing_opentelemetry::OpenTelemetrySpanExt;
use uuid::Uuid;

fn context_of(traceparent: &str) -> Context {
    let headers = HashMap::from([("traceparent".to_owned(), traceparent.to_owned())]);
    TraceContextPropagator::new().extract_with_context(&Context::new(), &headers)
}

pub fn trace_id(traceparent: &str) -> &str {
    traceparent.split('-').nth(1).unwrap_or_default()
}

/// The root span and its `traceparent`. It ends at submission: Jaeger calls a trace incomplete until then.
pub(crate) fn root(job: Uuid, caller: Option<&str>) -> (Span, String) {
    let caller = context_of(caller.unwrap_or_default());
    let span = info_span!(parent: None, "job", otel.kind = "server", job.id = %job);
    let _ = span.set_parent(caller.clone());
    // With no exporter there is no span to name, but the job still gets a trace id.
    let known = [span.context(), caller].map(|context| context.span().span_context().clone());
    let traceparent = match known.iter().find(|context| context.is_valid()) {
        Some(own) => format!("00-{}-{}-{:02x}", own.trace_id(), own.span_id(), own.trace_flags().to_u8()),
        None => {
            let ids = RandomIdGenerator::default();
            format!("00-{}-{}-01", ids.new_trace_id(), ids.new_span_id())
        }
    };
    (span, traceparent)
}

pub(crate) fn mark_failed(span: &Span, code: &str) {
    span.set_attribute("error.type", code.to_owned());
    span.set_status(Status::error(code.to_owned()));
}

pub(crate) struct JobTrace {
    job: Uuid,
    root: Context,
    iteration: Option<(u32, Span)>,
}

impl JobTrace {
    pub fn new(job: Uuid, traceparent: &str) -> Self {
        Self { job, root: context_of(traceparent), iteration: None }
    }

    pub fn step(&mut self, step: &Step) -> Span {
        let number = step.iteration;
        match &step.work {
            Work::Plan(_) | Work::ChooseGoal(_) => {
                self.under_root(info_span!(parent: None, "plan", job.id = %self.job))
            }
            Work::Critique { .. } => {
                self.under_root(info_span!(parent: None, "review plan", job.id = %self.job))
            }
            Work::Check { .. } => {
                self.iteration = None;
                self.under_root(info_span!(parent: None, "check report", job.id = %self.job))
            }
            Work::Research(assignment)
            | Work::WriteScript(assignment)
            | Work::Compute { assignment, .. }
            | Work::Conclude(assignment) => info_span!(
                parent: self.iteration(number),
                "subtask",
                otel.name = format!("subtask {}", assignment.spec.id),
                subtask.id = assignment.spec.id,
                subtask.wave = i64::from(assignment.wave),
            ),
            Work::Write { .. } => info_span!(parent: self.iteration(number), "write"),
            Work::Evaluate { .. } => info_span!(parent: self.iteration(number), "evaluation"),
            Work::ProposeQueries { .. } => info_span!(parent: self.iteration(number), "propose gap queries"),
        }
    }

    /// `span` is that of the evaluator's step. A round with no evidence has none, and gets one here.
    pub fn evaluated(&mut self, record: &Iteration, span: Option<&Span>) {
        let span = span
            .cloned()
            .unwrap_or_else(|| info_span!(parent: self.iteration(record.iteration), "evaluation"));
        let rules: Vec<String> = record.rules.iter().map(ToString::to_string).collect();
        span.set_attribute("evaluation.coverage", record.coverage);
        span.set_attribute("evaluation.rules", rules.join(","));
        span.set_attribute("evaluation.should_continue", record.should_continue);
    }

    fn iteration(&mut self, number: u32) -> &Span {
        let current = self.iteration.take().filter(|(current, _)| *current == number).unwrap_or_else(|| {
            let name = format!("iteration {number}");
            let span = info_span!(parent: None, "iteration", otel.name = name, job.id = %self.job, job.iteration = i64::from(number));
            (number, self.under_root(span))
        });
        &self.iteration.insert(current).1
    }

    fn under_root(&self, span: Span) -> Span {
        let _ = span.set_parent(self.root.clone());
        span
    }
}
