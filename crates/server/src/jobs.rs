//! Creating, polling and listing jobs.

use std::collections::BTreeMap;
use std::time::Duration;

use axum::Json;
use axum::extract::{Query, State};
use axum::http::header::LOCATION;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use chrono::DateTime;
use futures::FutureExt;
use inquiro_engine::SubmitOptions;
use inquiro_evidence::Notice;
use inquiro_report::StopReason;
use inquiro_store::reads::{JobFilter, Summary};
use inquiro_workflow::Timestamp;
use inquiro_workflow::budget::{Budget, Usage};
use inquiro_workflow::job::{self, Phase, Status};
use inquiro_workflow::plan::Strategy;
use inquiro_workflow::request::JobRequest;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::{IntoParams, ToSchema};
use uuid::Uuid;

use crate::access::Tenant;
use crate::input::{Fields, JobId, no_job};
use crate::page::{Page, Paging};
use crate::problem::Problem;
use crate::{Api, Shared};

const MAX_WAIT_SECONDS: f64 = 3600.0;
const MAX_FILTER_WORDS: usize = 32;
const MAX_METADATA_FILTERS: usize = 20;

#[derive(Serialize, ToSchema)]
pub struct Job {
    id: Uuid,
    query: String,
    status: Status,
    /// Null unless the job is running.
    phase: Option<Phase>,
    /// What holds it up. Null unless something has for some seconds.
    waiting: Option<job::Wait>,
    /// `builtin` or `model`.
    analyst: String,
    /// The model of each role, and `encoders` if the local ones are on.
    models: BTreeMap<String, String>,
    /// `auto` until there is a plan, then the strategy in use.
    strategy: Strategy,
    iteration: u32,
    /// Null until the first evaluation.
    coverage: Option<f64>,
    stop_reason: Option<StopReason>,
    progress: Progress,
    usage: JobUsage,
    /// The caps that apply, the default one included.
    budget: Budget,
    /// What `budget.seconds` is held against.
    running_seconds: f64,
    warnings: Vec<Notice>,
    /// Why the job failed.
    error: Option<Notice>,
    trace_id: String,
    /// The trace in Jaeger, when `INQUIRO_JAEGER_URL` is set.
    trace_url: Option<String>,
    /// The outside hosts that the job contacts, beside those of the pages that its searches find.
    hosts: Vec<String>,
    batch: Option<String>,
    /// The schedule that it is a run of.
    schedule: Option<String>,
    /// When that run was due. Null for one that a person started.
    scheduled_for: Option<Timestamp>,
    /// The job that it follows up on, or rewrites.
    parent: Option<Uuid>,
    /// The first job of its thread, which may be itself.
    thread: Uuid,
    rerun_of: Option<Uuid>,
    #[schema(value_type = Option<Object>)]
    metadata: Option<Value>,
    created_at: Timestamp,
    started_at: Option<Timestamp>,
    updated_at: Timestamp,
    finished_at: Option<Timestamp>,
}

/// Subtasks that have ended, of all that are planned so far. One that a stop left out does not count as done.
#[derive(Serialize, ToSchema)]
struct Progress {
    done: usize,
    total: usize,
}

#[derive(Serialize, ToSchema)]
struct JobUsage {
    #[serde(flatten)]
    total: Usage,
    by_role: BTreeMap<String, Usage>,
    /// The models and paid providers that have no price, and that `usd` therefore leaves out.
    unpriced: Vec<String>,
}

impl Job {
    fn of(summary: Summary, api: &Api) -> Self {
        let Summary { id, query, batch, metadata, mut state, setup } = summary;
        state.warnings.extend(api.engine.circuit_breaker.reason().filter(|_| state.status == Status::Queued));
        let trace_id = inquiro_engine::trace_id(&setup.traceparent).to_owned();
        Self {
            id,
            query,
            status: state.status,
            phase: state.phase(),
            waiting: state.long_wait(inquiro_engine::now()),
            budget: setup.budget.with_default(),
            running_seconds: state.running_time(inquiro_engine::now()).as_secs_f64(),
            analyst: state.analyst,
            models: setup.models,
            strategy: state.strategy,
            iteration: state.iteration,
            coverage: state.coverage,
            stop_reason: state.stop_reason,
            progress: Progress { done: state.subtasks_done, total: state.subtasks_total },
            usage: JobUsage {
                total: state.ledger.total,
                by_role: state.ledger.by_role,
                unpriced: setup.unpriced,
            },
            warnings: state.warnings,
            error: state.error,
            trace_url: api
                .jaeger_url
                .as_ref()
                .map(|url| format!("{}/trace/{trace_id}", url.as_str().trim_end_matches('/'))),
            trace_id,
            hosts: setup.hosts,
            batch,
            scheduled_for: setup.run.as_ref().and_then(|run| run.due_at),
            schedule: setup.run.map(|run| run.schedule),
            parent: setup.parent,
            thread: setup.thread.unwrap_or(id),
            rerun_of: setup.rerun_of,
            metadata,
            created_at: state.created_at,
            started_at: state.started_at,
            updated_at: state.updated_at,
            finished_at: state.finished_at,
        }
    }
}

pub async fn summary(api: &Api, tenant: &str, id: Uuid) -> Result<Summary, Problem> {
    api.engine.store.summary(tenant, id).await?.ok_or_else(no_job)
}

pub async fn current(api: &Api, tenant: &str, id: Uuid) -> Result<Json<Job>, Problem> {
    Ok(Json(Job::of(summary(api, tenant, id).await?, api)))
}

pub fn submit_options(headers: &HeaderMap) -> SubmitOptions<'_> {
    let key = headers.get("idempotency-key").map(|key| key.as_bytes()).filter(|key| !key.is_empty());
    SubmitOptions::new(headers.get("traceparent").and_then(|value| value.to_str().ok()), key)
}

pub fn accepted(summary: Summary, api: &Api) -> Response {
    (StatusCode::ACCEPTED, [(LOCATION, format!("/v1/jobs/{}", summary.id))], Json(Job::of(summary, api)))
        .into_response()
}

/// Submit a question
#[utoipa::path(post, path = "/v1/jobs", tag = "jobs", request_body = JobRequest,
    params(
        ("Idempotency-Key" = Option<String>, Header, nullable = false,
            description = "The same request with the same key returns the job that it first made"),
        ("traceparent" = Option<String>, Header, nullable = false, description = "A W3C trace context for the job's trace to continue")),
    responses((status = 202, description = "The job is stored and will run", body = Job, headers(("Location" = String)))))]
pub async fn create_job(
    State(api): Shared,
    Tenant(tenant): Tenant,
    headers: HeaderMap,
    Fields(request): Fields<JobRequest>,
) -> Result<Response, Problem> {
    request.sources().refuse_empty_lists()?;
    Ok(accepted(api.engine.submit(&tenant, request, submit_options(&headers)).await?, &api))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct LongPoll {
    /// Hold the reply for up to this many seconds, until the job ends or needs a person. More than 3600 counts as 3600.
    #[param(minimum = 0)]
    wait: Option<f64>,
}

/// Poll a job
#[utoipa::path(get, path = "/v1/jobs/{id}", tag = "jobs", params(("id" = Uuid, Path), LongPoll),
    responses((status = 200, description = "The job", body = Job)))]
pub async fn get_job(
    State(api): Shared,
    Tenant(tenant): Tenant,
    JobId(id): JobId,
    Query(query): Query<LongPoll>,
) -> Result<Json<Job>, Problem> {
    let wait = Duration::try_from_secs_f64(query.wait.unwrap_or(0.0).clamp(-1.0, MAX_WAIT_SECONDS));
    let wait = wait.map_err(|_| Problem::invalid("`wait` must be 0 or more seconds"))?;
    if wait.is_zero() {
        return current(&api, &tenant, id).await;
    }
    let patience = api.shutdown.run_until_cancelled(tokio::time::sleep(wait)).map(drop);
    let summary = api.engine.wait_for(&tenant, id, patience).await?.ok_or_else(no_job)?;
    Ok(Json(Job::of(summary, &api)))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Filter {
    status: Option<Status>,
    batch: Option<String>,
    schedule: Option<String>,
    stop_reason: Option<StopReason>,
    /// The id of any job of a thread.
    thread: Option<Uuid>,
    /// Only those that have each of these words in their question or report, in any case.
    q: Option<String>,
    /// A time such as `2026-05-01T12:00:00Z`, or a day, which stands for its start in UTC.
    created_after: Option<String>,
    /// In the same forms.
    created_before: Option<String>,
}

fn time(name: &str, text: Option<String>) -> Result<Option<Timestamp>, Problem> {
    let parse = |text: String| {
        // The plus sign of an offset arrives as a space unless it is encoded.
        let time = DateTime::parse_from_rfc3339(&text.replace(' ', "+"))
            .or_else(|_| DateTime::parse_from_rfc3339(&format!("{text}T00:00:00Z")));
        time.map(|time| Timestamp(time.to_utc())).map_err(|_| {
            Problem::invalid(format!("`{name}` must be a day or a time, such as 2026-05-01T12:00:00Z"))
        })
    };
    text.map(parse).transpose()
}

/// List jobs, newest first
#[utoipa::path(get, path = "/v1/jobs", tag = "jobs", params(Filter, Paging,
        ("metadata.KEY" = Option<String>, Query, nullable = false, description = "With a key of `metadata` for KEY: only jobs where it has this value")),
    responses((status = 200, description = "A page of jobs", body = Page<Job>)))]
pub async fn list_jobs(
    State(api): Shared,
    Tenant(tenant): Tenant,
    Query(Filter { status, batch, schedule, stop_reason, thread, q, created_after, created_before }): Query<
        Filter,
    >,
    Query(all): Query<BTreeMap<String, String>>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Job>>, Problem> {
    let of_metadata =
        |(name, value): (String, String)| Some((name.strip_prefix("metadata.")?.to_owned(), value));
    let metadata: Vec<_> = all.into_iter().filter_map(of_metadata).collect();
    if metadata.len() > MAX_METADATA_FILTERS {
        return Err(Problem::invalid(format!(
            "there are more than the limit of {MAX_METADATA_FILTERS} filters on `metadata`"
        )));
    }
    let words: Vec<String> = q.iter().flat_map(|words| words.split_whitespace()).map(str::to_owned).collect();
    if words.len() > MAX_FILTER_WORDS {
        return Err(Problem::invalid(format!("`q` has over {MAX_FILTER_WORDS} words")));
    }
    let filter = JobFilter {
        thread,
        words,
        status,
        batch,
        schedule,
        stop_reason,
        created_after: time("created_after", created_after)?,
        created_before: time("created_before", created_before)?,
        metadata,
        before: paging.cursor()?,
    };
    let rows = api.engine.store.summaries(&tenant, filter, paging.rows_wanted()?).await?;
    paging.page(rows, |last, _| last.id.to_string(), |summary| Job::of(summary, &api)).map(Json)
}
