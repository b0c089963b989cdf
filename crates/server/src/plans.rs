//! A job's plan, at any of its versions.

use std::collections::BTreeMap;

use axum::Json;
use axum::extract::{Query, State};
use axum::http::header::{CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS};
use axum::response::{IntoResponse, Response};
use inquiro_evidence::Notice;
use inquiro_workflow::Timestamp;
use inquiro_workflow::budget::Usage;
use inquiro_workflow::job::{self, SubtaskStatus};
use inquiro_workflow::plan::{Mode, SubtaskSpec};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::{IntoParams, ToSchema};
use uuid::Uuid;

use crate::access::Tenant;
use crate::input::{JobId, no_job};
use crate::problem::Problem;
use crate::{Api, Shared};

pub async fn load(api: &Api, tenant: &str, id: Uuid) -> Result<job::Job, Problem> {
    Ok(api.engine.store.load(Some(tenant), id).await?.ok_or_else(no_job)?.job)
}

pub fn text(media_type: &str, body: String) -> Response {
    (
        [(CONTENT_TYPE, format!("{media_type}; charset=utf-8")), (X_CONTENT_TYPE_OPTIONS, "nosniff".into())],
        body,
    )
        .into_response()
}

#[derive(Serialize, ToSchema)]
pub struct Plan {
    /// 0 until there is a plan, and raised whenever it changes.
    version: u32,
    /// Why this version was made.
    reason: String,
    /// The planner's questions to the person who approves it.
    questions: Vec<String>,
    /// What people have told the job, oldest first: guidance, feedback and answers. A rerun keeps it.
    guidance: Vec<String>,
    mode: Mode,
    /// From 0 to 1.
    complexity: f64,
    /// The share of verified findings that repeat an earlier subtask's.
    overlap: f64,
    warnings: Vec<Notice>,
    subtasks: Vec<Subtask>,
}

#[derive(Serialize, ToSchema)]
struct Subtask {
    #[serde(flatten)]
    spec: SubtaskSpec,
    /// The description, with the values that are known so far.
    question: String,
    /// The ids of all that it waits for: its dependencies, and the producers of what it consumes.
    waits_for: Vec<String>,
    /// Its longest distance from a root, from 0.
    wave: u32,
    status: SubtaskStatus,
    /// Why it is not done.
    reason: Option<Notice>,
    iteration: u32,
    answer: Option<String>,
    /// Text, except for a script's value, and for a `for_each` subtask's list of `{item, value}`.
    outputs: BTreeMap<String, Value>,
    /// The group or `for_each` subtask that it was made from. Such a subtask is ignored in a plan that is sent.
    parent: Option<String>,
    /// Its result was taken over from the job that this is a rerun of.
    is_reused: bool,
    /// The searches that it made.
    queries: Vec<String>,
    usage: Usage,
    started_at: Option<Timestamp>,
    finished_at: Option<Timestamp>,
}

impl Plan {
    pub fn of(job: &job::Job) -> Self {
        let subtask = |subtask: &job::Subtask| {
            let job::Run {
                outputs, values, is_reused, queries, reason, usage, started_at, finished_at, ..
            } = subtask.run.clone();
            Subtask {
                spec: subtask.spec.clone(),
                question: job.question(subtask.position),
                waits_for: job.waits_for(subtask.position).into_iter().map(str::to_owned).collect(),
                wave: subtask.wave,
                status: subtask.status,
                reason,
                iteration: subtask.iteration,
                answer: subtask.answer().map(str::to_owned),
                outputs: outputs.into_iter().map(|(name, text)| (name, text.into())).chain(values).collect(),
                parent: subtask.parent.clone(),
                is_reused,
                queries,
                usage,
                started_at,
                finished_at,
            }
        };
        Self {
            version: job.plan.version,
            reason: job.plan.reason.clone(),
            questions: job.plan.questions.clone(),
            guidance: job.plan.guidance.clone(),
            mode: Mode::of(job.plan.complexity),
            complexity: job.plan.complexity,
            overlap: job.overlap(),
            warnings: job.plan.warnings.clone(),
            subtasks: job.subtasks.iter().map(subtask).collect(),
        }
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum PlanFormat {
    Json,
    Checklist,
    Mermaid,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct PlanQuery {
    format: Option<PlanFormat>,
    /// The plan as it was when this version was made. Default: as it is now.
    version: Option<u32>,
}

/// Read a job's plan
///
/// The JSON can be sent back unchanged as the `plan` of a new job.
#[utoipa::path(get, path = "/v1/jobs/{id}/plan", tag = "results", params(("id" = Uuid, Path), PlanQuery),
    responses((status = 200, description = "The plan", content((Plan = "application/json"), (String = "text/plain")))))]
pub async fn get_plan(
    State(api): Shared,
    Tenant(tenant): Tenant,
    JobId(id): JobId,
    Query(query): Query<PlanQuery>,
) -> Result<Response, Problem> {
    let mut job = load(&api, &tenant, id).await?;
    if let Some(version) = query.version {
        let stored = api.engine.store.plan_version(&tenant, id, version).await?;
        job = job.at_version(
            stored.ok_or_else(|| Problem::not_found(format!("version {version} of this plan")))?,
        )?;
    }
    Ok(match query.format {
        None | Some(PlanFormat::Json) => Json(Plan::of(&job)).into_response(),
        Some(PlanFormat::Checklist) => text("text/plain", job.checklist()),
        Some(PlanFormat::Mermaid) => text("text/plain", job.mermaid()),
    })
}
