//! The job state machine: `(state, event) -> changes + effects`.
//!
//! Live work and recovery take the same path: a worker loads the stored job and applies `Claimed`.

mod calls;
mod challenge;
mod ending;
mod gaps;
mod planning;
mod render;
mod requirements;
mod results;
mod schedule;
mod state;
#[cfg(test)]
mod tests;
mod waiting;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

pub use calls::Halt;
pub use state::{Phase, PlanInfo, Run, Stage, State, Status, Subtask, SubtaskStatus};
pub use waiting::Suspicion;

use crate::coverage::Iteration;
use crate::plan::Graph;
use crate::report::{Draft, Report};
use crate::request::JobRequest;
use crate::step::{CutShort, Outcome, Research, Step, StepId, Work};
use crate::{Notice, Timestamp};

const MAX_WARNINGS: usize = 50;

#[derive(Debug, Clone)]
pub struct Job {
    pub request: Arc<JobRequest>,
    pub state: State,
    pub plan: PlanInfo,
    pub subtasks: Vec<Subtask>,
    pub iterations: Vec<Iteration>,
    pub draft: Draft,
    graph: Graph,
    changes: Changes,
}

/// A job as it is stored.
#[derive(Deserialize)]
pub struct StoredJob {
    pub request: Arc<JobRequest>,
    pub state: State,
    pub plan: Option<PlanInfo>,
    pub subtasks: Vec<Subtask>,
    pub iterations: Vec<Iteration>,
    pub draft: Option<Draft>,
}

#[derive(Debug, Clone)]
pub enum Event {
    /// A worker has taken the job, for the first time or from another worker.
    Claimed {
        analyst: String,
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
}

impl Event {
    /// A subtask that cannot work fails alone. Any other step takes the job with it.
    pub fn step_failed(step: StepId, error: Notice) -> Self {
        let StepId::Subtask(_) = step else { return Self::Failed(error) };
        let research = Research { cut_short: Some(CutShort::Failed(error)), ..Research::default() };
        Self::StepFinished(step, Outcome::Researched(research))
    }
}

/// What must be stored before the effects of an event may reach the outside world.
#[derive(Debug, Clone, Default)]
pub struct Changes {
    pub events: Vec<LoggedEvent>,
    /// Positions of the subtasks that changed.
    pub subtasks: BTreeSet<usize>,
    pub iterations: Vec<Iteration>,
    pub plan: bool,
    pub draft: bool,
    pub report: Option<Report>,
    /// How long a job that goes back to the queue stays there at least.
    pub delay: Duration,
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

impl Job {
    /// A queued job, from a request that has been validated.
    pub fn accept(request: JobRequest, analyst: &str, now: Timestamp) -> Result<Self, Notice> {
        let state = State::new(&request, analyst, now);
        let request = Arc::new(request);
        let mut job = Self::restore(StoredJob {
            request,
            state,
            plan: None,
            subtasks: vec![],
            iterations: vec![],
            draft: None,
        })?;
        job.log("job.created", json!({}));
        job.adopt_given_plan()?;
        Ok(job)
    }

    pub fn restore(stored: StoredJob) -> Result<Self, Notice> {
        let StoredJob { request, state, plan, subtasks, iterations, draft } = stored;
        let (plan, draft) = (plan.unwrap_or_default(), draft.unwrap_or_default());
        let (graph, changes) = Default::default();
        let mut job = Self { request, state, plan, subtasks, iterations, draft, graph, changes };
        job.rebuild_graph()?;
        Ok(job)
    }

    /// Applies `event`, and returns the steps to start. An event that makes no sense now is an error.
    pub fn apply(&mut self, event: Event, now: Timestamp) -> Result<Vec<Step>, Notice> {
        if self.state.status.has_ended() {
            return Err(Notice::new(
                "job_ended",
                format!("the job has already ended as {}", self.state.status),
            ));
        }
        if let Event::Claimed { .. } = event {
            // The time since the last commit was spent in the queue, or with a dead worker.
            self.state.updated_at = now;
        }
        self.tick(now);
        match event {
            Event::Claimed { analyst } => Ok(self.resume(analyst)),
            Event::StepFinished(id, outcome) => self.finish_step(id, outcome),
            Event::Failed(error) => Ok(self.fail(error)),
            Event::Postponed(reason) => {
                self.postpone(reason);
                Ok(vec![])
            }
            Event::Outage(reason) => {
                self.wait_out(reason);
                Ok(vec![])
            }
            Event::Pause => self.pause().map(|()| vec![]),
            Event::Resume => self.unpause().map(|()| vec![]),
            Event::Cancel => Ok(self.end(Status::Cancelled)),
            Event::Finish => Ok(self.finish_early()),
        }
    }

    pub fn take_changes(&mut self) -> Changes {
        std::mem::take(&mut self.changes)
    }

    /// Whether an event has happened since the changes were last taken.
    pub fn has_news(&self) -> bool {
        !self.changes.events.is_empty()
    }

    pub fn warn(&mut self, warning: Notice) {
        if self.state.warnings.len() < MAX_WARNINGS && !self.state.warnings.contains(&warning) {
            self.log("job.warning", json!(warning));
            self.state.warnings.push(warning);
        }
    }

    /// The ids of the subtasks that this one waits for, in plan order.
    pub fn waits_for(&self, position: usize) -> Vec<&str> {
        let earlier: BTreeSet<usize> = self.graph.waits_for(position).collect();
        earlier.into_iter().map(|earlier| self.subtasks[earlier].spec.id.as_str()).collect()
    }

    fn resume(&mut self, analyst: String) -> Vec<Step> {
        let is_first = self.state.started_at.is_none();
        self.state.status = Status::Running;
        self.state.started_at.get_or_insert(self.state.updated_at);
        self.state.ledger.forfeit_reservations();
        self.log(if is_first { "job.started" } else { "job.resumed" }, json!({"analyst": analyst}));
        self.state.analyst = analyst;
        let running = self.subtasks.iter().filter(|subtask| subtask.status == SubtaskStatus::Running);
        let mut steps: Vec<Step> = running.map(|subtask| self.research_step(subtask.position)).collect();
        steps.extend(self.enter(self.state.stage));
        steps
    }

    fn finish_step(&mut self, id: StepId, outcome: Outcome) -> Result<Vec<Step>, Notice> {
        let is_running =
            |position: usize| self.subtasks.get(position).is_some_and(|s| s.status == SubtaskStatus::Running);
        match (self.state.stage, id, outcome) {
            (Stage::Planning, StepId::Plan, Outcome::Planned(proposal)) => self.adopt_proposal(proposal),
            (Stage::Researching, StepId::Subtask(position), Outcome::Researched(research))
                if is_running(position) =>
            {
                self.finish_subtask(position, research);
                Ok(self.enter(Stage::Researching))
            }
            (Stage::Writing, StepId::Write, Outcome::Written(draft)) => {
                self.keep_draft(draft);
                self.challenge_or_evaluate()
            }
            (Stage::Evaluating, StepId::Evaluate, Outcome::Evaluated(advice)) => Ok(self.evaluate(advice)),
            (Stage::FillingGaps, StepId::Gaps, Outcome::Proposed(queries)) => self.add_gap_subtasks(queries),
            (Stage::Checking, StepId::Check, Outcome::Checked(draft)) => Ok(self.deliver(draft)),
            (stage, id, _) => {
                Err(Notice::new("internal_error", format!("step {id} cannot end in stage {stage:?}")))
            }
        }
    }

    /// Moves to `stage` and starts its work, passing over stages that have nothing to do.
    fn enter(&mut self, stage: Stage) -> Vec<Step> {
        self.state.stage = stage;
        let has_evidence = self.verified_findings().next().is_some();
        let (id, work) = match stage {
            Stage::Planning => (StepId::Plan, Work::Plan),
            Stage::Researching => return self.schedule(),
            Stage::Writing if self.plan.drafted_findings == self.verified_findings().count() => {
                return self.enter(Stage::Evaluating);
            }
            Stage::Writing => (
                StepId::Write,
                Work::Write { topics: self.topics(), conclusion: self.conclusion().map(Box::new) },
            ),
            Stage::Evaluating if !has_evidence => return self.evaluate(None),
            Stage::Evaluating => (
                StepId::Evaluate,
                Work::Evaluate { synthesis: self.draft.synthesis(), open_questions: self.open_questions() },
            ),
            Stage::FillingGaps => (StepId::Gaps, Work::ProposeQueries { gaps: self.gaps_to_fill() }),
            Stage::Checking if !has_evidence => return self.deliver(Draft::default()),
            Stage::Checking => (
                StepId::Check,
                Work::Check {
                    draft: self.draft.clone(),
                    topics: self.topics(),
                    open_questions: self.open_questions(),
                },
            ),
        };
        vec![Step { id, iteration: self.state.iteration, work }]
    }

    fn keep_draft(&mut self, mut draft: Draft) {
        draft.restore_uncited(&self.topics());
        self.log("draft.written", json!({"claims": draft.claims().count()}));
        self.draft = draft;
        self.plan.drafted_findings = self.verified_findings().count();
        (self.changes.draft, self.changes.plan) = (true, true);
    }

    fn rebuild_graph(&mut self) -> Result<(), Notice> {
        let subtasks: Vec<_> =
            self.subtasks.iter().map(|subtask| (&subtask.spec, subtask.iteration)).collect();
        self.graph = Graph::new(&subtasks)?;
        for subtask in &mut self.subtasks {
            if subtask.wave != self.graph.wave(subtask.position) {
                subtask.wave = self.graph.wave(subtask.position);
                self.changes.subtasks.insert(subtask.position);
            }
        }
        self.count_progress();
        Ok(())
    }

    fn count_progress(&mut self) {
        self.state.subtasks_total = self.subtasks.len();
        self.state.subtasks_done = self.subtasks.iter().filter(|subtask| subtask.status.has_ended()).count();
    }

    fn subtask_mut(&mut self, position: usize) -> &mut Subtask {
        self.changes.subtasks.insert(position);
        &mut self.subtasks[position]
    }

    fn log(&mut self, kind: &str, data: Value) {
        self.state.events += 1;
        let event =
            LoggedEvent { seq: self.state.events, kind: kind.to_owned(), at: self.state.updated_at, data };
        self.changes.events.push(event);
    }
}
