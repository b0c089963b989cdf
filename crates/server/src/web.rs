//! The web pages and the viewer of the API description. They are static files, so they need no key.

use axum::Router;
use axum::extract::Path;
use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS};
use axum::middleware::map_response;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use inquiro_report::export::html::{STYLE, STYLE_SOURCE};
use utoipa_swagger_ui::{Config, SwaggerUi};

use crate::plans::text;
use crate::problem::Problem;

macro_rules! assets {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("../web/src/", $name)))),*] };
}

const ASSETS: &[(&str, &str)] = assets!(
    "actions.js" "api.js" "ask.js" "base.css" "bundles.js" "collections.js" "compare.js" "coverage.js" "dom.js" "files.js" "graph.js"
    "icon.svg" "job.css" "job.js" "jobs.js" "layout.js" "main.js" "parts.js" "plan-editor.js" "report.js"
    "researchers.js" "scope.js" "search.js" "sign-in.js" "source.js" "spend.js" "subtask.js" "timeline.js" "watch.js" "words.js"
);

pub fn routes<S: Clone + Send + Sync + 'static>() -> Router<S> {
    // Without this the viewer would send the address of the description to its makers' validator.
    let viewer = Config::from("../openapi.yaml").validator_url("none").use_base_layout();
    Router::new()
        .route("/", get(async || text("text/html", include_str!("../web/src/index.html").into())))
        .route("/assets/{name}", get(asset))
        .merge(SwaggerUi::new("/docs").config(viewer))
        .layer(map_response(confine))
}

async fn asset(Path(name): Path<String>) -> Result<Response, Problem> {
    let mut assets = ASSETS.iter().copied().chain([("report.css", STYLE)]);
    let (_, body) = assets.find(|(own, _)| *own == name).ok_or_else(|| Problem::not_found("such file"))?;
    let media_type = match name.rsplit('.').next() {
        Some("js") => "text/javascript",
        Some("css") => "text/css",
        _ => "image/svg+xml",
    };
    Ok(text(media_type, body.into()))
}

async fn confine(response: Response) -> Response {
    // The report page reads the HTML export, whose style the browser checks although it is never applied.
    let policy = format!(
        "default-src 'none'; script-src 'self'; style-src 'self' {}; img-src 'self' data:; connect-src 'self'; \
         base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
        *STYLE_SOURCE
    );
    let fixed =
        [(X_CONTENT_TYPE_OPTIONS, "nosniff"), (REFERRER_POLICY, "same-origin"), (CACHE_CONTROL, "no-cache")];
    (fixed, [(CONTENT_SECURITY_POLICY, policy)], response).into_response()
}
