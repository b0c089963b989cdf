//! Signing in through an OpenID Connect provider, and the sessions that follow.
//!
//! A sign-in that is under way lives in a cookie and a session in Postgres, so any node can take any step.

mod claims;
mod cookies;
mod provider;
mod routes;

use std::time::Duration;

use axum::http::header::ORIGIN;
use axum::http::{HeaderMap, StatusCode};
use inquiro_evidence::digest;
use url::Url;

pub use claims::{Admission, TenantRule};
pub use provider::{ProviderError, Registration};
pub(crate) use routes::routes;

use crate::problem::Problem;
use cookies::OwnCookie;
use provider::Provider;

pub struct SignIn {
    provider: Provider,
    admission: Admission,
    /// A part of each session's secret, so that sessions end when the rules that let them in change.
    rules_digest: String,
    public_url: Url,
    session_time: Duration,
    session_cookie: OwnCookie,
    attempt_cookie: OwnCookie,
}

impl SignIn {
    /// `http` must follow no redirect.
    pub fn new(
        http: reqwest::Client,
        registration: Registration,
        admission: Admission,
        public_url: Url,
        session_time: Duration,
    ) -> Self {
        let rules = (&registration.issuer, &registration.client_id, &admission);
        Self {
            rules_digest: digest(serde_json::json!(rules).to_string()),
            provider: Provider::new(http, registration, under(&public_url, &["auth", "callback"])),
            admission,
            session_time,
            session_cookie: OwnCookie::new("inquiro_session", &public_url),
            attempt_cookie: OwnCookie::new("inquiro_sign_in", &public_url),
            public_url,
        }
    }

    /// Reads the provider's settings and keys, and returns the redirect address that it must allow.
    pub async fn check(&self) -> Result<Url, ProviderError> {
        self.provider.metadata().await?;
        Ok(under(&self.public_url, &["auth", "callback"]))
    }

    /// The secret of the session that a request claims to have.
    pub(crate) fn session_in(&self, headers: &HeaderMap) -> Option<String> {
        self.session_cookie.read(headers).map(|token| self.secret_of(&token))
    }

    fn secret_of(&self, token: &str) -> String {
        format!("{}{token}", self.rules_digest)
    }

    /// A browser sends the cookie whichever page asks it to, but it names that page in each request that may change something.
    pub(crate) fn refuse_other_pages(&self, headers: &HeaderMap) -> Result<(), Problem> {
        let own = self.public_url.origin().ascii_serialization();
        if headers.get(ORIGIN).is_some_and(|origin| *origin == *own) {
            return Ok(());
        }
        let why = format!("only the pages at {own} may act with a session; a program needs a key");
        Err(Problem::new(StatusCode::FORBIDDEN, "foreign_origin", why))
    }
}

/// The public address may have a path, which a proxy takes off.
fn under(public_url: &Url, segments: &[&str]) -> Url {
    let mut url = public_url.clone();
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop_if_empty().extend(segments);
    }
    url
}
