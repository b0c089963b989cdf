//! Holds jobs back while this node cannot work on them, so that they do not all fail in turn.

use std::collections::BTreeMap;

use inquiro_evidence::Notice;
use parking_lot::Mutex;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
pub enum Fault {
    /// Its account lets it take no calls.
    #[strum(to_string = "the model")]
    Model,
    #[strum(to_string = "the disk of this node's indexes")]
    IndexDisk,
}

#[derive(Default)]
pub struct CircuitBreaker(Mutex<BTreeMap<Fault, Notice>>);

impl CircuitBreaker {
    /// Why this node starts no jobs, if it does not.
    pub fn reason(&self) -> Option<Notice> {
        self.0.lock().values().next().cloned()
    }

    pub fn reason_of(&self, fault: Fault) -> Option<Notice> {
        self.0.lock().get(&fault).cloned()
    }

    /// True for the first job to meet the fault.
    pub(crate) fn trip(&self, fault: Fault, cause: &Notice) -> bool {
        let reason = Notice::new("jobs_held", format!("jobs wait until {fault} works again: {cause}"));
        let is_first = self.0.lock().insert(fault, reason.clone()).is_none();
        if is_first {
            tracing::error!("{reason}");
        }
        is_first
    }

    pub(crate) fn reset(&self, fault: Fault) {
        tracing::info!("{fault} works again, and jobs go on");
        self.0.lock().remove(&fault);
    }
}
