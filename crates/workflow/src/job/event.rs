//! What can happen to a job, and what that leaves to be stored.

use std::collections::BTreeSet;
use std::time::Duration;

use inquiro_evidence::Notice;
use inquiro_report::Report;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::{PlanInfo, Subtask};
use crate::Timestamp;
use crate::coverage::Iteration;
use crate::plan::PlanInput;
use crate::step::{CutShort, Outcome, Research, StepId};

#[derive(Debug, Clone)]
#[expect(clippy::large_enum_variant, reason = "an event is handled at once, never kept")]
pub enum Event {
    /// A worker has taken the job, for the first time or from another worker.
    Claimed {
        analyst: String,
        settings: Settings,
    },
    StepFinished(StepId, Outcome),
    /// The job cannot work, as when its key is refused.
    Failed(Notice),
    /// The job goes back to the queue, to go on later from where it is.
    Postponed(Notice),
    /// The same after a wait, because a provider is down.
    Outage(Notice),
    Cancel,
    Pause,
    Resume,
    /// Stop researching, and report what there is.
    Finish,
    Steer(String),
    Approve {
        version: Option<u32>,
        answers: Vec<String>,
    },
    Reject {
        version: Option<u32>,
        feedback: Option<String>,
    },
    Edit {
        version: Option<u32>,
        plan: PlanInput,
    },
}

impl Event {
    /// A subtask that cannot work fails alone. Any other step takes the job with it.
    pub fn step_failed(step: StepId, error: Notice) -> Self {
        let StepId::Subtask(_) = step else { return Self::Failed(error) };
        let research = Research { cut_short: Some(CutShort::Failed(error)), ..Research::default() };
        Self::StepFinished(step, Outcome::Researched(research))
    }
}

/// The settings of the worker that has the job.
#[derive(Debug, Clone, Copy)]
pub struct Settings {
    pub plan_view: PlanView,
    pub max_items: usize,
    pub max_replans: u32,
    pub has_encoders: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self { plan_view: PlanView::Short, max_items: 100, max_replans: 2, has_encoders: false }
    }
}

/// How much of the plan a researcher is shown.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PlanView {
    Short,
    Full,
    None,
}

/// What must be stored before the effects of an event may reach the outside world.
#[derive(Debug, Clone, Default)]
pub struct Changes {
    pub events: Vec<LoggedEvent>,
    /// Positions of the subtasks that changed. Any stored beyond the job's last are gone.
    pub subtasks: BTreeSet<usize>,
    pub iterations: Vec<Iteration>,
    pub plan: bool,
    pub plan_versions: Vec<PlanVersion>,
    pub draft: bool,
    pub report: Option<Report>,
    /// How long a job that goes back to the queue stays there at least.
    pub delay: Duration,
}

/// A plan as it was when it was made, without its findings.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PlanVersion {
    pub plan: PlanInfo,
    pub subtasks: Vec<Subtask>,
}

/// An entry in a job's history.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[schema(as = Event)]
pub struct LoggedEvent {
    /// From 1, without holes.
    pub seq: u32,
    /// Such as `plan.created`, `subtask.started` or `job.completed`. Expect new values.
    #[serde(rename = "type")]
    pub kind: String,
    pub at: Timestamp,
    #[schema(value_type = Object)]
    pub data: Value,
}

impl LoggedEvent {
    /// The types of a job's last event.
    pub const ENDINGS: [&str; 3] = ["job.completed", "job.failed", "job.cancelled"];
}
