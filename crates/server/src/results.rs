//! What a job has produced: its plan, coverage, findings, report and sources.

use std::collections::BTreeMap;

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::http::header::{CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS};
use axum::response::{IntoResponse, Response};
use inquiro_core::budget::Usage;
use inquiro_core::calc::Calculation;
use inquiro_core::coverage::Iteration;
use inquiro_core::job::{self, SubtaskStatus};
use inquiro_core::plan::{Mode, SubtaskSpec};
use inquiro_core::report::{Quotation, Report, SourceInfo};
use inquiro_core::{Notice, Timestamp};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use uuid::Uuid;

use crate::access::Tenant;
use crate::input::{JobId, no_job};
use crate::page::{Page, Paging};
use crate::problem::Problem;
use crate::{Api, Shared, jobs};

async fn load(api: &Api, tenant: &str, id: Uuid) -> Result<job::Job, Problem> {
    Ok(api.engine.store.load(Some(tenant), id).await?.ok_or_else(no_job)?.job)
}

fn text(media_type: &str, body: String) -> Response {
    (
        [(CONTENT_TYPE, format!("{media_type}; charset=utf-8")), (X_CONTENT_TYPE_OPTIONS, "nosniff".into())],
        body,
    )
        .into_response()
}

#[derive(Serialize, ToSchema)]
struct Plan {
    /// 0 until there is a plan, and raised whenever subtasks are added.
    version: u32,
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
    outputs: BTreeMap<String, String>,
    /// The searches that it made.
    queries: Vec<String>,
    usage: Usage,
    started_at: Option<Timestamp>,
    finished_at: Option<Timestamp>,
}

impl Plan {
    fn of(job: &job::Job) -> Self {
        let subtask = |subtask: &job::Subtask| {
            let job::Run { outputs, queries, reason, usage, started_at, finished_at, .. } =
                subtask.run.clone();
            Subtask {
                spec: subtask.spec.clone(),
                question: job.question(subtask.position),
                waits_for: job.waits_for(subtask.position).into_iter().map(str::to_owned).collect(),
                wave: subtask.wave,
                status: subtask.status,
                reason,
                iteration: subtask.iteration,
                answer: subtask.answer().map(str::to_owned),
                outputs,
                queries,
                usage,
                started_at,
                finished_at,
            }
        };
        Self {
            version: job.plan.version,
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
pub struct PlanQuery {
    format: Option<PlanFormat>,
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
    let job = load(&api, &tenant, id).await?;
    Ok(match query.format {
        None | Some(PlanFormat::Json) => Json(Plan::of(&job)).into_response(),
        Some(PlanFormat::Checklist) => text("text/plain", job.checklist()),
        Some(PlanFormat::Mermaid) => text("text/plain", job.mermaid()),
    })
}

#[derive(Serialize, ToSchema)]
pub struct Coverage {
    target: f64,
    iterations: Vec<Iteration>,
}

/// Read the coverage and the decision of each iteration
#[utoipa::path(get, path = "/v1/jobs/{id}/coverage", tag = "results", params(("id" = Uuid, Path)),
    responses((status = 200, description = "The iterations so far", body = Coverage)))]
pub async fn get_coverage(
    State(api): Shared,
    Tenant(tenant): Tenant,
    JobId(id): JobId,
) -> Result<Json<Coverage>, Problem> {
    let job = load(&api, &tenant, id).await?;
    Ok(Json(Coverage { target: job.request.coverage_target(), iterations: job.iterations }))
}

#[derive(Serialize, ToSchema)]
pub struct Finding {
    id: String,
    subtask_id: String,
    /// The product that it serves.
    requirement: String,
    claim: String,
    answer: Option<String>,
    spans: Vec<Quotation>,
    calculations: Vec<Calculation>,
    /// Why it does not count. Null for a verified finding.
    rejection: Option<Notice>,
}

#[derive(Deserialize, IntoParams)]
pub struct FindingFilter {
    /// List the findings that failed their checks instead.
    rejected: Option<bool>,
}

/// List a job's verified findings, in plan order
#[utoipa::path(get, path = "/v1/jobs/{id}/findings", tag = "results", params(("id" = Uuid, Path), FindingFilter, Paging),
    responses((status = 200, description = "A page of findings", body = Page<Finding>)))]
pub async fn list_findings(
    State(api): Shared,
    Tenant(tenant): Tenant,
    JobId(id): JobId,
    Query(filter): Query<FindingFilter>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Finding>>, Problem> {
    let job = load(&api, &tenant, id).await?;
    let numbered = job.subtasks.into_iter().flat_map(|subtask| (1..).zip(subtask.findings));
    let wanted = numbered.filter(|(_, finding)| finding.is_verified() != filter.rejected.unwrap_or(false));
    let findings = wanted.map(|(number, finding)| Finding {
        id: format!("{}.{number}", finding.subtask),
        subtask_id: finding.subtask,
        requirement: finding.requirement,
        claim: finding.claim,
        answer: finding.answer,
        spans: finding.spans.iter().map(Quotation::from).collect(),
        calculations: finding.calculations,
        rejection: finding.rejection,
    });
    let rows = findings.enumerate().skip(paging.cursor()?.unwrap_or(0)).take(paging.rows_wanted()?).collect();
    paging.page(rows, |_, (next, _)| next.to_string(), |(_, finding)| finding).map(Json)
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ReportFormat {
    Json,
    Markdown,
}

#[derive(Deserialize, IntoParams)]
pub struct ReportQuery {
    format: Option<ReportFormat>,
}

/// Read a job's report
///
/// 409 until there is one.
#[utoipa::path(get, path = "/v1/jobs/{id}/report", tag = "results", params(("id" = Uuid, Path), ReportQuery),
    responses((status = 200, description = "The report", content((Report = "application/json"), (String = "text/markdown")))))]
pub async fn get_report(
    State(api): Shared,
    Tenant(tenant): Tenant,
    JobId(id): JobId,
    Query(query): Query<ReportQuery>,
) -> Result<Response, Problem> {
    let Some(report) = api.engine.store.report(&tenant, id).await? else {
        let status = jobs::summary(&api, &tenant, id).await?.state.status;
        return Err(Problem::new(
            StatusCode::CONFLICT,
            "no_report",
            format!("the job has no report; it is {status}"),
        ));
    };
    Ok(match query.format {
        None | Some(ReportFormat::Json) => Json(report).into_response(),
        Some(ReportFormat::Markdown) => text("text/markdown", report.markdown),
    })
}

#[derive(Serialize, ToSchema)]
pub struct Source {
    #[serde(flatten)]
    info: SourceInfo,
    /// What citations count their `start` and `end` in.
    text: String,
}

/// Read the stored text of a source that a job read
#[utoipa::path(get, path = "/v1/jobs/{id}/sources/{source_id}", tag = "results",
    params(("id" = Uuid, Path), ("source_id" = String, Path)),
    responses((status = 200, description = "The source", body = Source)))]
pub async fn get_source(
    State(api): Shared,
    Tenant(tenant): Tenant,
    JobId(id): JobId,
    Path((_, source_id)): Path<(String, String)>,
) -> Result<Json<Source>, Problem> {
    let found = api.engine.store.source(&tenant, id, &source_id).await?;
    let (source, text) =
        found.ok_or_else(|| Problem::not_found(format!("source `{source_id}` in this job")))?;
    Ok(Json(Source { info: (&source).into(), text }))
}
