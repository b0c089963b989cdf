//! The jobs that share a `batch`, taken together.

use std::collections::BTreeMap;

use axum::Json;
use axum::extract::{Path, State};
use axum::http::header::{CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS};
use axum::response::IntoResponse;
use inquiro_workflow::budget::Usage;
use inquiro_workflow::job::Status;
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::access::Tenant;
use crate::problem::Problem;
use crate::spreadsheet::Spreadsheet;
use crate::{Api, Shared};

const ROWS_PER_READ: usize = 200;

#[derive(Serialize, ToSchema)]
pub struct Batch {
    name: String,
    /// Its jobs, not counting those that a retry has replaced.
    total: i64,
    /// By status.
    counts: BTreeMap<String, i64>,
    /// Of all its jobs, replaced ones too.
    usage: Usage,
}

async fn find(api: &Api, tenant: &str, name: String) -> Result<Json<Batch>, Problem> {
    let found = api.engine.store.batch(tenant, &name).await?;
    let found = found.ok_or_else(|| Problem::not_found(format!("batch named `{name}`")))?;
    let statuses =
        Status::UNFINISHED.into_iter().chain([Status::Completed, Status::Failed, Status::Cancelled]);
    let counts: BTreeMap<String, i64> =
        statuses.map(|status| (status.to_string(), 0)).chain(found.counts).collect();
    Ok(Json(Batch { name, total: counts.values().sum(), counts, usage: found.usage }))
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
/// A new job with the same request takes the place of each.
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

/// Export a batch as CSV
///
/// A row for each job, in the order of submission: its metadata, query, status and answer, and each field of its
/// output with that field's status and sources.
#[utoipa::path(get, path = "/v1/batches/{name}/export", tag = "batches", params(("name" = String, Path)),
    responses((status = 200, description = "UTF-8 with a byte order mark", content((String = "text/csv")))))]
pub async fn export_batch(
    State(api): Shared,
    Tenant(tenant): Tenant,
    Path(name): Path<String>,
) -> Result<impl IntoResponse, Problem> {
    let Json(batch) = find(&api, &tenant, name).await?;
    let (mut sheet, mut after) = (Spreadsheet::default(), Uuid::nil());
    loop {
        let rows = api.engine.store.batch_rows(&tenant, &batch.name, after, ROWS_PER_READ).await?;
        let Some(last) = rows.last() else { break };
        after = last.id;
        rows.into_iter().for_each(|row| sheet.add(row));
    }
    Ok(([(CONTENT_TYPE, "text/csv; charset=utf-8"), (X_CONTENT_TYPE_OPTIONS, "nosniff")], sheet.into_csv()))
}
