//! The job state machine: `(state, event) -> changes + effects`.
//!
//! Live work and recovery take the same path: a worker loads the stored job and applies `Claimed`.

mod approval;
mod assignment;
mod baseline;
mod calls;
mod challenge;
mod ending;
mod event;
mod expansion;
mod fields;
mod gaps;
mod incremental;
mod planning;
mod privacy;
mod render;
mod requirements;
mod rerun;
mod results;
mod reuse;
mod revision;
mod schedule;
mod state;
#[cfg(test)]
mod tests;
mod thread;
mod timeline;
mod waiting;

use std::collections::BTreeSet;
use std::sync::Arc;

use inquiro_evidence::{Code, Notice};
use inquiro_report::Draft;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Timestamp;
use crate::coverage::Iteration;
use crate::plan::{Graph, Strategy};
use crate::request::{Approval, JobRequest};
use crate::step::{Outcome, Step, StepId, Work};

pub use approval::check_guidance;
pub use baseline::Baseline;
pub use calls::Halt;
pub use event::{Changes, Event, LoggedEvent, PlanVersion, PlanView, Settings};
pub use rerun::Rerun;
pub use reuse::Reusable;
pub use state::{Phase, PlanInfo, Run, Stage, State, Status, Subtask, SubtaskStatus};
pub use thread::{MAX_TURNS, Reading, ReadingKind, Thread};
pub use timeline::{Doing, Period, Timeline};
pub use waiting::{Suspicion, Wait};

/// The name of the analyst that needs no model.
pub const BUILTIN: &str = "builtin";
const MAX_WARNINGS: usize = 50;

#[derive(Debug, Clone)]
pub struct Job {
    /// As it was sent.
    pub given: Arc<JobRequest>,
    /// The same, or for a follow-up, what that has been taken to mean.
    pub request: Arc<JobRequest>,
    pub state: State,
    pub plan: PlanInfo,
    pub subtasks: Vec<Subtask>,
    pub iterations: Vec<Iteration>,
    pub draft: Draft,
    pub inheritance: Inheritance,
    settings: Settings,
    graph: Graph,
    changes: Changes,
}

/// What a job may take over from earlier ones.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Inheritance {
    /// Of the job that it is a rerun of.
    Results(Vec<Reusable>),
    Thread(Box<Thread>),
    /// Of the run of its schedule before it.
    Run(Box<Baseline>),
}

impl Default for Inheritance {
    fn default() -> Self {
        Self::Results(vec![])
    }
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
    pub inheritance: Option<Inheritance>,
}

impl Job {
    /// A queued job, from a request that has been validated.
    pub fn accept(request: JobRequest, analyst: &str, now: Timestamp) -> Result<Self, Notice> {
        let mut job = Self::created(request, analyst, now);
        job.adopt_given_plan()?;
        Ok(job.queued())
    }

    fn created(request: JobRequest, analyst: &str, now: Timestamp) -> Self {
        let state = State::new(&request, analyst, now);
        let mut job = Self::bare(request, state);
        job.log("job.created", json!({}));
        job
    }

    fn queued(mut self) -> Self {
        if self.plan.is_unapproved && self.request.approval == Approval::Required {
            self.await_person();
        }
        self.state.update_timeline();
        self
    }

    /// One with no plan. It also stands in for a stored job that cannot be read, so that it can be ended.
    pub fn bare(request: JobRequest, state: State) -> Self {
        let (plan, subtasks, iterations, draft, inheritance, settings, graph, changes) = Default::default();
        let request = Arc::new(request);
        Self {
            given: request.clone(),
            request,
            state,
            plan,
            subtasks,
            iterations,
            draft,
            inheritance,
            settings,
            graph,
            changes,
        }
    }

    pub fn restore(stored: StoredJob) -> Result<Self, Notice> {
        let StoredJob { request: given, state, plan, subtasks, iterations, draft, inheritance } = stored;
        let (plan, draft, inheritance) =
            (plan.unwrap_or_default(), draft.unwrap_or_default(), inheritance.unwrap_or_default());
        let (settings, graph, changes) = Default::default();
        let request = plan.reading.as_ref().map_or(&given, |reading| &reading.request).clone();
        let mut job = Self {
            given,
            request,
            state,
            plan,
            subtasks,
            iterations,
            draft,
            inheritance,
            settings,
            graph,
            changes,
        };
        job.rebuild_graph()?;
        Ok(job)
    }

    /// For a job that is only read, to start another from.
    pub fn rename_collections(&mut self, names: &[(&str, String)]) {
        [&mut self.given, &mut self.request]
            .into_iter()
            .for_each(|own| Arc::make_mut(own).rename_collections(names));
    }

    /// The job with an earlier version of its plan, to be read and never run.
    pub fn at_version(mut self, version: PlanVersion) -> Result<Self, Notice> {
        (self.plan, self.subtasks) = (version.plan, version.subtasks);
        self.rebuild_graph().map(|()| self)
    }

    /// Applies `event`, and returns the steps to start. An event that makes no sense now is an error.
    pub fn apply(&mut self, event: Event, now: Timestamp) -> Result<Vec<Step>, Notice> {
        if self.state.status.has_ended() {
            return Err(Notice::of(
                Code::JobEnded,
                format!("the job has already ended as {}", self.state.status),
            ));
        }
        if let Event::Claimed { .. } = event {
            if self.state.status == Status::Running {
                self.state.begin_period(Doing::Takeover);
            }
            // The time since the last commit was spent in the queue, or with a dead worker.
            self.state.updated_at = now;
        }
        self.tick(now);
        let steps = self.handle(event);
        if !self.state.status.is_active() {
            self.state.waiting = None;
        }
        self.state.update_timeline();
        steps
    }

    fn handle(&mut self, event: Event) -> Result<Vec<Step>, Notice> {
        match event {
            Event::Claimed { analyst, settings } => {
                self.settings = settings;
                return Ok(self.resume(analyst));
            }
            Event::StepFinished(id, outcome) => return self.finish_step(id, outcome),
            Event::Failed(error) => return Ok(self.fail(error)),
            Event::Cancel => return Ok(self.end(Status::Cancelled)),
            Event::Postponed(reason) => self.postpone(reason),
            Event::Outage(reason) => self.wait_out(reason),
            Event::Pause => self.pause()?,
            Event::Resume => self.unpause()?,
            Event::Finish => self.finish_early(),
            Event::Steer(guidance) => self.steer(&guidance)?,
            Event::Approve { version, answers } => self.approve(version, answers)?,
            Event::Reject { version, feedback } => self.reject(version, feedback)?,
            Event::Edit { version, plan } => self.edit(version, plan)?,
        }
        Ok(vec![])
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

    /// For the report's reader.
    fn note(&mut self, note: Notice) {
        self.warn(note.clone());
        self.plan.notes.push(note);
        self.changes.plan = true;
    }

    /// The ids of the subtasks that this one waits for, in plan order.
    pub fn waits_for(&self, position: usize) -> Vec<&str> {
        let earlier: BTreeSet<usize> = self.graph.waits_for(position).collect();
        earlier.into_iter().map(|earlier| self.subtasks[earlier].spec.id.as_str()).collect()
    }

    fn resume(&mut self, analyst: String) -> Vec<Step> {
        let is_first = self.state.started_at.is_none();
        self.leave_queue();
        self.state.status = Status::Running;
        self.state.started_at.get_or_insert(self.state.updated_at);
        self.state.ledger.forfeit_reservations();
        self.log(if is_first { "job.started" } else { "job.resumed" }, json!({"analyst": analyst}));
        self.state.analyst = analyst;
        let running = self.subtasks.iter().filter(|subtask| subtask.status == SubtaskStatus::Running);
        let mut steps: Vec<Step> = running.map(|subtask| self.subtask_step(subtask.position)).collect();
        steps.extend(self.enter(self.state.stage));
        steps
    }

    fn finish_step(&mut self, id: StepId, outcome: Outcome) -> Result<Vec<Step>, Notice> {
        let is_running =
            |position: usize| self.subtasks.get(position).is_some_and(|s| s.status == SubtaskStatus::Running);
        match (self.state.stage, id, outcome) {
            (Stage::Planning, StepId::Plan, Outcome::Planned(proposal)) => self.adopt_proposal(proposal),
            (Stage::Planning, StepId::Plan, Outcome::Understood(intent)) => self.understand(intent),
            (Stage::Planning, StepId::Plan, Outcome::Chose(goal)) => self.pursue(goal),
            (Stage::Reviewing, StepId::Review, Outcome::Critiqued(critique)) => {
                Ok(self.heed_critic(critique))
            }
            (Stage::Researching, StepId::Subtask(position), Outcome::Scripted(script))
                if is_running(position) =>
            {
                self.keep_script(position, script)?;
                Ok(self.enter(Stage::Researching))
            }
            (Stage::Researching, StepId::Subtask(position), Outcome::Researched(research))
                if is_running(position) =>
            {
                let Some(research) = self.label_research(position, research) else {
                    return Ok(vec![self.subtask_step(position)]);
                };
                self.finish_subtask(position, research);
                Ok(self.enter(Stage::Researching))
            }
            (Stage::Writing, StepId::Write, Outcome::Written(draft)) => {
                self.keep_draft(draft);
                if self.state.stop_reason.is_some() {
                    Ok(self.enter(Stage::Checking))
                } else if self.is_written_from_thread() {
                    Ok(self.evaluate(None))
                } else {
                    self.challenge_or_evaluate()
                }
            }
            (Stage::Evaluating, StepId::Evaluate, Outcome::Evaluated(advice)) => Ok(self.evaluate(advice)),
            (Stage::FillingGaps, StepId::Gaps, Outcome::Proposed(queries)) => self.add_gap_subtasks(queries),
            (Stage::Comparing, StepId::Compare, Outcome::Compared { still_stand, stood_before }) => {
                Ok(self.compare(&still_stand, &stood_before))
            }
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
            Stage::Planning if let Some(work) = self.conversation() => (StepId::Plan, work),
            Stage::Planning if self.request.strategy == Strategy::Incremental => {
                (StepId::Plan, Work::ChooseGoal(self.agenda()))
            }
            Stage::Planning => (StepId::Plan, Work::Plan(self.planning())),
            Stage::Reviewing => (
                StepId::Review,
                Work::Critique {
                    checklist: self.checklist_for_planner(),
                    warnings: self.plan.warnings.clone(),
                },
            ),
            Stage::Researching => return self.schedule(),
            Stage::Writing if self.is_written_from_thread() && has_evidence => {
                let earlier =
                    (self.reading() == Some(ReadingKind::Rewrite)).then(|| Box::new(self.draft.clone()));
                (
                    StepId::Write,
                    Work::WriteFromThread {
                        topics: self.topics(),
                        earlier,
                        open_questions: self.open_questions(),
                    },
                )
            }
            Stage::Writing if self.is_written_from_thread() => return self.enter(Stage::Checking),
            Stage::Writing if self.is_drafted() => {
                return self.enter(Stage::Evaluating);
            }
            Stage::Writing => (
                StepId::Write,
                Work::Write {
                    topics: self.topics(),
                    conclusion: self.conclusion().map(Box::new),
                    open_questions: self.still_open(),
                },
            ),
            Stage::Evaluating | Stage::Checking if has_evidence && self.draft.is_empty() => {
                return self.enter(Stage::Writing);
            }
            Stage::Evaluating if !has_evidence => return self.evaluate(None),
            Stage::Evaluating => (
                StepId::Evaluate,
                Work::Evaluate { synthesis: self.draft.synthesis(), open_questions: self.still_open() },
            ),
            Stage::FillingGaps => (StepId::Gaps, Work::ProposeQueries { gaps: self.gaps_to_fill() }),
            Stage::Checking if self.awaits_comparison() => return self.enter(Stage::Comparing),
            Stage::Comparing => (StepId::Compare, self.look_up_quotes()),
            Stage::Checking if !has_evidence => return self.deliver(Draft::default()),
            Stage::Checking => (
                StepId::Check,
                Work::Check {
                    draft: Box::new(self.draft.clone()),
                    topics: self.topics(),
                    open_questions: self.still_open(),
                },
            ),
        };
        vec![self.step(id, work)]
    }

    fn step(&self, id: StepId, work: Work) -> Step {
        let (iteration, all) = (self.state.iteration, &self.plan.guidance);
        let (name, seen) = match id {
            StepId::Subtask(position) => {
                // One that goes on from the web to the collections takes two steps.
                let Subtask { spec, run, .. } = &self.subtasks[position];
                (
                    format!("subtask.{}{}", spec.id, if run.public.is_some() { "/private" } else { "" }),
                    run.guidance,
                )
            }
            // A second plan for the same iteration must not replay the first one's calls.
            StepId::Plan | StepId::Review => (format!("{id}.{}", self.plan.version), all.len()),
            _ => (id.to_string(), all.len()),
        };
        Step {
            id,
            iteration,
            name: format!("{iteration}/{name}"),
            guidance: all.iter().take(seen).cloned().collect(),
            label: self.label_of_step(id),
            work,
        }
    }

    fn is_drafted(&self) -> bool {
        let findings = self.verified_findings().count();
        self.plan.drafted_findings == findings && (findings == 0 || !self.draft.is_empty())
    }

    fn keep_draft(&mut self, draft: Draft) {
        let draft = if draft.is_empty() { Draft::of_topics(&self.topics()) } else { draft };
        self.log("draft.written", json!({"claims": draft.claims().count()}));
        self.draft = draft;
        self.plan.drafted_findings = self.verified_findings().count();
        (self.changes.draft, self.changes.plan) = (true, true);
    }

    fn rebuild_graph(&mut self) -> Result<(), Notice> {
        let subtasks: Vec<_> =
            self.subtasks.iter().map(|subtask| (&subtask.spec, subtask.iteration)).collect();
        let parents: Vec<_> = self
            .subtasks
            .iter()
            .filter_map(|child| Some((child.position, child.parent.as_deref()?)))
            .collect();
        self.graph = Graph::new(&subtasks, &parents)?;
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
        self.state.subtasks_done = self.subtasks.iter().filter(|subtask| subtask.counts_as_done()).count();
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
