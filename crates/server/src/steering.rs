//! Approving, editing, steering and rerunning a plan.

use axum::Json;
use axum::extract::{Path, State};
use axum::http::HeaderMap;
use axum::response::Response;
use inquiro_workflow::diff::Diff;
use inquiro_workflow::job::{Event, Rerun};
use inquiro_workflow::plan::PlanInput;
use serde::Deserialize;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::Shared;
use crate::access::Tenant;
use crate::control::command;
use crate::input::{Fields, JobId, no_job};
use crate::jobs::{self, Job};
use crate::plans::{Plan, load};
use crate::problem::Problem;

#[derive(Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PlanApproval {
    /// The version of the plan that was read. 409 if it is no longer the current one.
    version: Option<u32>,
    /// To the plan's `questions`, in order.
    answers: Vec<String>,
}

/// Approve a job's plan
///
/// 409 unless the job is awaiting approval.
#[utoipa::path(post, path = "/v1/jobs/{id}/approve", tag = "steering", params(("id" = Uuid, Path)), request_body = Option<PlanApproval>,
    responses((status = 200, description = "The job, queued to run", body = Job)))]
pub async fn approve_plan(
    State(api): Shared,
    Tenant(tenant): Tenant,
    JobId(id): JobId,
    Fields(PlanApproval { version, answers }): Fields<PlanApproval>,
) -> Result<Json<Job>, Problem> {
    command(&api, &tenant, id, Event::Approve { version, answers }).await
}

#[derive(Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PlanRejection {
    /// The version of the plan that was read. 409 if it is no longer the current one.
    version: Option<u32>,
    /// What the next plan should do differently.
    feedback: Option<String>,
}

/// Reject a job's plan
///
/// With feedback the job plans again. Without, it is cancelled. 409 unless it is awaiting approval.
#[utoipa::path(post, path = "/v1/jobs/{id}/reject", tag = "steering", params(("id" = Uuid, Path)), request_body = Option<PlanRejection>,
    responses((status = 200, description = "The job", body = Job)))]
pub async fn reject_plan(
    State(api): Shared,
    Tenant(tenant): Tenant,
    JobId(id): JobId,
    Fields(PlanRejection { version, feedback }): Fields<PlanRejection>,
) -> Result<Json<Job>, Problem> {
    command(&api, &tenant, id, Event::Reject { version, feedback }).await
}

#[derive(Deserialize, ToSchema)]
pub struct PlanEdit {
    /// The version of the plan that was read. 409 if it is no longer the current one.
    version: Option<u32>,
    #[serde(flatten)]
    plan: PlanInput,
}

/// Edit a job's plan
///
/// The job must be paused or awaiting approval, and stays so. Subtasks that have started must be left as they are.
#[utoipa::path(put, path = "/v1/jobs/{id}/plan", tag = "steering", params(("id" = Uuid, Path)), request_body = PlanEdit,
    responses((status = 200, description = "The plan, at its new version", body = Plan)))]
pub async fn edit_plan(
    State(api): Shared,
    Tenant(tenant): Tenant,
    JobId(id): JobId,
    Fields(PlanEdit { version, plan }): Fields<PlanEdit>,
) -> Result<Json<Plan>, Problem> {
    api.engine.edit(&tenant, id, version, plan).await?;
    Ok(Json(Plan::of(&load(&api, &tenant, id).await?)))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Steering {
    #[schema(min_length = 1, max_length = 2000)]
    guidance: String,
}

/// Add guidance to a job
///
/// Every step that starts afterwards sees it. 409 if the job has ended.
#[utoipa::path(post, path = "/v1/jobs/{id}/steer", tag = "steering", params(("id" = Uuid, Path)), request_body = Steering,
    responses((status = 200, description = "The job", body = Job)))]
pub async fn steer_job(
    State(api): Shared,
    Tenant(tenant): Tenant,
    JobId(id): JobId,
    Fields(Steering { guidance }): Fields<Steering>,
) -> Result<Json<Job>, Problem> {
    api.engine.steer(&tenant, id, guidance).await?;
    jobs::current(&api, &tenant, id).await
}

/// Run a job again
///
/// The new job reuses each subtask whose definition, inputs and sources are unchanged. 409 until the job has ended.
#[utoipa::path(post, path = "/v1/jobs/{id}/rerun", tag = "steering", request_body = Option<Rerun>,
    params(("id" = Uuid, Path), ("Idempotency-Key" = Option<String>, Header, nullable = false)),
    responses((status = 202, description = "The new job", body = Job, headers(("Location" = String)))))]
pub async fn rerun_job(
    State(api): Shared,
    Tenant(tenant): Tenant,
    JobId(id): JobId,
    headers: HeaderMap,
    Fields(rerun): Fields<Rerun>,
) -> Result<Response, Problem> {
    Ok(jobs::accepted(api.engine.rerun(&tenant, id, rerun, jobs::submit_options(&headers)).await?, &api))
}

/// Compare two jobs
///
/// What `other` adds, removes and changes, in subtasks and in claims.
#[utoipa::path(get, path = "/v1/jobs/{id}/diff/{other}", tag = "steering", params(("id" = Uuid, Path), ("other" = Uuid, Path)),
    responses((status = 200, description = "The differences", body = Diff)))]
pub async fn diff_jobs(
    State(api): Shared,
    Tenant(tenant): Tenant,
    JobId(id): JobId,
    Path((_, other)): Path<(String, String)>,
) -> Result<Json<Diff>, Problem> {
    let read = async |id: Uuid| {
        Ok::<_, Problem>((load(&api, &tenant, id).await?, api.engine.store.report(&tenant, id).await?))
    };
    let (before, after) = (read(id).await?, read(other.parse().map_err(|_| no_job())?).await?);
    Ok(Json(Diff::between((&before.0, before.1.as_ref()), (&after.0, after.1.as_ref()))))
}
