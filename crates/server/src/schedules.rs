//! Requests that are run on a timetable.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::Response;
use futures::future::try_join_all;
use inquiro_evidence::Notice;
use inquiro_store::schedules as stored;
use inquiro_workflow::Timestamp;
use inquiro_workflow::limits::check_name;
use inquiro_workflow::request::JobRequest;
use inquiro_workflow::schedule::{Notify, ScheduleSettings};
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;
use uuid::Uuid;

use crate::access::Tenant;
use crate::input::Fields;
use crate::jobs::{self, Job};
use crate::page::{Page, Paging};
use crate::problem::Problem;
use crate::{Api, Shared};

pub fn routes() -> OpenApiRouter<Arc<Api>> {
    OpenApiRouter::new()
        .routes(routes!(list_schedules))
        .routes(routes!(put_schedule, get_schedule, delete_schedule))
        .routes(routes!(run_schedule))
}

#[derive(Serialize, ToSchema)]
pub struct Schedule {
    name: String,
    cron: String,
    timezone: String,
    request: JobRequest,
    notify: Notify,
    /// Null when no time is left.
    next_at: Option<Timestamp>,
    /// The job of its latest run.
    last_run: Option<Uuid>,
    last_status: Option<String>,
    /// Why the run that is due has not started. It is tried again.
    error: Option<Notice>,
    created_at: Timestamp,
}

impl From<stored::Schedule> for Schedule {
    fn from(
        stored::Schedule { name, settings, next_at, last_run, last_status, error, created_at, .. }: stored::Schedule,
    ) -> Self {
        let ScheduleSettings { cron, timezone, request, notify } = settings;
        Self {
            name,
            cron,
            timezone: timezone.unwrap_or("UTC".into()),
            request,
            notify,
            next_at: next_at.map(Timestamp),
            last_run,
            last_status,
            error: error.map(|error| error.0),
            created_at: Timestamp(created_at),
        }
    }
}

fn no_schedule(name: &str) -> Problem {
    Problem::not_found(format!("schedule named `{name}`"))
}

async fn find(api: &Api, tenant: &str, name: &str) -> Result<stored::Schedule, Problem> {
    api.engine.store.schedule(tenant, name).await?.ok_or_else(|| no_schedule(name))
}

async fn describe(api: &Api, tenant: &str, name: &str) -> Result<Json<Schedule>, Problem> {
    Ok(Json(api.engine.with_current_names(find(api, tenant, name).await?).await?.into()))
}

/// List schedules by name
#[utoipa::path(get, path = "/v1/schedules", tag = "schedules", params(Paging),
    responses((status = 200, description = "A page of schedules", body = Page<Schedule>)))]
pub async fn list_schedules(
    State(api): Shared,
    Tenant(tenant): Tenant,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Schedule>>, Problem> {
    let from: String = paging.cursor()?.unwrap_or_default();
    let rows = api.engine.store.schedules(&tenant, &from, paging.rows_wanted()?).await?;
    let rows = try_join_all(rows.into_iter().map(|row| api.engine.with_current_names(row))).await?;
    paging.page(rows, |_, next| next.name.clone(), Into::into).map(Json)
}

/// Create or replace a schedule
#[utoipa::path(put, path = "/v1/schedules/{name}", tag = "schedules", params(("name" = String, Path)), request_body = ScheduleSettings,
    responses((status = 201, description = "It is new", body = Schedule), (status = 200, description = "It was replaced", body = Schedule)))]
pub async fn put_schedule(
    State(api): Shared,
    Tenant(tenant): Tenant,
    Path(name): Path<String>,
    Fields(settings): Fields<ScheduleSettings>,
) -> Result<(StatusCode, Json<Schedule>), Problem> {
    check_name("a schedule's name", &name)?;
    let is_new = Box::pin(api.engine.save_schedule(&tenant, &name, &settings)).await?;
    Ok((if is_new { StatusCode::CREATED } else { StatusCode::OK }, describe(&api, &tenant, &name).await?))
}

/// Read a schedule
#[utoipa::path(get, path = "/v1/schedules/{name}", tag = "schedules", params(("name" = String, Path)),
    responses((status = 200, description = "The schedule", body = Schedule)))]
pub async fn get_schedule(
    State(api): Shared,
    Tenant(tenant): Tenant,
    Path(name): Path<String>,
) -> Result<Json<Schedule>, Problem> {
    describe(&api, &tenant, &name).await
}

/// Delete a schedule
///
/// The jobs of its runs stay.
#[utoipa::path(delete, path = "/v1/schedules/{name}", tag = "schedules", params(("name" = String, Path)),
    responses((status = 204, description = "It is gone")))]
pub async fn delete_schedule(
    State(api): Shared,
    Tenant(tenant): Tenant,
    Path(name): Path<String>,
) -> Result<StatusCode, Problem> {
    let was_there = api.engine.store.delete_schedule(&tenant, &name).await?;
    was_there.then_some(StatusCode::NO_CONTENT).ok_or_else(|| no_schedule(&name))
}

/// Run a schedule now
///
/// Its next run stays when it was.
#[utoipa::path(post, path = "/v1/schedules/{name}/run", tag = "schedules", params(("name" = String, Path)),
    responses((status = 202, description = "The run is stored", body = Job, headers(("Location" = String)))))]
pub async fn run_schedule(
    State(api): Shared,
    Tenant(tenant): Tenant,
    Path(name): Path<String>,
    headers: HeaderMap,
) -> Result<Response, Problem> {
    let run =
        api.engine.run_schedule(find(&api, &tenant, &name).await?, None, jobs::submit_options(&headers));
    Ok(jobs::accepted(Box::pin(run).await?, &api))
}
