//! The Model Context Protocol. Its tools are clients of the REST API, so they are the same over HTTP and stdio.

mod tools;

use std::sync::Arc;

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::extract::Request;
use axum::http::header::{AUTHORIZATION, HOST};
use axum::http::{HeaderMap, Method};
use axum::response::IntoResponse;
use axum::routing::{MethodRouter, any};
use futures::future::BoxFuture;
use rmcp::ServiceExt as _;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::Value;
use tower::ServiceExt as _;

use tools::Tools;

/// A call to the REST API. `path` is under `/v1/`, and holds nothing that needs encoding.
pub struct Call {
    pub method: Method,
    pub path: String,
    pub body: Option<Value>,
}

/// Gives the reply's JSON, or what went wrong in words.
pub type Rest = Arc<dyn Fn(Call) -> BoxFuture<'static, Result<Value, String>> + Send + Sync>;

/// Until the client closes its end.
pub async fn serve_stdio(rest: Rest) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    Tools::new(rest).serve(rmcp::transport::stdio()).await?.waiting().await?;
    Ok(())
}

/// It keeps no sessions, so any node can answer any request. `Host` and `Origin` are checked by the guard before it.
pub(crate) fn over_http<S: Clone + Send + Sync + 'static>(api: Router) -> MethodRouter<S> {
    any(async move |request: Request| {
        let rest = as_caller(api, request.headers());
        let config = StreamableHttpServerConfig::default()
            .with_legacy_session_mode(false)
            .with_json_response(true)
            .disable_allowed_hosts()
            .disable_allowed_origins();
        let sessions = Arc::new(NeverSessionManager::default());
        StreamableHttpService::new(move || Ok(Tools::new(rest.clone())), sessions, config)
            .handle(request)
            .await
            .into_response()
    })
}

fn as_caller(api: Router, headers: &HeaderMap) -> Rest {
    let credentials: HeaderMap = [AUTHORIZATION, HOST]
        .into_iter()
        .filter_map(|name| Some((name.clone(), headers.get(name)?.clone())))
        .collect();
    Arc::new(move |Call { method, path, body }| {
        let (api, credentials) = (api.clone(), credentials.clone());
        Box::pin(async move {
            let body = body.map_or(Body::empty(), |body| body.to_string().into());
            let mut request = Request::builder()
                .method(method)
                .uri(format!("/v1/{path}"))
                .body(body)
                .map_err(|error| error.to_string())?;
            *request.headers_mut() = credentials;
            let Ok(response) = api.oneshot(request).await;
            let is_success = response.status().is_success();
            let bytes =
                to_bytes(response.into_body(), usize::MAX).await.map_err(|error| error.to_string())?;
            let json: Value = serde_json::from_slice(&bytes).map_err(|error| error.to_string())?;
            if is_success {
                Ok(json)
            } else {
                Err(json["detail"].as_str().unwrap_or("the request failed").to_owned())
            }
        })
    })
}
