//! Who may call, and as which tenant and in which role.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::body::Body;
use axum::extract::{FromRequestParts, MatchedPath, Request, State};
use axum::http::header::{AUTHORIZATION, CACHE_CONTROL, CONTENT_TYPE, HOST, ORIGIN};
use axum::http::request::Parts;
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode, Version};
use axum::middleware::Next;
use axum::response::Response;
use futures::{StreamExt, stream};
use inquiro_store::StoreError;
use inquiro_store::sessions::Session;
use inquiro_store::signals::POLL;
use serde::Serialize;
use utoipa::ToSchema;
use utoipa::openapi::OpenApi;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme};

use crate::problem::Problem;
use crate::{AccessRole, Api, Shared};

const DEFAULT_TENANT: &str = "default";
/// A reply that took longer may hold what happened after its key was revoked.
const PROMPT_REPLY: Duration = Duration::from_millis(50);
/// How the names of the headers that proxies and tunnels add begin.
const PROXY_HEADERS: [&str; 12] = [
    "forwarded",
    "via",
    "x-forwarded",
    "x-real-ip",
    "x-client-ip",
    "x-cluster-client-ip",
    "x-original-",
    "x-envoy-",
    "true-client-ip",
    "cf-connecting-ip",
    "cdn-loop",
    "tailscale-",
];

/// Who may call without a key, where no sign-in is set up.
#[derive(Clone, Copy, PartialEq)]
pub enum Anonymous {
    /// Programs on this machine, until a key exists.
    Loopback,
    /// Any `Host`, until a key exists: for a container whose port is published on loopback.
    AnyHost,
    /// Always: the socket is private to a command that can reach the database anyway.
    Trusted,
}

#[derive(Clone, Serialize, ToSchema)]
pub struct Identity {
    tenant: String,
    pub(crate) role: AccessRole,
    /// That of a person who has signed in. Null with a key, and with none.
    #[schema(required)]
    name: Option<String>,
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

/// What a request shows of who sent it.
struct Caller {
    api: Arc<Api>,
    key: Option<String>,
    /// The secret of a session. A request that has a key is judged by that alone.
    session: Option<String>,
    wants_metrics: bool,
}

impl Caller {
    async fn admit(&self) -> Result<Result<Admitted, Problem>, StoreError> {
        let store = &self.api.engine.store;
        let unknown = |code, why| Err(Problem::new(StatusCode::UNAUTHORIZED, code, why));
        let forbidden = |why| Err(Problem::new(StatusCode::FORBIDDEN, "wrong_key", why));
        if let Some(secret) = &self.session {
            return Ok(match store.session(secret).await? {
                Some(Session { tenant, role, name }) => Ok(Admitted::Tenant(Identity {
                    tenant,
                    role: AccessRole::from_stored(&role),
                    name: Some(name),
                })),
                None => unknown("session_ended", "the session has ended; sign in again"),
            });
        }
        let access = store.access(self.key.as_deref()).await?;
        let is_closed = access.has_keys || self.api.sign_in.is_some();
        Ok(match access.tenant {
            Some(_) if self.wants_metrics => forbidden(
                "the metrics cover every tenant, and need a key from `inquiro keys create --operator`",
            ),
            Some(tenant) => {
                let role = AccessRole::from_stored(&access.role.unwrap_or_default());
                Ok(Admitted::Tenant(Identity { tenant, role, name: None }))
            }
            None if access.is_operator && self.wants_metrics => Ok(Admitted::Operator),
            None if access.is_operator => forbidden("an operator's key opens only /metrics"),
            None if is_closed && self.key.is_some() => {
                unknown("invalid_key", "the key is unknown or revoked")
            }
            None if is_closed && self.api.anonymous != Anonymous::Trusted => unknown(
                "missing_key",
                "this service needs a key, in `Authorization: Bearer` or INQUIRO_API_KEY",
            ),
            None => Ok(Admitted::Anonymous),
        })
    }

    /// Why a caller who was let in no longer would be. A database that is away revokes nothing.
    async fn refusal(&self) -> Option<Problem> {
        self.admit().await.ok()?.err()
    }

    async fn until_refused(&self) -> Problem {
        loop {
            tokio::time::sleep(POLL).await;
            if let Some(refusal) = self.refusal().await {
                return refusal;
            }
        }
    }

    /// Ends `events` before the first one that comes after the caller has lost its access.
    fn watch(self, events: Body) -> Body {
        Body::from_stream(stream::unfold((self, events.into_data_stream()), async |(caller, mut events)| {
            let next = tokio::select! {
                next = events.next() => next?,
                _ = caller.until_refused() => return None,
            };
            caller.refusal().await.is_none().then_some((next, (caller, events)))
        }))
    }
}

enum Admitted {
    Tenant(Identity),
    Operator,
    Anonymous,
}

pub async fn guard(State(api): Shared, mut request: Request, next: Next) -> Result<Response, Problem> {
    let credentials = header(request.headers(), AUTHORIZATION).and_then(|value| value.split_once(' '));
    let key = credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    let (key, wants_metrics) =
        (key.map(|(_, key)| key.trim().to_owned()), request.uri().path() == "/metrics");
    let sign_in = api.sign_in.as_ref().filter(|_| key.is_none() && !wants_metrics);
    let session = sign_in.and_then(|sign_in| sign_in.session_in(request.headers()));
    if let Some(sign_in) = sign_in.filter(|_| session.is_some() && !request.method().is_safe()) {
        sign_in.refuse_other_pages(request.headers())?;
    }
    let caller = Caller { api, key, session, wants_metrics };
    let identity = match caller.admit().await?? {
        Admitted::Tenant(identity) => Some(identity),
        Admitted::Operator => None,
        Admitted::Anonymous => {
            refuse_proxies(&request)?;
            refuse_web_pages(request.headers(), caller.api.anonymous)?;
            Some(Identity { tenant: DEFAULT_TENANT.into(), role: AccessRole::Admin, name: None })
        }
    };
    if request.uri().to_string().contains("%00") {
        return Err(Problem::invalid("the URL holds a NUL character"));
    }
    if let Some(identity) = identity {
        // With no route, the answer is a 404 for every role.
        if let Some(route) = request.extensions().get::<MatchedPath>() {
            identity.role.check(request.method(), route.as_str())?;
        }
        request.extensions_mut().insert(Tenant(identity.tenant.clone()));
        request.extensions_mut().insert(identity);
    }
    let started = Instant::now();
    let mut response = tokio::select! {
        response = next.run(request) => response,
        refusal = caller.until_refused() => return Err(refusal),
    };
    if started.elapsed() > PROMPT_REPLY
        && let Some(refusal) = caller.refusal().await
    {
        return Err(refusal);
    }
    if caller.session.is_some() {
        // A proxy's cache knows to leave alone the reply to a key, but not that to a cookie.
        response.headers_mut().append(CACHE_CONTROL, HeaderValue::from_static("private"));
    }
    let is_stream =
        header(response.headers(), CONTENT_TYPE).is_some_and(|kind| kind.starts_with("text/event-stream"));
    Ok(if is_stream { response.map(|events| caller.watch(events)) } else { response })
}

/// A proxy on this machine would lend its loopback address to anyone.
fn refuse_proxies(request: &Request) -> Result<(), Problem> {
    let is_sign = |name: &&str| PROXY_HEADERS.iter().any(|start| name.starts_with(start));
    // With its default settings nginx adds no header, but speaks a version that clients no longer do.
    let old_version = (request.version() == Version::HTTP_10).then_some("HTTP/1.0");
    match request.headers().keys().map(HeaderName::as_str).find(is_sign).or(old_version) {
        Some(sign) => {
            let why = format!(
                "`{sign}` shows that the request came through a proxy, so it needs a key; \
                 run `inquiro keys create --tenant default`"
            );
            Err(Problem::new(StatusCode::FORBIDDEN, "proxied", why))
        }
        None => Ok(()),
    }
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
    scheme.description =
        Some("From `inquiro keys create`. Required once any key exists, or sign-in is set up.".into());
    spec.components.get_or_insert_default().add_security_scheme("key", SecurityScheme::Http(scheme));
    spec.security = Some(vec![SecurityRequirement::new("key", [""; 0]), SecurityRequirement::default()]);
}
