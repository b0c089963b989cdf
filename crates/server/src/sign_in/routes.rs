//! The addresses that a browser goes through to sign in and out.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Query, State};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::map_response;
use axum::response::{AppendHeaders, IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use inquiro_text::shorten;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::provider::Challenge;
use super::{ProviderError, SignIn, under};
use crate::problem::Problem;
use crate::{Api, Shared, token, visitors};

/// How long a person may take at the provider.
const ATTEMPT_TIME: Duration = Duration::from_secs(15 * 60);
/// A browser drops a cookie of over 4,096 bytes.
const MAX_PAGE_BYTES: usize = 1000;

pub fn routes() -> Router<Arc<Api>> {
    Router::new()
        .route("/auth/options", get(options))
        .route("/auth/sign-in", get(begin))
        .route("/auth/callback", get(finish))
        .route("/auth/sign-out", post(sign_out))
        .layer(map_response(visitors::keep_private))
}

fn configured(api: &Api) -> Result<&SignIn, Problem> {
    api.sign_in.as_deref().ok_or_else(|| Problem::not_found("OpenID provider in this service's settings"))
}

/// The address is the public one, since the cookie must be set on the host that the provider returns to.
async fn options(State(api): Shared) -> Json<Value> {
    let url = api.sign_in.as_ref().map(|sign_in| under(&sign_in.public_url, &["auth", "sign-in"]));
    Json(json!({"sign_in_url": url}))
}

#[derive(Deserialize)]
struct Destination {
    /// What follows `#` in the address to come back to. So it cannot lead to another site.
    page: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Attempt {
    challenge: Challenge,
    page: Option<String>,
}

impl Attempt {
    fn encode(&self) -> String {
        BASE64_URL_SAFE_NO_PAD.encode(json!(self).to_string())
    }

    fn decode(cookie: String) -> Option<Self> {
        serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(cookie).ok()?).ok()
    }
}

async fn begin(State(api): Shared, Query(destination): Query<Destination>) -> Result<Response, Problem> {
    let sign_in = configured(&api)?;
    let (url, challenge) = match sign_in.provider.begin().await {
        Ok(begun) => begun,
        Err(error) => return Ok(provider_failed(sign_in, &error)),
    };
    let page = destination.page.filter(|page| (1..=MAX_PAGE_BYTES).contains(&page.len()));
    let cookie = sign_in.attempt_cookie.set(&Attempt { challenge, page }.encode(), ATTEMPT_TIME);
    Ok(([cookie], Redirect::to(url.as_str())).into_response())
}

#[derive(Deserialize)]
struct Callback {
    state: Option<String>,
    code: Option<String>,
    error: Option<String>,
}

async fn finish(
    State(api): Shared,
    Query(callback): Query<Callback>,
    headers: HeaderMap,
) -> Result<Response, Problem> {
    let sign_in = configured(&api)?;
    let Some(code) = callback.code else {
        // Anyone can write this address, so only what looks like an error's code is repeated.
        let is_code = |error: &String| error.chars().all(|c| c.is_ascii_lowercase() || c == '_');
        let error = callback.error.filter(is_code).map(|error| format!(" ({})", shorten(&error, 40)));
        let why = format!("the provider did not sign you in{}", error.unwrap_or_default());
        return Ok(refusal(sign_in, StatusCode::FORBIDDEN, &why));
    };
    let attempt = sign_in.attempt_cookie.read(&headers).and_then(Attempt::decode);
    let Some(attempt) = attempt.filter(|own| Some(&own.challenge.state) == callback.state.as_ref()) else {
        let why = "this sign-in was not begun in this browser, took too long, or was overtaken by another";
        return Ok(refusal(sign_in, StatusCode::BAD_REQUEST, why));
    };
    let needs_more = |claims: &Value| sign_in.admission.lacks_a_claim(claims);
    let claims = match sign_in.provider.finish(code, attempt.challenge, needs_more).await {
        Ok(claims) => claims,
        Err(error) => return Ok(provider_failed(sign_in, &error)),
    };
    let subject = claims["sub"].as_str().unwrap_or_default();
    let session = match sign_in.admission.admit(&claims) {
        Ok(session) => session,
        Err(why) => {
            tracing::info!(subject, why, "a sign-in was refused");
            return Ok(refusal(sign_in, StatusCode::FORBIDDEN, &why));
        }
    };
    let (store, token) = (&api.engine.store, token::generate()?);
    if let Some(earlier) = sign_in.session_in(&headers) {
        store.end_session(&earlier).await?;
    }
    store.add_session(&sign_in.secret_of(&token), &session, sign_in.session_time).await?;
    tracing::info!(subject, tenant = session.tenant, role = session.role, "signed in");
    let mut destination = under(&sign_in.public_url, &[""]);
    destination.set_fragment(attempt.page.as_deref());
    let cookies = [sign_in.session_cookie.set(&token, sign_in.session_time), sign_in.attempt_cookie.clear()];
    Ok((AppendHeaders(cookies), Redirect::to(destination.as_str())).into_response())
}

async fn sign_out(State(api): Shared, headers: HeaderMap) -> Result<Response, Problem> {
    let Some((sign_in, secret)) = api.sign_in.as_ref().and_then(|own| Some((own, own.session_in(&headers)?)))
    else {
        return Ok(StatusCode::NO_CONTENT.into_response());
    };
    sign_in.refuse_other_pages(&headers)?;
    api.engine.store.end_session(&secret).await?;
    Ok((StatusCode::NO_CONTENT, [sign_in.session_cookie.clear()]).into_response())
}

fn provider_failed(sign_in: &SignIn, error: &ProviderError) -> Response {
    tracing::warn!(error = error.to_string(), "a sign-in failed");
    let why = match error {
        ProviderError::Discovery(_) => "the provider cannot be used at the moment",
        ProviderError::Exchange(_) => "the provider did not confirm the sign-in",
        ProviderError::Token(_) => "the provider's answer did not pass its checks",
    };
    refusal(sign_in, StatusCode::BAD_GATEWAY, &format!("{why}; the service's log says why"))
}

fn refusal(sign_in: &SignIn, status: StatusCode, why: &str) -> Response {
    let explanation = maud::html! {
        p { "The reason: " (why) "." }
        p { a href=(under(&sign_in.public_url, &[""])) { "Back to inquiro" } }
    };
    visitors::error_page(status, "You are not signed in", explanation)
}
