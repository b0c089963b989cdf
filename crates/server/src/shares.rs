//! Links that show one report to anyone who has them.

use std::sync::Arc;

use axum::extract::{Path, Query, State};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::map_response;
use axum::response::Response;
use axum::routing::get;
use axum::{Json, Router};
use chrono::{TimeDelta, Utc};
use inquiro_evidence::Code;
use inquiro_report::export::{Document, html};
use inquiro_store::shares::{self as stored, SharedJob};
use inquiro_workflow::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;
use uuid::Uuid;

use crate::access::Tenant;
use crate::input::{Fields, JobId};
use crate::page::{Page, Paging};
use crate::plans::text;
use crate::problem::Problem;
use crate::{Api, Shared, jobs, token, visitors};

const DEFAULT_DAYS: i64 = 7;
const MAX_DAYS: i64 = 366;

pub fn routes() -> OpenApiRouter<Arc<Api>> {
    OpenApiRouter::new().routes(routes!(create_share, list_shares)).routes(routes!(revoke_share))
}

/// It needs no key: the token is the right to see it.
pub fn page() -> Router<Arc<Api>> {
    Router::new().route("/shared/{token}", get(show_report)).layer(map_response(visitors::keep_private))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ShareRequest {
    /// In 7 days by default, and in 366 at most.
    expires_at: Option<Timestamp>,
}

#[derive(Serialize, ToSchema)]
pub struct Share {
    id: Uuid,
    created_at: Timestamp,
    expires_at: Timestamp,
}

impl From<stored::Share> for Share {
    fn from(stored::Share { id, created_at, expires_at }: stored::Share) -> Self {
        Self { id, created_at: Timestamp(created_at), expires_at: Timestamp(expires_at) }
    }
}

#[derive(Serialize, ToSchema)]
pub struct NewShare {
    #[serde(flatten)]
    share: Share,
    /// It is not stored, so it cannot be shown again.
    url: String,
}

/// Make a link to a job's report
///
/// Anyone who has it can read the report and its cited passages, with no key. 409 until there is a report.
#[utoipa::path(post, path = "/v1/jobs/{id}/shares", tag = "shares", params(("id" = Uuid, Path)), request_body = ShareRequest,
    responses((status = 201, description = "The link", body = NewShare)))]
pub async fn create_share(
    State(api): Shared,
    Tenant(tenant): Tenant,
    JobId(job): JobId,
    headers: HeaderMap,
    Fields(request): Fields<ShareRequest>,
) -> Result<(StatusCode, Json<NewShare>), Problem> {
    let now = Utc::now();
    let expires_at = request.expires_at.map_or(now + TimeDelta::days(DEFAULT_DAYS), |time| time.0);
    if expires_at <= now || expires_at > now + TimeDelta::days(MAX_DAYS) {
        return Err(Problem::invalid(format!("`expires_at` must be within the next {MAX_DAYS} days")));
    }
    let token = token::generate()?;
    let Some(share) = api.engine.store.add_share(&tenant, job, &token, expires_at).await? else {
        let status = jobs::summary(&api, &tenant, job).await?.state.status;
        let why = format!("the job has no report to share; it is {status}");
        return Err(Problem::new(StatusCode::CONFLICT, "no_report", why));
    };
    let url = format!("{}/shared/{token}", visitors::own_address(&api, &headers));
    Ok((StatusCode::CREATED, Json(NewShare { share: share.into(), url })))
}

/// List the links to a job's report that still work, oldest first
#[utoipa::path(get, path = "/v1/jobs/{id}/shares", tag = "shares", params(("id" = Uuid, Path), Paging),
    responses((status = 200, description = "A page of links, without their addresses", body = Page<Share>)))]
pub async fn list_shares(
    State(api): Shared,
    Tenant(tenant): Tenant,
    JobId(job): JobId,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Share>>, Problem> {
    jobs::summary(&api, &tenant, job).await?;
    let from: Uuid = paging.cursor()?.unwrap_or_default();
    let rows = api.engine.store.shares(&tenant, job, from, paging.rows_wanted()?).await?;
    paging.page(rows, |_, next| next.id.to_string(), Into::into).map(Json)
}

/// Revoke a link
#[utoipa::path(delete, path = "/v1/jobs/{id}/shares/{share_id}", tag = "shares",
    params(("id" = Uuid, Path), ("share_id" = Uuid, Path)),
    responses((status = 204, description = "It no longer works")))]
pub async fn revoke_share(
    State(api): Shared,
    Tenant(tenant): Tenant,
    JobId(job): JobId,
    Path((_, id)): Path<(String, String)>,
) -> Result<StatusCode, Problem> {
    let missing = || Problem::not_found("such link to this job");
    let was_there = api.engine.store.revoke_share(&tenant, job, id.parse().map_err(|_| missing())?).await?;
    was_there.then_some(StatusCode::NO_CONTENT).ok_or_else(missing)
}

async fn show_report(State(api): Shared, Path(token): Path<String>) -> Result<Response, Problem> {
    let store = &api.engine.store;
    let Some(SharedJob { tenant, job_id }) = store.shared_job(&token).await? else { return Ok(dead_link()) };
    api.limits.count_visit(job_id)?;
    let Some(report) = store.report(&tenant, job_id).await? else { return Ok(dead_link()) };
    let warnings = jobs::summary(&api, &tenant, job_id).await?.state.warnings;
    let mut document = Document::of(&report);
    // The report then ends with a list of those pages. Nothing cites them, and an address may be internal or hold a secret.
    if warnings.iter().any(|warning| warning.known_code() == Some(Code::PageUnreadable)) {
        document.sections.pop();
    }
    Ok(text("text/html", html::render(&document)))
}

/// The same whatever the reason, so that it does not tell whether there ever was such a link.
fn dead_link() -> Response {
    let advice =
        maud::html! { p { "It may have expired or been revoked. Ask whoever sent it for a new one." } };
    visitors::error_page(StatusCode::NOT_FOUND, "This link does not work", advice)
}
