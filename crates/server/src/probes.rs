//! What an operator's tools ask of a node.

use axum::Json;
use axum::extract::{MatchedPath, Request, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use inquiro_engine::Fault;
use serde::Serialize;
use tokio::time::Instant;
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

/// Whether the database answers, and the node can write its indexes
#[utoipa::path(get, path = "/readyz", tag = "probes", security(()), responses((status = 200, description = "It is ready", body = Health)))]
pub async fn readyz(State(api): Shared) -> Result<impl IntoResponse, Problem> {
    api.engine.store.ping().await?;
    if let Some(reason) = api.engine.circuit_breaker.reason_of(Fault::IndexDisk) {
        return Err(Problem::new(StatusCode::SERVICE_UNAVAILABLE, &reason.code, reason.message));
    }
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

/// Only routes and methods that exist are counted, so that a client cannot add labels.
pub async fn time_request(State(api): Shared, request: Request, next: Next) -> Response {
    let (method, route) = (request.method().clone(), request.extensions().get::<MatchedPath>().cloned());
    let started = Instant::now();
    let response = next.run(request).await;
    if let Some(route) = route.filter(|_| ["GET", "POST", "PUT", "DELETE"].contains(&method.as_str())) {
        api.engine.metrics.request_ended(
            method.as_str(),
            route.as_str(),
            response.status().as_u16(),
            started.elapsed(),
        );
    }
    response
}
