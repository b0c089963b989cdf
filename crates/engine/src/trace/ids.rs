//! Lets a span be sent with ids that were settled before. OpenTelemetry takes ids only from its generator.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering};

use opentelemetry::trace::{SpanId, TraceId};
use opentelemetry_sdk::trace::{IdGenerator, RandomIdGenerator};

static IN_USE: AtomicBool = AtomicBool::new(false);

thread_local! {
    static GIVEN: Cell<Option<(TraceId, SpanId)>> = const { Cell::new(None) };
}

/// The generator that the process's tracer must have.
#[derive(Debug)]
pub struct SpanIds(RandomIdGenerator);

impl SpanIds {
    pub fn for_tracer() -> Self {
        IN_USE.store(true, Ordering::Relaxed);
        Self(RandomIdGenerator::default())
    }
}

impl IdGenerator for SpanIds {
    fn new_trace_id(&self) -> TraceId {
        GIVEN.get().map_or_else(|| self.0.new_trace_id(), |(trace, _)| trace)
    }

    fn new_span_id(&self) -> SpanId {
        GIVEN.get().map_or_else(|| self.0.new_span_id(), |(_, span)| span)
    }
}

/// False in a process that sends no spans.
pub(super) fn are_in_use() -> bool {
    IN_USE.load(Ordering::Relaxed)
}

pub(super) fn giving(ids: (TraceId, SpanId), start_span: impl FnOnce()) {
    GIVEN.set(Some(ids));
    start_span();
    GIVEN.set(None);
}
