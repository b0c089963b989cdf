//! The jobs that share a `batch`, taken together.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::response::Response;
use inquiro_report::export::sheet::{Group, Sheet};
use inquiro_report::rows::{ANSWER, ResultCell};
use inquiro_store::batches::BatchRow;
use inquiro_workflow::budget::{Budget, Usage};
use inquiro_workflow::job::Status;
use inquiro_workflow::limits::check_name;
use inquiro_workflow::request::JobRequest;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;
use uuid::Uuid;

use crate::access::Tenant;
use crate::export::{SheetFormat, as_sheet};
use crate::input::Fields;
use crate::page::{Page, Paging};
use crate::problem::Problem;
use crate::{Api, Shared};

const ROWS_PER_READ: usize = 200;

pub fn routes() -> OpenApiRouter<Arc<Api>> {
    OpenApiRouter::new()
        .routes(routes!(list_batches))
        .routes(routes!(get_batch, put_batch))
        .routes(routes!(cancel_batch))
        .routes(routes!(retry_batch))
        .routes(routes!(list_batch_results))
        .routes(routes!(export_batch))
}

#[derive(Serialize, ToSchema)]
pub struct Batch {
    name: String,
    /// Its jobs, not counting those that a retry has replaced.
    total: i64,
    /// By status.
    counts: BTreeMap<String, i64>,
    /// Of all its jobs, replaced ones too.
    usage: Usage,
    /// For all its jobs together.
    budget: Option<Budget>,
}

async fn find(api: &Api, tenant: &str, name: String) -> Result<Json<Batch>, Problem> {
    let store = &api.engine.store;
    let (found, budget) = (store.batch(tenant, &name).await?, store.batch_budget(tenant, &name).await?);
    if found.counts.is_empty() && budget.is_none() {
        return Err(Problem::not_found(format!("batch named `{name}`")));
    }
    let statuses =
        Status::UNFINISHED.into_iter().chain([Status::Completed, Status::Failed, Status::Cancelled]);
    let counts: BTreeMap<String, i64> =
        statuses.map(|status| (status.to_string(), 0)).chain(found.counts).collect();
    Ok(Json(Batch { name, total: counts.values().sum(), counts, usage: found.usage, budget }))
}

#[derive(Serialize, ToSchema)]
pub struct BatchName {
    name: String,
}

/// List the batches that have jobs, by name
#[utoipa::path(get, path = "/v1/batches", tag = "batches", params(Paging),
    responses((status = 200, description = "A page of batches", body = Page<BatchName>)))]
pub async fn list_batches(
    State(api): Shared,
    Tenant(tenant): Tenant,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<BatchName>>, Problem> {
    let from: String = paging.cursor()?.unwrap_or_default();
    let names = api.engine.store.batch_names(&tenant, &from, paging.rows_wanted()?).await?;
    paging.page(names, |_, next| next.clone(), |name| BatchName { name }).map(Json)
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct BatchSettings {
    /// For all the batch's jobs together, with no default and no `seconds`. Left out, it stays as it is.
    budget: Option<Budget>,
    /// Each document in its `sources` gets a job of this request, which reads that document alone.
    for_each_document: Option<JobRequest>,
}

/// Set a batch's budget, and give it a job for each document
///
/// Sent again, it adds jobs only for the documents that have none for that request.
#[utoipa::path(put, path = "/v1/batches/{name}", tag = "batches", params(("name" = String, Path)), request_body = BatchSettings,
    responses((status = 200, description = "The batch, with all those jobs stored", body = Batch)))]
pub async fn put_batch(
    State(api): Shared,
    Tenant(tenant): Tenant,
    Path(name): Path<String>,
    Fields(BatchSettings { budget, for_each_document }): Fields<BatchSettings>,
) -> Result<Json<Batch>, Problem> {
    check_name("a batch's name", &name)?;
    if budget.is_none() && for_each_document.is_none() {
        return Err(Problem::invalid("give a `budget`, a `for_each_document`, or both"));
    }
    api.engine.clone().set_up_batch(tenant.clone(), name.clone(), budget, for_each_document).await?;
    find(&api, &tenant, name).await
}

/// Read a batch's progress
#[utoipa::path(get, path = "/v1/batches/{name}", tag = "batches", params(("name" = String, Path)),
    responses((status = 200, description = "The batch", body = Batch)))]
pub async fn get_batch(
    State(api): Shared,
    Tenant(tenant): Tenant,
    Path(name): Path<String>,
) -> Result<Json<Batch>, Problem> {
    find(&api, &tenant, name).await
}

/// Cancel a batch's unfinished jobs
#[utoipa::path(post, path = "/v1/batches/{name}/cancel", tag = "batches", params(("name" = String, Path)),
    responses((status = 200, description = "The batch", body = Batch)))]
pub async fn cancel_batch(
    State(api): Shared,
    Tenant(tenant): Tenant,
    Path(name): Path<String>,
) -> Result<Json<Batch>, Problem> {
    api.engine.cancel_batch(&tenant, &name).await?;
    find(&api, &tenant, name).await
}

/// Retry a batch's failed and cancelled jobs
///
/// A new job with the same request takes the place of each, and of each that the batch's budget cut short.
#[utoipa::path(post, path = "/v1/batches/{name}/retry", tag = "batches", params(("name" = String, Path)),
    responses((status = 200, description = "The batch", body = Batch)))]
pub async fn retry_batch(
    State(api): Shared,
    Tenant(tenant): Tenant,
    Path(name): Path<String>,
) -> Result<Json<Batch>, Problem> {
    api.engine.retry_batch(&tenant, &name).await?;
    find(&api, &tenant, name).await
}

#[derive(Serialize, ToSchema)]
pub struct BatchResult {
    job_id: Uuid,
    query: String,
    status: String,
    error: Option<String>,
    #[schema(value_type = Option<Object>)]
    metadata: Option<Value>,
    /// The fields of its output, in a row for each item if it has a list of objects. With no output, its answer.
    /// Empty until it has a report.
    rows: Vec<Vec<ResultCell>>,
}

impl From<BatchRow> for BatchResult {
    fn from(BatchRow { id, query, status, error, metadata, report, .. }: BatchRow) -> Self {
        let rows =
            report.map(|report| report.output_rows().unwrap_or_else(|| vec![vec![report.answer_cell()]]));
        Self { job_id: id, query, status, error, metadata, rows: rows.unwrap_or_default() }
    }
}

/// List a batch's results, oldest job first
#[utoipa::path(get, path = "/v1/batches/{name}/results", tag = "batches", params(("name" = String, Path), Paging),
    responses((status = 200, description = "A page of results", body = Page<BatchResult>)))]
pub async fn list_batch_results(
    State(api): Shared,
    Tenant(tenant): Tenant,
    Path(name): Path<String>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<BatchResult>>, Problem> {
    let (after, wanted) = (paging.cursor()?.unwrap_or_default(), paging.rows_wanted()?);
    let rows = api.engine.store.batch_rows(&tenant, &name, after, wanted).await?;
    if rows.is_empty() {
        drop(find(&api, &tenant, name).await?);
    }
    paging.page(rows, |last, _| last.id.to_string(), Into::into).map(Json)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ExportQuery {
    /// Default `csv`, in UTF-8 with a byte order mark.
    format: Option<SheetFormat>,
}

/// Export a batch as a sheet
///
/// A row for each job, or for each item of its list of objects, in the order of submission: its metadata, query, status and
/// answer, and each field of its output with that field's status, sources and quotes.
#[utoipa::path(get, path = "/v1/batches/{name}/export", tag = "batches", params(("name" = String, Path), ExportQuery),
    responses((status = 200, description = "The sheet",
        content((String = "text/csv"), (String = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet")))))]
pub async fn export_batch(
    State(api): Shared,
    Tenant(tenant): Tenant,
    Path(name): Path<String>,
    Query(ExportQuery { format }): Query<ExportQuery>,
) -> Result<Response, Problem> {
    let Json(batch) = find(&api, &tenant, name).await?;
    let (mut sheet, mut after) = (Sheet::default(), Uuid::nil());
    loop {
        let rows = api.engine.store.batch_rows(&tenant, &batch.name, after, ROWS_PER_READ).await?;
        let Some(last) = rows.last() else { break };
        after = last.id;
        rows.into_iter().for_each(|row| add_to_sheet(&mut sheet, row));
    }
    as_sheet(sheet, format.unwrap_or(SheetFormat::Csv), "batch").await
}

fn add_to_sheet(sheet: &mut Sheet, row: BatchRow) {
    let (place, report) = (row.place.as_u128(), row.report.as_ref());
    let (has_output, answer) =
        (report.is_none_or(|own| own.output.is_some()), report.and_then(|own| own.answer.clone()));
    let BatchResult { job_id, query, status, error, metadata, rows } = row.into();
    let inputs = metadata.as_ref().and_then(Value::as_object).into_iter().flatten();
    let inputs = inputs.filter(|(name, value)| *name != "query" || **value != query);
    let mut shared =
        Vec::from_iter(inputs.map(|(name, value)| ((Group::Input, name.clone()), value.clone())));
    let own = [
        ("query", json!(query)),
        ("job_id", json!(job_id)),
        ("status", json!(status)),
        ("error", json!(error)),
    ];
    let own = own.into_iter().chain(has_output.then(|| (ANSWER, json!(answer))));
    shared.extend(own.map(|(name, value)| ((Group::Job, name.into()), value)));
    let group = if has_output { Group::Output } else { Group::Job };
    for cells in if rows.is_empty() { vec![vec![]] } else { rows } {
        sheet.add(
            place,
            shared.iter().cloned().chain(cells.into_iter().flat_map(|cell| cell.into_columns(group))),
        );
    }
}
