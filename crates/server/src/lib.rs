//! The REST API.
//!
//! Internal to inquiro, with no stable API: the routes are the contract. There is no SQL here.

mod access;
mod collections;
mod events;
mod input;
mod jobs;
mod page;
mod problem;
mod results;
mod upload;

use std::sync::Arc;

use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::routing::{delete, get};
use axum::{Json, Router, middleware};
use inquiro_engine::Engine;
use serde::Serialize;
use tokio_util::sync::CancellationToken;
use url::Url;
use utoipa::{OpenApi, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use problem::Problem;

pub struct Api {
    pub engine: Arc<Engine>,
    pub jaeger_url: Option<Url>,
    /// Serve any `Host`, as inside a container whose port is published on loopback.
    pub allow_anonymous: bool,
    pub max_request_bytes: usize,
    pub max_upload_bytes: usize,
    /// Ends the replies that would otherwise stay open.
    pub shutdown: CancellationToken,
}

type Shared = State<Arc<Api>>;

#[derive(OpenApi)]
#[openapi(
    info(
        title = "inquiro",
        description = "Research jobs whose reports cite a stored passage for every claim. \
        Enums in replies are open: expect new values."
    ),
    paths(collections::delete_document),
    components(schemas(Problem, inquiro_core::job::Status, results::PlanFormat, results::ReportFormat))
)]
struct Spec;

fn documented_routes() -> OpenApiRouter<Arc<Api>> {
    OpenApiRouter::with_openapi(Spec::openapi())
        .routes(routes!(jobs::create_job, jobs::list_jobs))
        .routes(routes!(jobs::get_job))
        .routes(routes!(jobs::cancel_job))
        .routes(routes!(jobs::finish_job))
        .routes(routes!(results::get_plan))
        .routes(routes!(results::get_coverage))
        .routes(routes!(results::list_findings))
        .routes(routes!(results::get_report))
        .routes(routes!(results::get_source))
        .routes(routes!(events::list_events))
        .routes(routes!(collections::list_collections))
        .routes(routes!(
            collections::put_collection,
            collections::get_collection,
            collections::delete_collection
        ))
        .routes(routes!(upload::add_documents, collections::list_documents))
}

fn probes() -> OpenApiRouter<Arc<Api>> {
    OpenApiRouter::new().routes(routes!(healthz)).routes(routes!(readyz))
}

/// The OpenAPI document, as it is served and as it is committed.
pub fn openapi_yaml() -> String {
    let mut spec = documented_routes().merge(probes()).into_openapi();
    utoipa::Modify::modify(&problem::DocumentProblems, &mut spec);
    spec.to_yaml().unwrap_or_default()
}

pub fn router(api: Api) -> Router {
    let api = Arc::new(api);
    Router::from(documented_routes())
        // A file's id is its path, and OpenAPI has no way to say that a parameter may hold slashes.
        .route("/v1/collections/{name}/documents/{*id}", delete(collections::delete_document))
        .route("/openapi.yaml", get(|| async { ([(CONTENT_TYPE, "application/yaml")], openapi_yaml()) }))
        .layer(middleware::from_fn_with_state(api.clone(), access::guard))
        .merge(probes())
        .layer(axum::extract::DefaultBodyLimit::max(api.max_upload_bytes))
        .layer(middleware::map_response(problem::as_problem))
        .with_state(api)
}

#[derive(Serialize, ToSchema)]
struct Health {
    status: &'static str,
}

/// Whether the process is up
#[utoipa::path(get, path = "/healthz", tag = "probes", responses((status = 200, description = "It is up", body = Health)))]
async fn healthz() -> impl IntoResponse {
    Json(Health { status: "ok" })
}

/// Whether the database answers
#[utoipa::path(get, path = "/readyz", tag = "probes", responses((status = 200, description = "It is ready", body = Health)))]
async fn readyz(State(api): Shared) -> Result<impl IntoResponse, Problem> {
    api.engine.store.ping().await?;
    Ok(Json(Health { status: "ok" }))
}
