//! The stored shape of a job. A field added here needs a default, so that older rows still open.

use std::collections::BTreeMap;
use std::time::Duration;

use inquiro_evidence::changes::Comparison;
use inquiro_evidence::{Finding, Label, Notice, Source, Span};
use inquiro_report::StopReason;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::{Reading, Timeline, Wait};
use crate::Timestamp;
use crate::budget::{Ledger, Usage};
use crate::plan::{Grid, Strategy, SubtaskSpec};
use crate::request::JobRequest;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    #[default]
    Queued,
    Running,
    AwaitingApproval,
    Paused,
    Completed,
    Failed,
    Cancelled,
}

impl Status {
    pub const UNFINISHED: [Self; 4] = [Self::Queued, Self::Running, Self::AwaitingApproval, Self::Paused];

    /// Whether it goes on without anyone's doing.
    pub fn is_active(self) -> bool {
        matches!(self, Self::Queued | Self::Running)
    }

    pub fn has_ended(self) -> bool {
        matches!(self, Self::Completed | Self::Failed | Self::Cancelled)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    #[default]
    Planning,
    Reviewing,
    Researching,
    Writing,
    Evaluating,
    FillingGaps,
    Comparing,
    Checking,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Planning,
    Researching,
    Writing,
    Evaluating,
}

/// The small part of a job that every commit rewrites, and that a poll reads.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    pub status: Status,
    pub stage: Stage,
    pub analyst: String,
    pub strategy: Strategy,
    pub iteration: u32,
    pub coverage: Option<f64>,
    pub stop_reason: Option<StopReason>,
    pub subtasks_done: usize,
    pub subtasks_total: usize,
    pub ledger: Ledger,
    pub running_millis: u64,
    /// How long it has waited for providers that were down, or for replies that never came.
    pub outage_seconds: u64,
    /// A call for research did not fit in the budget.
    pub was_refused: bool,
    /// Any call did not fit in its batch's budget, so a retry of the batch runs it again.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub was_refused_by_batch: bool,
    pub is_finishing: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waiting: Option<Wait>,
    pub timeline: Timeline,
    pub warnings: Vec<Notice>,
    pub error: Option<Notice>,
    pub events: u32,
    pub created_at: Timestamp,
    pub started_at: Option<Timestamp>,
    pub updated_at: Timestamp,
    pub finished_at: Option<Timestamp>,
}

impl State {
    pub(super) fn new(request: &JobRequest, analyst: &str, now: Timestamp) -> Self {
        let (analyst, strategy) = (analyst.to_owned(), request.strategy);
        Self { analyst, strategy, iteration: 1, created_at: now, updated_at: now, ..Self::default() }
    }

    pub fn running_time(&self, now: Timestamp) -> Duration {
        let unrecorded = if self.status == Status::Running { now.millis_since(self.updated_at) } else { 0 };
        Duration::from_millis(self.running_millis + unrecorded)
    }

    pub fn phase(&self) -> Option<Phase> {
        (self.status == Status::Running).then_some(match self.stage {
            Stage::Planning | Stage::Reviewing | Stage::FillingGaps => Phase::Planning,
            Stage::Researching => Phase::Researching,
            Stage::Writing | Stage::Comparing | Stage::Checking => Phase::Writing,
            Stage::Evaluating => Phase::Evaluating,
        })
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PlanInfo {
    /// Raised whenever it changes. 0 until there is a plan.
    pub version: u32,
    /// Why this version was made.
    pub reason: String,
    pub complexity: f64,
    pub warnings: Vec<Notice>,
    /// `auto` skipped the planner, which gets its turn if the question stays unanswered.
    pub may_escalate: bool,
    /// The product of the direct attempt, once a plan has taken its place.
    pub superseded: Option<String>,
    /// The product for each field of `output_schema`, in order.
    pub fields: Vec<String>,
    /// For the product of each field that is a list of objects, those of its columns after the first.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub columns: BTreeMap<String, Vec<String>>,
    /// Products that answer `objective.must_answer`, or fill a required field.
    pub must_answer: Vec<String>,
    pub named_gaps: Vec<NamedGap>,
    /// Parts of the question that the plan has no room for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<String>,
    pub grid: Option<Grid>,
    /// The subtask that looks for evidence against the conclusion.
    pub challenge: Option<String>,
    /// How many findings the draft was written from. It is not written again without new ones.
    pub drafted_findings: usize,
    pub is_unapproved: bool,
    /// The planner's questions to the person who approves.
    pub questions: Vec<String>,
    pub guidance: Vec<String>,
    /// The plan must be made again before any more of it runs.
    pub obstacle: Option<Obstacle>,
    /// The same once the inherited plan has run.
    pub follow_up: Option<Obstacle>,
    pub replans: u32,
    /// How often the critic has sent a plan back.
    pub returns: u32,
    /// For the report.
    pub notes: Vec<Notice>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reading: Option<Reading>,
    /// With the run of its schedule before it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub comparison: Option<Comparison>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Obstacle {
    /// The one that met it, if a researcher did.
    pub subtask: Option<String>,
    pub reason: String,
}

/// A gap that the evaluator named. A critical one is a requirement from then on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct NamedGap {
    pub name: String,
    pub question: String,
    pub critical: bool,
    #[serde(default)]
    pub label: Label,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum SubtaskStatus {
    #[default]
    Pending,
    Running,
    Done,
    Unanswered,
    Failed,
    Skipped,
}

impl SubtaskStatus {
    pub fn has_ended(self) -> bool {
        !matches!(self, Self::Pending | Self::Running)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Subtask {
    pub position: usize,
    #[serde(flatten)]
    pub spec: SubtaskSpec,
    /// The group or `for_each` subtask that it was made from.
    pub parent: Option<String>,
    /// That of its own words. What it consumes can make it private too.
    #[serde(default, skip_serializing_if = "Label::is_private")]
    pub label: Label,
    pub status: SubtaskStatus,
    pub wave: u32,
    pub iteration: u32,
    pub run: Run,
    pub findings: Vec<Finding>,
}

/// What happened when a subtask ran.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Run {
    #[serde(skip_serializing_if = "is_default")]
    pub outputs: BTreeMap<String, String>,
    /// The outputs that are more than text.
    #[serde(skip_serializing_if = "is_default")]
    pub values: BTreeMap<String, Value>,
    /// The item of a list that it runs for.
    #[serde(skip_serializing_if = "is_default")]
    pub item: Option<Value>,
    /// Its children have been added to the plan.
    #[serde(skip_serializing_if = "is_default")]
    pub is_expanded: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub wrote_script: bool,
    /// Its result is that of an earlier job.
    #[serde(skip_serializing_if = "is_default")]
    pub is_reused: bool,
    /// The digest of what it was given to do.
    #[serde(skip_serializing_if = "is_default")]
    pub fingerprint: String,
    /// When the job that it was reused from started on it.
    #[serde(skip_serializing_if = "is_default")]
    pub researched_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "is_default")]
    pub public: Option<PublicResult>,
    /// The searches that were kept from the web.
    #[serde(skip_serializing_if = "is_default")]
    pub withheld: Vec<String>,
    /// How much guidance there was when it started, so that a replay asks the same.
    #[serde(skip_serializing_if = "is_default")]
    pub guidance: usize,
    #[serde(skip_serializing_if = "is_default")]
    pub queries: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub sources: Vec<Source>,
    /// The best passages for what it did not find.
    #[serde(skip_serializing_if = "is_default")]
    pub nearest: Vec<Span>,
    /// What of its question it says that it could not find.
    #[serde(skip_serializing_if = "is_default")]
    pub unknown: Vec<String>,
    /// Why it is not done.
    #[serde(skip_serializing_if = "is_default")]
    pub reason: Option<Notice>,
    #[serde(skip_serializing_if = "is_default")]
    pub usage: Usage,
    #[serde(skip_serializing_if = "is_default")]
    pub started_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "is_default")]
    pub finished_at: Option<Timestamp>,
}

/// What a subtask had found before it saw any private text, in a job that guards such text.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PublicResult {
    pub outputs: BTreeMap<String, String>,
    pub queries: Vec<String>,
    /// Why the web could not be searched.
    pub failure: Option<Notice>,
    pub obstacle: Option<String>,
}

/// A subtask is stored whole at each of its changes, and most of its run is empty until the last.
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Subtask {
    /// The value of the first product that was found.
    pub fn answer(&self) -> Option<&str> {
        self.spec.produces.iter().find_map(|name| self.run.outputs.get(name)).map(String::as_str)
    }

    pub fn verified_findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.is_verified())
    }
}
