//! Serves the engine over HTTP: the REST API, with the pages and protocols that are built on it.
//!
//! Internal to inquiro, with no stable API: the routes are the contract. There is no SQL here.

mod access;
mod batches;
mod collections;
mod control;
mod documents;
mod events;
mod export;
mod input;
mod jobs;
mod limits;
pub mod mcp;
mod me;
mod page;
mod parameters;
mod plans;
mod probes;
mod problem;
mod responses;
mod results;
mod roles;
mod schedules;
mod search;
mod shares;
pub mod sign_in;
mod steering;
mod syncs;
mod token;
mod upload;
mod visitors;
mod web;
mod webhooks;

use std::sync::Arc;

use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;
use axum::serve::ListenerExt;
use axum::{Router, middleware};
use futures::future::BoxFuture;
use inquiro_engine::Engine;
use tokio::net::{TcpListener, UnixListener};
use tokio_util::sync::CancellationToken;
use url::Url;
use utoipa::OpenApi;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

pub use access::Anonymous;
pub use limits::Limits;
use problem::Problem;
pub use roles::AccessRole;

pub struct Api {
    pub engine: Arc<Engine>,
    pub jaeger_url: Option<Url>,
    /// Where people reach the service, if the operator has said so.
    pub public_url: Option<Url>,
    pub anonymous: Anonymous,
    /// With it, nobody is anonymous.
    pub sign_in: Option<Arc<sign_in::SignIn>>,
    pub limits: Limits,
    /// Serve only the probes and the metrics, as a worker does.
    pub is_probes_only: bool,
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
    paths(documents::get_document, documents::get_original, documents::delete_document),
    components(schemas(
        Problem,
        inquiro_workflow::job::Status,
        plans::PlanFormat,
        results::ReportFormat,
        export::SheetFormat
    ))
)]
struct Spec;

fn documented_routes() -> OpenApiRouter<Arc<Api>> {
    OpenApiRouter::with_openapi(Spec::openapi())
        .routes(routes!(jobs::create_job, jobs::list_jobs))
        .routes(routes!(jobs::get_job, control::delete_job))
        .routes(routes!(control::cancel_job))
        .routes(routes!(control::finish_job))
        .routes(routes!(control::pause_job))
        .routes(routes!(control::resume_job))
        .merge(batches::routes())
        .merge(schedules::routes())
        .routes(routes!(plans::get_plan, steering::edit_plan))
        .routes(routes!(steering::approve_plan))
        .routes(routes!(steering::reject_plan))
        .routes(routes!(steering::steer_job))
        .routes(routes!(steering::rerun_job))
        .routes(routes!(steering::diff_jobs))
        .merge(results::routes())
        .merge(shares::routes())
        .routes(routes!(me::get_me))
        .routes(routes!(events::list_events))
        .routes(routes!(webhooks::list_webhooks))
        .routes(routes!(webhooks::get_webhook_secret))
        .routes(routes!(webhooks::rotate_webhook_secret))
        .routes(routes!(search::search))
        .merge(collections::routes())
        .routes(routes!(syncs::sync_collection))
        .routes(routes!(upload::add_documents, documents::list_documents))
        .routes(routes!(documents::remove_documents))
}

fn probes() -> OpenApiRouter<Arc<Api>> {
    OpenApiRouter::new().routes(routes!(probes::healthz)).routes(routes!(probes::readyz))
}

fn metrics() -> OpenApiRouter<Arc<Api>> {
    OpenApiRouter::new().routes(routes!(probes::metrics))
}

/// The OpenAPI document, as it is served and as it is committed.
pub fn openapi_yaml() -> String {
    let mut spec = documented_routes().merge(probes()).merge(metrics()).into_openapi();
    problem::document(&mut spec);
    collections::document_optional_body(&mut spec);
    access::document(&mut spec);
    spec.to_yaml().unwrap_or_default()
}

pub enum Listener {
    Tcp(TcpListener),
    Unix(UnixListener),
}

/// Until the API's shutdown. It is boxed so that it is compiled here, and not with its caller, which is left unoptimised.
#[inline(never)]
pub fn serve(api: Api, listener: Listener) -> BoxFuture<'static, std::io::Result<()>> {
    let (ended, router) = (api.shutdown.clone().cancelled_owned(), router(api));
    match listener {
        Listener::Tcp(listener) => {
            let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
            Box::pin(axum::serve(listener, router).with_graceful_shutdown(ended).into_future())
        }
        Listener::Unix(listener) => {
            Box::pin(axum::serve(listener, router).with_graceful_shutdown(ended).into_future())
        }
    }
}

fn router(api: Api) -> Router {
    let api = Arc::new(api);
    let guard = |routes: Router<Arc<Api>>| {
        routes
            .layer(middleware::from_fn(parameters::refuse_unknown))
            .layer(middleware::from_fn_with_state(api.clone(), limits::enforce))
            .layer(middleware::from_fn_with_state(api.clone(), access::guard))
    };
    let for_operators =
        Router::from(metrics()).route_layer(middleware::from_fn_with_state(api.clone(), access::guard));
    let (mut guarded, mut open) = (Router::new(), Router::from(probes()));
    if !api.is_probes_only {
        let rest = Router::from(documented_routes())
            // A file's id is its path, and OpenAPI has no way to say that a parameter may hold slashes.
            .route(
                "/v1/collections/{name}/documents/{*id}",
                get(documents::get_document_or_original).delete(documents::delete_document),
            );
        let mcp = mcp::over_http(guard(rest.clone()).with_state(api.clone()));
        guarded = guarded.merge(rest).merge(responses::routes()).route("/mcp", mcp);
        open = open.merge(web::routes()).merge(shares::page()).merge(sign_in::routes());
    }
    guard(guarded)
        .merge(for_operators)
        .merge(open)
        .route("/openapi.yaml", get(|| async { ([(CONTENT_TYPE, "application/yaml")], openapi_yaml()) }))
        .layer(axum::extract::DefaultBodyLimit::max(api.limits.upload_bytes))
        .layer(middleware::map_response(problem::as_problem))
        .layer(middleware::from_fn(responses::reword_errors))
        .layer(middleware::from_fn_with_state(api.clone(), probes::time_request))
        .with_state(api)
}
