//! A job that is not being worked on: paused, waiting out an outage, or suspected of crashing its workers.

use std::time::Duration;

use inquiro_evidence::{Code, Notice};
use serde_json::json;

use super::{Job, Status};

const OUTAGE_WAIT_SECONDS: (u64, u64) = (2, 60);

/// What a job's crashes since its last progress say about it.
#[derive(Debug, Clone, PartialEq)]
pub enum Suspicion {
    None,
    /// It runs as its node's only suspect, so that a crash points at it and not at its neighbours.
    Suspect,
    Guilty(Notice),
}

impl Suspicion {
    pub const SUSPECT_AFTER: i32 = 2;
    const GUILTY_AFTER: i32 = Self::SUSPECT_AFTER + 3;

    pub fn after(crashes: i32) -> Self {
        match crashes {
            ..Self::SUSPECT_AFTER => Self::None,
            Self::SUSPECT_AFTER..Self::GUILTY_AFTER => Self::Suspect,
            _ => Self::Guilty(Notice::new(
                "crash_loop",
                format!("its worker died {crashes} times in a row while running it"),
            )),
        }
    }
}

impl Job {
    /// Whether it has patience left for a provider that is down. Without it, the call fails.
    pub fn may_wait_out_outage(&self, patience: Duration) -> bool {
        !self.state.is_finishing && self.state.outage_seconds < patience.as_secs()
    }

    /// Time spent on calls that a provider never answered uses up its patience too.
    pub fn count_outage(&mut self, time: Duration) {
        self.state.outage_seconds += time.as_secs_f64().round() as u64;
    }

    pub(super) fn wait_out(&mut self, outage: Notice) {
        let seconds = (self.state.outage_seconds / 2).clamp(OUTAGE_WAIT_SECONDS.0, OUTAGE_WAIT_SECONDS.1);
        self.state.outage_seconds += seconds;
        self.changes.delay = Duration::from_secs(seconds);
        self.warn(Notice::new("provider_outage", format!("the job waited for a provider: {outage}")));
        self.postpone(outage);
    }

    pub(super) fn postpone(&mut self, reason: Notice) {
        self.state.status = Status::Queued;
        self.log(
            "job.postponed",
            json!({"code": reason.code, "message": reason.message, "seconds": self.changes.delay.as_secs()}),
        );
    }

    pub(super) fn pause(&mut self) -> Result<(), Notice> {
        self.require_status(&[Status::Queued, Status::Running], "paused")?;
        self.state.status = Status::Paused;
        self.log("job.paused", json!({}));
        Ok(())
    }

    pub(super) fn unpause(&mut self) -> Result<(), Notice> {
        self.require_status(&[Status::Paused], "resumed")?;
        self.state.status = Status::Queued;
        self.log("job.queued", json!({}));
        Ok(())
    }

    pub(super) fn require_status(&self, allowed: &[Status], action: &str) -> Result<(), Notice> {
        let status = self.state.status;
        let refusal =
            || Notice::of(Code::WrongStatus, format!("the job is {status}, so it cannot be {action}"));
        allowed.contains(&status).then_some(()).ok_or_else(refusal)
    }
}
