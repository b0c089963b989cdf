//! Who may call, and as which tenant.

use std::net::IpAddr;

use axum::extract::{FromRequestParts, Request, State};
use axum::http::header::{AUTHORIZATION, HOST, ORIGIN};
use axum::http::request::Parts;
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderName, StatusCode};
use axum::middleware::Next;
use axum::response::Response;
use utoipa::openapi::OpenApi;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme};

use crate::Shared;
use crate::problem::Problem;

const DEFAULT_TENANT: &str = "default";

/// Who may call without a key.
#[derive(Clone, Copy, PartialEq)]
pub enum Anonymous {
    /// Programs on this machine, until a key exists.
    Loopback,
    /// Any `Host`, until a key exists: for a container whose port is published on loopback.
    AnyHost,
    /// Always: the socket is private to a command that can reach the database anyway.
    Trusted,
}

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

pub async fn guard(State(api): Shared, mut request: Request, next: Next) -> Result<Response, Problem> {
    let credentials = header(request.headers(), AUTHORIZATION).and_then(|value| value.split_once(' '));
    let key =
        credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, key)| key.trim());
    let access = api.engine.store.access(key).await?;
    let refused = |code, why| Problem::new(StatusCode::UNAUTHORIZED, code, why);
    let tenant = match access.tenant {
        Some(tenant) => tenant,
        None if access.has_keys && key.is_some() => {
            return Err(refused("invalid_key", "the key is unknown or revoked"));
        }
        None if access.has_keys && api.anonymous != Anonymous::Trusted => {
            return Err(refused(
                "missing_key",
                "this service needs a key, in `Authorization: Bearer` or INQUIRO_API_KEY",
            ));
        }
        None => refuse_web_pages(request.headers(), api.anonymous).map(|()| DEFAULT_TENANT.into())?,
    };
    if request.uri().to_string().contains("%00") {
        return Err(Problem::invalid("the URL holds a NUL character"));
    }
    request.extensions_mut().insert(Tenant(tenant));
    Ok(next.run(request).await)
}

fn header(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    headers.get(name).map(|value| value.to_str().unwrap_or("?"))
}

/// Loopback alone does not keep out a web page in the user's own browser, so its `Host` and `Origin` are checked.
fn refuse_web_pages(headers: &HeaderMap, anonymous: Anonymous) -> Result<(), Problem> {
    let host = header(headers, HOST).unwrap_or("localhost");
    let refused = |code, why: String| Err(Problem::new(StatusCode::FORBIDDEN, code, why));
    if anonymous != Anonymous::AnyHost && !is_loopback(host) {
        return refused("foreign_host", format!("`{host}` is not a loopback host"));
    }
    match header(headers, ORIGIN).filter(|origin| origin.split_once("://").is_none_or(|(_, own)| own != host))
    {
        Some(origin) => refused("foreign_origin", format!("pages of `{origin}` may not call this service")),
        None => Ok(()),
    }
}

fn is_loopback(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|authority| {
        let name = authority.host().trim_matches(['[', ']']);
        name.eq_ignore_ascii_case("localhost")
            || name.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
    })
}

/// Says once for every operation that it takes a key.
pub fn document(spec: &mut OpenApi) {
    let mut scheme = Http::new(HttpAuthScheme::Bearer);
    scheme.description = Some("From `inquiro keys create`. Required once any key exists.".into());
    spec.components.get_or_insert_default().add_security_scheme("key", SecurityScheme::Http(scheme));
    spec.security = Some(vec![SecurityRequirement::new("key", [""; 0]), SecurityRequirement::default()]);
}
