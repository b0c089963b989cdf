//! What an operator learns of a job's start and end: a line in the log, the metrics, and the job's spans.

use inquiro_workflow::job::{Changes, Doing, Job, Status};

use crate::Engine;
use crate::trace::JobTrace;

impl Engine {
    /// `changes` have just been committed. Only codes are logged, since a message may quote a document.
    pub(crate) fn observe(&self, trace: &JobTrace, job: &Job, changes: &Changes) {
        let (state, id, trace_id) = (&job.state, trace.job(), trace.id());
        let has = |kind: &str| changes.events.iter().any(|event| event.kind == kind);
        if has("job.started") || has("job.resumed") {
            let before = state.periods().rfind(|period| !matches!(period.doing, Doing::Stage(_)));
            if let Some(queued) = before.filter(|period| period.doing == Doing::Queued) {
                self.metrics.left_queue(queued.time.end.millis_since(queued.time.start) as f64 / 1000.0);
            }
            tracing::info!(job.id = %id, %trace_id, "job {}", if has("job.started") { "started" } else { "resumed" });
        }
        if !state.status.has_ended() || changes.events.is_empty() {
            return;
        }
        let seconds = state.updated_at.millis_since(state.created_at) as f64 / 1000.0;
        self.metrics.job_ended(state, seconds);
        trace.ended(job);
        let (status, stop_reason) = (state.status, state.stop_reason.map(tracing::field::display));
        if status == Status::Failed {
            let error = state.error.as_ref().map(|error| error.code.as_str());
            tracing::warn!(job.id = %id, %trace_id, seconds, error, "job failed");
        } else {
            tracing::info!(job.id = %id, %trace_id, seconds, stop_reason, coverage = state.coverage, "job {status}");
        }
    }
}
