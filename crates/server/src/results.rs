//! What a job has produced: its coverage, findings, report and sources.

mod viewer;

use std::collections::HashSet;
use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use inquiro_evidence::Notice;
use inquiro_evidence::calc::Calculation;
use inquiro_report::{Quotation, Report, SourceInfo};
use inquiro_workflow::coverage::Iteration;
use inquiro_workflow::job::{Job, Subtask};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::access::Tenant;
use crate::export::SheetFormat;
use crate::input::JobId;
use crate::page::{Page, Paging};
use crate::plans::{load, text};
use crate::problem::Problem;
use crate::{Api, Shared, export, jobs};

pub fn routes() -> OpenApiRouter<Arc<Api>> {
    OpenApiRouter::new()
        .routes(routes!(get_coverage))
        .routes(routes!(list_findings))
        .routes(routes!(get_report))
        .routes(routes!(list_sources))
        .routes(routes!(get_source))
        .merge(viewer::routes())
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
#[into_params(parameter_in = Query)]
pub struct FindingFilter {
    /// List the findings that failed their checks instead.
    rejected: Option<bool>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct SubtaskFilter {
    /// Only those of the subtask with this id.
    subtask: Option<String>,
}

impl SubtaskFilter {
    fn apply(self, job: Job) -> impl Iterator<Item = Subtask> {
        job.subtasks.into_iter().filter(move |own| self.subtask.as_ref().is_none_or(|id| *id == own.spec.id))
    }
}

/// List a job's verified findings, in plan order
#[utoipa::path(get, path = "/v1/jobs/{id}/findings", tag = "results", params(("id" = Uuid, Path), FindingFilter, SubtaskFilter, Paging),
    responses((status = 200, description = "A page of findings", body = Page<Finding>)))]
pub async fn list_findings(
    State(api): Shared,
    Tenant(tenant): Tenant,
    JobId(id): JobId,
    Query(filter): Query<FindingFilter>,
    Query(subtasks): Query<SubtaskFilter>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Finding>>, Problem> {
    let job = load(&api, &tenant, id).await?;
    let numbered = subtasks.apply(job).flat_map(|subtask| (1..).zip(subtask.findings));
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
    paging.page_of(findings).map(Json)
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ReportFormat {
    Json,
    Markdown,
    Html,
    Docx,
    Pdf,
    Csv,
    Xlsx,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ReportQuery {
    format: Option<ReportFormat>,
}

/// Read a job's report
///
/// 409 until there is one. `html`, `docx` and `pdf` are whole files, which hold each cited passage. A `pdf` is refused
/// with 422 `no_font` when the report has a script for which the service has no font. `csv` and `xlsx` give its `output`,
/// or else its first table.
#[utoipa::path(get, path = "/v1/jobs/{id}/report", tag = "results", params(("id" = Uuid, Path), ReportQuery),
    responses((status = 200, description = "The report", content((Report = "application/json"), (String = "text/markdown"), (String = "text/html"),
        (String = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"), (String = "application/pdf"),
        (String = "text/csv"), (String = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet")))))]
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
        Some(ReportFormat::Html) => export::as_html(&report),
        Some(ReportFormat::Docx) => export::as_docx(&report, id)?,
        Some(ReportFormat::Csv) => export::table_as_sheet(&report, SheetFormat::Csv, id).await?,
        Some(ReportFormat::Xlsx) => export::table_as_sheet(&report, SheetFormat::Xlsx, id).await?,
        Some(ReportFormat::Pdf) => export::as_pdf(report, id).await?,
    })
}

/// List the sources that a job's subtasks read, in plan order
#[utoipa::path(get, path = "/v1/jobs/{id}/sources", tag = "results", params(("id" = Uuid, Path), SubtaskFilter, Paging),
    responses((status = 200, description = "A page of sources", body = Page<SourceInfo>)))]
pub async fn list_sources(
    State(api): Shared,
    Tenant(tenant): Tenant,
    JobId(id): JobId,
    Query(subtasks): Query<SubtaskFilter>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<SourceInfo>>, Problem> {
    let read = subtasks.apply(load(&api, &tenant, id).await?).flat_map(|subtask| subtask.run.sources);
    let mut listed = HashSet::new();
    paging
        .page_of(read.filter(|source| listed.insert(source.hash.clone())).map(|source| (&source).into()))
        .map(Json)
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
