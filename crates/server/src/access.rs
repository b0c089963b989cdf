//! Who may call, and as which tenant.

use std::net::IpAddr;

use axum::extract::{FromRequestParts, Request, State};
use axum::http::StatusCode;
use axum::http::header::{HOST, ORIGIN};
use axum::http::request::Parts;
use axum::http::uri::Authority;
use axum::middleware::Next;
use axum::response::Response;

use crate::Shared;
use crate::problem::Problem;

const DEFAULT_TENANT: &str = "default";

#[derive(Clone)]
pub struct Tenant(pub String);

impl<S: Sync> FromRequestParts<S> for Tenant {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        let unguarded =
            || Problem::new(StatusCode::INTERNAL_SERVER_ERROR, "internal_error", "the route has no guard");
        parts.extensions.get().cloned().ok_or_else(unguarded)
    }
}

/// Loopback alone does not keep out a web page in the user's own browser, so its `Host` and `Origin` are checked.
pub async fn guard(State(api): Shared, mut request: Request, next: Next) -> Result<Response, Problem> {
    let headers = request.headers();
    let header = |name| headers.get(name).map(|value| value.to_str().unwrap_or("?"));
    let host = header(HOST).unwrap_or("localhost");
    if !api.allow_anonymous && !is_loopback(host) {
        return Err(Problem::new(
            StatusCode::FORBIDDEN,
            "foreign_host",
            format!("`{host}` is not a loopback host"),
        ));
    }
    if let Some(origin) =
        header(ORIGIN).filter(|origin| origin.split_once("://").is_none_or(|(_, own)| own != host))
    {
        return Err(Problem::new(
            StatusCode::FORBIDDEN,
            "foreign_origin",
            format!("pages of `{origin}` may not call this service"),
        ));
    }
    if request.uri().to_string().contains("%00") {
        return Err(Problem::invalid("the URL holds a NUL character"));
    }
    request.extensions_mut().insert(Tenant(DEFAULT_TENANT.into()));
    Ok(next.run(request).await)
}

fn is_loopback(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|authority| {
        let name = authority.host().trim_matches(['[', ']']);
        name.eq_ignore_ascii_case("localhost")
            || name.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
    })
}
