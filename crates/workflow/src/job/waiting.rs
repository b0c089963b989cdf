//! A job that is not being worked on: queued, paused, waiting for a provider, or suspected of crashing its workers.

use std::time::Duration;

use inquiro_evidence::{Code, Notice};
use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::ToSchema;

use super::{Doing, Job, State, Status};
use crate::Timestamp;

const OUTAGE_WAIT_SECONDS: (u64, u64) = (2, 60);
/// A shorter stay in the queue needs no explaining.
const LONG_QUEUE_MILLIS: u64 = 10_000;

/// What holds a job up.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Wait {
    /// For programs. Expect new values.
    pub code: String,
    /// For people. It names the setting that would help, if there is one.
    pub message: String,
    /// Null if it goes on as soon as it can.
    pub next_try_at: Option<Timestamp>,
}

impl Wait {
    pub fn new(Notice { code, message }: Notice, next_try_at: Option<Timestamp>) -> Self {
        Self { code, message, next_try_at }
    }
}

impl State {
    /// Why it is held up, if it has been for long.
    pub fn long_wait(&self, now: Timestamp) -> Option<Wait> {
        let is_long = |own: super::Period| {
            own.doing == Doing::Queued && now.millis_since(own.time.start) >= LONG_QUEUE_MILLIS
        };
        let message = "no worker has room for it; start a worker, or raise INQUIRO_MAX_RUNNING_JOBS or \
            INQUIRO_TENANT_MAX_RUNNING_JOBS";
        let is_queued = self.status == Status::Queued && self.periods().next_back().is_some_and(is_long);
        self.waiting.clone().or(is_queued.then(|| Wait::new(Notice::new("queued", message), None)))
    }
}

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
        self.warn(Notice::new("provider_outage", format!("the job had to wait: {outage}")));
        self.postpone(outage);
    }

    pub(super) fn postpone(&mut self, reason: Notice) {
        let delay = self.changes.delay;
        let wait = Wait::new(reason, self.state.updated_at.checked_add(delay).filter(|_| !delay.is_zero()));
        let mut data = json!(wait);
        data["seconds"] = json!(delay.as_secs());
        self.log("job.postponed", data);
        (self.state.status, self.state.waiting) = (Status::Queued, Some(wait));
    }

    /// A call of its own has been held up for long, or with None, no call is any more.
    pub fn set_waiting(&mut self, wait: Option<Wait>, now: Timestamp) {
        if self.state.status == Status::Running && wait != self.state.waiting {
            self.tick(now);
            match &wait {
                Some(wait) => self.log("job.waiting", json!(wait)),
                None => self.log("job.proceeding", json!({})),
            }
            self.state.waiting = wait;
        }
    }

    /// Nothing writes to a job while it is queued, so a long stay is logged at its end.
    pub(super) fn leave_queue(&mut self) {
        let now = self.state.updated_at;
        let last = self.state.periods().next_back();
        if self.state.waiting.take().is_none()
            && let Some((wait, period)) = self.state.long_wait(now).zip(last)
        {
            let seconds = now.millis_since(period.time.start) / 1000;
            self.log("job.waited", json!({"code": wait.code, "message": wait.message, "seconds": seconds}));
        }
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
