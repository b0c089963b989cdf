//! The web pages and the viewer of the API description. They are static files, so they need no key.

use axum::Router;
use axum::extract::Path;
use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS};
use axum::middleware::map_response;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use include_dir::{Dir, include_dir};
use inquiro_report::export::html::{STYLE, STYLE_SOURCE};
use utoipa_swagger_ui::{Config, SwaggerUi};

use crate::plans::text;
use crate::problem::Problem;

/// Cargo sees a new file here only once this one is touched.
static ASSETS: Dir = include_dir!("$CARGO_MANIFEST_DIR/web/src");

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
    let own =
        ASSETS.get_file(&name).filter(|_| !name.ends_with(".html")).and_then(|file| file.contents_utf8());
    let body =
        own.or((name == "report.css").then_some(STYLE)).ok_or_else(|| Problem::not_found("such file"))?;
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
