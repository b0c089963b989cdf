//! Stopping, holding and erasing a job.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use inquiro_workflow::job::Event;
use uuid::Uuid;

use crate::access::Tenant;
use crate::input::JobId;
use crate::jobs::{Job, current};
use crate::problem::Problem;
use crate::{Api, Shared};

pub async fn command(api: &Api, tenant: &str, id: Uuid, event: Event) -> Result<Json<Job>, Problem> {
    api.engine.command(tenant, id, event).await?;
    current(api, tenant, id).await
}

/// Cancel a job
///
/// It ends at once, with no report. 409 if it has already ended.
#[utoipa::path(post, path = "/v1/jobs/{id}/cancel", tag = "jobs", params(("id" = Uuid, Path)),
    responses((status = 200, description = "The cancelled job", body = Job)))]
pub async fn cancel_job(
    State(api): Shared,
    Tenant(tenant): Tenant,
    JobId(id): JobId,
) -> Result<Json<Job>, Problem> {
    command(&api, &tenant, id, Event::Cancel).await
}

/// Finish a job early
///
/// Research stops, and the report is written from the evidence so far. 409 if the job has already ended.
#[utoipa::path(post, path = "/v1/jobs/{id}/finish", tag = "jobs", params(("id" = Uuid, Path)),
    responses((status = 200, description = "The job, which may still be writing", body = Job)))]
pub async fn finish_job(
    State(api): Shared,
    Tenant(tenant): Tenant,
    JobId(id): JobId,
) -> Result<Json<Job>, Problem> {
    api.engine.finish(&tenant, id).await?;
    current(&api, &tenant, id).await
}

/// Pause a job
///
/// Its calls in flight are dropped, and made again when it resumes. 409 unless it is queued or running.
#[utoipa::path(post, path = "/v1/jobs/{id}/pause", tag = "jobs", params(("id" = Uuid, Path)),
    responses((status = 200, description = "The paused job", body = Job)))]
pub async fn pause_job(
    State(api): Shared,
    Tenant(tenant): Tenant,
    JobId(id): JobId,
) -> Result<Json<Job>, Problem> {
    command(&api, &tenant, id, Event::Pause).await
}

/// Resume a job
///
/// 409 unless it is paused.
#[utoipa::path(post, path = "/v1/jobs/{id}/resume", tag = "jobs", params(("id" = Uuid, Path)),
    responses((status = 200, description = "The job, queued again", body = Job)))]
pub async fn resume_job(
    State(api): Shared,
    Tenant(tenant): Tenant,
    JobId(id): JobId,
) -> Result<Json<Job>, Problem> {
    command(&api, &tenant, id, Event::Resume).await
}

/// Erase a job
///
/// With its plan, events and report, and the pages that only it read. A running job is stopped.
#[utoipa::path(delete, path = "/v1/jobs/{id}", tag = "jobs", params(("id" = Uuid, Path)),
    responses((status = 204, description = "It is gone")))]
pub async fn delete_job(
    State(api): Shared,
    Tenant(tenant): Tenant,
    JobId(id): JobId,
) -> Result<StatusCode, Problem> {
    api.engine.erase(&tenant, id).await?;
    Ok(StatusCode::NO_CONTENT)
}
