//! What an operator's tools ask of a node.

use axum::Json;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use serde::Serialize;
use utoipa::ToSchema;

use crate::Shared;
use crate::problem::Problem;

#[derive(Serialize, ToSchema)]
struct Health {
    status: &'static str,
}

/// Whether the process is up
#[utoipa::path(get, path = "/healthz", tag = "probes", security(()), responses((status = 200, description = "It is up", body = Health)))]
pub async fn healthz() -> impl IntoResponse {
    Json(Health { status: "ok" })
}

/// Whether the database answers
#[utoipa::path(get, path = "/readyz", tag = "probes", security(()), responses((status = 200, description = "It is ready", body = Health)))]
pub async fn readyz(State(api): Shared) -> Result<impl IntoResponse, Problem> {
    api.engine.store.ping().await?;
    Ok(Json(Health { status: "ok" }))
}

/// Metrics for Prometheus
///
/// They are totals over all tenants, so they take an operator's key and no tenant's.
#[utoipa::path(get, path = "/metrics", tag = "probes",
    responses((status = 200, description = "This node's counters, and the queue's state", content((String = "application/openmetrics-text")))))]
pub async fn metrics(State(api): Shared) -> Result<impl IntoResponse, Problem> {
    let text = api.engine.metrics.render(&api.engine.store.backlog().await?);
    Ok(([(CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text))
}
