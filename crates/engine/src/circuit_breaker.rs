//! Holds jobs back while a model's account cannot work, so that they do not all fail in turn.

use inquiro_evidence::Notice;
use parking_lot::Mutex;

#[derive(Default)]
pub struct CircuitBreaker(Mutex<Option<Notice>>);

impl CircuitBreaker {
    /// Why this node starts no jobs, if it does not.
    pub fn reason(&self) -> Option<Notice> {
        self.0.lock().clone()
    }

    /// True for the first job to meet the fault. That one fails, so that someone hears of it.
    pub(crate) fn trip(&self, fault: &Notice) -> bool {
        let reason = Notice::new("jobs_held", format!("jobs wait until the model works again: {fault}"));
        let is_first = self.0.lock().replace(reason.clone()).is_none();
        if is_first {
            tracing::error!("{reason}");
        }
        is_first
    }

    pub(crate) fn reset(&self) {
        tracing::info!("the model works again, and jobs go on");
        *self.0.lock() = None;
    }
}
